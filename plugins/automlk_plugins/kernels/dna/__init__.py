"""Kernels on DNA."""
