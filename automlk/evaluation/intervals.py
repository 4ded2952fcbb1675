"""95% intervals for a score on rows that no choice was made on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

from automlk.evaluation.decision import Predictions
from automlk.evaluation.metrics import Metric
from automlk.files import atomic
from automlk.numerics.products import Array

_RESAMPLES = 400


@dataclass(frozen=True, eq=False)
class Scored:
    """Labels and predictions of the rows that an estimate rests on."""

    y: Array
    predictions: Predictions
    #: (n,) rows that share a group are resampled together.
    groups: Array
    weights: Array
    #: The factor on the variance for models that share training rows; 1 for a single test part.
    inflation: float = 1.0

    def resampled_weights(self, count: int = _RESAMPLES, seed: int = 0) -> Iterator[Array]:
        """Row weights (n,) of bootstrap samples of the groups."""
        rng = np.random.default_rng(seed)
        distinct, group_of = np.unique(self.groups, return_inverse=True)
        for _ in range(count):
            drawn = np.bincount(rng.integers(len(distinct), size=len(distinct)), minlength=len(distinct))
            yield drawn[group_of] * self.weights

    def save(self, path: Path) -> None:
        own = {"y": self.y, "groups": self.groups, "weights": self.weights, "inflation": np.array(self.inflation)}
        with atomic(path) as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **own, **self.predictions.arrays())

    @staticmethod
    def load(path: Path) -> "Scored":
        with np.load(path, allow_pickle=False) as stored:
            arrays = dict(stored)
        y, groups, weights, inflation = (arrays.pop(name) for name in ("y", "groups", "weights", "inflation"))
        return Scored(y, Predictions(**arrays), groups, weights, float(inflation))


def with_interval(metric: Metric, scored: Scored) -> tuple[float, float, float] | None:
    """(score, low, high), or None where the score is undefined on these rows.

    The standard error comes from a bootstrap of the groups. A rate gets Wilson's interval at the number of rows that
    this error implies, which stays wide when no mistake was seen. Other metrics get one symmetric in their logarithm
    (that of 1 − R² for R²), since they are skewed.
    """
    scorer = metric.scorer(scored.y, scored.predictions)
    value = scorer(scored.weights)
    groups = len(np.unique(scored.groups))
    if not np.isfinite(value) or groups < 2:
        return None
    resampled = np.array([scorer(weights) for weights in scored.resampled_weights()])
    variance = float(np.nanvar(resampled)) * scored.inflation * groups / (groups - 1)
    t = float(stdtrit(groups - 1, 0.975))
    if metric.is_rate:
        counts = np.bincount(scored.y)
        fallback = groups if metric.name == "error" else min(groups, 2 * int(counts[counts > 0].min()))
        rows = value * (1 - value) / variance if variance > 1e-20 and 0 < value < 1 else fallback / scored.inflation
        middle = (value + t * t / (2 * rows)) / (1 + t * t / rows)
        half = t * np.sqrt(value * (1 - value) / rows + (t / (2 * rows)) ** 2) / (1 + t * t / rows)
        return value, min(value, max(0.0, float(middle - half))), max(value, min(1.0, float(middle + half)))
    size = 1 - value if metric.higher_is_better else value
    factor = float(np.exp(min(t * np.sqrt(variance) / size, 10))) if size > 0 else 1.0
    low, high = size / factor, size * factor
    return (value, 1 - high, 1 - low) if metric.higher_is_better else (value, low, high)
