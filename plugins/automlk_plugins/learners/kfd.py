"""The kernel Fisher discriminant, as a least-squares fit to class indicators followed by a small linear map."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, LeastSquares, Values, View
from automlk_plugins.learners.krr import KernelRidge

#: Above this, an alternative to krr is not worth a trial of the default search.
MOST_SEARCHED_ROWS = 3000


def nearest_mean_map(scatter: Array, sizes: Array) -> tuple[Array, Array]:
    """A (c, c) and a (c,) such that f A + a is greatest for the class whose projected mean is nearest.

    f (c,) is the ridge fit to the class indicators Z, `scatter` is ridge·ZᵀP Z, and `sizes` s are the classes'
    total weights. In the metric of the within-class scatter plus the ridge, and up to a constant,

        C = (scatter + s sᵀ / Σs)⁻¹      mᵢ·mⱼ = C − diag(1/s)      −½ ‖φ(x) − mⱼ‖² = (f C)ⱼ − ½ mⱼ·mⱼ

    The result is scaled so that evenly spaced means would give their own ±1 targets. An empty class gets −1.
    """
    present = np.flatnonzero(sizes > 1e-12 * sizes.max())
    A, a = np.zeros_like(scatter), np.full(len(sizes), -1.0)
    block, s, c = np.ix_(present, present), sizes[present], len(present)
    C = np.linalg.inv(scatter[block] + np.outer(s, s / s.sum()))
    products = C - np.diag(1 / s)
    spacing = (products.trace() - products.sum() / c) / max(c - 1, 1)  # Half the mean of ‖mᵢ − mⱼ‖².
    scale = 2 / spacing if spacing > 1e-12 * C.trace() else 0.0
    A[block] = scale * (C - C.mean(axis=1, keepdims=True))
    a[present] = scale * (products.trace() / c - products.diagonal()) / 2 + 2 / c - 1
    return A, a


class FisherDiscriminant(KernelRidge):
    """Maximises between-class scatter over within-class scatter plus ridge·‖w‖², and takes the nearest mean.

    Leaving out a group G takes α_Gᵀ r_G from ZᵀP Z, so held-out outputs are exact, the moved means included.
    """

    name = "kfd"
    tasks = (plugin.CLASSIFICATION,)
    scalable = False

    def promise(self, examples: Examples, view: View) -> float:
        return 0.1 if len(examples) <= MOST_SEARCHED_ROWS else 0.0

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        w, Z = examples.row_weights, np.eye(examples.n_classes)[examples.labels]
        solution = LeastSquares(gram.matrix(), p["ridge"] / w, Z, examples.groups, overwrite=True)
        alpha, r = solution.alpha, solution.residuals
        scatter, sizes = p["ridge"] * Z.T @ alpha, w @ Z

        groups = np.arange(len(Z)) if examples.groups is None else examples.groups
        held_out = np.empty_like(Z)
        for group in np.unique(groups):
            rows = np.flatnonzero(groups == group)
            A, a = nearest_mean_map(scatter - p["ridge"] * alpha[rows].T @ r[rows], sizes - w[rows] @ Z[rows])
            held_out[rows] = (Z[rows] - r[rows]) @ A + a

        A, a = nearest_mean_map(scatter, sizes)
        outputs = slice(1 if examples.n_classes == 2 else 0, None)
        state = {"alpha": alpha @ A[:, outputs], "bias": (solution.bias @ A + a)[outputs]}
        return plugin.Fit(state, held_out=held_out[:, outputs])


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [FisherDiscriminant()]
