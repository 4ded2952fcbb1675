"""The listener that hands a command's runs to the worker process."""

import json
import subprocess
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Self

from automlk.run.listeners import RunListener
from automlk.run.result import Heading, Result
from automlk.study.trial import Trial
from automlk.tracking import describing
from automlk.tracking.record import Record
from automlk.tracking.store import Store, brief
from automlk.tuning.deadline import Deadline

# Seconds to wait for the worker: at most, after Ctrl-C, and beyond the deadline. It then finishes by itself.
_LONGEST_WAIT, _WAIT_AFTER_INTERRUPT, _OVERRUN = 120.0, 4.0, 3.5


class Tracker(RunListener):
    """A context manager around one or more runs. Whatever goes wrong costs one warning, when the block ends."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self._store = deadline, Store.configured()
        self._worker: subprocess.Popen[bytes] | None = None
        self._heading: Heading | None = None
        self._has_sent, self._failure = False, ""

    def __enter__(self) -> Self:
        # Now, so that MLflow is imported while the data is read.
        with self._guarded():
            self._worker = self._store.start_worker("log")
        return self

    def started(self, heading: Heading) -> None:
        self._heading = heading
        with self._guarded():
            self._send("begin", describing.begun(heading))

    def trial(self, trial: Trial) -> None:
        with self._guarded():
            if self._heading:
                self._send("trial", describing.tried(self._heading, trial))

    def finished(self, result: Result) -> None:
        self._heading = None
        with self._guarded():
            self._send("end", describing.finished(result))

    def abandoned(self, error: BaseException) -> None:
        heading, self._heading = self._heading, None
        with self._guarded():
            if heading:
                self._send("end", describing.abandoned(heading, error))

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._worker and not self._has_sent:
            self._worker.kill()
            self._worker.communicate()
        elif self._worker:
            self._wait(self._worker, error)
        if self._failure:
            warnings.warn(
                f"Tracking to MLflow at {self._store} failed: {self._failure}. The run folder is not affected. "
                "To log what was missed, repeat the command with that folder as --out.",
                stacklevel=4,
            )

    def _wait(self, worker: "subprocess.Popen[bytes]", error: BaseException | None) -> None:
        most = _WAIT_AFTER_INTERRUPT if isinstance(error, KeyboardInterrupt) else _LONGEST_WAIT
        unfinished = f"Tracking to MLflow at {self._store} has not finished, and goes on in the background."
        try:
            answer = worker.communicate(timeout=max(0.5, min(most, self._deadline.left() + _OVERRUN)))[0]
        except subprocess.TimeoutExpired:
            threading.Thread(target=worker.communicate, daemon=True).start()
            if not self._failure:
                warnings.warn(unfinished, stacklevel=5)
        except KeyboardInterrupt:
            raise error or KeyboardInterrupt(f"The search has finished. {unfinished}") from None
        else:
            if worker.returncode:
                self._failure = answer.decode(errors="replace") or f"its process ended with status {worker.returncode}"

    def _send(self, event: str, record: Record) -> None:
        if self._worker and self._worker.stdin:
            self._has_sent = True
            # A worker that has ended tells why when it is waited for.
            with suppress(OSError):
                self._worker.stdin.write(f"{json.dumps([event, asdict(record)])}\n".encode())
                self._worker.stdin.flush()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._failure = self._failure or brief(error)
