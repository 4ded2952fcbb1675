"""The one door to libsvm. Each function takes a kernel matrix K (n, n) and row weights w (n,), zeros allowed.

Left to itself, libsvm misnumbers its support vectors when a weight is zero, may never stop, keeps K in single
precision, and measures its tolerance in the units of K and y. So it sees only rows that have weight, at unit
scale, and has a cap on its iterations.
"""

import warnings
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from automlk.plugin import Array

#: For machines whose outputs are about 1. Those that have a margin of their own to find are solved more finely.
TOLERANCE = 1e-3
FINE_TOLERANCE = 1e-5
MOST_ITERATIONS = 100_000
# A ν-SVM's outputs are divided by its margin, and the solver's error with them.
_LEAST_MARGIN = 50 * FINE_TOLERANCE


@dataclass(frozen=True, eq=False)
class Solution:
    """The function f = K a + b."""

    #: a (n,), with signs.
    coefficients: Array
    bias: float
    #: (n,) which coefficients are neither zero nor at their upper bound.
    free: Array
    converged: bool = True

    def outputs(self, K: Array) -> Array:
        return K @ self.coefficients + self.bias


def classify(K: Array, y: Array, w: Array, C: float) -> Solution:
    """Minimise ½‖f‖² + C Σ wᵢ max(0, 1 − yᵢ fᵢ), for y of ±1."""
    if np.ptp(y[w > 0]) == 0:
        return _constant(y, w)
    problem = _UnitProblem(K, w)
    solution = problem.solve("SVC", y, tol=TOLERANCE, C=C * problem.scale)
    return _finish(solution, 1 / problem.scale, upper=C * w)


def largest_nu(y: Array, w: Array) -> float:
    """Twice the smaller class's share of the weight, beyond which the ν-SVM has no solution."""
    return float(2 * min(w[y > 0].sum(), w[y < 0].sum()) / w.sum())


def nu_classify(K: Array, y: Array, w: Array, nu: float) -> Solution:
    """Minimise ½‖f‖² + Σ wᵢ (max(0, ρ − yᵢ fᵢ) − νρ), for y of ±1 and ν below `largest_nu`. Returns f / ρ.

    Raises LinAlgError if the margin ρ vanishes, since the answer would then depend on the order of the rows.
    """
    if np.ptp(y[w > 0]) == 0:
        return _constant(y, w)
    w = w / w[w > 0].mean()
    problem = _UnitProblem(K, w)
    vanished = LinAlgError(f"the classes overlap too much for nu = {nu:.3g} to leave a margin; raise nu or use svm")
    try:
        solution = problem.solve("NuSVC", y, tol=FINE_TOLERANCE, nu=nu)
    except ValueError as error:
        if "not finite" not in str(error):
            raise
        raise vanished from None
    # libsvm has divided by ρ coefficients whose sizes summed to ν Σ w.
    margin = nu * w.sum() / (solution.coefficients @ y)
    if margin < _LEAST_MARGIN:
        raise vanished
    return _finish(solution, 1 / problem.scale, upper=w / margin / problem.scale)


def regress(K: Array, y: Array, w: Array, C: float, *, epsilon: float = 0.0, nu: float | None = None) -> Solution:
    """Minimise ½‖f‖² + C Σ wᵢ max(0, |yᵢ − fᵢ| − ε). Given ν, the term C ν ε Σ wᵢ is added and ε is found too."""
    centre, spread = y[w > 0].mean(), y[w > 0].std()
    if np.ptp(y[w > 0]) == 0:
        return _constant(y, w)
    problem = _UnitProblem(K, w)
    machine, tube = ("SVR", {"epsilon": epsilon / spread}) if nu is None else ("NuSVR", {"nu": nu})
    solution = problem.solve(machine, (y - centre) / spread, tol=TOLERANCE, C=C * problem.scale / spread, **tube)
    return _finish(replace(solution, bias=solution.bias * spread + centre), spread / problem.scale, upper=C * w)


def separate_from_origin(K: Array, w: Array, nu: float) -> Solution:
    """Minimise aᵀK a with Σ a = 1 and 0 ≤ aᵢ ≤ wᵢ / (ν Σ w), for ν below 1. f is 0 on the boundary, positive inside."""
    if np.count_nonzero(w) == 1:
        return Solution(np.sign(w), -float(K.diagonal() @ np.sign(w)), w > 0)
    w = w / w[w > 0].mean()
    # A smaller ν gives the same problem, with coefficients so small that libsvm stops before it has begun.
    nu = max(nu, w[w > 0].min() / w.sum())
    problem, total = _UnitProblem(K, w), nu * w.sum()
    solution = problem.solve("OneClassSVM", np.ones(len(w)), tol=FINE_TOLERANCE, nu=nu)
    bias = solution.bias * problem.scale / total - problem.offset
    return _finish(replace(solution, bias=bias), 1 / total, upper=w / total)


def enclose(K: Array, w: Array, nu: float) -> Solution:
    """The smallest sphere, with centre Σ aᵢ φ(xᵢ), that leaves out at most a share ν of the weight.

    Its dual maximises aᵀ diag K − aᵀK a = ½ aᵀD a, for the squared distances D in feature space, which is the
    one-class problem on −D/2. A row x lies inside where k(x, x) ≤ 2 f(x).
    """
    half = K.diagonal() / 2
    solution = separate_from_origin(K - half[:, None] - half, w, nu)
    return replace(solution, bias=solution.bias - float(half @ solution.coefficients))


class _UnitProblem:
    """The rows that have weight, and their (K − offset) / scale, which has mean 0 and a mean diagonal of 1."""

    def __init__(self, K: Array, w: Array) -> None:
        self._w, self._kept = w, np.flatnonzero(w > 0)
        self._K = np.array(K if len(self._kept) == len(w) else K[np.ix_(self._kept, self._kept)], np.float64, order="C")
        self.offset = float(self._K.mean())
        if not np.isfinite(self.offset):
            raise LinAlgError("the kernel matrix is not finite")
        self._K -= self.offset
        spread = abs(float(self._K.diagonal().mean()))
        self.scale = spread if spread > 1e-12 * abs(self.offset) else 1.0
        self._K /= self.scale

    def solve(self, machine: str, y: Array, **options: Any) -> Solution:
        from sklearn import config_context, svm
        from sklearn.exceptions import ConvergenceWarning

        solver = getattr(svm, machine)(kernel="precomputed", max_iter=MOST_ITERATIONS, **options)
        with warnings.catch_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
            warnings.simplefilter("ignore", ConvergenceWarning)
            solver.fit(self._K, y[self._kept], sample_weight=self._w[self._kept])
        a = np.zeros(len(self._w))
        a[self._kept[solver.support_]] = solver.dual_coef_[0]
        return Solution(a, float(solver.intercept_[0]), a != 0, converged=solver.fit_status_ == 0)


def _finish(solution: Solution, factor: float, upper: Array) -> Solution:
    a = solution.coefficients * factor
    return replace(solution, coefficients=a, free=solution.free & (np.abs(a) < upper * (1 - 1e-9)))


def _constant(y: Array, w: Array) -> Solution:
    return Solution(np.zeros(len(y)), float(y[w > 0][0]), np.zeros(len(y), bool))
