"""Sums and products of kernels, with one tuned weight for each part."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View


class WeightedJoin(plugin.Join):
    """The parameters of part i are named `i.NAME`."""

    start_weight = 1.0

    def combine(self, weights: Array, matrices: Sequence[Array]) -> Array:
        raise NotImplementedError

    def backward(self, weights: Array, matrices: Sequence[Array], G: Array, part: int) -> tuple[Array, float]:
        """∂loss/∂Kᵢ (n, n) and ∂loss/∂wᵢ for i = `part`, from G = ∂loss/∂K."""
        raise NotImplementedError

    def parameters(self, X: Any) -> Mapping[str, plugin.Parameter]:
        named = {
            f"{index}.{name}": parameter
            for index, part in enumerate(self.parts)
            for name, parameter in part.parameters(X).items()
        }
        return named | {"weights": plugin.Positive(np.full(len(self.parts), self.start_weight), spread=2.0)}

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        return self.combine(p["weights"], [part.matrix(_own(p, i), A, B) for i, part in enumerate(self.parts)])

    def diagonal(self, p: Values, A: Any) -> Array:
        return self.combine(p["weights"], [part.diagonal(_own(p, i), A) for i, part in enumerate(self.parts)])

    def prepare(self, X: Any) -> plugin.Prepared:
        prepared = [part.prepare(X) for part in self.parts]

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            matrices, pullbacks = zip(*(part(_own(p, i)) for i, part in enumerate(prepared)), strict=True)

            def pullback(G: Array) -> Values:
                gradient = {"weights": np.empty(len(matrices))}
                for i, part_pullback in enumerate(pullbacks):
                    part_G, gradient["weights"][i] = self.backward(p["weights"], matrices, G, i)
                    gradient |= {f"{i}.{name}": value for name, value in part_pullback(part_G).items()}
                return gradient

            return self.combine(p["weights"], matrices), pullback

        return at


def _own(p: Values, part: int) -> Values:
    prefix = f"{part}."
    return {name.removeprefix(prefix): value for name, value in p.items() if name.startswith(prefix)}


class Sum(WeightedJoin):
    """k = Σ wᵢ kᵢ / Σ wᵢ."""

    name = "sum"

    def combine(self, weights: Array, matrices: Sequence[Array]) -> Array:
        K = np.zeros_like(matrices[0])
        for share, part in zip(weights / weights.sum(), matrices, strict=True):
            K += share * part
        return K

    def backward(self, weights: Array, matrices: Sequence[Array], G: Array, part: int) -> tuple[Array, float]:
        along = np.array([np.einsum("ij,ij->", G, K) for K in matrices])
        shares = weights / weights.sum()
        return shares[part] * G, (along[part] - shares @ along) / weights.sum()


class Product(WeightedJoin):
    """k = Π (1 + wᵢ kᵢ) / (1 + wᵢ). A part drops out as wᵢ → 0, and large weights give the plain product."""

    name = "product"
    start_weight = 3.0

    def promise(self, examples: Examples, view: View) -> float:
        return 0.8

    def combine(self, weights: Array, matrices: Sequence[Array]) -> Array:
        K = np.ones_like(matrices[0])
        for weight, part in zip(weights, matrices, strict=True):
            K *= (1 + weight * part) / (1 + weight)
        return K

    def backward(self, weights: Array, matrices: Sequence[Array], G: Array, part: int) -> tuple[Array, float]:
        through_others = G * self.combine(np.delete(weights, part), [*matrices[:part], *matrices[part + 1 :]])
        weight = weights[part]
        along = np.einsum("ij,ij->", through_others, matrices[part]) - through_others.sum()
        return through_others * (weight / (1 + weight)), along / (1 + weight) ** 2


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Sum(), Product()]
