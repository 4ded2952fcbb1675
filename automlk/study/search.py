"""A whole search in memory: from examples to a predictor."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from automlk.errors import AutomlkError, InputError, OutOfTime
from automlk.evaluation.decision import Predictions, fit_decision
from automlk.evaluation.splits import subsample
from automlk.model.encoding import Encoding, fit_encoding
from automlk.model.features import FeatureCache
from automlk.model.fitting import fit_candidate
from automlk.model.pipeline import Pipeline
from automlk.model.predictor import Predictor
from automlk.numerics.products import Array
from automlk.plugin import AGNOSTIC, NOVELTY, Examples
from automlk.plugin.gram import most_exact_rows
from automlk.plugin.registry import Registry
from automlk.study.blending import blend_weights, calibrated
from automlk.study.journal import Journal
from automlk.study.listener import Listener
from automlk.study.loop import Loop, run_together
from automlk.study.plan import SEARCH_ROWS, Plan, default_trials, most_members
from automlk.study.space import derive_space
from automlk.study.trial import CUT_SHORT, Bench, Trial, held_out_score
from automlk.tuning.deadline import NEVER, Deadline

_SILENT = Listener()

Members = list[tuple[Trial, float]]


@dataclass(frozen=True, eq=False)
class Single:
    """The machine that heads the leaderboard, as `--no-blend` would save it."""

    predictor: Predictor
    #: Its place among the blend's members, if it is one.
    place: int | None


@dataclass(frozen=True, eq=False)
class Found:
    predictor: Predictor
    #: In the order in which they ran.
    trials: list[Trial]
    #: The complete ones, best first.
    leaderboard: list[Trial]
    #: The trials in the predictor with their weights, heaviest first.
    members: Members
    #: The metric on the predictor's held-out outputs. Optimistic: everything was chosen on those.
    selection_score: float
    #: The number of rows that the predictor was fitted on, and which they are if not all.
    rows: int
    sample: Array | None = None
    #: None if it would have taken a fit or a prediction that rows or time do not allow.
    single: Single | None = None

    def predict(self, examples: Examples) -> tuple[Predictions, Predictions | None]:
        """By the model, and by the best single machine."""
        single = self.single
        blended = self.predictor.predict(examples, neighbours=0, apart=single.place if single else None)
        if single is None or blended.apart is None:
            return blended, single.predictor.predict(examples) if single else None
        return replace(blended, apart=None), single.predictor.decision(blended.apart)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the best predictor so far."""

    def __init__(self, found: Found) -> None:
        self.found = found


