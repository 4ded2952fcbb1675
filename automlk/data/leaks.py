"""Columns that nearly give the target away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from automlk.data.copies import group_copies
from automlk.numerics.products import Array
from automlk.plugin.examples import REGRESSION, TABLE, Examples

_MOST_ROWS = 5_000


def leaking_columns(examples: Examples) -> list[str]:
    """Columns by which rows, once sorted, have nearly the target of their neighbour.

    With u the target's rank, or its one-hot class, the share left unexplained is Σ ‖uᵢ − uᵢ₊₁‖² over what a random
    order gives. That finds thresholds, curves and categories alike.
    """
    tables = [view.data for view in examples.views.values() if view.kind == TABLE]
    if examples.y is None or not tables or tables[0].shape[1] + len(examples.views) < 3:
        return []
    rows = np.random.default_rng(0).permutation(len(examples))[:_MOST_ROWS]
    # Copies would be neighbours in every column.
    copies = group_copies(Examples(examples[rows].views))[0].groups
    rows = rows if copies is None else rows[np.unique(copies, return_index=True)[1]]
    if len(rows) < 20:
        return []
    y = examples.y[rows]
    if examples.task == REGRESSION:
        y = pd.Series(y).rank().to_numpy()
        allowed = 0.04 * 2 * y.var() * len(y)
    else:
        counts = np.bincount(y)
        by_chance = len(y) - (counts**2).sum() / len(y)
        # Even a perfect column changes class once between each two classes.
        allowed = np.count_nonzero(counts) - 1 + 0.1 * by_chance if by_chance >= 3 * len(counts) + 4 else 0
    leaks = []
    for name, values in _as_numbers(tables[0].iloc[rows]):
        order = np.argsort(values, kind="stable")
        steps = np.diff(y[order])
        errors = steps**2 if examples.task == REGRESSION else steps != 0
        # Between categories a jump is no error, as long as most rows have a neighbour of their own.
        within = np.diff(values[order]) == 0
        if min(errors.sum(), errors[within].sum() * 2 if within.mean() > 0.75 else np.inf) < allowed:
            leaks.append(name)
    return leaks


def _as_numbers(table: pd.DataFrame) -> Iterator[tuple[str, Array]]:
    for name, column in table.items():
        yield str(name), column.to_numpy() if column.dtype.kind == "f" else column.factorize()[0]
