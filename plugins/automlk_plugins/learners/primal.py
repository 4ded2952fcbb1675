"""Ridge regression on a kernel's own features, where those are fewer than the rows."""

import numpy as np
from scipy.linalg import svd

from automlk import plugin
from automlk.plugin import Array, Examples


class RidgePath:
    """The fit for any ridge from one decomposition of the features Φ (n, d), centred and weighted:

        W^½ Φ = U diag(s) Vᵀ      weights = V diag(s / (s² + ridge)) Uᵀ W^½ Y      H = Z Zᵀ

    where Z = (U diag(s / √(s² + ridge)), √(w / Σw)), and its last column is the unpenalised bias.
    The decomposition costs n d² and each ridge n d, where the kernel matrix would cost n³ for each.
    """

    def __init__(self, features: Array, examples: Examples) -> None:
        w, self._groups = examples.row_weights, examples.groups
        self._roots = np.sqrt(w)[:, None]
        self._centre, self._offset = (np.average(part, axis=0, weights=w) for part in (features, examples.targets))
        self._U, self._s, self._Vt = svd((features - self._centre) * self._roots, full_matrices=False)
        self._Y = (examples.targets - self._offset) * self._roots
        self._projected = self._U.T @ self._Y

    def solution(self, ridge: float) -> plugin.State:
        weights = self._Vt.T @ (self._projected * (self._s / (self._s**2 + ridge))[:, None])
        return {"weights": weights, "bias": self._offset - self._centre @ weights}

    def residuals(self, ridge: float) -> Array:
        """(n, k): each row's target less the prediction made without its group."""
        kept = self._s**2 / (self._s**2 + ridge)
        errors = self._Y - self._U @ (self._projected * kept[:, None])
        Z = np.hstack([self._U * np.sqrt(kept), self._roots / np.linalg.norm(self._roots)])
        return held_out_residuals(Z, errors, self._groups) / self._roots


def held_out_residuals(Z: Array, errors: Array, groups: Array | None) -> Array:
    """(I − Z_G Z_Gᵀ)⁻¹ errors_G for each group G, from the errors (n, k) of a fit with hat matrix Z Zᵀ, Z (n, d)."""
    residuals = errors / (1 - np.einsum("ij,ij->i", Z, Z))[:, None]
    if groups is None:
        return residuals
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    for size in np.unique(sizes[sizes > 1]):
        rows = order[starts[sizes == size, None] + np.arange(size)]
        own, e = Z[rows], errors[rows]
        across = own.transpose(0, 2, 1)
        # Woodbury's identity leaves the choice of the smaller system.
        if size <= Z.shape[1]:
            residuals[rows] = np.linalg.solve(np.eye(size) - own @ across, e)
        else:
            residuals[rows] = e + own @ np.linalg.solve(np.eye(Z.shape[1]) - across @ own, across @ e)
    return residuals
