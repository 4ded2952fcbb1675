"""Scaling each row of counts to the same length."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Examples, State, View

# The lengths' standard deviation over their mean, above which length would swamp content.
_UNEVEN = 0.35
# Bags of words fill less than this share of their matrix. Fingerprints fill more, and gain nothing.
_SPARSE = 0.02


def unit_rows(X: sparse.csr_array) -> sparse.csr_array:
    """xᵢ / ‖xᵢ‖. An empty row stays empty."""
    lengths = np.sqrt(plugin.squared_norms(X))
    divisors = np.repeat(np.where(lengths > 0, lengths, 1), np.diff(X.indptr))
    return sparse.csr_array((X.data / divisors, X.indices, X.indptr), shape=X.shape)


class UnitLength(plugin.Preprocessor):
    """Divides each row by its Euclidean length, so that a long document and a short one compare by content."""

    name = "unit-length"
    accepts = plugin.COUNTS
    gives = plugin.COUNTS

    def promise(self, examples: Examples, view: View) -> float:
        if view.kind != plugin.COUNTS:
            return 0.05 if view.kind == plugin.TEXT else 0.0
        if view.data.nnz > _SPARSE * np.prod(view.data.shape):
            return 0.0
        lengths = np.sqrt(plugin.squared_norms(view.data))
        return 2.0 if lengths.std() > _UNEVEN * lengths.mean() else 0.3

    def transform(self, state: State, X: sparse.csr_array) -> sparse.csr_array:
        return unit_rows(X)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [UnitLength()]