class Search:
    """`examples` should have had their copies grouped.

    Under a deadline, time is kept for predicting `later_rows` new rows and for a later `refit` on `later_fit_rows`.
    """

    def __init__(
        self,
        examples: Examples,
        plan: Plan,
        registry: Registry,
        *,
        listener: Listener = _SILENT,
        later_rows: int = 0,
        later_fit_rows: int = 0,
    ) -> None:
        self._plan, self._registry, self._listener = plan, registry, listener
        self._later_rows, self._later_fit_rows = later_rows, later_fit_rows
        self._witnesses = examples[np.arange(min(len(examples), 4))].unlabelled()
        self._calibrated: dict[int, Array] = {}
        self._encoding, self._examples = self._as_seen(examples)
        self._sample = subsample(self._examples, min(SEARCH_ROWS, most_exact_rows()), plan.seed)
        self._is_sampled = len(self._sample) < len(examples)
        self._searched = self._examples[self._sample] if self._is_sampled else self._examples
        space = derive_space(self._searched, max(len(examples), later_fit_rows), plan, registry)
        bench = Bench(self._searched, plan.metric, registry, plan.seed, FeatureCache())
        # Whoever names candidates wants to see their scores.
        may_prune = examples.task != NOVELTY and not (plan.kernels or plan.learners or plan.preprocessors)
        self._loop = Loop(space, bench, None, listener, may_prune)

    def run(self, deadline: Deadline = NEVER, folder: Path | None = None) -> Found:
        """With a `folder`, trials are journalled there and resumed. Ctrl-C raises Interrupted."""
        plan, loop = self._plan, self._loop
        most_trials = plan.trials or (None if deadline.is_set else default_trials(len(self._searched)))
        if self._is_sampled:
            self._listener.notice(
                f"Candidates are compared on {len(self._searched):,} of the {len(self._examples):,} rows, "
                "and the chosen ones are then fitted on all."
            )
        if skipped := self._unscalable_learners():
            self._listener.notice(f"These learners cannot take so many rows, and are left out: {', '.join(skipped)}.")
        self._listener.stage("Searching", min(most_trials, len(loop.space.entries)) if most_trials else None)
        try:
            self._resume(folder)
            loop.run(most_trials, lambda: self._trial_deadline(deadline))
            if not loop.ranked():
                raise _nothing_fitted(loop.trials)
            members = self._affordable(self._members(), deadline)
            if not self._is_sampled:
                found = self._as_searched(members)
                if found.single or deadline.is_set:
                    return found
                return replace(found, single=Single(self._as_searched([(loop.ranked()[0], 1.0)]).predictor, None))
            return self._on_all_rows(members, self._encoding, self._examples, deadline) or self._as_searched(members)
        except KeyboardInterrupt:
            if not loop.ranked():
                raise
            raise Interrupted(self._as_searched(self._members(in_hand=True))) from None

    @staticmethod
    def try_together(searches: Mapping[Path, "Search"]) -> None:
        """Run the trials of searches with one plan side by side, each with its folder. `run` then finishes each."""
        for folder, search in searches.items():
            search._resume(folder)
        if searches:
            run_together([search._loop for search in searches.values()], next(iter(searches.values()))._plan.trials)

    def _resume(self, folder: Path | None) -> None:
        if folder and not self._loop.journal:
            self._loop.resume(Journal(folder, self._plan.metric, self._loop.space.choices()))

    def refit(self, found: Found, examples: Examples, deadline: Deadline = NEVER) -> Found | None:
        """The same choices fitted on more rows, or None if the time does not suffice."""
        return self._on_all_rows(found.members, *self._as_seen(examples), deadline)

    def _unscalable_learners(self) -> list[str]:
        """Those that the search passes over because they need the whole kernel matrix."""
        if self._plan.learners or max(len(self._examples), self._later_fit_rows) <= most_exact_rows():
            return []
        learners = self._registry.all("learner")
        return [learner.name for learner in learners if self._searched.task in learner.tasks and not learner.scalable]

    def _as_seen(self, examples: Examples) -> tuple[Encoding | None, Examples]:
        if examples.task == NOVELTY:
            examples = replace(examples, y=None)
        if self._plan.track == AGNOSTIC:
            return fit_encoding(examples, self._registry, self._plan.seed)
        return None, examples

    def _members(self, in_hand: bool = False) -> Members:
        ranked = self._loop.ranked()
        if in_hand:
            ranked = [trial for trial in ranked if trial.pipeline] or ranked[:1]
        if not self._plan.blend or self._searched.task == NOVELTY:
            return [(ranked[0], 1.0)]
        most = most_members(max(len(self._examples), self._later_fit_rows), self._searched.task)
        for trial in ranked:
            if trial.number not in self._calibrated:
                self._calibrated[trial.number] = calibrated(_held_out(trial), self._searched)
        weights = blend_weights([self._calibrated[trial.number] for trial in ranked], self._searched, most)
        order = np.argsort(-weights, kind="stable")
        return [(ranked[index], float(weights[index])) for index in order if weights[index] > 0]

    def _finishing_seconds(self, members: Members) -> float:
        """A generous forecast of what is left to do for these members once the trials are over."""
        searched = len(self._searched)
        fits = [len(self._examples) * self._is_sampled, self._later_fit_rows]
        # Exact fits grow as rows³; beyond them, a low-rank fit grows as rows.
        growth = sum((rows / searched) ** 3 if rows <= most_exact_rows() else 3 * rows / searched for rows in fits)
        widening = min(len(self._examples), most_exact_rows()) / searched
        return sum(
            1.2 * trial.fit_seconds * (growth + (trial.pipeline is None))
            + trial.row_seconds * self._later_rows * widening
            for trial, _ in members
        )

    def _trial_deadline(self, deadline: Deadline) -> Deadline:
        if not deadline.is_set or not self._loop.ranked():
            return deadline
        members = self._members()
        # Keep time for the whole blend if it needs under half of what is left, and for its leader in any case.
        return deadline.earlier_by(
            max(self._finishing_seconds(members[:1]), min(self._finishing_seconds(members), deadline.left() / 2))
        )

    def _affordable(self, members: Members, deadline: Deadline) -> Members:
        count = len(members)
        # An overrun of a second is better than a weaker model.
        while count > 1 and self._finishing_seconds(members[:count]) > max(deadline.left(), 0) + 1:
            count -= 1
        total = sum(weight for _, weight in members[:count])
        return members if count == len(members) else [(trial, weight / total) for trial, weight in members[:count]]

    def _as_searched(self, members: Members) -> Found:
        pipelines = [trial.pipeline or self._fit_again(trial, self._searched, NEVER)[0] for trial, _ in members]
        found = self._found(
            members, pipelines, [_held_out(trial) for trial, _ in members], self._encoding, self._searched
        )
        return replace(found, sample=self._sample if self._is_sampled else None)

    def _on_all_rows(
        self, members: Members, encoding: Encoding | None, examples: Examples, deadline: Deadline
    ) -> Found | None:
        self._listener.stage(f"Fitting on all {len(examples):,} rows")
        try:
            # One factorisation cannot be stopped, so one that would overrun by much is not begun.
            if (
                members[0][0].fit_seconds * min(len(examples) / len(self._searched), 3.2) ** 3
                > 1.5 * deadline.left() + 3
            ):
                raise OutOfTime("the time ran out")
            pipelines, held_out = zip(
                *(self._fit_again(trial, examples, deadline.earlier_by(-3)) for trial, _ in members), strict=True
            )
        except (OutOfTime, np.linalg.LinAlgError) as error:
            self._listener.notice(f"The model could not be fitted on all {len(examples):,} rows, as {error}.")
            return None
        return self._found(members, list(pipelines), list(held_out), encoding, examples)

    def _fit_again(self, trial: Trial, examples: Examples, deadline: Deadline) -> tuple[Pipeline, Array]:
        fitted = fit_candidate(
            trial.candidate,
            examples,
            self._registry,
            seed=self._plan.seed,
            deadline=deadline,
            values=trial.values,
            rank=False,
        )
        for notice in fitted.notices:
            if notice not in trial.notices:
                self._listener.notice(notice)
        return fitted.pipeline, fitted.held_out

    def _found(
        self,
        members: Members,
        pipelines: list[Pipeline],
        held_out: list[Array],
        encoding: Encoding | None,
        examples: Examples,
    ) -> Found:
        weights, metric = tuple(weight for _, weight in members), self._plan.metric
        decision = fit_decision(np.tensordot(weights, held_out, axes=1), examples, metric.name, len(members) > 1)
        score = members[0][0].score or 0.0
        if len(members) > 1:
            blended = np.tensordot(weights, [_held_out(trial) for trial, _ in members], axes=1)
            score = held_out_score(blended, self._searched, metric)
        predictor = Predictor(tuple(pipelines), weights, decision, encoding, self._witnesses)
        ranked, single = self._loop.ranked(), None
        for place, (trial, _) in enumerate(members):
            if trial is ranked[0]:
                own = fit_decision(held_out[place], examples, metric.name)
                single = Single(Predictor((pipelines[place],), (1.0,), own, encoding), place)
        return Found(predictor, list(self._loop.trials), ranked, members, score, len(examples), single=single)


def _held_out(trial: Trial) -> Array:
    assert trial.held_out is not None
    return trial.held_out


def _nothing_fitted(trials: list[Trial]) -> AutomlkError:
    failed = [trial for trial in trials if trial.state != CUT_SHORT]
    if len(failed) < len(trials) or not trials:
        return AutomlkError("The time budget was too small for even one candidate to finish. Allow more time.")
    if all(trial.refused for trial in failed):
        return InputError(str(failed[0].cause))
    causes = Counter(trial.cause for trial in failed)
    listed = "".join(f"\n  {count} × {cause}" for cause, count in causes.most_common(5))
    hint = "For a plugin of your own, try: automlk plugins check"
    return AutomlkError(f"Every candidate failed, so there is no model. The causes:{listed}\n{hint}")
