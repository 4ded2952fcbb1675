"""The searches that a store knows of."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from automlk.errors import AutomlkError
from automlk.tracking.store import Store

_LONGEST_WAIT = 60


@dataclass(frozen=True)
class TrackedSearch:
    dataset: str
    track: str
    folder: str
    experiment_id: str


def tracked_searches(store: Store, *datasets: str) -> list[TrackedSearch]:
    """The newest first, of these data sets or of all. A missing store is not created."""
    if store.is_missing:
        return []
    with store.start_worker("list", *datasets) as worker:
        try:
            answer = worker.communicate(timeout=_LONGEST_WAIT)[0].decode()
        except subprocess.TimeoutExpired:
            answer = "it does not answer"
        finally:
            worker.kill()
    if worker.returncode:
        raise AutomlkError(f"Cannot read the MLflow runs at {store}: {answer}.")
    return [TrackedSearch(**fields) for fields in json.loads(answer)]


def tracked_folders(dataset_name: str) -> list[Path]:
    """The run folders that still exist, the newest first; none if the store is missing or cannot be read."""
    try:
        searches = tracked_searches(Store.configured(), dataset_name)
    except AutomlkError:
        return []
    return [folder for folder in dict.fromkeys(Path(search.folder) for search in searches) if folder.is_dir()]
