"""Novelty detection: the one-class SVM and the support vector data description, tuned without labels."""

from collections.abc import Mapping

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, Values, View
from automlk_plugins.learners.support_vectors import libsvm
from automlk_plugins.learners.support_vectors.machine import report_convergence
from automlk_plugins.learners.support_vectors.nu import checked_nu
from automlk_plugins.learners.support_vectors.squared_loss import block

# Without this in the denominator, the contrast would favour kernels so narrow that few rows have a neighbour.
_SIMILARITY_FLOOR = 0.05
_ROUNDING = 1e-10


class Contrast(plugin.Criterion):
    """−log(variance / (mean + 0.05)) / n, of the cosines Sᵢⱼ = Kᵢⱼ / √(Kᵢᵢ Kⱼⱼ) between rows.

    A kernel that is too wide finds all rows alike, one that is too narrow none, and either way the variance
    vanishes. Pairs of equal rows, and pairs within a group, say nothing about new rows and are left out.
    Being no likelihood, the contrast counts as one row against the priors on the parameters.
    """

    name = "contrast"
    tasks = (plugin.NOVELTY,)

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        diagonal = np.where(K.diagonal() > 0, K.diagonal(), 1.0)
        inverse_sizes = np.outer(diagonal**-0.5, diagonal**-0.5)
        S = K * inverse_sizes
        groups = np.arange(len(K)) if examples.groups is None else examples.groups
        shares = np.outer(examples.row_weights, examples.row_weights) * ((groups[:, None] != groups) & (S < 1 - 1e-14))
        shares /= shares.sum() or 1.0
        mean = np.vdot(shares, S)
        deviations = S - mean
        variance, level = np.vdot(shares, deviations**2) + 1e-30, abs(mean) + _SIMILARITY_FLOOR

        d_cosines = shares * (np.sign(mean) / level - 2 * deviations / variance) / len(K)
        G = d_cosines * inverse_sizes
        G.flat[:: len(G) + 1] -= np.einsum("ij,ij->i", d_cosines, S) / diagonal
        return plugin.Loss(np.log(level / variance) / len(K), G)


class OneClassSvm(plugin.Learner):
    """The hyperplane that separates all but a share ν of the rows from the origin, with the widest margin.

    A row's score is −Σ aᵢ k(xᵢ, x), and its output is the score less a threshold. Training rows support
    themselves, so new rows of the same kind would cross the machine's own boundary more often than ν. The
    threshold is therefore moved out, if need be, until only a share ν of held-out rows lie beyond it.
    """

    name = "one-class-svm"
    nu = plugin.Choice(0.1)
    tasks = (plugin.NOVELTY,)
    criteria = (Contrast(),)
    weighted = True

    def solve(self, K: Array, w: Array, nu: float) -> libsvm.Solution:
        return libsvm.separate_from_origin(K, w, nu)

    def own_term(self, gram: Gram) -> Array:
        """(m,) the part of each row's score that does not depend on the training rows."""
        return np.zeros(gram.shape[0])

    def parameters(self, examples: Examples) -> Mapping[str, plugin.Parameter]:
        checked_nu(self, self.nu)
        if len(examples.folds(2)) < 2:
            raise plugin.InputError(f"{self.name} needs at least two distinct rows or groups, to hold some out.")
        return {}

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        K, own, w = gram.matrix(), self.own_term(gram), examples.row_weights
        nu = max(self.nu, 1 / len(K))
        if nu > self.nu:
            context.notify(f"The nu of {self.name} was raised from {self.nu:g} to {nu:.3g}, which is one row.")
        a, boundary = self._fit_boundary(K, own, w, nu, context)
        scores, fold_boundaries = np.empty(len(K)), np.empty(len(K))
        for train, held in examples.folds(5, context.seed):
            part, fold_boundaries[held] = self._fit_boundary(block(K, train, train), own[train], w[train], nu, context)
            scores[held] = own[held] - block(K, held, train) @ part
        # A fit to fewer rows has its boundary at another score, while far rows score the same in every fit.
        highest = max(scores.max(), fold_boundaries.max(), boundary) + _ROUNDING
        nearness = np.minimum(1, (highest - scores) / (highest - fold_boundaries))
        scores += nearness * (boundary - fold_boundaries)

        threshold = float(max(boundary, np.quantile(scores, 1 - nu, weights=w, method="inverted_cdf"))) + _ROUNDING
        support = np.flatnonzero(a)
        return plugin.Fit({"alpha": a[support], "threshold": threshold}, scores[:, None] - threshold, support)

    def _fit_boundary(self, K: Array, own: Array, w: Array, nu: float, context: Context) -> tuple[Array, float]:
        """The coefficients, and the score on the boundary."""
        context.check_deadline()
        solution = self.solve(K, w, nu)
        report_convergence(self, [solution], context)
        a = solution.coefficients
        scores = own - K @ a
        # Rows on the boundary scatter about it by the solver's tolerance, and none of them is to be flagged.
        return a, float(scores.max(where=(solution.free | (a == 0)) & (w > 0), initial=scores[a > 0].min()))

    def predict(self, state: plugin.State, gram: Gram) -> Array:
        return (self.own_term(gram) - gram.matrix() @ state["alpha"] - state["threshold"])[:, None]


class Svdd(OneClassSvm):
    """The smallest sphere around all but a share ν of the rows.

    A row's score is k(x, x)/2 − Σ aᵢ k(xᵢ, x): half its squared distance from the centre, less a constant.
    """

    name = "svdd"

    def promise(self, examples: Examples, view: View) -> float:
        # Where k(x, x) is constant, as for the likeliest kernels, this is the one-class SVM again.
        return 0.3

    def solve(self, K: Array, w: Array, nu: float) -> libsvm.Solution:
        return libsvm.enclose(K, w, nu)

    def own_term(self, gram: Gram) -> Array:
        return gram.diagonal() / 2


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [OneClassSvm(), Svdd()]
