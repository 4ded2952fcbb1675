"""The C-SVM for classes and regression, and the two bounds on its leave-one-out error that tune it."""

from collections.abc import Mapping
from contextlib import suppress
from typing import cast

import numpy as np
from numpy.linalg import LinAlgError

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Values
from automlk_plugins.learners.support_vectors import libsvm
from automlk_plugins.learners.support_vectors.libsvm import Solution
from automlk_plugins.learners.support_vectors.machine import (
    DifferentiableKFold,
    Machine,
    Problem,
    adjoint,
    cost_parameter,
    derivative_in_c,
    squared_error,
    target_spread,
)
from automlk_plugins.learners.support_vectors.squared_loss import SpanEstimate, SquaredLoss


def squared_loss(p: Values, problem: Problem) -> SquaredLoss:
    y, cost = problem.y, p["C"] * problem.w
    if problem.task == plugin.REGRESSION:
        return SquaredLoss(y - p["epsilon"], y + p["epsilon"], cost)
    return SquaredLoss(np.where(y > 0, 1.0, -np.inf), np.where(y > 0, np.inf, -1.0), cost)


class Span(plugin.Criterion):
    """½ log of the mean squared error of the held-out outputs that the span of the support vectors predicts."""

    name = "span"
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        # Only in regression do the rows that are not support vectors have an error, and so a gradient.
        regression = examples.task == plugin.REGRESSION
        estimates = []
        for problem in Problem.each(K, examples):
            solution = cast(Machine, learner).solve(p, problem, context)
            estimates.append(SpanEstimate(squared_loss(p, problem), K, solution, examples.groups, regression))
        value, d_outputs = squared_error(np.column_stack([estimate.outputs for estimate in estimates]), examples)

        G, d_tube = np.zeros(K.shape), {}
        for estimate, g in zip(estimates, d_outputs.T, strict=True):
            part, d_epsilon = estimate.pullback(g)
            G[np.ix_(estimate.rows, estimate.rows)] += part
            d_tube = {"epsilon": d_epsilon} if regression else {}
        return plugin.Loss(value, G, {**d_tube, **derivative_in_c(p, K, G)})


class RadiusMargin(plugin.Criterion):
    """½ log(R² Σ‖f‖² / n) on M = K + diag(1 / (C w)), where the squared hinge is a hard margin.

    R is the radius of the smallest sphere around the rows, with coefficients β, and the sum is over the
    machines. Both factors are optima, so ∂R²/∂M = diag β − ββᵀ and ∂‖f‖²/∂M = −aaᵀ.
    """

    name = "radius-margin"
    tasks = (plugin.CLASSIFICATION,)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        solutions = [cast(Machine, learner).solve(p, problem, context) for problem in Problem.each(K, examples)]
        A = np.column_stack([solution.coefficients for solution in solutions])
        squared_norm = np.abs(A).sum() + 1e-300
        M = K + np.diag(1 / (p["C"] * examples.row_weights))
        beta = libsvm.enclose(M, np.ones(len(K)), nu=1 / len(K)).coefficients
        squared_radius = beta @ M.diagonal() - beta @ M @ beta

        factors = np.column_stack([beta / np.sqrt(2 * squared_radius), A / np.sqrt(2 * squared_norm)])
        G = plugin.matmul(factors, -factors.T)
        G.flat[:: len(G) + 1] += beta / (2 * squared_radius)
        return plugin.Loss(0.5 * np.log(squared_radius * squared_norm / len(K)), G, derivative_in_c(p, K, G))


class Svm(Machine):
    """Minimises ½‖f‖² + C Σ wᵢ loss(ξᵢ), where ξ is the shortfall from the margin or the excess over the ε-tube.

    The loss is ξ²/2 for `squared-hinge` and ξ for `hinge`.
    """

    name = "svm"
    loss = plugin.Choice("squared-hinge", "hinge")
    promises = (0.3, 0.1)

    @property
    def criteria(self) -> tuple[plugin.Criterion, ...]:  # type: ignore[override]
        """The bounds hold for the squared hinge only."""
        bounds = (Span(), RadiusMargin()) if self._squared else ()
        return (*bounds, DifferentiableKFold())

    @property
    def _squared(self) -> bool:
        if self.loss not in ("squared-hinge", "hinge"):
            raise plugin.InputError(f"The loss of svm is squared-hinge or hinge, not {self.loss!r}.")
        return self.loss == "squared-hinge"

    def parameters(self, examples: Examples) -> Mapping[str, plugin.Parameter]:
        regression = examples.task == plugin.REGRESSION
        unit = target_spread(examples) if regression else 1.0
        C = cost_parameter(examples, 2.0, 1e6) if self._squared else cost_parameter(examples, 2 * unit, 1e3 * unit)
        tube = {"epsilon": plugin.Positive(0.1 * unit, low=1e-4 * unit, high=0.7 * unit)} if regression else {}
        return {"C": C, **tube}

    def solve(self, p: Values, problem: Problem, context: Context) -> Solution:
        if self._squared:
            earlier: dict[tuple[int, ...], Array] = context.cached("svm support vectors", dict)
            solution = squared_loss(p, problem).solve(problem.K, context, earlier.get(problem.key))
            earlier[problem.key] = np.sign(solution.coefficients)
            return solution
        if problem.task == plugin.REGRESSION:
            return libsvm.regress(problem.K, problem.y, problem.w, p["C"], epsilon=p["epsilon"])
        return libsvm.classify(problem.K, problem.y, problem.w, p["C"])

    def pullback(self, p: Values, problem: Problem, solution: Solution, d_a: Array, d_b: float) -> tuple[Array, Values]:
        noise = 1 / (p["C"] * problem.w[solution.free]) if self._squared else 0.0
        u, _ = adjoint(problem.K, solution.free, noise, np.ones((len(d_a), 1)), d_a, np.array([d_b]))
        return u, {"epsilon": -u @ np.sign(solution.coefficients)} if "epsilon" in p else {}

    def held_out(self, p: Values, problem: Problem, solution: Solution, groups: Array | None) -> Array | None:
        if self._squared and solution.converged:
            with suppress(LinAlgError):
                return SpanEstimate(squared_loss(p, problem), problem.K, solution, groups, every_row=False).outputs
        return None


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [Svm()]
