"""The named data sets, one a file."""
