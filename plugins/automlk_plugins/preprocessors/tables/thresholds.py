"""Each column measured by its effect on the target, as boosted stumps find it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.tables.encoder import need_of_scaling
from automlk_plugins.preprocessors.tables.scaling import Standardize

_MOST_CUTS = 128
_MOST_ROUNDS = 1000
_RATE = 0.5
# Added to the curvature of each step, so that a threshold with one row beyond it takes a finite one.
_DAMPING = 0.3
# Gains are χ² statistics. Boosting ends below the least, and a new threshold pays this much for each factor of e
# in the number that its column offers.
_LEAST_GAIN = 0.1
_PRICE = 0.25
# The weight of the standardised columns beside the effects. They keep what acts only through interactions.
_FAINT = 0.15


def _cuts(x: Array) -> Array:
    """Midpoints between the distinct values of x, or between evenly spread ones if there are many."""
    values = np.unique(x)
    above = np.linspace(1, len(values) - 1, min(len(values) - 1, _MOST_CUTS)).round().astype(int)
    return (values[above - 1] + values[above]) / 2


class _Stumps:
    """Every test "column > cut" that boosting may choose on X (n, d), numbered column by column."""

    def __init__(self, X: Array) -> None:
        cuts = [_cuts(x) for x in X.T]
        counts = np.array([len(each) for each in cuts])
        self.column, self.cut = np.repeat(np.arange(len(cuts)), counts), np.concatenate(cuts)
        self.rivals, self._end = counts[self.column], np.cumsum(counts)[self.column]
        passed = np.array([np.searchsorted(each, x) for each, x in zip(cuts, X.T, strict=True)])
        columns, rows = np.nonzero(passed)
        last_passed = (np.cumsum(counts) - counts)[columns] + passed[columns, rows] - 1
        self._bins = sparse.csr_array((np.ones(len(rows)), (last_passed + 1, rows)), shape=(counts.sum() + 1, len(X)))

    def sums_above(self, values: Array) -> Array:
        """For each stump, the sum of values (n, k) over the rows that pass it."""
        running = np.cumsum(self._bins @ values, axis=0)
        return running[self._end] - running[:-1]


def _derivatives(f: Array, Y: Array, examples: Examples) -> tuple[Array, Array, float]:
    """The residuals and curvatures (n, k) of the logistic or squared loss at f, and the variance of the noise."""
    w = (examples.row_weights / examples.row_weights.mean())[:, None]
    if examples.task == plugin.REGRESSION:
        return w * (Y - f), w, float(np.mean(w * (Y - f) ** 2)) + 1e-12
    mean = np.tanh(f / 2)
    return w * (Y - mean) / 2, w * (1 - mean**2) / 4 + 1e-12, 1.0


def _boost(X: Array, stumps: _Stumps, examples: Examples, context: Context) -> Array:
    """Heights (stumps, k) of the additive model f = b + Σ height·[column > cut], by greedy Newton steps.

    f is the log odds of each class, or the standardised target. Each step also moves b to its new optimum.
    """
    Y = examples.targets
    if examples.task == plugin.REGRESSION:
        Y = (Y - Y.mean()) / (Y.std() or 1.0)
    start = 2 * np.arctanh(Y.sum(axis=0) / (len(Y) + 1)) if examples.task == plugin.CLASSIFICATION else 0.0
    f, heights = np.zeros(Y.shape) + start, np.zeros((len(stumps.cut), Y.shape[1]))
    price = _PRICE * np.log(stumps.rivals)
    for _ in range(_MOST_ROUNDS):
        context.check_deadline()
        residuals, curvatures, noise = _derivatives(f, Y, examples)
        share = stumps.sums_above(curvatures) / curvatures.sum(axis=0)
        slope = stumps.sums_above(residuals) - share * residuals.sum(axis=0)
        steps = slope / (share * (1 - share) * curvatures.sum(axis=0) + _DAMPING)
        gains = (slope * steps).mean(axis=1) / noise - price
        best = np.argmax(gains)
        if gains[best] < _LEAST_GAIN:
            break
        price[best] = 0
        heights[best] += _RATE * steps[best]
        passes = X[:, [stumps.column[best]]] > stumps.cut[best]
        f += _RATE * steps[best] * (passes - share[best]) + _RATE * residuals.sum(axis=0) / curvatures.sum(axis=0)
    return heights


def _effects(X: Array, examples: Examples, context: Context) -> Iterator[State]:
    """For each column that boosting used, its cuts (c,) and the effect (c + 1, k) before, between and after them."""
    stumps = _Stumps(X)
    if len(stumps.cut) == 0:
        return
    heights = _boost(X, stumps, examples, context)
    used = heights.any(axis=1)
    for column in np.unique(stumps.column[used]):
        own = used & (stumps.column == column)
        levels = np.vstack([np.zeros(heights.shape[1]), heights[own].cumsum(axis=0)])
        levels -= levels[np.searchsorted(stumps.cut[own], X[:, column])].mean(axis=0)
        yield {"column": int(column), "cuts": stumps.cut[own], "levels": levels}


class Thresholds(Standardize):
    """A step function of each column, so that values lie far apart where the target changes between them.

    The functions are fitted together. The standardised columns follow them, at a small weight.
    """

    name = "thresholds"
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)
    uses_labels = True
    plain = False

    def promise(self, examples: Examples, view: View) -> float:
        if not (need := need_of_scaling(view)):
            return 0.0
        # Steps can be placed well only with many rows for each column.
        rows_a_column = len(examples) / view.data.shape[1]
        if rows_a_column < 20 or len(examples) <= 1000:
            return need * (0.4 if rows_a_column >= 20 and examples.task == plugin.REGRESSION else 0.2)
        return need * (0.6 if rows_a_column < 50 else 1.05)

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        state = super().fit(X, examples, context)
        return state | {"effects": list(_effects(super().transform(state, X), examples, context))}

    def transform(self, state: State, X: Any) -> Array:
        Z = super().transform(state, X)
        effects = [each["levels"][np.searchsorted(each["cuts"], Z[:, each["column"]])] for each in state["effects"]]
        return np.hstack([*effects, _FAINT * Z])

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        if (encoded := super().columns(state, names)) is None:
            return None
        effects = [
            f"effect of {encoded[each['column']]}" + (f" on class {output + 1}" if each["levels"].shape[1] > 1 else "")
            for each in state["effects"]
            for output in range(each["levels"].shape[1])
        ]
        return (*effects, *encoded)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Thresholds()]
