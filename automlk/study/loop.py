"""The outer loop: propose a batch, run it, record it, until the trials or the time are spent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from automlk.numerics.machine import using_cores
from automlk.numerics.processes import in_processes
from automlk.plugin import Candidate
from automlk.study.journal import Journal
from automlk.study.listener import Listener
from automlk.study.proposals import next_batch
from automlk.study.space import Space
from automlk.study.trial import COMPLETE, CUT_SHORT, Bench, Trial
from automlk.tuning.deadline import Deadline

# Between these numbers of rows, trials run side by side on one thread each. Below, starting workers takes longer than
# the trials; above, one factorisation keeps the cores busy and the matrices of several would crowd the memory.
_SIDE_BY_SIDE_ROWS = (300, 2500)
# With no set number of trials, stop once this many in a row have failed to reach the best three.
_PATIENCE = 32


@dataclass
class Loop:
    space: Space
    bench: Bench
    journal: Journal | None
    listener: Listener
    trials: list[Trial] = field(default_factory=list)

    def ranked(self) -> list[Trial]:
        """The complete trials, best first. Nothing else is ever ranked."""
        complete = [trial for trial in self.trials if trial.state == COMPLETE]
        return sorted(complete, key=lambda trial: round(self.bench.metric.as_loss(trial.score or 0.0), 12))

    def run(self, most_trials: int | None, deadline: Callable[[], Deadline]) -> None:
        """`deadline` is asked anew before each trial, since the time kept for finishing depends on the leaders."""
        for trial in self.journal.trials() if self.journal else ():
            self.trials.append(trial)
            self.listener.trial(trial)
        while not self._is_over(most_trials, deadline()):
            batch = next_batch(self.space, self.trials, self.bench.metric, self.bench.seed)
            batch = batch[: None if most_trials is None else most_trials - len(self.trials)]
            if not batch:
                return
            for trial in self._run_batch(batch, deadline):
                if self.trials and self.trials[-1].state == CUT_SHORT == trial.state:
                    continue
                self.trials.append(trial)
                # Without a finished trial, a second attempt starts afresh.
                if self.journal and (trial.state != CUT_SHORT or self.ranked()):
                    self.journal.add(trial)
                self.listener.trial(trial)

    def _is_over(self, most_trials: int | None, deadline: Deadline) -> bool:
        if deadline.left() <= 0 or any(trial.state == CUT_SHORT for trial in self.trials):
            return True
        if most_trials is not None:
            return len(self.trials) >= most_trials
        return len(self.trials) > _PATIENCE + max((trial.number for trial in self.ranked()[:3]), default=0)

    def _run_batch(self, batch: Sequence[Candidate], deadline: Callable[[], Deadline]) -> Iterator[Trial]:
        rows, first = len(self.bench.examples), len(self.trials)
        tasks = ((first + index, candidate, deadline()) for index, candidate in enumerate(batch))
        fewest, most = _SIDE_BY_SIDE_ROWS
        if rows > most:
            yield from map(self.bench.run, tasks)
        elif rows >= fewest and len(batch) > 1 and deadline().left() > 6:
            yield from in_processes(self.bench.run, tasks)
        else:
            for task in tasks:
                # One thread here too, so that the number of cores never changes the rounding.
                with using_cores(1):
                    trial = self.bench.run(task)
                yield trial
