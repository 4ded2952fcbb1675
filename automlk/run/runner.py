"""One run on one track: search, score honestly, and fill the folder."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from automlk.errors import AutomlkError, ClusterError
from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import all_scores
from automlk.model.archive import MODEL_NAME, library_versions, save
from automlk.model.model import Model
from automlk.model.predictor import Predictor
from automlk.numerics.products import Array
from automlk.plugin.registry import Registry
from automlk.run import estimate
from automlk.run.folder import FOLDS_NAME, PREDICTIONS_NAME, SCORED_NAME, claimed, new_folder
from automlk.run.listeners import Broadcast, RunListener
from automlk.run.options import Options
from automlk.run.predictions import write_scored_rows
from automlk.run.problem import Problem, load_problem
from automlk.run.result import RESULT_NAME, Heading, Result
from automlk.study.journal import Journal
from automlk.study.leaderboard import leaderboard_rows
from automlk.study.listener import Listener
from automlk.study.loop import how_many_together
from automlk.study.plan import Plan
from automlk.study.search import Found, Interrupted, Search
from automlk.study.trial import COMPLETE, CUT_SHORT, FAILED, PRUNED, Trial
from automlk.tuning.deadline import Deadline

# A search on four fifths of the rows costs about this share of one on all.
_COST_OF_A_FOLD = 0.7


class Stopped(KeyboardInterrupt):
    """Ctrl-C, after the best model so far was saved."""

    def __init__(self, model: Path) -> None:
        super().__init__(
            f"Stopped. The best model so far is {model}. To go on, repeat the command with --out {model.parent}"
        )


def run_track(
    options: Options,
    registry: Registry,
    listeners: Sequence[RunListener],
    deadline: Deadline,
    *,
    started: float,
    strict: bool = True,
    add_files: Callable[[Result, Predictor | None], object] = lambda result, predictor: None,
) -> Result:
    """`started` is on the monotonic clock.

    `add_files` may add to the folder before listeners hear of the end. Only a new result comes with its predictor.
    """
    listener = Broadcast(listeners)
    try:
        for failure in registry.failures:
            listener.notice(str(failure))
        listener.stage("Reading the data")
        problem = load_problem(options, registry, listener.notice)
        plan = Plan(
            problem.metric,
            options.track,
            options.learners,
            options.kernels,
            options.preprocessors,
            options.criterion,
            options.trials,
            options.seed,
            options.blend,
            strict,
        )
        run = _Run(problem, options, plan, registry, listener, deadline)
        search = run.main_search()  # Before there is a folder, so that a mistaken name leaves none behind.
        folder = Path(options.out) if options.out else new_folder(problem.name, options.track)
        with claimed(folder, options.decisive() | options.plugin_digests(), problem.digest) as run_id:
            heading = _heading(problem, options, folder.resolve(), run_id)
            listener.started(heading)
            if (folder / RESULT_NAME).exists() and (folder / MODEL_NAME).exists():
                result, predictor = run.finished_earlier(folder), None
            else:
                result, predictor = run.complete(search, heading, started)
                result.save()
            try:
                add_files(result, predictor)
            except Exception as error:  # The result is saved, and is worth more than its report.
                listener.notice(f"The report could not be written ({type(error).__name__}: {error}).")
            listener.finished(result)
    except BaseException as error:
        listener.abandoned(error)
        raise
    return result


def _heading(problem: Problem, options: Options, folder: Path, run_id: str) -> Heading:
    return Heading(
        dataset=problem.name,
        source=problem.source,
        track=options.track,
        task=problem.train.examples.task,
        metric=problem.metric.name,
        classes=list(problem.schema.classes),
        rows={"train": len(problem.train.examples), "test": len(problem.test.examples) if problem.test else 0},
        reading=problem.reading,
        digest=problem.digest,
        pairing=problem.pairing,
        options=options.decisive(),
        command=options.command(),
        folder=str(folder),
        run_id=run_id,
    )


class _Run:
    def __init__(
        self,
        problem: Problem,
        options: Options,
        plan: Plan,
        registry: Registry,
        listener: Broadcast,
        deadline: Deadline,
    ) -> None:
        self.problem, self.options, self.plan, self.registry = problem, options, plan, registry
        self.listener, self.deadline = listener, deadline
        self.examples = problem.train.examples
        self.folds = [] if problem.test else estimate.held_out_folds(self.examples, options)
        # With one fold, its search is the main one, and the choices are then fitted on all rows.
        self.main_rows = self.folds[0][0] if len(self.folds) == 1 else np.arange(len(self.examples))

    def main_search(self) -> Search:
        if len(self.folds) == 1:
            later = {"later_rows": len(self.folds[0][1]), "later_fit_rows": len(self.examples)}
            return Search(self.examples[self.main_rows], self.plan, self.registry, listener=self.listener, **later)
        test_rows = len(self.problem.test.examples) if self.problem.test else 0
        return Search(self.examples, self.plan, self.registry, listener=self.listener, later_rows=test_rows)

    def finished_earlier(self, folder: Path) -> Result:
        result = Result.load(folder)
        self.listener.stage("This run has already finished", len(result.leaderboard))
        for trial in Journal(folder, self.plan.metric, {}).trials():
            self.listener.trial(trial)
        return result

    def complete(self, search: Search, heading: Heading, started: float) -> tuple[Result, Predictor]:
        folder, found, rows = Path(heading.folder), None, self.main_rows
        if len(self.folds) == 1:
            self.listener.notice(
                f"{len(self.folds[0][1]):,} rows are held out for the estimate, and the search sees the other "
                f"{len(self.main_rows):,}. Its choices are then fitted again with the held-out rows."
            )
        try:
            side_folds = len(self.folds) if len(self.folds) > 1 else 0
            found = search.run(self.deadline.share(1 / (1 + _COST_OF_A_FOLD * side_folds)), folder)
            assessment = self._assess(found, folder)
            if len(self.folds) == 1 and (larger := search.refit(found, self.examples, self.deadline)):
                found, rows = larger, np.arange(len(self.examples))
            self._save(found, rows, folder)
        except KeyboardInterrupt as interrupt:
            found = found or (interrupt.found if isinstance(interrupt, Interrupted) else None)
            if found is None:
                raise
            self._save(found, rows, folder)
            raise Stopped(folder / MODEL_NAME) from None

        for trial, _ in found.members:
            for notice in trial.notices:
                self.listener.notice(f"{trial.candidate}: {notice}")
        states = Counter(trial.state for trial in found.trials)
        result = Result(
            **asdict(replace(heading, rows={**heading.rows, "train": found.rows})),
            model=str(folder / MODEL_NAME),
            trials={state.replace(" ", "_"): states[state] for state in (COMPLETE, FAILED, CUT_SHORT, PRUNED)},
            selection_score=found.selection_score,
            **self._report(assessment, folder),
            threshold=found.predictor.decision.threshold,
            leaderboard=leaderboard_rows(found),
            notices=self.listener.notices,
            versions=library_versions(),
            seconds=time.monotonic() - started,
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
        )
        return result, found.predictor

    def _save(self, found: Found, rows: Array, folder: Path) -> None:
        names = self.problem.train.names[rows if found.sample is None else rows[found.sample]]
        model = Model(self.problem.schema, found.predictor, names, self.registry.origins, library_versions())
        save(model, folder / MODEL_NAME)

    def _assess(self, found: Found, folder: Path) -> "_Assessment | None":
        if test := self.problem.test:
            self.listener.stage(f"Predicting {len(test.examples):,} test rows")
            blended, single = found.predict(test.examples)
            scored = estimate.on_rows(test.examples, blended)
            return _Assessment(scored, single, test.names, f"the test part of {len(test.examples):,} rows")
        if len(self.folds) == 1:
            self.listener.stage(f"Predicting {len(self.folds[0][1]):,} held-out rows")
            outcomes = [estimate.Outcome(*found.predict(self.examples[self.folds[0][1]]), found.selection_score)]
        else:
            outcomes = self._side_searches(found.trials, folder / FOLDS_NAME)
        if not outcomes:
            return None
        folds = self.folds[: len(outcomes)]
        held = np.concatenate([held for _, held in folds])
        method = f"{len(np.unique(held)):,} rows held out from the search"
        if len(folds) > 1:
            method += (
                f", which was repeated for each of {len(folds)} {'random splits' if self.options.repeats else 'folds'}"
            )
        scored = estimate.on_folds(self.examples, folds, [outcome.predictions for outcome in outcomes])
        singles = [outcome.single for outcome in outcomes if outcome.single]
        single = Predictions.stack(singles) if len(singles) == len(folds) else None
        details = estimate.fold_by_fold(self.plan.metric, self.examples, folds, outcomes)
        return _Assessment(
            scored, single, self.problem.train.names[held], method, details if self.options.evaluates else None
        )

    def _side_searches(self, trials: list[Trial], folder: Path) -> list[estimate.Outcome]:
        """One for each fold that there is time for."""
        count, plan = len(self.folds), replace(self.plan, trials=len(trials))
        rows, seconds = max((len(train) for train, _ in self.folds), default=1), sum(trial.seconds for trial in trials)
        # Under a deadline folds go in turn, since one that finishes is worth more than several that do not.
        together = 1 if self.deadline.is_set else how_many_together(rows, count * seconds)
        outcomes, tried = [], {}
        for number, (_, held) in enumerate(self.folds):
            if number % together == 0 and len(numbers := range(count)[number : number + together]) > 1:
                tried = self._try_together(numbers, plan, folder)
            own, title = folder / str(number), f"Estimating the error: search {number + 1} of {count}"
            try:
                search = tried.pop(own, None) or self._side_search(number, plan, _Ticks(self.listener, title))
                found = search.run(self.deadline.share(1 / min(count - number, max(1, self.deadline.left()))), own)
            except AutomlkError as error:
                if isinstance(error, ClusterError) or isinstance(error.__cause__, OSError):
                    raise
                self.listener.notice(f"The estimate rests on {number} of {len(self.folds)} folds. {error}")
                break
            outcomes.append(estimate.Outcome(*found.predict(self.examples[held]), found.selection_score))
        return outcomes

    def _side_search(self, number: int, plan: Plan, listener: Listener) -> Search:
        train, held = self.folds[number]
        return Search(self.examples[train], plan, self.registry, listener=listener, later_rows=len(held))

    def _try_together(self, numbers: range, plan: Plan, folder: Path) -> dict[Path, Search]:
        title = f"Estimating the error: searches {numbers[0] + 1} to {numbers[-1] + 1} of {len(self.folds)}"
        self.listener.stage(title, plan.trials and plan.trials * len(numbers))
        searches = {}
        with suppress(AutomlkError):  # It comes again, and is told, in the turn of its fold.
            for number in numbers:
                searches[folder / str(number)] = self._side_search(number, plan, _Ticks(self.listener, None))
        Search.try_together(searches)
        return searches

    def _report(self, assessment: "_Assessment | None", folder: Path) -> dict[str, Any]:
        if assessment is None:
            return {"estimate": None, "test": None, "evaluation": None}
        scored, problem = assessment.scored, self.problem
        scored.save(folder / SCORED_NAME)
        write_scored_rows(folder / PREDICTIONS_NAME, problem.schema, assessment.names, scored)
        test = all_scores(self.examples.task, scored.y, scored.predictions, scored.weights) if problem.test else None
        described = estimate.describe(problem.metric, scored, assessment.method)
        single = (
            problem.metric(scored.y, assessment.single, scored.weights) if described and assessment.single else None
        )
        return {"estimate": described, "test": test, "evaluation": assessment.evaluation, "single_estimate": single}


@dataclass(frozen=True, eq=False)
class _Assessment:
    scored: Scored
    single: Predictions | None
    names: Array
    method: str
    evaluation: dict[str, Any] | None = None


class _Ticks(Listener):
    """Passes on the progress of a search that only serves the estimate, not its trials. With no title, no stages."""

    def __init__(self, listener: RunListener, title: str | None) -> None:
        self._listener, self._title = listener, title

    def stage(self, text: str, trials: int | None = None) -> None:
        if self._title:
            self._listener.stage(self._title, trials)

    def trial(self, trial: Trial) -> None:
        self._listener.tick()
