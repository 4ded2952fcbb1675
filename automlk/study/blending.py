"""The weights of the leading candidates in the final model."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from automlk.evaluation.decision import fit_decision
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, Examples

# The pull on up to eight leaders. Beyond, it grows as m², so that the prior's spread keeps in step with 1/m.
_PULL = 60.0
# Times the equal share among the leaders, or among eight if they are fewer.
_LEAST_SHARE = 0.32


def calibrated(held_out: Array, examples: Examples) -> Array:
    """Outputs (n, k) as estimates of the targets: for classes 2p − 1, so that no learner wins by its scale alone."""
    if examples.task != CLASSIFICATION:
        return held_out
    probabilities = fit_decision(held_out, examples, "log-loss")(held_out).probabilities
    assert probabilities is not None
    return 2 * probabilities[:, -held_out.shape[1] :] - 1


def blend_weights(held_out: Sequence[Array], examples: Examples, most_members: int) -> Array:
    """Weights (m,) on the simplex for m candidates' `calibrated` held-out outputs, each (n, k).

        minimise  (n / 2σ²)·mean((Y − Σ wⱼ Fⱼ)²) + pull·‖w − 1/m‖²

    over the leaders, σ² being the best one's mean square error. Where noise is high the first term is flat, and the
    weights stay nearly equal; where it is low, the data decide.
    """
    roots = np.sqrt(examples.row_weights / examples.row_weights.mean())[:, None]
    errors = np.column_stack([((examples.targets - outputs) * roots).ravel() for outputs in held_out])
    products = errors.T @ errors
    members = np.argsort(products.diagonal(), kind="stable")[: max(8, most_members + 2)]
    scaled = products * len(examples) / (2 * max(products.diagonal().min(), 1e-300))
    crowd = max(len(members), 8)
    while True:
        weights = _on_simplex(scaled[np.ix_(members, members)] + _PULL * (crowd / 8) ** 2 * np.eye(len(members)))
        if len(members) <= most_members and weights.min() >= _LEAST_SHARE / crowd:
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
