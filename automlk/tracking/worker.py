"""The child process that talks to MLflow. It answers on stdout: with its result, or with status 1 and the cause."""

import faulthandler
import json
import os
import queue
import sys
import threading
from collections.abc import Iterator
from contextlib import redirect_stdout, suppress
from dataclasses import asdict

from automlk.tracking.record import Record
from automlk.tracking.store import Store, brief

# The search may have ended long ago, so nobody else would end a worker that is stuck.
_LONGEST_EVENT_SECONDS = 1800


def _events() -> Iterator[tuple[str, Record]]:
    """Reading starts at once and never pauses, so that the search does not block on a full pipe."""
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        for line in sys.stdin.buffer:
            if line.endswith(b"\n"):
                lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    return ((event, Record(**fields)) for event, fields in map(json.loads, iter(lines.get, b"")))


def _log() -> str:
    events = _events()
    from automlk.tracking.writer import Writer

    writer = Writer(Store.configured())
    for event, record in events:
        faulthandler.dump_traceback_later(_LONGEST_EVENT_SECONDS, exit=True)
        {"begin": writer.begin, "trial": writer.trial, "end": writer.end}[event](record)
        faulthandler.cancel_dump_traceback_later()
    writer.close()
    return ""


def _list(*datasets: str) -> str:
    from automlk.tracking.client import connect, find_searches

    return json.dumps([asdict(search) for search in find_searches(connect(Store.configured()), datasets)])


def main(job: str, *arguments: str) -> None:
    try:
        with redirect_stdout(sys.stderr):
            answer, status = _log() if job == "log" else _list(*arguments), 0
    except Exception as error:
        answer, status = brief(error), 1
    with suppress(OSError):
        sys.stdout.buffer.write(answer.encode(errors="replace"))
        sys.stdout.flush()
    # Unloading MLflow in good order would keep the user waiting for half a second.
    os._exit(status)


if __name__ == "__main__":
    main(*sys.argv[1:])
