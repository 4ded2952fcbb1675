"""Principal components."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins._options import whole_number


class Pca(plugin.Preprocessor):
    """Coordinates along the directions of greatest variance, unscaled. Under `ard` each gets a relevance."""

    name = "pca"
    components = plugin.Choice(100, 30)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.4 if view.kind == plugin.VECTORS and view.data.shape[1] > 2 * self.components else 0.0

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        from sklearn.utils.extmath import randomized_svd

        count = min(whole_number(self, "components", 1, 10_000), *X.shape)
        mean = X.mean(axis=0)
        _, spreads, axes = randomized_svd(X - mean, count, n_iter=7, random_state=context.seed)
        # Directions beyond the rank of the training rows are arbitrary.
        return {"mean": mean, "axes": np.ascontiguousarray(axes[spreads >= 1e-10 * spreads[0]].T)}

    def transform(self, state: State, X: Array) -> Array:
        return plugin.matmul(X - state["mean"], state["axes"])

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return tuple(f"component {number + 1}" for number in range(state["axes"].shape[1]))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Pca()]
