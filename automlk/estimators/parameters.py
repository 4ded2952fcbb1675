"""The parameters that the three estimators share, and what they ask of a search."""

import math
import time
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from automlk.errors import InputError
from automlk.estimators.precomputed import PRECOMPUTED
from automlk.evaluation.metrics import choose_metric
from automlk.numerics.machine import available_cores
from automlk.plugin import CLASSIFICATION
from automlk.study.plan import Plan
from automlk.tuning.deadline import NEVER, Deadline

Names = str | Sequence[str] | None


def listed(value: Any) -> tuple[Any, ...]:
    """One item may stand for a list of them."""
    return tuple(value) if isinstance(value, (list, tuple)) else () if value is None else (value,)


class SearchParameters(BaseEstimator):
    """
    Parameters
    ----------
    max_trials : int or None
        How many candidates to try. None means 1 if one learner and one kernel are named, as many as fit in
        `time_budget` if that is set, and otherwise a number that follows from the size of the data.
    time_budget : float or None
        Seconds for `fit`. With a budget, the result can depend on the machine's speed.
    metric : str or None
        What candidates are ranked by. By default "log-loss" for classes and "rmse" for regression.
    learners, kernels, preprocessors : str, list of str or None
        Names to choose among, each perhaps with options, as in "polynomial:degree=3". None leaves the choice to
        the search. With `kernels="precomputed"`, X is the kernel matrix of its rows against the training rows.
    criterion : str or None
        What the learner tunes its parameters by, such as "evidence".
    blend : bool
        Whether the model may average several leading candidates.
    plugins : plugin objects or paths of Python files, or None
        Used along with the installed plugins.
    n_jobs : int or None
        The cores for `fit`. None and -1 mean all, and -2 all but one. It does not change which candidates are tried.
    random_state : int, RandomState or None
        The source of every random choice.

    Attributes
    ----------
    leaderboard_ : list of dict
        Every trial, best first, with its "name", "state", "score", "weight" in the model and tuned "values".
    tuned_values_ : dict
        The tuned parameters of the model's heaviest member, such as "kernel.width" and "learner.ridge".
    selection_score_ : float
        The metric on the held-out outputs that every choice was made on, so it is optimistic.
    notices_ : list of str
        How X was read, and what the search had to remark.
    """

    def __init__(
        self,
        *,
        max_trials: int | None = None,
        time_budget: float | None = None,
        metric: str | None = None,
        learners: Names = None,
        kernels: Names = None,
        preprocessors: Names = None,
        criterion: str | None = None,
        blend: bool = True,
        plugins: Any = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_trials = max_trials
        self.time_budget = time_budget
        self.metric = metric
        self.learners = learners
        self.kernels = kernels
        self.preprocessors = preprocessors
        self.criterion = criterion
        self.blend = blend
        self.plugins = plugins
        self.n_jobs = n_jobs
        self.random_state = random_state

    @property
    def _is_precomputed(self) -> bool:
        return any(isinstance(name, str) and name == PRECOMPUTED for name in listed(self.kernels))

    def _plan(self, task: str) -> Plan:
        learners, kernels, preprocessors = map(self._names, ("learners", "kernels", "preprocessors"))
        if self._is_precomputed and (len(kernels) > 1 or preprocessors):
            raise InputError("A precomputed kernel matrix cannot be combined with other kernels or preprocessors.")
        trials = self.max_trials
        if trials is not None and not (isinstance(trials, Integral) and trials > 0):
            raise self._refusal("max_trials", "a whole number above 0")
        for name in ("metric", "criterion"):
            if not isinstance(getattr(self, name), str | None):
                raise self._refusal(name, "a name")
        # Under log loss, unlike BER, the predicted class is the most probable one, as scikit-learn expects.
        metric = choose_metric(self.metric or ("log-loss" if task == CLASSIFICATION else None), task)
        return Plan(
            metric,
            learners=learners,
            kernels=kernels,
            preprocessors=preprocessors,
            criterion=self.criterion,
            trials=1 if trials is None and len(learners) == len(kernels) == 1 else trials,
            seed=self._seed(),
            blend=bool(self.blend),
        )

    def _names(self, parameter: str) -> tuple[str, ...]:
        names = listed(getattr(self, parameter))
        if not all(isinstance(name, str) for name in names):
            raise InputError(f"{parameter} takes names. Give a plugin of your own in `plugins`, and its name here.")
        return names

    def _seed(self) -> int:
        generator = check_random_state(self.random_state)
        is_seed = isinstance(self.random_state, Integral)
        return int(self.random_state if is_seed else generator.randint(np.iinfo(np.int32).max))

    def _deadline(self) -> Deadline:
        if self.time_budget is None:
            return NEVER
        if not (isinstance(self.time_budget, Real) and 0 < self.time_budget < math.inf):
            raise self._refusal("time_budget", "a number of seconds above 0")
        return Deadline(time.monotonic() + self.time_budget)

    def _cores(self) -> int:
        jobs, granted = -1 if self.n_jobs is None else self.n_jobs, available_cores()
        if not isinstance(jobs, Integral) or jobs == 0:
            raise self._refusal("n_jobs", "a whole number other than 0")
        return min(jobs, granted) if jobs > 0 else max(granted + 1 + jobs, 1)

    def _refusal(self, parameter: str, wanted: str) -> InputError:
        return InputError(f"{parameter} must be {wanted} or None, not {getattr(self, parameter)!r}.")
