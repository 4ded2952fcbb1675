"""Reading labelled data. pandas and Arrow are slow to import, so the work is in modules that load on first use."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from automlk.data.advice import FOR_SEARCH, Advice, advised
from automlk.data.records import Labelled, Notify, Roles, Training
from automlk.data.schema import Schema
from automlk.errors import InputError


def read_training(path: Path, roles: Roles, notify: Notify) -> Training:
    from automlk.data.training_rows import from_file

    return from_file(Path(path), roles, notify)


def training_from_memory(
    X: Any,
    y: Any,
    roles: Roles,
    notify: Notify,
    *,
    weights: Any = None,
    groups: Any = None,
    advice: Advice = FOR_SEARCH,
) -> Training:
    """X is an array, a sparse matrix, a DataFrame or a list of strings. Without y, `roles.target` names its column."""
    from automlk.data.training_rows import from_objects

    try:
        training = from_objects(X, y, roles, lambda notice: notify(advised(notice, advice)), weights, groups)
    except InputError as error:
        raise InputError(advised(str(error), advice)) from None
    return replace(training, reading=[advised(line, advice) for line in training.reading])


def read_test(path: Path, schema: Schema, notify: Notify, training: Training | None = None) -> Labelled:
    """The labelled rows of a file, read as the training rows were. Groups shared with `training` draw a notice."""
    from automlk.data.scoring_rows import from_file

    return from_file(Path(path), schema, notify, training)
