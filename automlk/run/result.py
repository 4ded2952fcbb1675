"""What a run reports: `result.json`, the output of `--json`, and the value of `automlk.search`."""

import json
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

from automlk.errors import InputError
from automlk.files import atomic
from automlk.model.archive import MODEL_NAME

RESULT_NAME = "result.json"
FORMAT = 1


@dataclass(frozen=True)
class Heading:
    """What is known once the data is read."""

    dataset: str
    #: The absolute path of the file, or the name of a named set.
    source: str
    track: str
    task: str
    metric: str
    classes: list[Any]
    #: {"train": rows of the saved model, "test": rows of the test part or 0}
    rows: dict[str, int]
    #: How each column was read.
    reading: list[str]
    #: Of the data, and of the examples that the estimate rests on; runs with equal `pairing` can be compared.
    digest: str
    pairing: str
    #: The options that differ from their defaults, and the command with them.
    options: dict[str, Any]
    command: str
    folder: str
    #: Stays the same when the run is resumed.
    run_id: str


@dataclass(frozen=True, repr=False)
class Result(Heading):
    #: The path of the model file.
    model: str
    seconds: float
    #: When it finished, in ISO 8601 and UTC.
    finished: str
    #: {"complete", "failed", "cut_short", "pruned"}
    trials: dict[str, int]
    #: The metric on the held-out outputs that every choice was made on, so optimistic.
    selection_score: float
    #: {"value", "low", "high", "method"} of the metric on rows that no choice was made on.
    estimate: dict[str, Any] | None
    #: Every metric of the task, on the test part.
    test: dict[str, float | None] | None
    #: From `evaluate`: {"scores" and "selection_scores" of each fold's search, "optimism"}, which is how much better
    #: the selection scores look on average than the estimate.
    evaluation: dict[str, Any] | None
    #: For BER with two classes, the probability above which the second class is predicted.
    threshold: float | None
    #: Every trial, the complete ones first and best first: {"number", "name", "state", "score", "weight" in the model,
    #: "seconds", "criterion", "values", "curve", "notices", "cause", "candidate"}.
    leaderboard: list[dict[str, Any]]
    notices: list[str]
    versions: dict[str, str]
    #: The metric of the best single machine, which `blend=False` saves, on the rows of the estimate.
    single_estimate: float | None = None

    def __repr__(self) -> str:
        estimate = "no estimate"
        if self.estimate:
            estimate = "{metric} {value:.4g} ({low:.4g} to {high:.4g})".format(metric=self.metric, **self.estimate)
        return f"<automlk.Result: {self.dataset}, {self.track} track, {estimate}, in {self.folder}>"

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}

    def save(self) -> None:
        with atomic(Path(self.folder) / RESULT_NAME) as temporary:
            temporary.write_text(json.dumps(self.to_dict(), indent=1, allow_nan=False), encoding="utf-8")

    @staticmethod
    def load(folder: Path) -> "Result":
        """The result in a run folder, wherever the folder is now."""
        path = folder / RESULT_NAME
        if not path.is_file():
            raise InputError(f"{folder} holds no finished run. Give the folder that a search printed.")
        try:
            stored = json.loads(path.read_text(encoding="utf-8"))
            if stored["format"] > FORMAT:
                raise InputError(
                    f"{folder} was written by a newer automlk, in format {stored['format']}. Upgrade automlk."
                )
            result = Result(**{item.name: stored[item.name] for item in fields(Result) if item.name in stored})
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged ({error}). Delete it and repeat the search's command.") from error
        return replace(result, folder=str(folder.resolve()), model=str(folder.resolve() / MODEL_NAME))
