"""The run folder: where it is, who may write to it, and whether it can be resumed."""

import itertools
import json
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from automlk.errors import InputError
from automlk.files import atomic, cannot_write
from automlk.model.archive import MODEL_NAME
from automlk.run.result import FORMAT, RESULT_NAME
from automlk.study.journal import JOURNAL_NAME

RUNS = Path("automlk-runs")
SETTINGS_NAME = "run.json"
PREDICTIONS_NAME = "predictions.csv"
SCORED_NAME = "scored.npz"
REPORT_NAME = "report.html"
#: The journals of the searches that only serve the estimate.
FOLDS_NAME = "folds"
_OURS = (MODEL_NAME, RESULT_NAME, JOURNAL_NAME, PREDICTIONS_NAME, SCORED_NAME, REPORT_NAME, FOLDS_NAME, "held-out")
# The data is compared by its content, so its files may move.
_PLACES = ("dataset", "test", "labels")


def new_folder(dataset: str, track: str) -> Path:
    """A folder under automlk-runs/ that no other run has, even one started in the same second."""
    stem = "-".join([re.sub(r"[^\w.-]+", "-", dataset)[:60], track, time.strftime("%Y%m%d-%H%M%S")])
    for attempt in itertools.count(1):
        folder = RUNS / (stem if attempt == 1 else f"{stem}-{attempt}")
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            if not folder.is_dir():
                raise cannot_write(folder, error) from error
        else:
            break
    return folder


@contextmanager
def claimed(folder: Path, options: dict[str, Any], digest: str) -> Iterator[str]:
    """Hold the folder for one run, and yield that run's id. Refuses a folder that belongs to another."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"--out names a folder, and {folder} is a file. Choose another.")
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"Another search is running in {folder}. Wait for it, or choose another --out.") from None
    except OSError as error:
        raise cannot_write(folder, error) from error
    try:
        yield _settle(folder, {name: value for name, value in options.items() if name not in _PLACES}, digest)
    finally:
        lock.release()


def _settle(folder: Path, options: dict[str, Any], digest: str) -> str:
    path = folder / SETTINGS_NAME
    if not path.exists():
        if clash := next((name for name in _OURS if (folder / name).exists()), None):
            raise InputError(
                f"{folder} is not a run folder, and its {clash} would be overwritten. Choose another --out."
            )
    else:
        run_id, differences = _compare(path, options, digest)
        for leftover in folder.rglob(".*.part"):
            leftover.unlink()
        if any(folder.rglob("held-out/*.npy")) or (folder / MODEL_NAME).exists():
            if differences:
                raise InputError(
                    f"{folder} holds another run: {'; '.join(differences)}. "
                    "Repeat its command to resume it, or choose another --out."
                )
            return run_id
        # No trial has succeeded here, so there is nothing to lose, and the cause may have been mended.
        (folder / JOURNAL_NAME).unlink(missing_ok=True)
        shutil.rmtree(folder / FOLDS_NAME, ignore_errors=True)
        if not differences:
            return run_id
    settings = {"format": FORMAT, "run_id": uuid.uuid4().hex, "digest": digest, "options": options}
    with atomic(path) as temporary:
        temporary.write_text(json.dumps(settings, indent=1), encoding="utf-8")
    return str(settings["run_id"])


def _compare(path: Path, options: dict[str, Any], digest: str) -> tuple[str, list[str]]:
    try:
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["format"] > FORMAT:
            raise InputError(f"{path.parent} was written by a newer automlk. Upgrade, or choose another --out.")
        before = dict(stored["options"])
        differences = [
            f"{name} was {before.get(name, 'the default')} and is now {options.get(name, 'the default')}"
            for name in sorted(before.keys() | options.keys())
            if before.get(name) != options.get(name)
        ]
        return stored["run_id"], differences or (["the data has changed"] if stored["digest"] != digest else [])
    except InputError:
        raise
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path} is damaged or is not automlk's. Choose another --out.") from error
