"""Counts as vectors, for kernels that take nothing else."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View

_MOST_COLUMNS = 2048


class Dense(plugin.Preprocessor):
    """Keeps the 2,048 columns that the most training rows use."""

    name = "dense"
    accepts = plugin.COUNTS
    gives = plugin.VECTORS

    def promise(self, examples: Examples, view: View) -> float:
        return 0.1

    def fit(self, X: sparse.csr_array, examples: Examples, context: Context) -> State:
        uses = np.bincount(X.indices, minlength=X.shape[1])
        return {"kept": np.sort(np.argsort(-uses, kind="stable")[: np.clip(np.count_nonzero(uses), 1, _MOST_COLUMNS)])}

    def transform(self, state: State, X: sparse.csr_array) -> Array:
        return X[:, state["kept"]].astype(np.float64).toarray()


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Dense()]
