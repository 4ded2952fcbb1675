"""A scale for each of many columns, read off the slopes of a fitted machine.

It costs a few fits where `ard` needs dozens, and over-fits less, as correlated columns share what is learned.
"""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, LeastSquares, State, View

_ROUNDS = 3
_RIDGES = (0.02, 0.2, 2.0)
_MOST_ROWS = 4000
_MOST_COLUMNS = 5000
# The kernel between rows at the median distance is exp(−sharpness).
_SHARPNESS = 2.5


def mean_squared_slopes(Z: Array, K: Array, alpha: Array) -> Array:
    """Σₖ meanᵢ (∂fₖ/∂z at zᵢ)² as (d,), for fₖ(z) = Σⱼ αⱼₖ exp(−‖z − zⱼ‖²), with Z (n, d), K (n, n) and α (n, k)."""
    slopes = (2 * (plugin.matmul(K, a[:, None] * Z) - (K @ a)[:, None] * Z) for a in alpha.T)
    return np.sum([np.mean(slope**2, axis=0) for slope in slopes], axis=0)


def _sharing(X: Array) -> Array:
    """(d, d) with rows that sum to 1: the squared correlations of the centred X (n, d), less what chance gives."""
    unit = X / np.maximum(np.linalg.norm(X, axis=0), 1e-300)
    shares = np.maximum(plugin.matmul(unit.T, unit) ** 2 - 4 / len(X), 0)
    np.fill_diagonal(shares, 1)
    return shares / shares.sum(axis=1, keepdims=True)


def _weights(X: Array, examples: Examples, context: Context) -> Array:
    """Weights w (d,) of mean 1. Each round fits a machine on X·√w, and sets w to its shared mean squared slopes."""
    weights, sharing, ridges = np.ones(X.shape[1]), _sharing(X), list(_RIDGES)
    w = examples.row_weights / examples.row_weights.mean()
    for _ in range(_ROUNDS):
        context.check_deadline()
        Z = X * np.sqrt(weights)
        K = plugin.squared_distances(Z, Z)
        apart = K[:200][K[:200] > 0]
        if len(apart) == 0:
            break
        factor = _SHARPNESS / np.median(apart)
        np.exp(np.multiply(K, -factor, out=K), out=K)

        fits = {
            ridge: LeastSquares(K, ridge / w, examples.targets, examples.groups, dtype=np.float32) for ridge in ridges
        }
        if len(ridges) > 1:
            press = {ridge: np.sum(w @ fit.residuals**2) for ridge, fit in fits.items()}
            ridges = [min(press, key=press.__getitem__)]
        slopes = sharing @ (weights * mean_squared_slopes(Z * np.sqrt(factor), K, fits[ridges[0]].alpha))
        if not slopes.any():
            break
        weights = slopes / slopes.mean()
    return weights


class Relevance(plugin.Preprocessor):
    """Stretches the columns along which an RBF machine's output changes, and shrinks the others."""

    name = "relevance"
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)
    uses_labels = True

    def promise(self, examples: Examples, view: View) -> float:
        if view.kind not in (plugin.TABLE, plugin.VECTORS):
            return 0.0
        columns = view.data.shape[1]
        if not 30 <= columns <= _MOST_COLUMNS:
            return 0.0
        return 0.4 if columns < 100 or len(examples) < 500 else 0.8 if columns < 300 else 1.2

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        if X.shape[1] > _MOST_COLUMNS:
            raise plugin.InputError(f"relevance takes at most {_MOST_COLUMNS:,} columns. Put pca before it.")
        rows = np.arange(len(X)) if examples.decided is None else np.flatnonzero(examples.decided < 0)
        rows = np.random.default_rng(context.seed).permutation(rows)[:_MOST_ROWS]
        centre = X[rows].mean(axis=0)
        return {"centre": centre, "scales": np.sqrt(_weights(X[rows] - centre, examples[rows], context))}

    def transform(self, state: State, X: Array) -> Array:
        return (X - state["centre"]) * state["scales"]

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Relevance()]
