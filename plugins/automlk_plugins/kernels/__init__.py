"""The built-in kernels, one idea a file."""
