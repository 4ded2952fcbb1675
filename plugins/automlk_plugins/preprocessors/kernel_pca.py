"""Kernel principal components, as features for another kernel."""

from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.kernels.distance import Rbf

# The eigenproblem costs about ten factorisations, so it is solved on a sample.
_MOST_ROWS = 3000


class KernelComponents(plugin.Preprocessor):
    """Projections on the leading principal axes in the feature space of an RBF kernel.

    With (λ, V) the eigenpairs of the centred matrix K of the sampled rows:  z(x) = (k(x) − mean row of K) V / √λ.
    """

    name = "kernel-pca"
    accepts = (plugin.VECTORS, plugin.COUNTS)
    components = plugin.Choice(256, 32, 2048)
    #: In units of the median distance between rows.
    width = plugin.Choice(0.7, 0.35, 1.4)
    #: Each component is divided by its standard deviation to this power.
    whitening = plugin.Choice(0.0, 0.3, 1.0)
    #: Scale rows to unit length, since the axes that are dropped shorten some rows more than others.
    normalize = plugin.Choice(False, True)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.05

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        from sklearn.decomposition import KernelPCA

        rows = X[np.sort(np.random.default_rng(context.seed).permutation(X.shape[0])[:_MOST_ROWS])]
        width = self.width * Rbf().parameters(rows)["width"].start
        K = Rbf().matrix({"width": width}, rows, rows)
        pca = KernelPCA(self.components, kernel="precomputed", eigen_solver="dense").fit(K)
        # Axes without variance are rounding error. They give zeros.
        roots = np.sqrt(np.where(pca.eigenvalues_ > 1e-10, pca.eigenvalues_, np.inf))
        axes = pca.eigenvectors_ / roots ** (1 + self.whitening)
        axes -= axes.mean(axis=0)
        return {"rows": rows, "width": width, "axes": axes, "offset": K.mean(axis=0) @ axes}

    def transform(self, state: State, X: Any) -> Array:
        Z = plugin.matmul(Rbf().matrix({"width": state["width"]}, X, state["rows"]), state["axes"]) - state["offset"]
        return Z / np.maximum(np.linalg.norm(Z, axis=1, keepdims=True), 1e-12) if self.normalize else Z


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [KernelComponents()]
