"""Automatic relevance determination: one scale for each column, around any distance kernel."""

from collections.abc import Mapping

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View


class Ard(plugin.Wrapper):
    """k(a, b) = inner(a ∘ relevance, b ∘ relevance).

    Each log relevance has a Gaussian prior about 0, which ties it to the shared width unless the data insist.
    """

    name = "ard"
    accepts = plugin.VECTORS
    inner: plugin.DistanceKernel
    #: The prior's standard deviation. Strong evidence overrules the narrow one, and noise does not.
    spread = plugin.Choice(0.4, 1.2)

    def wraps(self, kernel: plugin.Kernel) -> bool:
        return isinstance(kernel, plugin.DistanceKernel)

    def promise(self, examples: Examples, view: View) -> float:
        # Features derived from molecules, text or images are many and weak, and gain little.
        if view.kind not in (plugin.TABLE, plugin.VECTORS):
            return 0.15
        return 0.95 if 1 < view.data.shape[1] <= 300 else 0.4

    def parameters(self, X: Array) -> Mapping[str, plugin.Parameter]:
        if self.spread < 0:
            raise plugin.InputError(f"The spread of {self.name} cannot be negative.")
        ones = np.ones(X.shape[1])
        relevance = plugin.Positive(ones, low=1e-3, high=1e3, spread=self.spread) if self.spread else plugin.Fixed(ones)
        return {**self.inner.parameters(X), "relevance": relevance}

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        centre = B.mean(axis=0)
        scaled = (B - centre) * p["relevance"]
        return self.inner.matrix(p, scaled if A is B else (A - centre) * p["relevance"], scaled)

    def diagonal(self, p: Values, A: Array) -> Array:
        return self.inner.diagonal(p, A)

    def relevance(self, p: Values, X: Array) -> Array:
        """The spread of each column once it is scaled, which does not depend on its unit."""
        return p["relevance"] * X.std(axis=0)

    def prepare(self, X: Array) -> plugin.Prepared:
        centred = X - X.mean(axis=0)

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            Z = centred * (p["relevance"] / p["width"])
            K, to_points = self.inner.of_points(Z)

            def pullback(G: Array) -> Values:
                per_log_scale = np.einsum("ij,ij->j", to_points(G), Z)
                return {
                    "width": -per_log_scale.sum() / p["width"],
                    "relevance": per_log_scale / p["relevance"],
                }

            return K, pullback

        return at


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Ard()]
