"""Large arrays whose memory is used again by the next step of a loop.

The allocator returns a large array to the system when it is freed, and the first touch of a new one then costs about as
much as computing a kernel into it.
"""

import math
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

_LEAST_BYTES = 1 << 20

_spare: ContextVar[list[NDArray[np.uint8]] | None] = ContextVar("spare", default=None)


@contextmanager
def reusing(spare: list[NDArray[np.uint8]]) -> Iterator[None]:
    """Let `empty` draw on `spare`. Its arrays return there once nothing refers to them."""
    token = _spare.set(spare)
    try:
        yield
    finally:
        _spare.reset(token)


def empty(shape: tuple[int, ...], dtype: Any = np.float64) -> NDArray[Any]:
    """Like `numpy.empty`."""
    spare, size = _spare.get(), math.prod(shape) * np.dtype(dtype).itemsize
    if spare is None or size < _LEAST_BYTES:
        return np.empty(shape, dtype)
    fitting = next((index for index, memory in enumerate(spare) if size <= len(memory) <= 2 * size), None)
    if fitting is None:
        spare.clear()  # Sizes have changed, and idle memory must not pile up.
    memory = np.empty(size, np.uint8) if fitting is None else spare.pop(fitting)
    # Through a memoryview, every view of the result refers to `lease` and not to the memory behind it.
    lease = np.frombuffer(memory.data[:size], dtype)
    weakref.finalize(lease, spare.append, memory)
    return lease.reshape(shape)
