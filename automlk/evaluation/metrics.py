"""The metrics. Each is built for fixed predictions as a function of row weights, which makes resampling cheap."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from automlk.errors import InputError, unknown_name
from automlk.evaluation.decision import Predictions
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, NOVELTY, REGRESSION

#: From row weights (n,) to the score; NaN where it is undefined, as AUC is with one class.
Scorer = Callable[[Array], float]


def _mean_of(losses: Array) -> Scorer:
    return lambda w: float(w @ losses / w.sum())


def _error(y: Array, predictions: Predictions) -> Scorer:
    return _mean_of((predictions.value != y).astype(float))


def _balanced_error(y: Array, predictions: Predictions) -> Scorer:
    """The mean of the error rates of the classes that are present."""
    wrong = predictions.value != y

    def score(w: Array) -> float:
        totals = np.bincount(y, w)
        return float((np.bincount(y, w * wrong)[totals > 0] / totals[totals > 0]).mean())

    return score


def _auc(y: Array, predictions: Predictions) -> Scorer:
    """The chance that a positive row outranks a negative one, ties counting half; for more classes, the mean over
    each class against the rest."""
    scores = predictions.outputs if predictions.probabilities is None else predictions.probabilities
    columns = {1: scores[:, -1]} if scores.shape[1] <= 2 else dict(enumerate(scores.T))
    ranked = [(y == label, np.unique(column, return_inverse=True)[1]) for label, column in columns.items()]

    def score(w: Array) -> float:
        areas = []
        for is_positive, rank in ranked:
            positive, negative = np.bincount(rank, w * is_positive), np.bincount(rank, w * ~is_positive)
            if positive.any() and negative.any():
                areas.append(positive @ (np.cumsum(negative) - negative / 2) / (positive.sum() * negative.sum()))
        return float(np.mean(areas)) if areas else np.nan

    return score


def _log_loss(y: Array, predictions: Predictions) -> Scorer:
    assert predictions.probabilities is not None
    return _mean_of(-np.log(predictions.probabilities[np.arange(len(y)), y].clip(1e-15)))


def _rmse(y: Array, predictions: Predictions) -> Scorer:
    mean_square = _mean_of((predictions.value - y) ** 2)
    return lambda w: float(np.sqrt(mean_square(w)))


def _mae(y: Array, predictions: Predictions) -> Scorer:
    return _mean_of(np.abs(predictions.value - y))


def _r2(y: Array, predictions: Predictions) -> Scorer:
    squares = (predictions.value - y) ** 2

    def score(w: Array) -> float:
        spread = w @ (y - w @ y / w.sum()) ** 2
        return float(1 - w @ squares / spread) if np.ptp(y[w > 0]) > 0 else np.nan

    return score


@dataclass(frozen=True)
class Metric:
    name: str
    #: As people write it.
    title: str
    tasks: tuple[str, ...]
    scorer: Callable[[Array, Predictions], Scorer]
    higher_is_better: bool = False
    #: Whether it lies between 0 and 1.
    is_rate: bool = False

    def __call__(self, y: Array, predictions: Predictions, weights: Array | None = None) -> float:
        return self.scorer(y, predictions)(np.ones(len(y)) if weights is None else weights)

    def as_loss(self, score: float) -> float:
        return -score if self.higher_is_better else score


METRICS = {
    metric.name: metric
    for metric in (
        Metric("ber", "BER", (CLASSIFICATION, NOVELTY), _balanced_error, is_rate=True),
        Metric("auc", "AUC", (CLASSIFICATION, NOVELTY), _auc, higher_is_better=True, is_rate=True),
        Metric("error", "error", (CLASSIFICATION, NOVELTY), _error, is_rate=True),
        Metric("log-loss", "log loss", (CLASSIFICATION,), _log_loss),
        Metric("rmse", "RMSE", (REGRESSION,), _rmse),
        Metric("mae", "MAE", (REGRESSION,), _mae),
        Metric("r2", "R²", (REGRESSION,), _r2, higher_is_better=True),
    )
}
_DEFAULTS = {CLASSIFICATION: "ber", REGRESSION: "rmse", NOVELTY: "auc"}


def metrics_for(task: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if task in metric.tasks]


def find_metric(name: str) -> Metric:
    """The metric of this name, whatever its letter case and separators."""
    bare = "".join(filter(str.isalnum, name.lower().replace("²", "2")))
    for metric in METRICS.values():
        if bare == metric.name.replace("-", ""):
            return metric
    raise unknown_name("metric", name, METRICS)


def choose_metric(name: str | None, task: str) -> Metric:
    metric = find_metric(name or _DEFAULTS[task])
    if task not in metric.tasks:
        suited = ", ".join(other.name for other in metrics_for(task))
        raise InputError(f"The metric {metric.name} does not suit {task}. Choose from {suited}, or set the task.")
    return metric


def all_scores(task: str, y: Array, predictions: Predictions, weights: Array | None) -> dict[str, float | None]:
    scores = {metric.name: metric(y, predictions, weights) for metric in metrics_for(task)}
    return {name: score if np.isfinite(score) else None for name, score in scores.items()}
