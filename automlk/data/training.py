"""Reading labelled data."""

from pathlib import Path
from typing import Any

import numpy as np

from automlk.data.records import Labelled, Notify, Roles, Training
from automlk.data.schema import Schema
from automlk.errors import InputError
from automlk.plugin.examples import CLASSIFICATION, REGRESSION, VECTORS, Examples, View


def read_training(path: Path, roles: Roles, notify: Notify) -> Training:
    raise InputError("Files cannot be read yet.")


def read_test(path: Path, schema: Schema, notify: Notify) -> Labelled:
    raise InputError("Files cannot be read yet.")


def training_from_memory(
    X: Any, y: Any, roles: Roles, notify: Notify, *, weights: Any = None, groups: Any = None
) -> Training:
    classes, codes = np.unique(y, return_inverse=True) if y is not None else (np.empty(0), None)
    task = roles.task or (CLASSIFICATION if len(classes) <= 10 else REGRESSION)
    if task == REGRESSION:
        classes, codes = np.empty(0), np.asarray(y, np.float64)
    examples = Examples({"table": View(VECTORS, np.asarray(X, np.float64))}, codes, task, len(classes), weights, groups)
    names = np.array([f"row {row + 1}" for row in range(len(examples))])
    return Training(Labelled(examples, names), None, Schema.of(examples, classes.tolist()), [])
