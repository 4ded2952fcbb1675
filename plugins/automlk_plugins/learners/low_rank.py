"""Kernel ridge regression on Nyström centres, for more rows than one kernel matrix can hold."""

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, lapack, solve_triangular

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram

CENTRES = 4000
_BLOCK_ROWS = 2048


def fit_low_rank(ridge: float, gram: Gram, examples: Examples, context: Context, centres: int = CENTRES) -> plugin.Fit:
    """Ridge regression on the features φ(x) = (L⁻¹ k(C, x), 1) of m centres C, with L Lᵀ = k(C, C).

        A = Φᵀ W Φ + ridge·diag(1, ..., 1, 0)      β = A⁻¹ Φᵀ W Y      H = Φ A⁻¹ Φᵀ W
        held-out residuals of a group G:  (I − H_GG)⁻¹ (Y − Φ β)_G

    Two passes over blocks of rows, so memory is O(m²) whatever n is.
    """
    support, L = _independent_centres(gram, centres, context.seed)
    context.notify(f"With {len(examples):,} rows, krr is fitted on {len(support):,} Nyström centres.")
    roots = np.sqrt(examples.row_weights)[:, None]
    offset = examples.targets.mean(axis=0)
    Y = (examples.targets - offset) * roots

    def features(rows: Array) -> Array:
        """(W^½ Φ)ᵀ for these rows, as (m + 1, rows)."""
        context.check_deadline()
        transposed = np.ones((len(support) + 1, len(rows)), order="F")
        transposed[:-1] = blas.dtrsm(1.0, L, gram.block(rows, support).T, lower=1, overwrite_b=1)
        transposed *= roots[rows].T
        return transposed

    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    blocks = _blocks_of_whole_groups(groups)
    A = np.asfortranarray(np.diag(np.append(np.full(len(support), ridge), 0.0)))
    moments = np.zeros((len(A), Y.shape[1]))
    for rows in blocks:
        F = features(rows)
        blas.dsyrk(1.0, F, beta=1.0, c=A, lower=1, overwrite_c=1)
        moments += F @ Y[rows]
    factor = cho_factor(A, lower=True, overwrite_a=True)
    beta = cho_solve(factor, moments)

    residuals = np.empty_like(Y)
    for rows in blocks:
        F = features(rows)
        errors = Y[rows] - F.T @ beta
        Z = blas.dtrsm(1.0, factor[0], F, lower=1, overwrite_b=1)
        residuals[rows] = errors / (1 - np.einsum("ij,ij->j", Z, Z))[:, None]
        _, starts, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
        for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
            group = slice(start, start + size)
            residuals[rows[group]] = _without_group(Z[:, group], errors[group])

    state = {"alpha": solve_triangular(L, beta[:-1], lower=True, trans="T"), "bias": beta[-1] + offset}
    return plugin.Fit(state, held_out=examples.targets - residuals / roots, support=support)


def _without_group(Z: Array, errors: Array) -> Array:
    """(I − ZᵀZ)⁻¹ errors, for Z (m, g), through the smaller of the two systems."""
    m, g = Z.shape
    if g <= m:
        return np.linalg.solve(np.eye(g) - plugin.matmul(Z.T, Z), errors)
    return errors + Z.T @ np.linalg.solve(np.eye(m) - plugin.matmul(Z, Z.T), Z @ errors)


def _independent_centres(gram: Gram, count: int, seed: int) -> tuple[Array, Array]:
    """Random rows, less those that the others already span, and the Cholesky factor of their kernel matrix."""
    drawn = np.sort(np.random.default_rng(seed).permutation(gram.shape[0])[:count])
    K = gram.block(drawn, drawn)
    L, pivots, rank, _ = lapack.dpstrf(K.T, tol=1e-9 * K.diagonal().max(), lower=1, overwrite_a=1)
    return drawn[pivots[:rank] - 1], np.asfortranarray(np.tril(L[:rank, :rank]))


def _blocks_of_whole_groups(groups: Array) -> list[Array]:
    order = np.argsort(groups, kind="stable")
    cuts = np.unique(np.searchsorted(groups[order], groups[order][_BLOCK_ROWS::_BLOCK_ROWS]))
    return np.split(order, cuts[cuts > 0])
