"""Logging runs to MLflow, and finding them there.

MLflow is only ever imported in a child process. That keeps its slow start, its global state and its failures away
from the search and from the caller's own use of MLflow.
"""

from automlk.tracking.searches import tracked_folders

__all__ = ["tracked_folders"]
