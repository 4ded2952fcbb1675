"""A run: options in, a folder with the model and its result out."""
