"""Where runs are tracked, and the child processes that reach that place."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_SQLITE = "sqlite:///"
# Relative, as a folder's name may hold characters that mean something in a URI.
_DEFAULT_URI = f"{_SQLITE}mlflow.db"
_OFFLINE = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_DISABLE_AGENT_HINT": "1",
}
# By its own defaults, MLflow waits minutes for a server that is down. The user's settings win over these.
_IMPATIENT = {
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "4",
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
}


@dataclass(frozen=True)
class Store:
    uri: str

    @staticmethod
    def configured() -> "Store":
        return Store(os.environ.get("MLFLOW_TRACKING_URI", "").strip() or _DEFAULT_URI)

    def __str__(self) -> str:
        return str(self.database or without_passwords(self.uri))

    @property
    def database(self) -> Path | None:
        """The file, if the store is SQLite."""
        return Path(self.uri.removeprefix(_SQLITE).partition("?")[0]) if self.uri.startswith(_SQLITE) else None

    @property
    def is_missing(self) -> bool:
        """Whether it is a file that has yet to be created."""
        return self.database is not None and not (self.database.is_file() and self.database.stat().st_size)

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def environment(self) -> dict[str, str]:
        return {**_IMPATIENT, **os.environ, **_OFFLINE, "MLFLOW_TRACKING_URI": self.uri, "OMP_NUM_THREADS": "1"}

    def start_worker(self, job: str, *arguments: str) -> "subprocess.Popen[bytes]":
        """In a session of its own, so that it can close its runs after the search was interrupted or killed."""
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "automlk.tracking.worker", job, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=self.environment(),
            start_new_session=True,
        )


def without_passwords(text: str) -> str:
    return re.sub(r"(?<=://)[^/\s]*@", "", text)


def brief(error: BaseException) -> str:
    """The innermost cause in one line. The outer ones repeat it at great length."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    lines = (getattr(error, "strerror", None) or str(error)).strip().splitlines()
    return without_passwords(lines[0] if lines else type(error).__name__)[:300].rstrip(".")
