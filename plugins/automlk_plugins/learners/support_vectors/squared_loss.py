"""The SVM with a squared loss, which is a least-squares SVM on its support vectors."""

from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError

from automlk.plugin import Array, Context, LeastSquares
from automlk_plugins.learners.support_vectors.libsvm import Solution

MOST_STEPS = 100
# Above this many rows, a first guess of the support vectors from half of them saves time.
_DIRECT_ROWS = 1000
# A row with this much noise has no say in a least-squares fit, but still gets its held-out residual.
_BYSTANDER_NOISE = 1e7


@dataclass(frozen=True, eq=False)
class SquaredLoss:
    """Minimises ½‖f‖² + ½ Σ costᵢ dᵢ², where dᵢ is the distance of fᵢ from [lowᵢ, highᵢ]. All are (n,).

    The interval is [1, ∞) or (−∞, −1] for a class, and [y − ε, y + ε] for regression.
    """

    low: Array
    high: Array
    cost: Array

    def excess(self, f: Array) -> Array:
        """f less the nearest point of its interval."""
        return f - np.clip(f, self.low, self.high)

    def solve(self, K: Array, context: Context, guess: Array | None = None) -> Solution:
        """Newton's method in the primal, which ends in a few steps at the exact solution.

        Each step is a least-squares fit of the rows outside their intervals to the nearest ends. `guess` (n,)
        is the signs of the coefficients of a similar problem, and only saves steps.
        """
        weighted = self.cost > 0
        floor, ceiling = self.low[weighted].max(), self.high[weighted].min()
        if floor <= ceiling:  # A constant has no loss: there is one class, or the tube holds every target.
            constant = np.mean([end for end in (floor, ceiling) if np.isfinite(end)])
            return Solution(np.zeros(len(K)), float(constant), np.zeros(len(K), bool))
        a, b, f = self._fit_ends(K, self._first_guess(K, context) if guess is None or not guess.any() else guess)
        for _ in range(MOST_STEPS):
            context.check_deadline()
            # At the solution, a = −cost · excess.
            if np.abs(a[weighted] / self.cost[weighted] + self.excess(f)[weighted]).max() < 1e-9 * (floor - ceiling):
                return Solution(a, b, a != 0)
            wanted = self._sides(f)
            new_a, new_b, new_f = self._fit_ends(K, wanted) if wanted.any() else (0 * a, b, np.full(len(K), b))
            if np.array_equal(self._sides(new_f), wanted):
                return Solution(new_a, new_b, new_a != 0)
            step = self._step_length(a, b, f, new_a - a, new_b - b, new_f - f)
            a, b, f = a + step * (new_a - a), b + step * (new_b - b), f + step * (new_f - f)
        return Solution(a, b, a != 0, converged=False)

    def ends(self, sides: Array) -> Array:
        """The end of its interval towards which each row is pulled: the low one where its side is positive."""
        return np.where(sides > 0, self.low, self.high)

    def _sides(self, f: Array) -> Array:
        return -np.sign(self.excess(f)) * (self.cost > 0)

    def _first_guess(self, K: Array, context: Context) -> Array:
        every = np.where(np.isfinite(self.low), 1.0, -1.0) * (self.cost > 0)
        if len(K) <= _DIRECT_ROWS or not every[::2].any():
            return every
        half = SquaredLoss(self.low[::2], self.high[::2], 2 * self.cost[::2]).solve(K[::2, ::2].copy(), context)
        a = np.zeros(len(K))
        a[::2] = half.coefficients
        sides = self._sides(K @ a + half.bias)
        return sides if sides.any() else every

    def _fit_ends(self, K: Array, sides: Array) -> tuple[Array, float, Array]:
        rows = np.flatnonzero(sides)
        fit = LeastSquares(block(K, rows, rows), 1 / self.cost[rows], self.ends(sides)[rows, None], overwrite=True)
        a, b = np.zeros(len(K)), float(fit.bias[0])
        a[rows] = fit.alpha[:, 0]
        return a, b, K @ a + b

    def _step_length(self, a: Array, b: float, f: Array, da: Array, db: float, df: Array) -> float:
        """The first of 1, ½, ¼, ... that lowers the objective, in which ‖f‖² = aᵀ(f − b)."""

        def objective(step: float) -> float:
            moved = f + step * df
            return (a + step * da) @ (moved - b - step * db) + self.cost @ self.excess(moved) ** 2

        before = objective(0.0)
        return next((step for step in 0.5 ** np.arange(30) if objective(step) < before), 1.0)


class SpanEstimate:
    """Each row's output without its group, supposing that the other support vectors stay the same.

    For a support vector that is its target less the held-out residual of the least-squares fit. Leaving out
    other rows changes nothing. Those that share a group with a support vector, or all with `every_row`, join
    the fit as bystanders, so that their outputs and gradients come from the same algebra.
    """

    def __init__(self, loss: SquaredLoss, K: Array, solution: Solution, groups: Array | None, every_row: bool) -> None:
        sides, supports = np.sign(solution.coefficients), solution.free
        if groups is not None and len(np.unique(groups[supports])) == 1:
            raise LinAlgError("one group holds all the support vectors")
        #: (n,) the held-out outputs.
        self.outputs = solution.outputs(K)
        involved = supports if groups is None else np.isin(groups, groups[supports])
        #: The m rows on whose kernel values the outputs depend.
        self.rows = rows = np.flatnonzero(involved | (every_row and supports.any()))
        if len(rows):
            noise = np.full(len(K), _BYSTANDER_NOISE)
            noise[supports] = 1 / loss.cost[supports]
            targets = np.where(supports, loss.ends(sides), self.outputs)[rows]
            # The residuals are linear in the targets, so a second column gives their derivative in ε.
            self._Y = np.column_stack([targets, -sides[rows]])
            held_together = None if groups is None else groups[rows]
            self._fit = LeastSquares(block(K, rows, rows), noise[rows], self._Y, held_together, overwrite=True)
            self.outputs[rows] = targets - self._fit.residuals[:, 0]

    def pullback(self, g: Array) -> tuple[Array, float]:
        """∂Q/∂K on `rows` (m, m), and ∂Q/∂ε, from g = ∂Q/∂outputs (n,)."""
        if not len(self.rows):
            return np.zeros((0, 0)), 0.0
        g = g[self.rows]
        d_epsilon = g @ (self._Y - self._fit.residuals)[:, 1]
        return self._fit.pullback(np.column_stack([-g, np.zeros(len(g))])), float(d_epsilon)


def block(K: Array, rows: Array, columns: Array) -> Array:
    """K[np.ix_(rows, columns)], by a faster way."""
    return K.take(rows, axis=0).take(columns, axis=1)
