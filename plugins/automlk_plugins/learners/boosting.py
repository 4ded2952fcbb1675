"""AdaBoost, regularised AdaBoost and the margin-maximising linear programme, over small kernel networks."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, LeastSquares, Values, View
from automlk_plugins.learners.krr import KernelRidge

_UNITS = 50
_RELATIVE_RIDGE = 1e-3
_LONGEST_STEP = 2.0

#: The base learners h(x) = confidence(k(x)·β + b), as β (T, n) and b (T,), and their votes (T,).
Committee: TypeAlias = tuple[Array, Array, Array]


def confidence(outputs: Array) -> Array:
    """Outputs cut to [−1, 1]. With bare signs, the linear programme tends to give one base learner every vote."""
    return np.clip(outputs, -1, 1)


def base_learner(Phi: Array, y: Array, d: Array) -> tuple[Array, float]:
    """β (m,) and b of a ridge fit of the units Φ (m, n) to y (n,), under row weights d (n,) that sum to 1."""
    means = Phi @ d
    centred = Phi - means[:, None]
    weighted = centred * d
    A = weighted @ centred.T
    A.flat[:: len(A) + 1] += _RELATIVE_RIDGE * A.trace() / len(A) + 1e-12
    beta = np.linalg.solve(A, weighted @ y)
    return beta, d @ y - means @ beta


def best_step(d: Array, margins: Array) -> float:
    """The c in [0, 2] that minimises Σ dᵢ exp(−c marginᵢ). For margins of ±1 it is ½ log((1 − error) / error)."""
    c = 0.0
    for _ in range(20):
        terms = d * np.exp(-c * margins) * margins
        before, c = c, min(max(c + terms.sum() / (terms @ margins + 1e-300), 0.0), _LONGEST_STEP)
        if abs(c - before) < 1e-4:
            break
    return c


def boost(K: Array, y: Array, shares: Array, mistrust: float, rounds: int, context: Context) -> Committee:
    """Each round fits a network on rows drawn by the weights d, which start as `shares` (n,), and gives it a vote c.

        soft marginᵢ = yᵢ h(xᵢ) + mistrust·dᵢ / shareᵢ      dᵢ ← dᵢ exp(−c·soft marginᵢ), normalised

    So a row that has drawn much weight is excused. With no mistrust this is AdaBoost.
    """
    rng, d = np.random.default_rng(context.seed), shares
    beta, b, votes = np.zeros((rounds, len(y))), np.zeros(rounds), np.zeros(rounds)
    for t in range(rounds):
        context.check_deadline()
        units = np.unique(rng.choice(len(y), _UNITS, p=d))
        Phi = K[units]
        beta[t, units], b[t] = base_learner(Phi, y, d)
        margins = y * confidence(beta[t, units] @ Phi + b[t]) + mistrust * d / shares
        votes[t] = best_step(d, margins)
        d = d * np.exp(-votes[t] * margins)
        d /= d.sum()
    return beta, b, votes


def widest_margin(margins: Array, shares: Array, nu: float) -> Array:
    """Votes c (T,) ≥ 0 that sum to 1 and maximise ρ − Σ shareᵢ max(0, ρ − (margins c)ᵢ) / ν, for margins (n, T).

    They are the multipliers of the smaller dual: minimise γ with marginsᵀd ≤ γ, Σd = 1 and 0 ≤ d ≤ shares / ν.
    """
    from scipy.optimize import linprog

    # Rows on which all base learners vote alike are one variable.
    patterns, pattern_of = np.unique(margins, axis=0, return_inverse=True)
    n, T = patterns.shape
    # As Σd = 1, the constraints need only the shortfalls from a margin of 1, which are sparse.
    result = linprog(
        np.append(np.zeros(n), 1.0),
        A_ub=sparse.csr_array(np.column_stack([patterns.T - 1, -np.ones(T)])),
        b_ub=-np.ones(T),
        A_eq=np.append(np.ones(n), 0.0)[None],
        b_eq=[1.0],
        bounds=[*((0, cap) for cap in np.bincount(pattern_of, shares) / nu), (None, None)],
        options={"presolve": False},
    )
    if not result.success:
        raise np.linalg.LinAlgError(f"the linear programme of lp-boost failed: {result.message}")
    return -result.ineqlin.marginals


def _ballots(beta: Array, b: Array, K: Array) -> Array:
    """h(x) as (m, T), from the kernel K (m, n) between m rows and the training rows."""
    return confidence(plugin.matmul(K, beta.T) + b)


class AdaBoost(KernelRidge):
    """A committee of small networks for each class against the rest, scaled to a mean absolute output of 1.

    The kernel is tuned for krr, whose leave-one-out error also tells the soft variants how noisy the labels are.
    """

    name = "adaboost"
    tasks = (plugin.CLASSIFICATION,)
    scalable = False
    rounds = plugin.Choice(100, 400)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.0

    def committee(self, K: Array, y: Array, shares: Array, nu: float, context: Context) -> Committee:
        """For the labels y (n,) of ±1, of which a share ν may be left inside the margin."""
        return boost(K, y, shares, 0.0, self.rounds, context)

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        K, Y, w = gram.matrix(), examples.targets, examples.row_weights
        shares = w / w.sum()
        errors = shares @ (Y * LeastSquares(K, p["ridge"] / w, Y, examples.groups).residuals > 1)
        committees = []
        # As for the ν-SVM, the best ν is about twice the least error that can be reached.
        for y, nu in zip(Y.T, np.clip(2 * errors, 0.01, 0.9), strict=True):
            beta, b, votes = self.committee(K, y, shares, nu, context)
            scale = shares @ np.abs(_ballots(beta, b, K) @ votes) + 1e-12
            committees.append({"beta": sparse.csr_array(beta), "bias": b, "votes": votes / scale})
        return plugin.Fit({"committees": committees})

    def predict(self, state: plugin.State, gram: Gram) -> Array:
        K = gram.matrix()
        return np.column_stack(
            [_ballots(each["beta"].toarray(), each["bias"], K) @ each["votes"] for each in state["committees"]]
        )


class RegularisedAdaBoost(AdaBoost):
    """AdaBoost on soft margins."""

    name = "adaboost-reg"

    def committee(self, K: Array, y: Array, shares: Array, nu: float, context: Context) -> Committee:
        return boost(K, y, shares, nu / 2, self.rounds, context)


class LpBoost(RegularisedAdaBoost):
    """The base learners of regularised AdaBoost, with the votes that give the widest soft margin."""

    name = "lp-boost"

    def committee(self, K: Array, y: Array, shares: Array, nu: float, context: Context) -> Committee:
        beta, b, _ = super().committee(K, y, shares, nu, context)
        return beta, b, widest_margin(y[:, None] * _ballots(beta, b, K), shares, nu)


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [AdaBoost(), RegularisedAdaBoost(), LpBoost()]
