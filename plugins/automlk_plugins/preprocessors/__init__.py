"""The built-in preprocessors, one idea a file."""
