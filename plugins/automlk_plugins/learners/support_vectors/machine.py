"""What the C-SVM and the ν-SVM share: one machine for each column of the targets, and k-fold tuning."""

from dataclasses import dataclass
from typing import cast

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, Values, View
from automlk_plugins.learners.support_vectors.libsvm import Solution
from automlk_plugins.learners.support_vectors.squared_loss import block

# Above this many rows, kernel ridge regression gives as much in a fraction of the time.
_MOST_PROMISING_ROWS = 3000
# Repeated rows make the kernel matrix of the free support vectors singular.
_JITTER = 1e-9


@dataclass(frozen=True, eq=False)
class Problem:
    """One column of targets y (n,), with its kernel matrix (n, n) and row weights (n,)."""

    K: Array
    y: Array
    w: Array
    task: str
    #: Problems that tuning meets again with other parameters have the same key.
    key: tuple[int, ...] = ()

    @staticmethod
    def each(K: Array, examples: Examples, fold: int = -1) -> "list[Problem]":
        w = examples.row_weights
        return [Problem(K, y, w, examples.task, (len(K), fold, column)) for column, y in enumerate(examples.targets.T)]


class Machine(plugin.Learner):
    """Several classes get one machine each, against the rest."""

    weighted = True
    #: The promise for classification and for regression.
    promises: tuple[float, float]

    def promise(self, examples: Examples, view: View) -> float:
        return 0.0 if len(examples) > _MOST_PROMISING_ROWS else self.promises[examples.task == plugin.REGRESSION]

    def solve(self, p: Values, problem: Problem, context: Context) -> Solution:
        raise NotImplementedError

    def pullback(self, p: Values, problem: Problem, solution: Solution, d_a: Array, d_b: float) -> tuple[Array, Values]:
        """From ∂Q/∂a (n,) and ∂Q/∂b, the u (n,) for which ∂Q/∂K = −u aᵀ, and ∂Q/∂parameter for all but C."""
        raise NotImplementedError

    def held_out(self, p: Values, problem: Problem, solution: Solution, groups: Array | None) -> Array | None:
        """Held-out outputs (n,), if they can be had without refitting."""
        return None

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        problems = Problem.each(gram.matrix(), examples)
        solutions = [self.solve(p, problem, context) for problem in problems]
        report_convergence(self, solutions, context)
        alpha = np.column_stack([solution.coefficients for solution in solutions])
        support = np.flatnonzero(alpha.any(axis=1)) if alpha.any() else np.array([0])
        state = {"alpha": alpha[support], "bias": np.array([solution.bias for solution in solutions])}
        columns = [self.held_out(p, *pair, examples.groups) for pair in zip(problems, solutions, strict=True)]
        known = [column for column in columns if column is not None]
        return plugin.Fit(state, np.column_stack(known) if len(known) == len(columns) else None, support)

    def predict(self, state: plugin.State, gram: Gram) -> Array:
        return plugin.matmul(gram.matrix(), state["alpha"]) + state["bias"]


def report_convergence(learner: plugin.Learner, solutions: list[Solution], context: Context) -> None:
    if not all(solution.converged for solution in solutions):
        context.notify(f"{learner.name} did not converge within its cap on iterations, so its fit is approximate.")


def adjoint(K: Array, free: Array, noise: Array | float, E: Array, d_a: Array, d_l: Array) -> tuple[Array, Array]:
    """Differentiate through the conditions that a solution meets while no row changes its role:

        (K a + noise ∘ a + E λ)ᵢ = tᵢ for the free rows i,      Eᵀa = c,      with E (n, q) and λ₁ = b.

    From ∂Q/∂a (n,) and ∂Q/∂λ (q,), returns u (n,) and v (q,), with dQ = uᵀ(dt − dK a) + vᵀdc.
    """
    u, rows = np.zeros(len(K)), np.flatnonzero(free)
    if not len(rows):
        return u, np.zeros(len(d_l))
    M, E = block(K, rows, rows), E[rows]
    M.flat[:: len(M) + 1] += noise + _JITTER
    solved = lu_solve(lu_factor(M.T, overwrite_a=True, check_finite=False), np.column_stack([d_a[rows], E]))
    v = np.linalg.lstsq(E.T @ solved[:, 1:], E.T @ solved[:, 0] - d_l)[0]
    u[rows] = solved[:, 0] - solved[:, 1:] @ v
    return u, v


