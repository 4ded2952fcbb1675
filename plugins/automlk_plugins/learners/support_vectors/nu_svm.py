"""The ν-SVM for classes and regression."""

from collections.abc import Mapping

import numpy as np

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
    target_spread,
)
from automlk_plugins.learners.support_vectors.nu import Share, checked_nu


class NuSvm(Machine):
    """At most a share ν of the rows violate the margin or the tube, and at least that share are support vectors.

    For classes ν has a limit, which differs between machines and folds. So what is tuned is `nu_of_limit`,
    the ratio of ν to it.
    """

    name = "nu-svm"
    nu = plugin.Choice[str | float]("tuned")
    criteria = (DifferentiableKFold(),)
    promises = (0.1, 0.05)

    def parameters(self, examples: Examples) -> Mapping[str, plugin.Parameter]:
        regression = examples.task == plugin.REGRESSION
        if self.nu != "tuned":
            self._require_feasible(checked_nu(self, self.nu), examples)
            nu = {}
        elif regression:
            nu = {"nu": Share(0.5, low=0.02, high=0.99)}
        else:
            # Overlapping classes leave no margin at a small ν, so tuning starts from a large one.
            nu = {"nu_of_limit": Share(0.9, low=0.005, high=0.995)}
        if not regression:
            return nu
        return {"C": cost_parameter(examples, 2 * target_spread(examples), 1e3 * target_spread(examples)), **nu}

    def _require_feasible(self, nu: float, examples: Examples) -> None:
        if examples.task == plugin.CLASSIFICATION:
            limits = [libsvm.largest_nu(y, examples.row_weights) for y in examples.targets.T]
            if nu >= (limit := min(filter(None, limits), default=1.0)):
                raise plugin.InputError(
                    f"nu-svm needs nu below {limit:.3g} here, twice the smallest class's share of the rows, "
                    f"not {nu:g}. Lower it, or leave it out to have it tuned."
                )

    def solve(self, p: Values, problem: Problem, context: Context) -> Solution:
        K, y, w = problem.K, problem.y, problem.w
        if problem.task == plugin.REGRESSION:
            return libsvm.regress(K, y, w, p["C"], nu=p.get("nu", self.nu))
        limit = libsvm.largest_nu(y, w)
        # A fixed ν that suits all the rows may pass the limit of a fold.
        nu = p["nu_of_limit"] * limit if self.nu == "tuned" else min(float(self.nu), (1 - 1e-6) * limit)
        return libsvm.nu_classify(K, y, w, nu)

    def pullback(self, p: Values, problem: Problem, solution: Solution, d_a: Array, d_b: float) -> tuple[Array, Values]:
        """The second condition is Σ|a| ∝ ν. Its multiplier is ε, or else −ρ, by which the outputs are divided."""
        a = solution.coefficients
        d_multiplier = 0.0 if problem.task == plugin.REGRESSION else d_a @ a + d_b * solution.bias
        E = np.column_stack([np.ones(len(a)), np.sign(a)])
        u, v = adjoint(problem.K, solution.free, 0.0, E, d_a, np.array([d_b, d_multiplier]))
        return u, {name: v[1] * np.abs(a).sum() / p[name] for name in ("nu", "nu_of_limit") if name in p}


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [NuSvm()]
