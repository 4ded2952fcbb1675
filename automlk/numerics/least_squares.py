"""The weighted least-squares SVM with an unpenalised bias: solution, held-out residuals and gradients."""

from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import LinAlgError, get_lapack_funcs

from automlk.numerics.machine import blockwise
from automlk.numerics.products import Array, add_outer_columns, matmul, mirror, squared_norms
from automlk.numerics.workspace import empty


def rows_by_group_size(groups: Array | None) -> list[Array]:
    """For each group size s above 1, the rows of all g groups of that size, as (g, s)."""
    if groups is None:
        return []
    order = np.argsort(groups, kind="stable")
    _, starts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes[sizes > 1])]


class LeastSquares:
    """Solves M α + b = Y with 1ᵀα = 0, where M = K + diag(noise).

        ρ = M⁻¹1      P = M⁻¹ − ρρᵀ / 1ᵀρ      α = P Y      b = ρᵀY / 1ᵀρ

    K is (n, n), noise (n,) and Y (n, k); `alpha` is (n, k) and `bias` (k,). For ridge μ and row weights w,
    noise = μ / w. Rows that share a value of `groups` (n,) are held out together. K is copied once, as
    `dtype`, unless `overwrite` gives it up; all later steps work in that one array.
    Raises LinAlgError if M is not positive definite.
    """

    def __init__(
        self,
        K: Array,
        noise: Array,
        Y: Array,
        groups: Array | None = None,
        *,
        dtype: Any = np.float64,
        overwrite: bool = False,
    ) -> None:
        M = np.asarray(K, dtype, order="C") if overwrite else empty(K.shape, dtype)
        if not overwrite:
            blockwise(lambda rows: np.copyto(M[rows], K[rows]), M.shape)
        M.flat[:: len(M) + 1] += noise
        # Transposed, a symmetric C-ordered matrix is the Fortran-ordered one that LAPACK overwrites.
        potrf, potrs = get_lapack_funcs(("potrf", "potrs"), (M,))
        _, info = potrf(M.T, lower=1, overwrite_a=1, clean=0)
        if info != 0 or not np.isfinite(M.diagonal()).all():
            raise LinAlgError("the kernel matrix plus the ridge is not positive definite")
        self._work, self._holds = M, "factor"
        self._grouped = rows_by_group_size(groups)

        offset = Y.mean(axis=0)  # A target far from zero would otherwise cancel in α.
        solved, _ = potrs(M.T, np.column_stack([np.ones(len(M)), Y - offset]).astype(dtype), lower=1)
        self._rho = solved[:, 0].astype(np.float64)
        self._rho_sum = float(self._rho.sum())
        shift = self._rho @ (Y - offset) / self._rho_sum
        self.alpha: Array = solved[:, 1:] - np.outer(self._rho, shift)
        self.bias: Array = offset + shift
        #: log det M + log 1ᵀρ, the volume term of the evidence. Its gradient in M is P.
        self.log_determinant = float(2 * np.log(M.diagonal(), dtype=np.float64).sum() + np.log(self._rho_sum))

    def _invert_factor(self) -> None:
        if self._holds == "factor":
            get_lapack_funcs("trtri", (self._work,))(self._work.T, lower=1, overwrite_c=1)
            self._holds = "inverse factor"

    def projection(self) -> Array:
        """P (n, n). This is the working array, not a copy."""
        self._invert_factor()
        P = self._work
        if self._holds == "inverse factor":
            get_lapack_funcs("lauum", (P,))(P.T, lower=1, overwrite_c=1)
            rho = (self._rho / np.sqrt(self._rho_sum)).astype(P.dtype)
            add_outer_columns(P, rho[:, None], -1.0)
            mirror(P)
            self._holds = "projection"
        if self._holds != "projection":
            raise RuntimeError("pullback has used up this solution")
        return P

    @cached_property
    def diagonal(self) -> Array:
        """p = diag P (n,), from the inverse factor alone if P has not been formed."""
        self._invert_factor()
        if self._holds != "inverse factor":
            return self.projection().diagonal().astype(np.float64)

        def squares(rows: slice) -> Array:
            # Below the diagonal lies what is left of K.
            corner, rest = np.triu(self._work[rows, rows]), self._work[rows, rows.stop :]
            return np.einsum("ij,ij->i", corner, corner) + np.einsum("ij,ij->i", rest, rest)

        return np.concatenate(blockwise(squares, self._work.shape)) - self._rho**2 / self._rho_sum

    def solve_blocks(self, right: Array) -> Array:
        """(P_GG)⁻¹ right_G for every group G, single rows included. (n, k) to (n, k)."""
        if not (self.diagonal > 0).all():
            raise LinAlgError("the ridge is too small for leave-one-out at this precision")
        solved = right / self.diagonal[:, None]
        for rows in self._grouped:
            blocks = self.projection()[rows[:, :, None], rows[:, None, :]]
            solved[rows] = np.linalg.solve(blocks.astype(np.float64), right[rows])
        return solved

    @cached_property
    def residuals(self) -> Array:
        """r (n, k): each row's target less the prediction made without its group, r_G = (P_GG)⁻¹ α_G."""
        return self.solve_blocks(self.alpha)

    def pullback(self, g: Array) -> Array:
        """∂Q/∂M (n, n), symmetric, for a loss Q(r) with g = ∂Q/∂r (n, k). Uses up `projection`.

            u_G = (P_GG)⁻¹ g_G      V_GG = ½ (u_G r_Gᵀ + r_G u_Gᵀ)      ∂Q/∂M = P V P − ½ (P u αᵀ + α uᵀ P)

        Writing V = Q Λ Qᵀ makes P V P a symmetric update with the columns of P Q |Λ|^½, at half the cost
        of a general product.
        """
        Pu, B, negative = self._factors(g)
        G = matmul(np.hstack([Pu, self.alpha], dtype=B.dtype), -0.5 * np.hstack([self.alpha, Pu], dtype=B.dtype).T)
        add_outer_columns(G, B, 1.0)
        if negative.any():
            add_outer_columns(G, B[:, negative], -2.0)
        return mirror(G)

    def noise_pullback(self, g: Array) -> Array:
        """∂Q/∂noise (n,), the diagonal of `pullback`, at half its cost. Uses up `projection`."""
        Pu, B, negative = self._factors(g)
        return squared_norms(B) - 2 * squared_norms(B[:, negative]) - np.einsum("ik,ik->i", Pu, self.alpha)

    def _factors(self, g: Array) -> tuple[Array, Array, Array]:
        """P u (n, k), P Q |Λ|^½ (n, n) in place of P, and where Λ is negative (n,)."""
        P, r, u = self.projection(), self.residuals, self.solve_blocks(g)
        Pu = matmul(P, u.astype(P.dtype))
        eigenvalues = np.einsum("ik,ik->i", u, r)
        for rows in self._grouped:
            V = u[rows] @ r[rows].transpose(0, 2, 1)
            eigenvalues[rows], Q = np.linalg.eigh((V + V.transpose(0, 2, 1)) / 2)
            P[:, rows] = (P[:, rows].transpose(1, 0, 2) @ Q.astype(P.dtype)).transpose(1, 0, 2)
        roots = np.sqrt(np.abs(eigenvalues)).astype(P.dtype)
        blockwise(lambda rows: np.multiply(P[rows], roots, out=P[rows]), P.shape)
        self._holds = "nothing"
        return Pu, P, eigenvalues < -1e-14 * np.abs(eigenvalues).max()
