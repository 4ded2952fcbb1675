"""AutoML for kernel machines."""

__version__ = "0.1.0"
