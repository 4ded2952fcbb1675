"""A Dask cluster in the place of the local worker processes. Its workers compute, and keep and write nothing."""

import hashlib
import logging
import re
import threading
import time
import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from typing import Any

import cloudpickle

from automlk.errors import ClusterError, InputError
from automlk.numerics.processes import using_cluster
from automlk.plugin.registry import Registry
from automlk.run import remote

_CONNECT_SECONDS = 4
# Workers may have been started a moment ago, and later Dask may be restarting one.
_SECONDS_FOR_FIRST_WORKER = 10
_SECONDS_WITHOUT_WORKERS = 60
_POLL_SECONDS = 0.25
_TO_RESUME = "Finished trials are kept: repeat the command with --out and the run's folder."


@contextmanager
def connected(address: str, registry: Registry) -> Iterator[None]:
    """Inside, work for other processes goes to this scheduler's workers, which have been checked for the plugins."""
    if not re.fullmatch(r"((tcp|tls)://)?([\w.-]+|\[[\da-fA-F:]+\]):\d{1,5}", address):
        raise InputError(f"--scheduler takes an address such as tcp://10.0.0.5:8786, not {address!r}.")
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: in automlk's folder, run pip install '.[cluster]'.") from None

    with ExitStack() as stack:
        # Dask logs a traceback for each fault that is told here in a sentence.
        logger = logging.getLogger("distributed")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}))
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise ClusterError(f"No Dask scheduler answers at {address}. Start one, or correct the address.") from error
        stack.callback(client.close)
        cluster = _Cluster(client, address, registry)
        cluster.await_workers(_SECONDS_FOR_FIRST_WORKER)
        with using_cluster(cluster):
            yield


class _Cluster:
    def __init__(self, client: Any, address: str, registry: Registry) -> None:
        self._client, self._address = client, address
        self._installed, self._loose = _plugins_needed(registry)
        self._checked: set[str] = set()
        #: What the cluster holds of the latest work, by its digest.
        self._held: dict[bytes, Any] = {}
        self.size = 0

    def await_workers(self, patience: float) -> list[str]:
        """The addresses of the workers, of which there is at least one. Newcomers are checked."""
        give_up = time.monotonic() + patience
        with self._in_contact():
            while not (workers := self._checked_workers()):
                if time.monotonic() > give_up:
                    raise ClusterError(
                        f"The scheduler at {self._address} has no workers. "
                        f"Start some with: dask worker {self._address} --nworkers N --nthreads 1"
                    )
                time.sleep(_POLL_SECONDS)
        self.size = len(workers)
        return workers

    def _checked_workers(self) -> list[str]:
        threads = self._client.nthreads()
        if new := sorted(set(threads) - self._checked):
            answers = self._client.run(remote.inspector(), self._installed, self._loose, workers=new, on_error="return")
            for worker, lacks in sorted(answers.items()):
                if isinstance(lacks, OSError):  # It has just died.
                    continue
                if isinstance(lacks, Exception):
                    raise ClusterError(f"The worker {worker} cannot run automlk ({type(lacks).__name__}: {lacks}).")
                if lacks:
                    raise InputError(
                        f"The worker {worker} lacks {', '.join(lacks)}. Install the same packages on every worker."
                    )
                if threads[worker] > 1:
                    warnings.warn("Each Dask worker uses one core. Start more, with --nthreads 1.", stacklevel=1)
                self._checked.add(worker)
        return sorted(self._checked & set(threads))

    def run(self, calls: Iterable[tuple[Callable[[Any], Any], Any]]) -> Iterator[Any]:
        """A call is taken only when a worker is idle, so the seconds left that it carries are not spent in a queue."""
        earlier, self._held = self._held, {}
        waiting, progress = iter(calls), threading.Event()
        sent: dict[Callable[[Any], Any], list[Any]] = {}
        pending: deque[tuple[str, Any]] = deque()
        while True:
            progress.clear()
            workers = self.await_workers(_SECONDS_WITHOUT_WORKERS)
            with self._in_contact():
                busy = {worker for worker, future in pending if not future.done()}
                idle = [worker for worker in workers if worker not in busy]
                for worker, (work, item) in zip(idle, waiting, strict=False):
                    if work not in sent:
                        sent[work] = [self._hold(piece, earlier) for piece in remote.pack(work)]
                    # If the worker dies, the scheduler gives the call to another.
                    place = {"workers": [worker], "allow_other_workers": True}
                    future = self._submit(remote.call, sent[work], remote.pack_whole(item), **place)
                    future.add_done_callback(lambda _: progress.set())
                    pending.append((worker, future))
                if not pending:
                    return
                result = pending.popleft()[1].result() if pending[0][1].done() else None
            if result is None:
                progress.wait(_POLL_SECONDS)
            else:
                yield remote.unpack(result)

    def _hold(self, piece: memoryview, earlier: dict[bytes, Any]) -> Any:
        """Sent as a task and not scattered, so that the scheduler can restore it when a worker dies."""
        digest = hashlib.sha256(piece).digest()
        if digest not in self._held:
            self._held[digest] = earlier.get(digest) or self._submit(bytes, bytes(piece))
        return self._held[digest]

    def _submit(self, function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        key = f"automlk_{function.__name__}-{uuid.uuid4().hex}"
        return self._client.submit(function, *arguments, key=key, **options)

    @contextmanager
    def _in_contact(self) -> Iterator[None]:
        from distributed import KilledWorker
        from distributed.client import ClosedClientError

        try:
            yield
        except KilledWorker as error:
            raise ClusterError(
                f"One piece of work killed several workers, perhaps for lack of memory: see their logs. {_TO_RESUME}"
            ) from error
        except (OSError, CancelledError, ClosedClientError) as error:
            raise ClusterError(f"The scheduler at {self._address} was lost. {_TO_RESUME}") from error


def _plugins_needed(registry: Registry) -> tuple[dict[tuple[str, str], tuple[str, str]], dict[tuple[str, str], bytes]]:
    """By role and name: the package and version of each installed plugin, and a pickle of each of the others."""
    installed, loose = {}, {}
    for (role, name), origin in registry.origins.items():
        try:
            pickled = cloudpickle.dumps(registry.plugins[role][name])
        except Exception as error:
            raise InputError(
                f"The {role} {name!r} cannot be sent to workers ({error}). Install it, or omit --scheduler."
            ) from error
        if origin.version:
            installed[role, name] = origin.package, origin.version
        else:
            loose[role, name] = pickled
    return installed, loose
