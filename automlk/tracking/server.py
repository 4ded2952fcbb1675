"""The MLflow UI as a child process, on loopback."""

import http.client
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO

from automlk.errors import AutomlkError, InputError
from automlk.tracking.store import Store, without_passwords

HOST = "127.0.0.1"
_LONGEST_START, _LONGEST_STOP = 180, 5


class Server:
    def __init__(self, process: "subprocess.Popen[bytes]", port: int, log: IO[bytes]) -> None:
        self._process, self._port, self._log = process, port, log
        self.address = f"http://{HOST}:{port}"

    def wait_until_ready(self) -> None:
        ends = time.monotonic() + _LONGEST_START
        while not self._answers():
            if self._process.poll() is not None or time.monotonic() > ends:
                raise self._failure("did not start")
            time.sleep(0.2)

    def wait(self) -> None:
        if self._process.wait():
            raise self._failure("has stopped")

    def _answers(self) -> bool:
        # Unlike urllib, this never goes through a proxy.
        with suppress(OSError), closing(http.client.HTTPConnection(HOST, self._port, timeout=2)) as connection:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        return False

    def _failure(self, what: str) -> AutomlkError:
        self._log.seek(0)
        last = self._log.read().decode(errors="replace").strip().splitlines()[-5:]
        return AutomlkError("\n  ".join([f"The MLflow UI {what}.", *map(without_passwords, last)]))


@contextmanager
def serving(store: Store, port: int) -> Iterator[Server]:
    """With port 0, any free one. One worker and no job runners take a sixth of the memory of MLflow's defaults."""
    port = _free(port)
    command = [sys.executable, "-P", "-m", "mlflow", "ui", "--host", HOST, "--port", str(port), "--workers", "1"]
    environment = {
        **store.environment(),
        "MLFLOW_BACKEND_STORE_URI": store.uri,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        # A server that finds `docker` calls its daemon, to remove the containers of MLflow's assistant.
        "PATH": os.pathsep.join(folder for folder in os.get_exec_path() if not shutil.which("docker", path=folder)),
    }
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            yield Server(process, port, log)
        finally:
            # MLflow passes this on to its own children.
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(_LONGEST_STOP)
            process.kill()


def _free(port: int) -> int:
    with socket.socket() as probe:
        if os.name == "posix":
            # As the server does, so that a port that was given up a moment ago counts as free.
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError as error:
            raise InputError(f"Cannot use port {port}: {error.strerror}. Choose another with --port.") from error
        return int(probe.getsockname()[1])
