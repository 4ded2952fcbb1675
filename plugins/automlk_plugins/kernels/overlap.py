"""Kernels on counts of the form shared / (own a + own b − shared). Two empty rows are alike, with k = 1."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View

# Beyond this mean count, spelling counts out in ones costs more than comparing them directly.
_MOST_MEAN_COUNT = 30


class OverlapKernel(plugin.Kernel):
    accepts = plugin.COUNTS

    def shared(self, A: sparse.csr_array, B: sparse.csr_array) -> Array:
        raise NotImplementedError

    def own(self, A: sparse.csr_array) -> Array:
        """What each row shares with itself."""
        raise NotImplementedError

    def matrix(self, p: Values, A: sparse.csr_array, B: sparse.csr_array) -> Array:
        K, a, b = self.shared(A, B), self.own(A), self.own(B)

        def divide(rows: slice) -> None:
            union = a[rows, None] + b - K[rows]
            K[rows] = np.divide(K[rows], union, out=np.ones_like(union), where=union > 0)

        plugin.blockwise(divide, K.shape)
        return K

    def diagonal(self, p: Values, A: sparse.csr_array) -> Array:
        return np.ones(A.shape[0])

    def prepare(self, X: sparse.csr_array) -> plugin.Prepared:
        K = self.matrix({}, X, X)
        return lambda p: (K, lambda G: {})


class Tanimoto(OverlapKernel):
    """k = a·b / (a·a + b·b − a·b). On bits it equals MinMax."""

    name = "tanimoto"

    def promise(self, examples: Examples, view: View) -> float:
        return 0.3

    def shared(self, A: sparse.csr_array, B: sparse.csr_array) -> Array:
        return plugin.inner_products(A, B)

    def own(self, A: sparse.csr_array) -> Array:
        return plugin.squared_norms(A)


class MinMax(OverlapKernel):
    """k = Σ min(aⱼ, bⱼ) / Σ max(aⱼ, bⱼ)."""

    name = "minmax"

    def promise(self, examples: Examples, view: View) -> float:
        return 1.05 if view.kind in (plugin.MOLECULES, plugin.COUNTS) else 0.2

    def shared(self, A: sparse.csr_array, B: sparse.csr_array) -> Array:
        if _are_small_whole_numbers(A.data) and _are_small_whole_numbers(B.data):
            # min(a, b) counts the levels 1, 2, ... that both reach, so it is an inner product of bits.
            levels = np.zeros(B.shape[1], np.int64)
            np.maximum.at(levels, B.indices, B.data.astype(np.int64))
            right = _unary(B, levels)
            return plugin.inner_products(right if A is B else _unary(A, levels), right)
        from sklearn.metrics.pairwise import manhattan_distances

        return (self.own(A)[:, None] + self.own(B) - manhattan_distances(_narrow(A), _narrow(B))) / 2

    def own(self, A: sparse.csr_array) -> Array:
        return np.asarray(A.sum(axis=1, dtype=np.float64))


def _are_small_whole_numbers(counts: Array) -> bool:
    return bool(counts.sum(dtype=np.float64) <= _MOST_MEAN_COUNT * len(counts) and (counts % 1 == 0).all())


def _unary(X: sparse.csr_array, levels: Array) -> sparse.csr_array:
    """Column j becomes `levels[j]` columns of bits, of which a count c sets the first c."""
    counts = np.minimum(X.data, levels[X.indices]).astype(np.int64)
    ends = np.concatenate([[0], np.cumsum(counts)])
    first_column = np.cumsum(levels) - levels
    indices = np.repeat(first_column[X.indices] - ends[:-1], counts) + np.arange(ends[-1])
    bits = np.ones(len(indices), np.float32)
    return sparse.csr_array((bits, indices, ends[X.indptr]), shape=(X.shape[0], max(1, int(levels.sum()))))


def _narrow(X: sparse.csr_array) -> sparse.csr_array:
    """scikit-learn's sparse distances take 32-bit indices only."""
    parts = X.data.astype(np.float64), X.indices.astype(np.int32), X.indptr.astype(np.int32)
    return sparse.csr_array(parts, shape=X.shape)


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Tanimoto(), MinMax()]
