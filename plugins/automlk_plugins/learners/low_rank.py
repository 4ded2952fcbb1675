"""Kernel ridge regression for more rows than one kernel matrix can hold: Nyström between cells, exact within them.

This is the partially independent conditional approximation of Snelson and Ghahramani (2007). With m centres C,
L Lᵀ = k(C, C) and φ(x) = L⁻¹ k(C, x), the kernel is k(a, b) for two rows of one cell, and φ(a)·φ(b) for any others.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack, solve_triangular

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, State
from automlk_plugins.learners.cells import Block, blocks_of_rows, cells_of_centres, nearest_centres
from automlk_plugins.learners.primal import held_out_residuals

CENTRES = 1500
CELL_ROWS = 2500
# A cluster's worker returns an m × m matrix for each share of the blocks, which must take far longer to compute.
_BLOCKS_PER_SHARE = 8


def fit_low_rank(ridge: float, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
    """The exact machine of that kernel, with its exact held-out outputs. With Φ = (φ, 1) as (n, m + 1):

        Λ = blockdiag(K − φφᵀ) + ridge·W⁻¹      A = Φᵀ Λ⁻¹ Φ + diag(1, ..., 1, 0)      β = A⁻¹ Φᵀ Λ⁻¹ Y
        α = Λ⁻¹ (Y − Φ β)      P = Λ⁻¹ − Λ⁻¹ Φ A⁻¹ Φᵀ Λ⁻¹      held-out residuals of a group G:  (P_GG)⁻¹ α_G

    Three passes over blocks of rows, so no matrix grows with n. The sums have one order on any number of workers.
    """
    centres, L = _independent_centres(gram, CENTRES, context.seed)
    groups = np.arange(len(examples)) if examples.groups is None else np.unique(examples.groups, return_inverse=True)[1]
    own, offset = gram.diagonal(), examples.targets.mean(axis=0)
    cells, blocks = _partition(gram, centres, L, own, groups, context)
    context.notify(
        f"With {len(examples):,} rows, krr is approximate: it is exact within {cells.max() + 1:,} cells of similar "
        f"rows, which {len(centres):,} Nyström centres join."
    )
    system = _System(gram, centres, L, own, ridge / examples.row_weights, examples.targets - offset, groups, context)

    A = np.asfortranarray(np.diag(np.append(np.ones(len(centres)), 0.0)))
    moments = np.zeros((len(A), system.Y.shape[1]))
    shares = [blocks[first : first + _BLOCKS_PER_SHARE] for first in range(0, len(blocks), _BLOCKS_PER_SHARE)]
    for squares, products in context.spread(system.sums, shares):
        A += squares
        moments += products
    factor = cholesky(A, lower=True, overwrite_a=True)
    beta = cho_solve((factor, True), moments)

    alpha, residuals = np.empty_like(system.Y), np.empty_like(system.Y)
    # A new row of a cell meets that cell's rows through k itself, so their part of β is taken out for it.
    weights, cell_of_row = np.repeat(beta[None, :-1], cells.max() + 1, axis=0), np.full(len(examples), -1)
    solved = context.spread(lambda block: system.solve(block, factor, beta), blocks)
    for block, (own_alpha, own_residuals, own_beta) in zip(blocks, solved, strict=True):
        alpha[block.rows], residuals[block.rows] = own_alpha, own_residuals
        if block.cell is not None:
            weights[block.cell] -= own_beta
            cell_of_row[block.rows] = block.cell
    state = {
        "alpha": alpha,
        "bias": beta[-1] + offset,
        "cell_of_row": cell_of_row,
        "centres": centres,
        "centre_diagonal": own[centres],
        "cell_of_centre": cells,
        "centre_alpha": np.array([solve_triangular(L, part, lower=True, trans="T") for part in weights]),
    }
    return plugin.Fit(state, held_out=examples.targets - residuals)


def predict_low_rank(state: State, gram: Gram) -> Array:
    """f(x) = k(x, C)·centre_alpha[c] + k(x, rows of c)·α + bias, for the cell c of the centre nearest to x."""
    to_centres = gram.block(slice(None), state["centres"])
    cells = state["cell_of_centre"][nearest_centres(to_centres, state["centre_diagonal"])]
    outputs = np.tile(state["bias"], (len(cells), 1))
    for cell in np.unique(cells):
        rows, members = np.flatnonzero(cells == cell), np.flatnonzero(state["cell_of_row"] == cell)
        outputs[rows] += to_centres[rows] @ state["centre_alpha"][cell]
        if len(members):
            outputs[rows] += gram.block(rows, members) @ state["alpha"][members]
    return outputs


@dataclass(frozen=True, eq=False)
class _System:
    """The work on one block of b rows. It can be sent to a worker."""

    gram: Gram
    centres: Array
    L: Array
    #: (n,) each: k(x, x), and the ridge over the weight.
    own: Array
    noise: Array
    Y: Array
    groups: Array
    context: Context

    def _features(self, block: Block) -> tuple[Array, Array]:
        """Φᵀ (m + 1, b), and R with R Rᵀ = Λ: a lower triangle (b, b) for a cell, or else a diagonal (b,)."""
        self.context.check_deadline()
        rows = block.rows
        phi = blas.dtrsm(1.0, self.L, self.gram.block(rows, self.centres).T, lower=1, overwrite_b=1)
        F = np.ones((len(phi) + 1, len(rows)), order="F")
        F[:-1] = phi
        if block.cell is None:
            return F, np.sqrt(np.maximum(self.own[rows] - np.einsum("ij,ij->j", phi, phi), 0) + self.noise[rows])
        rest = blas.dsyrk(-1.0, phi, beta=1.0, c=self.gram.block(rows, rows).T, trans=1, lower=1, overwrite_c=1)
        rest[np.diag_indices(len(rows))] += self.noise[rows]
        return F, cholesky(rest, lower=True, overwrite_a=True, check_finite=False)

    def sums(self, share: list[Block]) -> tuple[Array, Array]:
        """Φᵀ Λ⁻¹ Φ, in its lower triangle, and Φᵀ Λ⁻¹ Y over these blocks."""
        size = len(self.centres) + 1
        squares, products = np.zeros((size, size), order="F"), np.zeros((size, self.Y.shape[1]))
        for block in share:
            F, R = self._features(block)
            F = _whitened(F, R)
            blas.dsyrk(1.0, F, beta=1.0, c=squares, lower=1, overwrite_c=1)
            products += F @ _whitened(self.Y[block.rows].T, R).T
        return squares, products

    def solve(self, block: Block, factor: Array, beta: Array) -> tuple[Array, Array, Array]:
        """α (b, k), the held-out residuals (b, k) and φᵀα (m, k), given β and the Cholesky factor of A."""
        F, R = self._features(block)
        errors, groups = self.Y[block.rows] - F.T @ beta, self.groups[block.rows]
        alpha = errors / R[:, None] ** 2 if block.cell is None else cho_solve((R, True), errors, check_finite=False)
        own_beta = F[:-1] @ alpha
        Z = _whitened(blas.dtrsm(1.0, factor, F, lower=1, overwrite_b=1), R)
        if block.cell is None:
            return alpha, R[:, None] * held_out_residuals(Z.T, errors / R[:, None], groups), own_beta
        # P = SᵀS − ZᵀZ, with S = R⁻¹ and Z = factor⁻¹ Φᵀ Λ⁻¹.
        S, _ = lapack.dtrtri(R, lower=1, overwrite_c=1)
        Z = blas.dtrmm(1.0, S, Z, side=1, lower=1, overwrite_b=1)
        residuals = alpha / (np.einsum("ij,ij->j", S, S) - np.einsum("ij,ij->j", Z, Z))[:, None]
        _, starts, sizes = np.unique(groups, return_index=True, return_counts=True)
        for start, size in zip(starts[sizes > 1], sizes[sizes > 1], strict=True):
            G = slice(start, start + size)
            residuals[G] = np.linalg.solve(S[:, G].T @ S[:, G] - Z[:, G].T @ Z[:, G], alpha[G])
        return alpha, residuals, own_beta


def _whitened(F: Array, R: Array) -> Array:
    """F R⁻ᵀ, for F (any, b), which may be overwritten."""
    return F / R if R.ndim == 1 else blas.dtrsm(1.0, R, F, side=1, lower=1, trans_a=1, overwrite_b=1)


def _independent_centres(gram: Gram, count: int, seed: int) -> tuple[Array, Array]:
    """Random rows, less those that the others already span, and the Cholesky factor of their kernel matrix."""
    drawn = np.sort(np.random.default_rng(seed).permutation(gram.shape[0])[:count])
    K = gram.block(drawn, drawn)
    L, pivots, rank, _ = lapack.dpstrf(K.T, tol=1e-9 * K.diagonal().max(), lower=1, overwrite_a=1)
    return drawn[pivots[:rank] - 1], np.asfortranarray(np.tril(L[:rank, :rank]))


def _partition(
    gram: Gram, centres: Array, L: Array, own: Array, groups: Array, context: Context
) -> tuple[Array, list[Block]]:
    """The cell of each centre, and the blocks. A group goes to the cell of the centre nearest to its first row."""
    firsts = np.unique(groups, return_index=True)[1]
    stretches = np.split(firsts, range(CELL_ROWS, len(firsts), CELL_ROWS))
    found = context.spread(lambda rows: nearest_centres(gram.block(rows, centres), own[centres]), stretches)
    nearest = np.concatenate(list(found))[groups]
    cells = cells_of_centres(L, np.bincount(nearest, minlength=len(centres)), CELL_ROWS)
    return cells, blocks_of_rows(cells[nearest], groups, CELL_ROWS)
