"""The weights of the leading candidates in the final model."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, Examples

_LEADERS = 8
_PULL = 100.0
_LEAST_WEIGHT = 0.04


def blend_weights(held_out: Sequence[Array], examples: Examples, most_members: int) -> Array:
    """Weights (m,) on the simplex for m candidates' held-out outputs, each (n, k).

        minimise  (n / 2σ²)·mean((Y − Σ wⱼ Fⱼ)²) + pull·‖w − 1/m‖²

    over the leaders, σ² being the best one's mean square error. Where noise is high the first term is flat, and the
    weights stay nearly equal; where it is low, the data decide.
    """
    roots = np.sqrt(examples.row_weights / examples.row_weights.mean())[:, None]
    if examples.task == CLASSIFICATION:
        # An output beyond its ±1 target is no error.
        held_out = [outputs.clip(-1, 1) for outputs in held_out]
    errors = np.column_stack([((examples.targets - outputs) * roots).ravel() for outputs in held_out])
    products = errors.T @ errors
    members = np.argsort(products.diagonal(), kind="stable")[:_LEADERS]
    scaled = products * len(examples) / (2 * max(products.diagonal().min(), 1e-300))
    while True:
        weights = _on_simplex(scaled[np.ix_(members, members)] + _PULL * np.eye(len(members)))
        if len(members) <= most_members and weights.min() >= _LEAST_WEIGHT:
            break
        members = np.delete(members, weights.argmin())
    whole = np.zeros(len(held_out))
    whole[members] = weights
    return whole


def _on_simplex(Q: Array) -> Array:
    """argmin wᵀQw over w ≥ 0 with Σw = 1: the non-negative minimiser of ½ vᵀQv − Σv, normalised."""
    roots = np.sqrt(Q.diagonal())
    L = np.linalg.cholesky(Q / np.outer(roots, roots) + 1e-12 * np.eye(len(Q)))
    v = nnls(L.T, np.linalg.solve(L, roots.min() / roots))[0] / roots
    return v / v.sum()
