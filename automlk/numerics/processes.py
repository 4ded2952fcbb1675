"""Worker processes, for work that holds the GIL or is too small to share BLAS threads well."""

import atexit
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from automlk.numerics.machine import cores, row_blocks

T = TypeVar("T")
R = TypeVar("R")

#: Work that would take fewer seconds than this does not repay starting workers.
WORTH_PROCESSES = 4.0
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_pools: dict[int, Any] = {}


def _follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _pool(workers: int) -> Any:
    # Loky sends classes defined in a notebook or loose file by value, and needs no __main__ guard.
    from joblib.externals.loky import ProcessPoolExecutor

    if workers not in _pools:
        stop_workers()
        _pools[workers] = ProcessPoolExecutor(
            workers, timeout=120, initializer=_follow_parent, initargs=(os.getpid(),), env=_ONE_THREAD
        )
    return _pools[workers]


@atexit.register
def stop_workers() -> None:
    while _pools:
        _pools.popitem()[1].shutdown(wait=True, kill_workers=True)


def _can_be_sent(work: Callable[..., Any]) -> bool:
    """Not if it reaches a lock, or a function under `lru_cache` in a loose plugin file."""
    from joblib.externals.loky.backend.reduction import dumps

    try:
        dumps(work)
    except Exception:
        return False
    return True


def in_processes(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`work` on each item, in order, in one single-threaded process for each granted core."""
    workers = cores()
    if workers == 1 or not _can_be_sent(work):
        yield from map(work, items)
        return
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(_pool(workers).submit(work, item))
            if len(pending) >= 4 * workers:
                yield pending[0].result()
                pending.popleft()
        while pending:
            yield pending[0].result()
            pending.popleft()
    except BaseException:
        stop_workers()
        raise


def parallel_map(function: Callable[[Any], R], items: Any) -> list[R]:
    """`[function(item) for item in items]`, in worker processes if the first items show that it pays."""
    started = time.perf_counter()
    results = [function(item) for item in items[:64]]
    rest = items[64:]
    if (time.perf_counter() - started) * len(rest) / 64 < WORTH_PROCESSES:
        return results + [function(item) for item in rest]
    chunks = (rest[block] for block in row_blocks(len(rest), 256))
    for chunk in in_processes(lambda chunk: [function(item) for item in chunk], chunks):
        results += chunk
    return results
