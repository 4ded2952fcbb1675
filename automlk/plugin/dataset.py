"""The contract for named data sets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from automlk.errors import InputError
from automlk.plugin.examples import CLASSIFICATION, Examples


@dataclass(frozen=True)
class SourceFile:
    """A file that is sought in $AUTOMLK_DATA, then in the user's cache, and then downloaded."""

    #: Relative to either folder, such as "hiva/HIV.csv".
    path: str
    sha256: str
    url: str | None = None
    #: Other forms of the same data, which serve in its place where present.
    alternatives: tuple["SourceFile", ...] = ()


@dataclass(frozen=True, eq=False)
class Split:
    train: Examples
    #: Labelled rows with the same views, or None to have the search hold rows out.
    test: Examples | None = None
    #: The label to show for each class number.
    classes: tuple[Any, ...] = ()
    #: Things to tell the user, such as how many repeats were removed.
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        """Count the classes, if the rows do not say how many there are."""
        if self.train.task != CLASSIFICATION or self.train.n_classes:
            return
        parts = {name: part for name in ("train", "test") if (part := getattr(self, name)) is not None}
        labels = [np.asarray(part.y) for part in parts.values()]
        if any(y.dtype.kind not in "iu" for y in labels):
            raise InputError("For classification, `y` holds class numbers from 0. Otherwise give Examples a `task`.")
        count = len(self.classes) or 1 + int(np.concatenate(labels).max())
        for name, part in parts.items():
            object.__setattr__(self, name, replace(part, n_classes=count))


class Dataset:
    name: str = ""
    #: One line each, for `automlk datasets`.
    title: str = ""
    size: str = ""
    source: str = ""
    credit: str = ""
    #: The metric by which it is usually judged; None for the task's default.
    metric: str | None = None
    files: tuple[SourceFile, ...] = ()
    #: False if its sources do not allow the two tracks the same examples, so that they cannot be compared.
    paired: bool = True

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        """Build the draw numbered `split` from the verified copies of `files`.

        If `paired`, both tracks get the same examples in the same order. Most sets ignore `track`, and the agnostic
        track then sees the plain encoding of their views.
        """
        raise NotImplementedError(f"the data set {self.name!r} has no method load(paths, split, track)")
