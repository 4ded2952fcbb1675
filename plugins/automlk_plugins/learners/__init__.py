"""The built-in learners, one idea a file."""
