"""Squared Euclidean distances that keep their digits."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from automlk.numerics.machine import blockwise
from automlk.numerics.products import Array, inner_products, squared_norms

# Below this share of ‖a‖², a squared distance is rounding error.
_ROUNDING = 1e-13


def squared_distances(A: Any, B: Any) -> Array:
    """‖aᵢ − bⱼ‖² as (m, n), for dense or sparse rows A (m, d) and B (n, d). Equal rows give exactly 0."""
    if not sparse.issparse(A):
        # ‖a‖² + ‖b‖² − 2a·b cancels badly far from the origin.
        same, centre = A is B, B.mean(axis=0, dtype=np.float64)
        A = A - centre
        B = A if same else B - centre
    a, b = squared_norms(A), squared_norms(B)
    D = inner_products(A, B)

    def finish(rows: slice) -> None:
        block = D[rows]
        block *= -2
        block += a[rows, None]
        block += b
        np.copyto(block, 0.0, where=block < _ROUNDING * a[rows, None])

    blockwise(finish, D.shape)
    return D


def distance_tiles(Z: Array) -> Callable[[slice, slice], Array]:
    """A function from rows and columns to that part of `squared_distances(Z, Z)`, for centred points Z (n, d).

    One product gives it: ‖a − b‖² = (−2a, ‖a‖², 1)·(b, 1, ‖b‖²).
    """
    norms, ones = squared_norms(Z), np.ones(len(Z))
    left, right = np.column_stack([-2 * Z, norms, ones]), np.column_stack([Z, ones, norms])

    def tile(rows: slice, columns: slice) -> Array:
        D = left[rows] @ right[columns].T
        if D.min() < _ROUNDING * norms[rows].max():
            np.copyto(D, 0.0, where=_ROUNDING * norms[rows, None] > D)
        return D

    return tile


def typical_distance(X: Any) -> float:
    """The median distance between distinct rows among up to 300 spread over X (n, d); 1 if all are equal."""
    sample = X[:: -(-X.shape[0] // 300)]
    D = squared_distances(sample, sample)
    return float(np.sqrt(np.median(D[D > 0]))) if D.any() else 1.0
