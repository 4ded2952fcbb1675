"""Kernel ridge regression on Nyström centres, for more rows than one kernel matrix can hold."""

import numpy as np
from scipy.linalg import blas, cho_factor, cho_solve, lapack, solve_triangular

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram

CENTRES = 4000
_BLOCK_ROWS = 2048
# A cluster's worker returns an m × m matrix for each share of the blocks, which must take far longer to compute.
_BLOCKS_PER_SHARE = 8


def fit_low_rank(ridge: float, gram: Gram, examples: Examples, context: Context, centres: int = CENTRES) -> plugin.Fit:
    """Ridge regression on the features φ(x) = (L⁻¹ k(C, x), 1) of m centres C, with L Lᵀ = k(C, C).

        A = Φᵀ W Φ + ridge·diag(1, ..., 1, 0)      β = A⁻¹ Φᵀ W Y      H = Φ A⁻¹ Φᵀ W
        held-out residuals of a group G:  (I − H_GG)⁻¹ (Y − Φ β)_G

    Two passes over blocks of rows, so memory is O(m²) whatever n is. The sums have one order on any number of workers.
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
    shares = [blocks[first : first + _BLOCKS_PER_SHARE] for first in range(0, len(blocks), _BLOCKS_PER_SHARE)]
    size = len(support) + 1

    def sums(share: list[Array]) -> tuple[Array, Array]:
        """Φᵀ W Φ, in its lower triangle, and Φᵀ W Y over these blocks."""
        squares, products = np.zeros((size, size), order="F"), np.zeros((size, Y.shape[1]))
        for rows in share:
            F = features(rows)
            blas.dsyrk(1.0, F, beta=1.0, c=squares, lower=1, overwrite_c=1)
            products += F @ Y[rows]
        return squares, products

    A = np.asfortranarray(np.diag(np.append(np.full(len(support), ridge), 0.0)))
    moments = np.zeros((size, Y.shape[1]))
    for squares, products in context.spread(sums, shares):
        A += squares
        moments += products
    factor = cho_factor(A, lower=True, overwrite_a=True)
    beta = cho_solve(factor, moments)

    def held_out_residuals(rows: Array) -> Array:
        F = features(rows)
        errors = Y[rows] - F.T @ beta
        Z = blas.dtrsm(1.0, factor[0], F, lower=1, overwrite_b=1)
        held_out = errors / (1 - np.einsum("ij,ij->j", Z, Z))[:, None]
        _, starts, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
        for start, count in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
            group = slice(start, start + count)
            held_out[group] = _without_group(Z[:, group], errors[group])
        return held_out

    residuals = np.empty_like(Y)
    for rows, held_out in zip(blocks, context.spread(held_out_residuals, blocks), strict=True):
        residuals[rows] = held_out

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
