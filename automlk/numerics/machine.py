"""The cores and memory that this process may use, and the ways of spreading work over them."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TypeVar

import scipy.linalg  # noqa: F401  Loads SciPy's BLAS, so that the controller finds it.
from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_cores: ContextVar[int] = ContextVar("cores", default=1)

# Elements in one block of element-wise work: a few such arrays fit a core's second-level cache.
_BLOCK_ELEMENTS = 1 << 15
# With fewer, threads lose more to the GIL and to the spinning threads of BLAS than they gain.
_ELEMENTS_WORTH_THREADS = 1_200_000


def available_cores() -> int:
    """The cores granted by affinity and container quota, or fewer if OMP_NUM_THREADS says so."""
    import joblib

    asked = os.environ.get("OMP_NUM_THREADS", "")
    granted: int = joblib.cpu_count()
    return min(granted, int(asked)) if asked.isdigit() and int(asked) > 0 else granted


def available_memory() -> int:
    """Bytes of memory in the machine, or in its container if that has fewer."""
    limits = []
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(ValueError, OSError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits, default=8 << 30)


def cores() -> int:
    """The cores granted by the innermost `using_cores`."""
    return _cores.get()


@cache
def _blas_libraries() -> tuple[ThreadpoolController, ThreadpoolController]:
    """All BLAS libraries, and NumPy's if it has one of its own."""
    every = ThreadpoolController().select(user_api="blas")
    paths = [library.filepath for library in every.lib_controllers]
    own = [path for path in paths if "numpy" in Path(path).parent.name] if len(paths) > 1 else []
    return every, every.select(filepath=own)


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    """Compute on `count` cores with one pool of BLAS threads.

    The NumPy and SciPy wheels each bring a pool, and the idle one spins against the busy one. Large
    products go through SciPy, so NumPy's is held to one thread.
    """
    every, numpy_only = _blas_libraries()
    token = _cores.set(count)
    try:
        with every.limit(limits=count), numpy_only.limit(limits=1):
            yield
    finally:
        _cores.reset(token)


def row_blocks(rows: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, rows)) for start in range(0, rows, size)]


def in_threads(work: Callable[[T], R], items: Sequence[T], elements: int) -> list[R]:
    """`work` on each item, in order, on the granted cores if the items cover enough elements between them."""
    threads = min(cores(), len(items))
    if threads <= 1 or elements < _ELEMENTS_WORTH_THREADS:
        return [work(item) for item in items]

    def share(first: int) -> list[R]:
        return [work(item) for item in items[first::threads]]

    with ThreadPoolExecutor(threads - 1) as pool:
        others = pool.map(share, range(1, threads))
        shares = [share(0), *others]
    return [shares[index % threads][index // threads] for index in range(len(items))]


def blockwise(work: Callable[[slice], R], shape: tuple[int, ...]) -> list[R]:
    """Call `work` on cache-sized blocks of the rows of a matrix of this shape, on the granted cores."""
    return in_threads(work, row_blocks(shape[0], max(1, _BLOCK_ELEMENTS // max(1, shape[1]))), shape[0] * shape[1])
