"""Inner products of a data matrix with itself, kept for the next candidate that has the same features.

Distances, dot-product kernels and overlap kernels all start from them.
"""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from automlk.numerics.machine import available_memory

_MOST_BYTES = 256 << 20
_SHARE_OF_MEMORY = 1 / 64

Store = OrderedDict[bytes, NDArray[Any]]

_store: ContextVar[Store | None] = ContextVar("store", default=None)


@contextmanager
def sharing(store: Store) -> Iterator[None]:
    """Let `shared` keep its matrices in `store`, where those used longest ago make room."""
    token = _store.set(store)
    try:
        yield
    finally:
        _store.reset(token)


def shared(X: Any, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """`compute()`, an (n, n) float64 matrix that follows from the content of X (n, d), as a new array."""
    store, room = _store.get(), min(_MOST_BYTES, available_memory() * _SHARE_OF_MEMORY)
    if store is None or 8 * X.shape[0] ** 2 > room:
        return compute()
    key = _digest(X)
    if key not in store:
        store[key] = compute()
    store.move_to_end(key)
    while sum(matrix.nbytes for matrix in store.values()) > room:
        store.popitem(last=False)
    return store[key].copy()


def _digest(X: Any) -> bytes:
    parts = (X.data, X.indices, X.indptr) if sparse.issparse(X) else (X,)
    digest = hashlib.sha256(repr([X.shape, *(part.dtype for part in parts)]).encode())
    for part in parts:
        digest.update(np.ascontiguousarray(part).data)
    return digest.digest()
