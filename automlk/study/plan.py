"""What a search is asked to do."""

from dataclasses import dataclass

from automlk.evaluation.metrics import Metric
from automlk.plugin import CLASSIFICATION, PRIOR

#: Candidates are compared on at most this many rows; the chosen ones are then fitted on all.
SEARCH_ROWS = 5000


@dataclass(frozen=True)
class Plan:
    metric: Metric
    track: str = PRIOR
    #: Names, each perhaps with options, as in `polynomial:degree=3`. Empty for any.
    learners: tuple[str, ...] = ()
    kernels: tuple[str, ...] = ()
    preprocessors: tuple[str, ...] = ()
    criterion: str | None = None
    #: None for a number that follows from the data's size or, under a deadline, for as many as help.
    trials: int | None = None
    seed: int = 0
    blend: bool = True
    #: Whether a named kernel or preprocessor that this track cannot use is an error, or is passed over.
    strict: bool = True


def default_trials(rows: int) -> int:
    """A trial costs about rows³, so larger problems get fewer."""
    return 16 if rows <= 1000 else 12 if rows <= 3000 else 8


def most_members(rows: int, task: str) -> int:
    """Of the blend. Each is stored and predicts on its own, and beyond the searched rows each is fitted again.

    Class labels are noisy targets, so on few rows a wide blend does best. Numbers tell the better machines apart.
    """
    if rows <= 1000 and task == CLASSIFICATION:
        return 12
    return 6 if rows <= 10_000 else 2 if rows <= 100_000 else 1
