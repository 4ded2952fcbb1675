"""Kernel ridge regression with an unpenalised bias, also known as the least-squares SVM."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, LeastSquares, Values
from automlk_plugins.learners.low_rank import fit_low_rank, predict_low_rank
from automlk_plugins.learners.primal import RidgePath

# Single precision halves the cost of tuning. It pays on large matrices, and is accurate enough while the
# ridge stays far above the rounding error of a kernel whose diagonal is about 1.
_SINGLE_PRECISION_ROWS = 400
_SINGLE_PRECISION_RIDGE = 3e-3


def solve_for_tuning(p: Values, K: Array, examples: Examples, groups: Array | None) -> LeastSquares:
    noise = p["ridge"] / examples.row_weights
    single = len(K) >= _SINGLE_PRECISION_ROWS and noise.min() >= _SINGLE_PRECISION_RIDGE * K.diagonal().mean()
    return LeastSquares(K, noise, examples.targets, groups, dtype=np.float32 if single else np.float64)


class Press(plugin.Criterion):
    """½ log(Σ wᵢ ‖rᵢ‖² / Σ wᵢ) over the held-out residuals r: the predicted residual sum of squares."""

    name = "press"
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        value, solution, g = _press(p, K, examples)
        G = solution.pullback(g)
        return plugin.Loss(value, G, {"ridge": G.diagonal() @ (1 / examples.row_weights)})

    def for_fixed_kernel(self, gram: Gram, examples: Examples) -> Callable[[Values], plugin.Loss]:
        w = examples.row_weights
        if gram.has_few_features:
            return partial(_primal_press, RidgePath(gram.features(), examples), w)
        K = gram.matrix()

        def at(p: Values) -> plugin.Loss:
            value, solution, g = _press(p, K, examples)
            return plugin.Loss(value, d_parameters={"ridge": solution.noise_pullback(g) @ (1 / w)})

        return at


def _press(p: Values, K: Array, examples: Examples) -> tuple[float, LeastSquares, Array]:
    """The value, the solution, and ∂value/∂r (n, k)."""
    w, solution = examples.row_weights, solve_for_tuning(p, K, examples, examples.groups)
    solution.projection()  # The gradient needs it anyway, and its diagonal then comes free.
    weighted = w[:, None] * solution.residuals
    press = np.vdot(weighted, solution.residuals) + 1e-300
    return 0.5 * np.log(press / w.sum()), solution, weighted / press


def _primal_press(path: RidgePath, w: Array, p: Values) -> plugin.Loss:
    """Each value is so cheap that a central difference serves for the slope."""
    ridges = p["ridge"] * np.array([1 - 1e-4, 1, 1 + 1e-4])
    below, value, above = (0.5 * np.log(np.sum(w @ path.residuals(ridge) ** 2) / w.sum() + 1e-300) for ridge in ridges)
    return plugin.Loss(value, d_parameters={"ridge": (above - below) / np.ptp(ridges)})


class Evidence(plugin.Criterion):
    """Minus the log marginal likelihood per row of a Gaussian process with covariance σ²(K + ridge·W⁻¹).

    The bias is integrated out and σ² takes its best value. Up to a constant, with q = tr(YᵀP Y):

        value = ½ log q + (log det M + log 1ᵀρ) / 2(n − 1)      ∂value/∂M = P / 2(n − 1) − α αᵀ / 2q
    """

    name = "evidence"
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        Y, freedom = examples.targets, max(len(K) - 1, 1)
        solution = solve_for_tuning(p, K, examples, groups=None)
        q = np.vdot(Y - Y.mean(axis=0), solution.alpha) + 1e-300
        if q <= 0:
            raise np.linalg.LinAlgError("the ridge is too small for the evidence at this precision")
        G = solution.projection()
        scaled = (solution.alpha / np.sqrt(2 * q)).astype(G.dtype)
        G /= 2 * freedom
        G -= plugin.matmul(scaled, scaled.T)
        value = 0.5 * (np.log(q / freedom) + solution.log_determinant / freedom)
        return plugin.Loss(value, G, {"ridge": G.diagonal() @ (1 / examples.row_weights)})


class KernelRidge(plugin.Learner):
    """Minimises Σ wᵢ ‖yᵢ − f(xᵢ) − b‖² + ridge·‖f‖². All classes share one factorisation."""

    name = "krr"
    criteria: tuple[plugin.Criterion, ...] = (Press(), Evidence())
    scalable = True
    weighted = True

    def parameters(self, examples: Examples) -> Mapping[str, plugin.Parameter]:
        unit = examples.row_weights.mean()
        return {"ridge": plugin.Positive(0.3 * unit, low=1e-7 * unit, high=1e4 * unit)}

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        if gram.has_few_features:
            path = RidgePath(gram.features(), examples)
            return plugin.Fit(path.solution(p["ridge"]), held_out=examples.targets - path.residuals(p["ridge"]))
        if gram.too_large:
            return fit_low_rank(p["ridge"], gram, examples, context)
        noise, Y = p["ridge"] / examples.row_weights, examples.targets
        solution = LeastSquares(gram.matrix(), noise, Y, examples.groups, overwrite=True)
        return plugin.Fit({"alpha": solution.alpha, "bias": solution.bias}, held_out=Y - solution.residuals)

    def predict(self, state: plugin.State, gram: Gram) -> Array:
        if "weights" in state:
            return gram.features() @ state["weights"] + state["bias"]
        if "centres" in state:
            return predict_low_rank(state, gram)
        return plugin.matmul(gram.matrix(), state["alpha"]) + state["bias"]


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [KernelRidge()]
