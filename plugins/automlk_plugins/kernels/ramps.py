"""A distance kernel on columns spelt out as ramps, which gives it the outlook of a tree ensemble."""

from collections.abc import Mapping

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View
from automlk_plugins._promise import is_small_table
from automlk_plugins.kernels.ard import Ard

# The ramps of all columns together, and the fewest and most for one column.
_RAMPS = 480
_RAMPS_PER_COLUMN = (4, 32)


class Ramps(Ard):
    """k(a, b) = inner(φ(a), φ(b)), with one relevance for each column.

    A column is cut at quantiles of its distinct values into m stretches, and φ has one entry for each, which rises
    from 0 to relevance/√m across it. Squared distance in φ is then close to the city-block distance in ranks. Functions
    can bend sharply at a threshold, and at large widths the kernel becomes a sum of one-column kernels.
    """

    name = "ramps"
    #: With 0, all columns share one scale.
    spread = plugin.Choice(0.0, 0.4)

    def promise(self, examples: Examples, view: View) -> float:
        if view.kind not in (plugin.TABLE, plugin.VECTORS) or view.data.shape[1] > 250:
            return 0.02
        if self.inner.name == "laplace" and not self.spread and is_small_table(examples, view):
            return 0.75
        # The profile of rbf is what makes it a product over columns. Both spreads deserve an early trial.
        return (0.95 if self.inner.name == "rbf" else 0.3) * (1.9 if self.spread else 1)

    def parameters(self, X: Array) -> Mapping[str, plugin.Parameter]:
        cuts = _cuts(X)
        fixed = {name: plugin.Fixed(value) for name, value in cuts.items()}
        return {**super().parameters(X), **self.inner.parameters(_spelt_out(cuts, X)), **fixed}

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        right = _spelt_out(p, B)
        return super().matrix(_per_ramp(p), right if A is B else _spelt_out(p, A), right)

    def prepare(self, X: Array) -> plugin.Prepared:
        if not self.spread:
            return self.inner.prepare(_spelt_out(_cuts(X), X))
        on_ramps = super().prepare(_spelt_out(_cuts(X), X))

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            K, to_ramps = on_ramps(_per_ramp(p))

            def pullback(G: Array) -> Values:
                gradient = to_ramps(G)
                return {**gradient, "relevance": np.bincount(p["column"], gradient["relevance"], X.shape[1])}

            return K, pullback

        return at


def _cuts(X: Array) -> dict[str, Array]:
    """The `column`, `start` and `end` of every ramp."""
    most = int(np.clip(_RAMPS // X.shape[1], *_RAMPS_PER_COLUMN))
    knots = []
    for column in X.T:
        distinct = np.unique(column)
        distinct = distinct if len(distinct) > 1 else np.append(distinct, distinct + 1)
        knots.append(distinct[np.unique(np.linspace(0, len(distinct) - 1, most + 1).round().astype(int))])
    return {
        "column": np.repeat(np.arange(X.shape[1]), [len(own) - 1 for own in knots]),
        "start": np.concatenate([own[:-1] for own in knots]),
        "end": np.concatenate([own[1:] for own in knots]),
    }


def _spelt_out(cuts: Values, X: Array) -> Array:
    """φ at relevance 1, from (n, d) to (n, ramps)."""
    risen = np.clip((X[:, cuts["column"]] - cuts["start"]) / (cuts["end"] - cuts["start"]), 0, 1)
    return risen / np.sqrt(np.bincount(cuts["column"]))[cuts["column"]]


def _per_ramp(p: Values) -> Values:
    return {**p, "relevance": p["relevance"][p["column"]]}


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Ramps()]
