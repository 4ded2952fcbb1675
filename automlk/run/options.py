"""The options of a run, which the command and `automlk.search` share."""

import hashlib
import math
import os
import re
import shlex
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from automlk.data import Roles
from automlk.errors import InputError, unknown_name
from automlk.evaluation.metrics import find_metric
from automlk.plugin import AGNOSTIC, CLASSIFICATION, NOVELTY, PRIOR, REGRESSION

BOTH = "both"
# They change where and how fast a run happens, never its result.
_CIRCUMSTANTIAL = ("out", "jobs", "scheduler", "tracking")
_REPEATED = {"learners": "learner", "kernels": "kernel", "preprocessors": "preprocessor", "plugins": "plugin"}


@dataclass(frozen=True)
class Options:
    #: A name, a path, a plugin.Dataset or a DataFrame.
    dataset: Any
    track: str = PRIOR
    test: str | None = None
    split: int = 0
    target: str | None = None
    task: str | None = None
    metric: str | None = None
    groups: str | None = None
    drop: tuple[str, ...] = ()
    smiles: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    dna: tuple[str, ...] = ()
    image: str | None = None
    labels: str | None = None
    learners: tuple[str, ...] = ()
    kernels: tuple[str, ...] = ()
    preprocessors: tuple[str, ...] = ()
    criterion: str | None = None
    blend: bool = True
    trials: int | None = None
    time: float | None = None
    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None
    plugins: tuple[Any, ...] = ()
    out: str | None = None
    tracking: bool = True
    #: For `evaluate`, one of the two: the number of folds, or of random splits.
    folds: int | None = None
    repeats: int | None = None

    @staticmethod
    def checked(**given: Any) -> "Options":
        """Options in their one spelling. A single name may stand for a list of them."""
        for item in fields(Options):
            value = given.get(item.name)
            if item.default == ():
                values = value if isinstance(value, (list, tuple)) else () if value is None else (value,)
                given[item.name] = tuple(v if item.name == "plugins" else str(v) for v in values)
            elif isinstance(value, os.PathLike) or (item.name in ("target", "groups") and value is not None):
                given[item.name] = str(value)
        for name, valid in (("track", (AGNOSTIC, PRIOR, BOTH)), ("task", (CLASSIFICATION, REGRESSION, NOVELTY))):
            if given.get(name) is not None:
                given[name] = given[name].strip().lower()
                if given[name] not in valid:
                    raise unknown_name(name, given[name], valid)
        for name, least in (("trials", 1), ("jobs", 1), ("seed", 0), ("split", 0), ("folds", 2), ("repeats", 2)):
            if (value := given.get(name)) is not None:
                if not least <= value < 2**32 or value != int(value):
                    raise InputError(f"--{name} takes a whole number from {least} to {2**32 - 1}, not {value}.")
                given[name] = int(value)
        if (seconds := given.get("time")) is not None and not 0 < seconds < math.inf:
            raise InputError(f"--time takes a number of seconds above 0, not {seconds}.")
        if given.get("folds") and given.get("repeats"):
            raise InputError("Give either --folds or --repeats, not both.")
        if given.get("metric"):
            given["metric"] = find_metric(given["metric"]).name
        if given.get("criterion"):
            given["criterion"] = given["criterion"].strip().lower()
        return Options(**given)

    @property
    def evaluates(self) -> bool:
        return bool(self.folds or self.repeats)

    def roles(self) -> Roles:
        size = re.fullmatch(r"\s*([1-9]\d*)\s*[xX×]\s*([1-9]\d*)\s*", self.image or "")
        if self.image and not size:
            raise InputError(f"--image takes a height and a width, such as 28x28, not {self.image!r}.")
        image = (int(size[1]), int(size[2])) if size else None
        labels = Path(self.labels) if self.labels else None
        return Roles(self.target, self.task, self.groups, self.drop, self.smiles, self.text, self.dna, image, labels)

    def decisive(self) -> dict[str, Any]:
        """The options that the result depends on and that differ from their defaults, as JSON values."""
        chosen: dict[str, Any] = {"dataset": _words(self.dataset), "track": self.track}
        for item in fields(self)[2:]:
            value = getattr(self, item.name)
            if item.name not in _CIRCUMSTANTIAL and value != item.default:
                chosen[item.name] = [_words(v) for v in value] if isinstance(value, tuple) else value
        return chosen

    def plugin_digests(self) -> dict[str, str]:
        """Trials made before a plugin's file was edited must not be resumed."""
        paths = [Path(item) for item in self.plugins if isinstance(item, (str, os.PathLike))]
        return {f"the digest of {path.name}": hashlib.sha256(path.read_bytes()).hexdigest()[:12] for path in paths}

    def command(self) -> str:
        """The command that repeats the run."""
        words = ["automlk", "evaluate" if self.evaluates else "search"]
        for name, value in self.decisive().items():
            flag = f"--{_REPEATED.get(name, name)}"
            values = value if isinstance(value, list) else [value]
            words += [f"--no-{name}"] if value is False else [word for v in values for word in (flag, str(v))]
        return shlex.join(words)


def _words(item: Any) -> str:
    """A path or name as it is; an object by its name."""
    if isinstance(item, (str, os.PathLike)):
        return str(item)
    name = getattr(item, "name", None)
    return name if isinstance(name, str) else getattr(item, "__name__", type(item).__name__)
