"""Kernels of t = (a − c)·(b − c) / size, where c is the training mean and size makes t 1 on an average diagonal.

Counts are not centred, so that they stay sparse.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View
from automlk_plugins._promise import is_small_table


class DotProductKernel(plugin.Kernel):
    accepts = (plugin.VECTORS, plugin.COUNTS)

    def tuned(self) -> dict[str, plugin.Parameter]:
        return {}

    def profile(self, p: Values, t: Array) -> Array:
        return t

    def derivatives(self, p: Values, t: Array, k: Array) -> dict[str, Array]:
        """∂k/∂parameter for each of `tuned`, given k = profile(p, t)."""
        return {}

    def parameters(self, X: Any) -> Mapping[str, plugin.Parameter]:
        return {name: plugin.Fixed(value) for name, value in _frame(X).items()} | self.tuned()

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        T = _products(p, A, B)
        return self._apply(p, T, out=T)

    def diagonal(self, p: Values, A: Any) -> Array:
        return self.profile(p, plugin.squared_norms(_centred(A, p["centre"])) / p["size"])

    def prepare(self, X: Any) -> plugin.Prepared:
        T = _products(_frame(X), X, X)

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            K = self._apply(p, T, out=np.empty_like(T)) if self.tuned() else T

            def pullback(G: Array) -> Values:
                def on_block(rows: slice) -> list[float]:
                    derivatives = self.derivatives(p, T[rows], K[rows])
                    return [np.einsum("ij,ij->", G[rows], derivatives[name]) for name in self.tuned()]

                return dict(zip(self.tuned(), np.sum(plugin.blockwise(on_block, K.shape), axis=0), strict=True))

            return K, pullback

        return at

    def _apply(self, p: Values, T: Array, out: Array) -> Array:
        plugin.blockwise(lambda rows: np.copyto(out[rows], self.profile(p, T[rows])), T.shape)
        return out


def _frame(X: Any) -> Values:
    centre = 0.0 if sparse.issparse(X) else X.mean(axis=0)
    return {"centre": centre, "size": float(plugin.squared_norms(_centred(X, centre)).mean()) or 1.0}


def _centred(X: Any, centre: Any) -> Any:
    return X if sparse.issparse(X) else X - centre


def _products(frame: Values, A: Any, B: Any) -> Array:
    right = _centred(B, frame["centre"])
    T = plugin.inner_products(right if A is B else _centred(A, frame["centre"]), right)
    T /= frame["size"]
    return T


class Linear(DotProductKernel):
    """k = t."""

    name = "linear"

    def promise(self, examples: Examples, view: View) -> float:
        return 0.8 if view.kind in (plugin.TEXT, plugin.COUNTS) else 0.6 if is_small_table(examples, view) else 0.3

    def features(self, p: Values, A: Any) -> Array | None:
        return None if sparse.issparse(A) else (A - p["centre"]) / np.sqrt(p["size"])


class Polynomial(DotProductKernel):
    """k = ((t + offset) / (1 + offset))^degree."""

    name = "polynomial"
    degree = plugin.Choice(2, 3, 4, 5, 6)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.75 if is_small_table(examples, view) else 0.35

    def tuned(self) -> dict[str, plugin.Parameter]:
        if not isinstance(self.degree, int) or self.degree < 1:
            raise plugin.InputError(f"The degree of polynomial is a whole number from 1, not {self.degree!r}.")
        return {"offset": plugin.Positive(1.0, low=1e-3, high=1e3)}

    def profile(self, p: Values, t: Array) -> Array:
        return _power((t + p["offset"]) / (1 + p["offset"]), self.degree)

    def derivatives(self, p: Values, t: Array, k: Array) -> dict[str, Array]:
        base = (t + p["offset"]) / (1 + p["offset"])
        return {"offset": self.degree / (1 + p["offset"]) * (_power(base, self.degree - 1) - k)}


def _power(base: Array, degree: int) -> Array:
    """Many times faster than `**` beyond squares."""
    result = np.ones_like(base)
    for _ in range(degree):
        result *= base
    return result


class Sigmoid(DotProductKernel):
    """k = tanh(gain·t + offset).

    Indefinite. Nothing is added to hide that: a step at which the matrix plus the learner's ridge is not
    positive definite is rejected, so the tuned ridge exceeds the most negative eigenvalue.
    """

    name = "sigmoid"
    definite = False

    def promise(self, examples: Examples, view: View) -> float:
        return 0.02

    def tuned(self) -> dict[str, plugin.Parameter]:
        return {"gain": plugin.Positive(0.1, low=1e-3, high=10), "offset": plugin.Real(0.0, low=-2, high=2)}

    def profile(self, p: Values, t: Array) -> Array:
        return np.tanh(p["gain"] * t + p["offset"])

    def derivatives(self, p: Values, t: Array, k: Array) -> dict[str, Array]:
        slope = 1 - k * k
        return {"gain": slope * t, "offset": slope}


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Linear(), Polynomial(), Sigmoid()]
