"""Scores on rows that no choice was made on: a test part, or folds that a whole search has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored, with_interval
from automlk.evaluation.metrics import Metric
from automlk.numerics.products import Array
from automlk.plugin import Examples

_FOLDS = 5
# Folds are held out in turn until this many rows have been scored.
_ENOUGH_ROWS = 400
_MOST_ROWS = 10_000

Fold = tuple[Array, Array]


def held_out_folds(examples: Examples, seed: int) -> list[Fold]:
    """The (searched, scored) rows of each fold that the estimate uses: all five for a small table, one for a large."""
    if examples.y is None:
        return []
    folds = examples.folds(max(_FOLDS, round(len(examples) / _MOST_ROWS)), seed)
    scored = np.cumsum([len(held) for _, held in folds])
    return folds[: np.searchsorted(scored, _ENOUGH_ROWS) + 1]


def on_rows(examples: Examples, predictions: Predictions) -> Scored:
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    return Scored(examples.labels, replace(predictions, nearest=None, similarity=None), groups, examples.row_weights)


def on_folds(examples: Examples, folds: Sequence[Fold], predictions: Sequence[Predictions]) -> Scored:
    """The folds' predictions pooled.

    Models that share training rows err together. Nadeau and Bengio's correction for J folds multiplies the variance by
    1 + J·scored/searched; it is taken here for the J − 1 other models, since the interval is for one model's error.
    """
    scored = on_rows(examples[np.concatenate([held for _, held in folds])], Predictions.stack(list(predictions)))
    return replace(scored, inflation=1 + (len(folds) - 1) * len(folds[0][1]) / len(folds[0][0]))


def describe(metric: Metric, scored: Scored, method: str) -> dict[str, Any] | None:
    interval = with_interval(metric, scored)
    return (
        None if interval is None else {**dict(zip(("value", "low", "high"), interval, strict=True)), "method": method}
    )
