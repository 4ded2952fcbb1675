"""Scores on rows that no choice was made on: a test part, or folds that a whole search has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from automlk.errors import InputError
from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored, with_interval
from automlk.evaluation.metrics import Metric
from automlk.numerics.products import Array
from automlk.plugin import NOVELTY, Examples
from automlk.run.options import Options

_FOLDS = 5
# Folds are held out in turn until this many rows have been scored.
_ENOUGH_ROWS = 400
_MOST_ROWS = 10_000
_MOST_SEARCHES = 1000

Fold = tuple[Array, Array]


class Outcome(NamedTuple):
    """Of one fold's search: predictions by its model and by its best single machine, and its selection score."""

    predictions: Predictions
    single: Predictions | None
    selection_score: float


def held_out_folds(examples: Examples, options: Options) -> list[Fold]:
    """The (searched, scored) rows of each fold that the estimate uses.

    Unless a protocol is asked for, they are all of five folds for a small table, and one for a large.
    """
    if options.evaluates:
        return _protocol(examples, options)
    if examples.y is None:
        return []
    folds = examples.folds(max(_FOLDS, round(len(examples) / _MOST_ROWS)), options.seed)
    scored = np.cumsum([len(held) for _, held in folds])
    return folds[: np.searchsorted(scored, _ENOUGH_ROWS) + 1]


def _protocol(examples: Examples, options: Options) -> list[Fold]:
    if examples.y is None:
        raise InputError("evaluate scores against labels. Name their column with --target.")
    if max(options.folds or 0, options.repeats or 0) > _MOST_SEARCHES:
        raise InputError(f"evaluate runs a whole search for each fold or repeat, and at most {_MOST_SEARCHES:,}.")
    if options.repeats:
        seeds = np.random.default_rng(options.seed).integers(2**32, size=options.repeats)
        return [examples.folds(10, seed)[seed % min(10, _count_groups(examples))] for seed in seeds]
    if (options.folds or 0) > _count_groups(examples):
        raise InputError(f"--folds is at most {_count_groups(examples)} here, the number of rows or groups.")
    return examples.folds(options.folds or 0, options.seed)


def _count_groups(examples: Examples) -> int:
    return len(examples) if examples.groups is None else len(np.unique(examples.groups))


def on_rows(examples: Examples, predictions: Predictions) -> Scored:
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    return Scored(examples.labels, replace(predictions, nearest=None, similarity=None), groups, examples.row_weights)


def on_folds(examples: Examples, folds: Sequence[Fold], predictions: Sequence[Predictions]) -> Scored:
    """The folds' predictions pooled.

    Models that share training rows err together. Nadeau and Bengio's correction for J folds multiplies the variance by
    1 + J·scored/searched. It is taken here for the J − 1 other models, and is at most 2, its value for a full round of
    folds. A row that is scored again stays in its group, so repeats add no false certainty.
    """
    held = np.concatenate([rows for _, rows in folds])
    grouped = examples if examples.groups is not None else replace(examples, groups=np.arange(len(examples)))
    scored = on_rows(grouped[held], Predictions.stack(list(predictions)))
    return replace(scored, inflation=min(2.0, 1 + (len(folds) - 1) * len(folds[0][1]) / len(folds[0][0])))


def fold_by_fold(
    metric: Metric, examples: Examples, folds: Sequence[Fold], outcomes: Sequence[Outcome]
) -> dict[str, Any]:
    """Each fold's score beside the selection score of its search."""
    predictions, _, selection_scores = (list(column) for column in zip(*outcomes, strict=True))
    scores = [
        metric(examples.labels[held], own, examples.row_weights[held])
        for (_, held), own in zip(folds, predictions, strict=True)
    ]
    pooled = on_folds(examples, folds, predictions)
    optimism = metric.as_loss(metric(pooled.y, pooled.predictions, pooled.weights) - float(np.mean(selection_scores)))
    return {
        "scores": [score if np.isfinite(score) else None for score in scores],
        "selection_scores": selection_scores,
        # Novelty is selected against decoys, which is another measure.
        "optimism": optimism if np.isfinite(optimism) and examples.task != NOVELTY else None,
    }


def describe(metric: Metric, scored: Scored, method: str) -> dict[str, Any] | None:
    interval = with_interval(metric, scored)
    return (
        None if interval is None else {**dict(zip(("value", "low", "high"), interval, strict=True)), "method": method}
    )
