"""Reading labelled data. pandas and Arrow are slow to import, so the work is in modules that load on first use."""

from pathlib import Path
from typing import Any

from automlk.data.records import Labelled, Notify, Roles, Training
from automlk.data.schema import Schema


def read_training(path: Path, roles: Roles, notify: Notify) -> Training:
    from automlk.data.training_rows import from_file

    return from_file(Path(path), roles, notify)


def training_from_memory(
    X: Any, y: Any, roles: Roles, notify: Notify, *, weights: Any = None, groups: Any = None
) -> Training:
    """X is an array, a sparse matrix, a DataFrame or a list of strings. Without y, `roles.target` names its column."""
    from automlk.data.training_rows import from_objects

    return from_objects(X, y, roles, notify, weights, groups)


def read_test(path: Path, schema: Schema, notify: Notify) -> Labelled:
    """The labelled rows of a file, read as the training rows were."""
    from automlk.data.scoring_rows import from_file

    return from_file(Path(path), schema, notify)
