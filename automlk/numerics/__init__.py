"""Arrays in, arrays out: nothing here knows of plugins, models or searches."""
