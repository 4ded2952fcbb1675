"""Kernel logistic regression. Each Newton step is a weighted LS-SVM, and the last one gives leave-one-out."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, LeastSquares, Values, View
from automlk_plugins.learners.kfd import MOST_SEARCHED_ROWS

_CHEAP_ROWS = 1000
_MOST_STEPS = 50
_TOLERANCE = 1e-5
# Log odds beyond this are certainty, and their curvature would underflow.
_CERTAIN = 30.0


@dataclass(frozen=True, eq=False)
class NewtonStep:
    """The LS-SVM that stands in for the log loss about the log odds f (n,), for labels y (n,) of ±1.

    With π = σ(f):      noise = ridge / w π (1 − π)      z = f + y / σ(y f)
    """

    f: Array
    z: Array
    noise: Array
    solution: LeastSquares

    @staticmethod
    def at(f: Array, ridge: float, K: Array, y: Array, examples: Examples) -> "NewtonStep":
        bounded = np.clip(f, -_CERTAIN, _CERTAIN)
        noise = ridge * (2 + 2 * np.cosh(bounded)) / examples.row_weights
        z = f + y * (1 + np.exp(-y * bounded))
        return NewtonStep(f, z, noise, LeastSquares(K, noise, z[:, None], examples.groups))

    @property
    def held_out(self) -> Array:
        """Log odds (n,) after one Newton step without each row's group."""
        return self.z - self.solution.residuals[:, 0]

    def pullback(self, g: Array) -> tuple[Array, float]:
        """∂Q/∂K (n, n) and ∂Q/∂log ridge at the optimum, for a loss Q with g = ∂Q/∂held_out (n,).

        G₀ = ∂Q/∂M holds f still. But f moves too, and with it the noise ν and the targets z:

            dν = ν tanh(f/2) df      dz = α dν      df = ν P (dK α + ν α dlog ridge) − ν α dlog ridge
            c = ∂Q/∂f = ν tanh(f/2) (diag G₀ + α (g − P u))      u_G = (P_GG)⁻¹ g_G      s = P ν c
            ∂Q/∂K = G₀ + ½ (s αᵀ + α sᵀ)      ∂Q/∂log ridge = νᵀ diag G₀ + (s − c)ᵀ ν α
        """
        noise, alpha, P = self.noise, self.solution.alpha[:, 0], self.solution.projection().copy()
        u = self.solution.solve_blocks(g[:, None])[:, 0]
        G = self.solution.pullback(-g[:, None])
        c = noise * np.tanh(self.f / 2) * (G.diagonal() + alpha * (g - _times(P, u)))
        s = _times(P, noise * c)
        per_log_ridge = noise @ (G.diagonal() + (s - c) * alpha)
        G += plugin.matmul(np.column_stack([s, alpha]), np.vstack([alpha, s]) / 2)
        return G, per_log_ridge


def _times(S: Array, v: Array) -> Array:
    return plugin.matmul(S, v[:, None])[:, 0]


def newton(ridge: float, K: Array, y: Array, examples: Examples, context: Context, guess: Array) -> NewtonStep:
    """Minimise Σ wᵢ log(1 + exp(−yᵢ fᵢ)) + ½ ridge·αᵀKα over f = Kα + b, from a guess at f (n,)."""

    def objective(alpha: Array, f: Array) -> float:
        return examples.row_weights @ np.logaddexp(0, -y * f) + ridge * alpha @ (f - f.mean()) / 2

    alpha, f = np.zeros(len(y)), np.zeros(len(y))
    for _ in range(_MOST_STEPS):
        context.check_deadline()
        step = NewtonStep.at(guess, ridge, K, y, examples)
        next_alpha = step.solution.alpha[:, 0]
        next_f = _times(K, next_alpha) + step.solution.bias
        if np.abs(next_f - guess).max() < _TOLERANCE * (1 + np.abs(guess).max()):
            return step
        # A full step can overshoot where the classes are nearly separable.
        ceiling = objective(alpha, f) * (1 + 1e-9)
        for _ in range(20):
            if objective(next_alpha, next_f) <= ceiling:
                break
            next_alpha, next_f = (alpha + next_alpha) / 2, (f + next_f) / 2
        alpha, f, guess = next_alpha, next_f, next_f
    raise np.linalg.LinAlgError(f"klr did not converge in {_MOST_STEPS} Newton steps")


def _two_sided(Y: Array) -> Array:
    """The columns of the targets (n, k) that hold both signs. The others have no finite solution."""
    return np.flatnonzero(np.ptp(Y, axis=0))


class LeaveOneOutLogLoss(plugin.Criterion):
    """The mean log loss of the approximate leave-one-out log odds, summed over the outputs."""

    name = "loo-log-loss"
    tasks = (plugin.CLASSIFICATION,)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        Y, shares = examples.targets, examples.row_weights / examples.row_weights.sum()
        # Successive points of the optimiser are close, so each starts from the last one's solution.
        guesses = context.cached(("klr log odds", Y.shape), lambda: np.zeros(Y.shape))
        value, G, per_log_ridge = 0.0, np.zeros_like(K), 0.0
        for column in _two_sided(Y):
            y = Y[:, column]
            step = newton(p["ridge"], K, y, examples, context, guesses[:, column].copy())
            guesses[:, column] = step.f
            losses = np.logaddexp(0, -y * step.held_out)
            d_matrix, d_ridge = step.pullback(shares * y * np.expm1(-losses))
            value, per_log_ridge = value + shares @ losses, per_log_ridge + d_ridge
            G += d_matrix
        return plugin.Loss(value, G, {"ridge": per_log_ridge / p["ridge"]})


class KernelLogistic(plugin.Learner):
    """Logistic regression of each class against the rest. Outputs are 2π − 1, the expected ±1 target."""

    name = "klr"
    tasks = (plugin.CLASSIFICATION,)
    criteria = (LeaveOneOutLogLoss(), plugin.KFold())
    weighted = True

    def promise(self, examples: Examples, view: View) -> float:
        # Unlike krr it factorises anew for each class.
        problems = examples.n_classes if examples.n_classes > 2 else 1
        work = problems * len(examples) ** 3
        return (0.6 if work <= _CHEAP_ROWS**3 else 0.35) / np.sqrt(problems) if work <= MOST_SEARCHED_ROWS**3 else 0.0

    def parameters(self, examples: Examples) -> Mapping[str, plugin.Parameter]:
        unit = examples.row_weights.mean()
        return {"ridge": plugin.Positive(0.05 * unit, low=1e-5 * unit, high=1e3 * unit)}

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        K, Y = gram.matrix(), examples.targets
        alpha, bias, held_out = np.zeros(Y.shape), _CERTAIN * Y[0], _CERTAIN * Y
        for column in _two_sided(Y):
            step = newton(p["ridge"], K, Y[:, column], examples, context, np.zeros(len(Y)))
            alpha[:, column], bias[column] = step.solution.alpha[:, 0], step.solution.bias[0]
            held_out[:, column] = step.held_out
        return plugin.Fit({"alpha": alpha, "bias": bias}, held_out=np.tanh(held_out / 2))

    def predict(self, state: plugin.State, gram: Gram) -> Array:
        return np.tanh((plugin.matmul(gram.matrix(), state["alpha"]) + state["bias"]) / 2)


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [KernelLogistic()]
