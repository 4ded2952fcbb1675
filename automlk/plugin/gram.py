"""How a learner sees a kernel."""

from typing import Any

import numpy as np

from automlk.numerics.machine import available_memory
from automlk.numerics.products import Array
from automlk.plugin.examples import count_rows, take_rows
from automlk.plugin.kernel import Kernel
from automlk.plugin.parameters import Values

# Beyond this, one factorisation takes more than about a minute on a few cores.
_MOST_EXACT_ROWS = 16_000
# A singular value decomposition is slower than a factorisation of its size.
_ROWS_FOR_A_FEATURE = 4


def most_exact_rows() -> int:
    """The most rows whose whole kernel matrix is formed. It may take a third of the memory."""
    return min(_MOST_EXACT_ROWS, int(np.sqrt(available_memory() / 3 / 8)))


class Gram:
    """The kernel between `rows` and `columns`, computed on demand.

    In training both are the training examples. In prediction they are the new rows and the support rows.
    Every method returns a new array, which the caller may overwrite.
    """

    def __init__(self, kernel: Kernel, p: Values, rows: Any, columns: Any) -> None:
        self._kernel, self._p = kernel, p
        self.rows, self.columns = rows, columns
        self.shape = (count_rows(rows), count_rows(columns))
        self.definite = kernel.definite

    @staticmethod
    def of(K: Array, rows: Array | None = None, columns: Array | None = None) -> "Gram":
        """Some rows and columns, by default all, of a square matrix that is already computed."""
        every = np.arange(len(K))
        return Gram(_Lookup(K), {}, every if rows is None else rows, every if columns is None else columns)

    @property
    def too_large(self) -> bool:
        """Whether the learner must work from `block` in place of `matrix`."""
        return min(self.shape) > most_exact_rows()

    @property
    def has_few_features(self) -> bool:
        """Whether the kernel has `features`, and so few that they cost less than the matrix."""
        first = self._kernel.features(self._p, take_rows(self.rows, slice(1)))
        return first is not None and first.shape[1] * _ROWS_FOR_A_FEATURE <= min(self.shape[0], most_exact_rows())

    def features(self) -> Array:
        """φ (rows, d), for a kernel that has them."""
        features = self._kernel.features(self._p, self.rows)
        assert features is not None, f"the kernel {self._kernel.name} has no features"
        return features

    def matrix(self) -> Array:
        return self._kernel.matrix(self._p, self.rows, self.columns)

    def block(self, rows: Array | slice, columns: Array | slice) -> Array:
        return self._kernel.matrix(self._p, take_rows(self.rows, rows), take_rows(self.columns, columns))

    def diagonal(self) -> Array:
        """k(x, x) for each of `rows`."""
        return self._kernel.diagonal(self._p, self.rows)


class _Lookup(Kernel):
    def __init__(self, K: Array) -> None:
        self._K = K

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        return self._K[np.ix_(A, B)]

    def diagonal(self, p: Values, A: Array) -> Array:
        return self._K.diagonal()[A]
