"""What one MLflow run holds, in plain values that pass to the worker as JSON."""

from dataclasses import dataclass, field
from typing import Any

RUNNING, FINISHED, FAILED, KILLED = "RUNNING", "FINISHED", "FAILED", "KILLED"

#: The tags by which runs are found again. A run's kind is "search" or "trial".
KIND, RUN_ID = "automlk.kind", "automlk.run_id"
DATASET, TRACK, FOLDER = "automlk.dataset", "automlk.track", "automlk.folder"
#: A trial's number, and the RUN_ID of its search.
TRIAL, SEARCH = "automlk.trial", "automlk.search"


@dataclass(frozen=True)
class Record:
    name: str
    status: str
    #: Seconds since the epoch.
    began: float
    ended: float
    tags: dict[str, str]
    params: dict[str, str] = field(default_factory=dict)
    #: Each metric's value at steps 0, 1, ...
    metrics: dict[str, list[float]] = field(default_factory=dict)
    experiment_tags: dict[str, str] = field(default_factory=dict)
    #: The fields of an MLflow dataset.
    dataset: dict[str, str] | None = None
    #: Artifacts: files by their paths, and JSON documents by their names.
    files: list[str] = field(default_factory=list)
    documents: dict[str, Any] = field(default_factory=dict)
    #: The arguments of `pyfunc.save`.
    model: dict[str, Any] | None = None
    #: Tells this outcome from another of the same search or trial. A run that bears it is not logged again.
    outcome: str = ""
