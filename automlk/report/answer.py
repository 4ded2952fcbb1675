"""The estimate in plain words, beside what knowing nothing would score."""

from dataclasses import dataclass

import numpy as np

from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import METRICS
from automlk.plugin import REGRESSION
from automlk.run.result import Result

_MEANINGS = {
    "ber": "It gets {value:.1%} of new rows wrong, counting each class equally.",
    "error": "It gets {value:.1%} of new rows wrong.",
    "auc": "Given {pair}, it tells which is which {value:.1%} of the time.",
    "log-loss": "It gives the true class of a new row a probability of {likelihood:.0%}, as a geometric mean.",
    "rmse": "Its predictions for new rows are typically off by {size} (root mean square).",
    "mae": "Its predictions for new rows are off by {size} on average.",
    "r2": "It explains {value:.1%} of the variance of new rows.",
}


@dataclass(frozen=True)
class Answer:
    meaning: str
    #: The score of the best constant prediction on the same rows, and whether the whole interval is better.
    baseline: float | None
    beats_baseline: bool

    @staticmethod
    def of(result: Result, scored: Scored | None) -> "Answer | None":
        if result.estimate is None:
            return None
        metric, value = METRICS[result.metric], result.estimate["value"]
        size = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        pair = "two new rows, one in a given class and one not" if len(result.classes) > 2 else "a new row of each kind"
        meaning = _MEANINGS[metric.name].format(value=value, size=size, pair=pair, likelihood=np.exp(-abs(value)))
        if metric.name == "r2" and value <= 0:
            meaning = "It explains none of the variance of new rows."
        if scored is None:
            return Answer(meaning, None, False)
        baseline = _constant_score(result, scored)
        worst = max(metric.as_loss(result.estimate[end]) for end in ("low", "high"))
        return Answer(meaning, baseline, worst < metric.as_loss(baseline))


def _constant_score(result: Result, scored: Scored) -> float:
    y, w = scored.y, scored.weights / scored.weights.sum()
    if result.task == REGRESSION:
        median = np.quantile(y, 0.5, weights=w, method="inverted_cdf")
        scores = {"rmse": np.sqrt(w @ (y - w @ y) ** 2), "mae": w @ np.abs(y - median), "r2": 0}
    else:
        shares = np.bincount(y, w)[np.unique(y)]
        scores = {"ber": 1 - 1 / len(shares), "error": 1 - shares.max(), "auc": 0.5}
        scores["log-loss"] = -shares @ np.log(shares)
    return float(scores[result.metric])
