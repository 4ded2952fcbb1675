"""Worker processes, for work that holds the GIL or is too small to share BLAS threads well: here, or on a cluster."""

import atexit
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import repeat
from pathlib import Path
from typing import Any, Protocol, TypeVar

from automlk.errors import AutomlkError
from automlk.numerics.disk_cache import disk_cache_folder, using_disk_cache
from automlk.numerics.machine import cores, row_blocks

T = TypeVar("T")
R = TypeVar("R")

#: Work that would take fewer seconds than this does not repay starting workers.
WORTH_PROCESSES = 4.0
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

_pools: dict[int, Any] = {}


class Cluster(Protocol):
    #: The number of workers.
    size: int

    def run(self, calls: Iterable[tuple[Callable[[T], R], T]]) -> Iterator[R]:
        """`work(item)` for each (work, item), in order."""


_cluster: ContextVar[Cluster | None] = ContextVar("cluster", default=None)


@contextmanager
def using_cluster(cluster: Cluster) -> Iterator[None]:
    token = _cluster.set(cluster)
    try:
        yield
    finally:
        _cluster.reset(token)


def on_cluster() -> bool:
    return _cluster.get() is not None


def count_workers() -> int:
    return cluster.size if (cluster := _cluster.get()) else cores()


def _follow_parent(parent: int) -> None:
    """In a worker: leave Ctrl-C to the parent, and do not outlive it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start_worker(parent: int) -> None:
    from joblib.externals.loky import process_executor

    # Loky takes a worker that grows by 300 MB for leaking, and replaces it with a warning. Ours keep features.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    _follow_parent(parent)


def _pool(workers: int) -> Any:
    # Loky sends classes defined in a notebook or loose file by value, and needs no __main__ guard.
    from joblib.externals.loky import ProcessPoolExecutor

    if workers not in _pools:
        stop_workers()
        _pools[workers] = ProcessPoolExecutor(
            workers, timeout=120, initializer=_start_worker, initargs=(os.getpid(),), env=_ONE_THREAD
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
    """`work` on each item, in order, in single-threaded processes: the cluster's, or one for each granted core."""
    return calls_in_processes([work], zip(repeat(work), items))


def calls_in_processes(works: Iterable[Callable[[T], R]], calls: Iterable[tuple[Callable[[T], R], T]]) -> Iterator[R]:
    """The same for pairs of one of the `works` and an item."""
    cluster = _cluster.get()
    if not (cluster or cores() > 1) or not all(map(_can_be_sent, works)):
        return (work(item) for work, item in calls)
    return cluster.run(calls) if cluster else _in_pool(calls, cores())


def _call(work: Callable[[T], R], item: T, disk_cache: Path | None) -> R:
    with using_disk_cache(disk_cache):
        return work(item)


def _in_pool(calls: Iterable[tuple[Callable[[T], R], T]], workers: int) -> Iterator[R]:
    pending: deque[Any] = deque()
    try:
        for work, item in calls:
            pending.append(_pool(workers).submit(_call, work, item, disk_cache_folder()))
            if len(pending) >= 4 * workers:
                yield pending[0].result()
                pending.popleft()
        while pending:
            yield pending[0].result()
            pending.popleft()
    except BrokenExecutor as error:
        stop_workers()
        raise AutomlkError(
            "A worker process died, perhaps for lack of memory. To go on, repeat the command with --jobs 1."
        ) from error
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
