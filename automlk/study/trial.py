"""One candidate, fitted and scored. A failure is an outcome like any other."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from automlk.errors import InputError, OutOfTime
from automlk.evaluation.decision import fit_decision
from automlk.evaluation.metrics import Metric
from automlk.model.features import FeatureCache
from automlk.model.fitting import fit_candidate
from automlk.model.pipeline import Pipeline
from automlk.model.tree import Encoder
from automlk.numerics.products import Array
from automlk.numerics.sharing import sharing
from automlk.plugin import NOVELTY, Candidate, Examples
from automlk.plugin.registry import Registry, describe_error
from automlk.study.novelty import decoy_score
from automlk.study.pruning import why_hopeless
from automlk.tuning.deadline import Deadline

COMPLETE, FAILED, CUT_SHORT, PRUNED = "complete", "failed", "cut short", "pruned"
_TIMED_ROWS = 256


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    candidate: Candidate
    state: str
    seconds: float
    #: The metric on held-out outputs. Optimistic for the winner, which was chosen by it.
    score: float | None = None
    #: Why it is not complete, and whether that was a refusal of the user's input.
    cause: str | None = None
    refused: bool = False
    criterion: str | None = None
    #: The tuned parameters, as floats or lists of floats.
    values: dict[str, Any] = field(default_factory=dict)
    #: How far tuning took each from its start, in free coordinates. Empty for a candidate with many.
    moves: dict[str, float] = field(default_factory=dict)
    #: The inner loop's best objective after each evaluation.
    curve: list[float] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    #: For keeping to a deadline: one fit at the tuned values, and predicting one row.
    fit_seconds: float = 0.0
    row_seconds: float = 0.0
    #: (n, k).
    held_out: Array | None = None
    #: None after a resume, when it is fitted again if it is needed.
    pipeline: Pipeline | None = None

    def to_dict(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in asdict(replace(self, held_out=None, pipeline=None)).items()
            if name not in ("held_out", "pipeline")
        }

    @staticmethod
    def from_dict(stored: dict[str, Any], held_out: Array | None = None) -> "Trial":
        return Trial(**{**stored, "candidate": Candidate.from_dict(stored["candidate"])}, held_out=held_out)


def held_out_score(held_out: Array, examples: Examples, metric: Metric) -> float:
    return metric(examples.labels, fit_decision(held_out, examples, metric.name)(held_out), examples.weights)


class Task(NamedTuple):
    number: int
    candidate: Candidate
    deadline: Deadline
    #: A warm start: the `moves` of a related trial.
    moves: Mapping[str, float] = {}
    #: If given, the candidate is pruned if it is hopeless beside this one.
    leader: Candidate | None = None


@dataclass(frozen=True, eq=False)
class Bench:
    """All that a trial needs besides its candidate. It can be sent to another process."""

    examples: Examples
    metric: Metric
    registry: Registry
    seed: int
    cache: FeatureCache

    def run(self, task: Task) -> Trial:
        number, candidate, deadline, *_ = task
        started = deadline.clock()
        try:
            deadline.check()
            # What goes wrong in arithmetic is caught as a non-finite result, with the plugin's name.
            with np.errstate(all="ignore"), sharing(self.cache.products):
                cause = self._why_hopeless(task)
                trial = Trial(number, candidate, PRUNED, 0, cause=cause) if cause else self._complete(task)
        except OutOfTime as error:
            trial = Trial(number, candidate, CUT_SHORT, 0, cause=str(error))
        except InputError as error:
            trial = Trial(number, candidate, FAILED, 0, cause=str(error), refused=True)
        except (Exception, SystemExit) as error:
            trial = Trial(number, candidate, FAILED, 0, cause=describe_error(error))
        return replace(trial, seconds=deadline.clock() - started)

    def _why_hopeless(self, task: Task) -> str | None:
        if (leader := task.leader) is None:
            return None
        cache = self.cache.of_part("sample")

        def fitted(candidate: Candidate, sample: Examples, rank: bool) -> Array:
            return fit_candidate(
                candidate, sample, self.registry, seed=self.seed, deadline=task.deadline, cache=cache, rank=rank
            ).held_out

        def of_leader(sample: Examples) -> Array:
            if str(leader) not in cache.outputs:
                cache.outputs[str(leader)] = fitted(leader, sample, rank=True)
            return cache.outputs[str(leader)]

        try:
            # Only the candidate keeps the optimism of its tuning, which spares those that need many rows.
            return why_hopeless(
                lambda sample: fitted(task.candidate, sample, False), of_leader, self.examples, self.seed
            )
        except OutOfTime:
            raise
        except Exception:  # What fails on a sample may work on all rows, and if not, is recorded there.
            return None

    def _complete(self, task: Task) -> Trial:
        examples, (number, candidate, deadline, moves, _) = self.examples, task
        fitted = fit_candidate(
            candidate, examples, self.registry, seed=self.seed, deadline=deadline, cache=self.cache, moves=moves
        )
        # A candidate that cannot predict or be saved must fail now, and not after it has won.
        sample = examples[: _TIMED_ROWS if deadline.is_set else 8]
        started = deadline.clock()
        if not np.isfinite(fitted.pipeline.outputs(sample)).all():
            raise ValueError("its predictions are not finite")
        row_seconds = (deadline.clock() - started) / len(sample)
        Encoder()(fitted.pipeline)
        if examples.task == NOVELTY:
            score = decoy_score(fitted, examples, self.seed)
        else:
            score = held_out_score(fitted.held_out, examples, self.metric)
        if not np.isfinite(score):
            raise ValueError(f"its {self.metric.title} is not finite")
        return Trial(
            number,
            candidate,
            COMPLETE,
            0,
            score,
            criterion=fitted.criterion,
            values={name: np.asarray(value).tolist() for name, value in fitted.values.items()},
            moves=fitted.moves,
            curve=fitted.curve,
            notices=fitted.notices,
            fit_seconds=fitted.fit_seconds,
            row_seconds=row_seconds,
            held_out=fitted.held_out,
            pipeline=fitted.pipeline,
        )