def squared_error(outputs: Array, examples: Examples) -> tuple[float, Array]:
    """½ log of the mean squared error of outputs (n, k), and its gradient in them.

    A class output beyond its ±1 target costs nothing.
    """
    errors, shares = outputs - examples.targets, examples.row_weights / examples.row_weights.sum()
    if examples.task == plugin.CLASSIFICATION:
        errors = np.where(errors * examples.targets > 0, 0.0, errors)
    weighted = shares[:, None] * errors
    mean = np.vdot(weighted, errors) + 1e-300
    return 0.5 * np.log(mean), weighted / mean


def shrunk_squared_error(outputs: Array, examples: Examples) -> tuple[float, Array]:
    """The least `squared_error` of s·outputs + t, over one s ≤ 1 and one t for each column, and its gradient.

    The hinge drives outputs to ±1 even where classes overlap. Taken as they are, they would look worse than
    the timid outputs of too narrow a kernel.
    """
    from scipy.optimize import minimize

    def at(x: Array) -> tuple[float, Array]:
        value, g = squared_error(x[0] * outputs + x[1:], examples)
        return value, np.r_[np.vdot(g, outputs), g.sum(axis=0)]

    k = outputs.shape[1]
    bounds, options = [(1e-3, 1), *[(None, None)] * k], {"ftol": 1e-14, "gtol": 1e-8, "maxiter": 50}
    x = minimize(at, np.r_[1, np.zeros(k)], jac=True, bounds=bounds, options=options).x
    value, g = squared_error(x[0] * outputs + x[1:], examples)
    return value, x[0] * g


def derivative_in_c(p: Values, K: Array, G: Array) -> Values:
    """Multiplying C by a factor gives the same outputs as multiplying K by it, so C ∂Q/∂C = ⟨∂Q/∂K, K⟩."""
    return {"C": np.einsum("ij,ij->", G, K) / p["C"]} if "C" in p else {}


class DifferentiableKFold(plugin.KFold):
    """The five-fold loss, with its gradient through each fold's free support vectors.

    A fold's outputs K[held, train] a + b add the rank-one term z aᵀ to ∂Q/∂K, where z is ∂Q/∂outputs on the
    held-out rows and −u on the training rows.
    """

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        machine = cast(Machine, learner)
        outputs, fits = np.empty(examples.targets.shape), []
        folds = context.cached(("folds", len(examples)), lambda: examples.folds(5, context.seed))
        for fold, (train, held) in enumerate(folds):
            across = block(K, held, train)
            for column, problem in enumerate(Problem.each(block(K, train, train), examples[train], fold)):
                context.check_deadline()
                solution = machine.solve(p, problem, context)
                outputs[held, column] = solution.outputs(across)
                fits.append((train, held, across, column, problem, solution))
        loss = shrunk_squared_error if examples.task == plugin.CLASSIFICATION else squared_error
        value, d_outputs = loss(outputs, examples)

        Z, A = np.zeros((2, len(fits), len(K)))
        d_parameters: dict[str, float] = {}
        for z, a, (train, held, across, column, problem, solution) in zip(Z, A, fits, strict=True):
            g = d_outputs[held, column]
            u, own = machine.pullback(p, problem, solution, g @ across, g.sum())
            z[held], z[train], a[train] = g, -u, solution.coefficients
            d_parameters.update({name: d_parameters.get(name, 0.0) + part for name, part in own.items()})
        G = plugin.matmul(np.vstack([Z, A]).T, np.vstack([A, Z]) / 2)
        return plugin.Loss(value, G, {**d_parameters, **derivative_in_c(p, K, G)})


def target_spread(examples: Examples) -> float:
    """The standard deviation of a regression target, or 1 if it is constant."""
    return float(examples.labels.std()) or 1.0


def cost_parameter(examples: Examples, start: float, highest: float) -> plugin.Parameter:
    """C, given for rows of weight 1."""
    unit = 1 / examples.row_weights.mean()
    return plugin.Positive(start * unit, low=1e-3 * start * unit, high=highest * unit)
