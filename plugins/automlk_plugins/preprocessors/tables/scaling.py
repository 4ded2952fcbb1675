"""The two encodings of a table that suit most data."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.tables.encoder import TableEncoder, need_of_scaling


class Standardize(TableEncoder):
    """Mean 0 and variance 1, with heavy tails drawn in first.

    A column is heavy-tailed if a value lies beyond 10 spreads of its median m, the spread being half the range
    from the 5th to the 95th percentile. It becomes asinh((x − m) / spread): linear in the bulk, logarithmic beyond.
    """

    name = "standardize"
    plain = True

    def promise(self, examples: Examples, view: View) -> float:
        return need_of_scaling(view)

    def fit_shape(self, x: Array) -> State:
        low, median, high = np.quantile(x, [0.05, 0.5, 0.95])
        deviations = np.abs(x - median)
        spread = (high - low) / 2 or np.median(deviations[deviations > 0])
        return {"median": float(median), "spread": float(spread)} if deviations.max() > 10 * spread else {}

    def reshape(self, shape: State, x: Array) -> Array:
        return np.arcsinh((x - shape["median"]) / shape["spread"]) if shape else x


class Rank(TableEncoder):
    """Each number becomes its rank among the training values, interpolated between up to 257 quantiles."""

    name = "rank"

    def promise(self, examples: Examples, view: View) -> float:
        return 0.55 * need_of_scaling(view)

    def fit_shape(self, x: Array) -> State:
        ordered = np.sort(x)
        knots = np.unique(ordered[np.linspace(0, len(x) - 1, 257).round().astype(int)])
        ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
        return {"knots": knots, "ranks": ranks / (2 * len(x))}

    def reshape(self, shape: State, x: Array) -> Array:
        return np.interp(x, shape["knots"], shape["ranks"])


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Standardize(), Rank()]
