"""A kernel matrix that the user has computed, as a kernel on a kind of its own."""

from dataclasses import replace

import numpy as np

from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin import Examples, Kernel, Values, View

PRECOMPUTED = "precomputed"
_NEW_ROW = -1


class Precomputed(Kernel):
    """Each row holds its kernel values against all training rows, and last its own place among those."""

    name = PRECOMPUTED
    accepts = PRECOMPUTED

    def __init__(self, K: Array) -> None:
        self._of_new_rows = float(K.diagonal().mean())

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        return A[:, B[:, -1].astype(int)]

    def diagonal(self, p: Values, A: Array) -> Array:
        places = A[:, -1].astype(int)
        return np.where(places == _NEW_ROW, self._of_new_rows, A[np.arange(len(A)), places])


def check_gram(K: Array, needs_diagonal: bool) -> None:
    if K.shape[0] != K.shape[1]:
        raise InputError(f"A precomputed kernel matrix must be square for fitting, but X has shape {K.shape}.")
    if np.abs(K - K.T).max() > 1e-5 * np.abs(K).max():
        raise InputError("A precomputed kernel matrix must be symmetric, and X is not.")
    if needs_diagonal and np.ptp(K.diagonal()) > 1e-5 * K.diagonal().max():
        raise InputError(
            "A matrix of new rows against training rows does not hold k(x, x), so novelty detection needs it to be "
            "constant. Divide each k(a, b) by √(k(a, a) k(b, b))."
        )


def with_places(examples: Examples, places: Array | int = _NEW_ROW) -> Examples:
    """From rows of a kernel matrix, to the kind that Precomputed takes."""
    (view,) = examples.views.values()
    data = np.column_stack([view.data, np.broadcast_to(places, len(examples))])
    return replace(examples, views={PRECOMPUTED: View(PRECOMPUTED, data)})
