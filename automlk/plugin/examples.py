"""The one record that flows from a reader through preprocessors to a learner."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Self

import numpy as np
from scipy import sparse

from automlk.numerics.products import Array

# Kinds are plain strings, so that a plugin can bring one of its own.
#: A pandas DataFrame. Numbers are float64 with NaN where missing; categories are strings or missing.
TABLE: Final = "table"
#: A finite float64 array (n, d).
VECTORS: Final = "vectors"
#: A scipy.sparse.csr_array (n, d) with no negative entry.
COUNTS: Final = "counts"
#: An object array (n,) of canonical SMILES, all valid.
MOLECULES: Final = "molecules"
#: An object array (n,) of strings.
TEXT: Final = "text"
#: A finite float64 array (n, height, width).
IMAGES: Final = "images"
#: An object array (n,) of upper-case DNA strings, not always of one length.
SEQUENCES: Final = "sequences"

CLASSIFICATION: Final = "classification"
REGRESSION: Final = "regression"
NOVELTY: Final = "novelty"

AGNOSTIC: Final = "agnostic"
PRIOR: Final = "prior"


def count_rows(data: Any) -> int:
    return int(data.shape[0])


def take_rows(data: Any, rows: Array | slice) -> Any:
    """Some rows of a view's data, of any kind."""
    return data.iloc[rows] if hasattr(data, "iloc") else data[rows]


def stack_rows(parts: Sequence[Any]) -> Any:
    """The rows of several pieces of one view's data, one after another."""
    if sparse.issparse(parts[0]):
        return sparse.vstack(parts, format="csr")
    if hasattr(parts[0], "iloc"):
        import pandas as pd

        return pd.concat(parts, ignore_index=True)
    return np.concatenate(parts)


@dataclass(frozen=True, eq=False)
class View:
    """One description of the rows, such as the numeric columns or a column of SMILES."""

    kind: str
    #: An array, sparse array or DataFrame with one row for each example.
    data: Any
    #: Names of the columns of `data`, where it has meaningful ones.
    columns: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Examples:
    """Named views of n rows and, in training, what is known about each row. Never changed in place."""

    views: Mapping[str, View]
    #: (n,) class numbers from 0, or regression targets. None in prediction and in training for novelty.
    y: Array | None = None
    task: str = CLASSIFICATION
    #: The number of classes in the whole problem, which a part of its rows may not all show.
    n_classes: int = 0
    #: (n,) positive row weights; None means all 1.
    weights: Array | None = None
    #: (n,) integers; rows that share one are held out together. None means that each row stands alone.
    groups: Array | None = None
    #: Further (n,) labels known for training rows only, such as sub-classes.
    side: Mapping[str, Array] = field(default_factory=dict)
    #: (n,) the training row that each row came from. A virtual example follows its original and repeats it.
    origin: Array | None = None
    #: (n,) the class that a preprocessor has settled for each row, or -1 where the learner must decide.
    decided: Array | None = None

    def __len__(self) -> int:
        return count_rows(next(iter(self.views.values())).data)

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    def __getitem__(self, rows: Array | slice) -> Self:
        """The rows picked by indices, a mask or a slice."""
        return replace(
            self,
            views={name: replace(view, data=take_rows(view.data, rows)) for name, view in self.views.items()},
            side={name: labels[rows] for name, labels in self.side.items()},
            **{name: value[rows] for name in PER_ROW if (value := getattr(self, name)) is not None},
        )

    def with_view(self, name: str, view: View) -> Self:
        return replace(self, views={**self.views, name: view})

    def unlabelled(self) -> Self:
        """The rows as they would arrive for prediction."""
        return replace(self, y=None, weights=None, groups=None, side={}, origin=None)

    @property
    def labels(self) -> Array:
        """`y`, for code that cannot do without it."""
        if self.y is None:
            raise ValueError("these rows have no labels")
        return self.y

    @property
    def row_weights(self) -> Array:
        """`weights`, or ones."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def targets(self) -> Array:
        """What a learner's outputs estimate, as (n, k).

        Regression: y, with k = 1. Two classes: ±1, with k = 1 and +1 for class 1. More classes: one column
        of ±1 for each.
        """
        if self.task == REGRESSION:
            return self.labels.astype(np.float64)[:, None]
        classes = np.arange(self.n_classes) if self.n_classes > 2 else np.array([1])
        return np.where(self.labels[:, None] == classes, 1.0, -1.0)

    def folds(self, count: int, seed: int = 0) -> list[tuple[Array, Array]]:
        """(training rows, held-out rows) of up to `count` folds that keep groups whole and classes even."""
        rng = np.random.default_rng(seed)
        groups = np.arange(len(self)) if self.groups is None else self.groups
        _, first, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
        classified = self.task == CLASSIFICATION and self.y is not None
        strata = self.labels[first] if classified else np.zeros(len(first), int)
        count = min(count, len(first))
        # Largest groups first, each to the fold with the fewest rows of its class, then the fewest in all.
        load = np.zeros((strata.max() + 1, count))
        total, fold_of = np.zeros(count), np.empty(len(first), int)
        for group in np.lexsort((rng.random(len(first)), strata, -sizes)):
            fold = fold_of[group] = np.argmin(load[strata[group]] * len(groups) + total)
            load[strata[group], fold] += sizes[group]
            total[fold] += sizes[group]
        row_fold = fold_of[group_of]
        return [(np.flatnonzero(row_fold != fold), np.flatnonzero(row_fold == fold)) for fold in range(count)]


PER_ROW = ("y", "weights", "groups", "origin", "decided")


def stack_examples(first: Examples, second: Examples) -> Examples:
    """The rows of both, without side labels. Where only one has groups, the rows of the other stand alone."""
    parts = (first, second)
    views = {
        name: replace(view, data=stack_rows([view.data, second.views[name].data])) for name, view in first.views.items()
    }

    def stacked(name: str, default: Callable[[Examples], Any]) -> Array | None:
        values = [getattr(part, name) for part in parts]
        if all(value is None for value in values):
            return None
        return np.concatenate([default(p) if value is None else value for p, value in zip(parts, values, strict=True)])

    return replace(
        first,
        views=views,
        side={},
        y=stacked("y", lambda part: part.labels),
        weights=stacked("weights", lambda part: part.row_weights),
        # Far from the numbers that a preprocessor may have given its groups.
        groups=stacked("groups", lambda part: (1 << 40) + np.arange(len(part))),
        origin=stacked("origin", lambda part: np.arange(len(part))),
        decided=stacked("decided", lambda part: np.full(len(part), -1)),
    )
