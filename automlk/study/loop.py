"""The outer loop: propose a batch, run it, record it, until the trials or the time are spent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from automlk.numerics.machine import available_memory, using_cores
from automlk.numerics.processes import WORTH_PROCESSES, calls_in_processes, count_workers, in_processes, on_cluster
from automlk.plugin import Candidate
from automlk.study.journal import Journal
from automlk.study.listener import Listener
from automlk.study.proposals import earlier_batches, next_batch
from automlk.study.pruning import FEWEST_ROWS
from automlk.study.space import Space
from automlk.study.trial import COMPLETE, CUT_SHORT, Bench, Task, Trial
from automlk.study.warm_starts import inherited_moves
from automlk.tuning.deadline import NEVER, Deadline

# With fewer rows, starting workers takes longer than the trials.
_FEWEST_ROWS_SIDE_BY_SIDE = 300
# With more, a trial that runs alone shares its factorisations among the cores.
_MOST_ROWS_ON_ONE_THREAD = 2500
# A trial holds up to this many n × n matrices, a join of two kernels included.
_MATRICES_OF_A_TRIAL = 8
# With no set number of trials, stop once this many in a row have failed to reach the best three.
_PATIENCE = 32
# Searches that run together keep all their trials in memory, so their rows are limited.
_MOST_ROWS_TOGETHER = 25_000


@dataclass
class Loop:
    space: Space
    bench: Bench
    journal: Journal | None
    listener: Listener
    may_prune: bool
    trials: list[Trial] = field(default_factory=list)

    def ranked(self) -> list[Trial]:
        """The complete trials, best first. Nothing else is ever ranked."""
        complete = [trial for trial in self.trials if trial.state == COMPLETE]
        return sorted(complete, key=lambda trial: round(self.bench.metric.as_loss(trial.score or 0.0), 12))

    def run(self, most_trials: int | None, deadline: Callable[[], Deadline]) -> None:
        """`deadline` is asked anew before each trial, since the time kept for finishing depends on the leaders."""
        while batch := self.next_batch(most_trials, deadline()):
            for trial in self._run_batch(batch, deadline):
                self.record(trial)

    def resume(self, journal: Journal) -> None:
        self.journal = journal
        for trial in journal.trials():
            self.trials.append(trial)
            self.listener.trial(trial)

    def next_batch(self, most_trials: int | None, deadline: Deadline) -> list[Candidate]:
        """Empty once the loop is over."""
        if self._is_over(most_trials, deadline):
            return []
        batch = next_batch(self.space, self.trials, self.bench.metric, self.bench.seed)
        return batch[: None if most_trials is None else most_trials - len(self.trials)]

    def tasks(self, batch: Sequence[Candidate], deadline: Callable[[], Deadline]) -> Iterator[Task]:
        known = earlier_batches(self.trials)
        earlier = [trial for trial in self.ranked() if trial.number < len(known)]
        prunes = self.may_prune and earlier and len(self.bench.examples) >= FEWEST_ROWS
        leader = earlier[0].candidate if prunes else None
        return (
            Task(number, candidate, deadline(), inherited_moves(candidate, earlier), leader)
            for number, candidate in enumerate(batch, len(self.trials))
        )

    def record(self, trial: Trial) -> None:
        if self.trials and self.trials[-1].state == CUT_SHORT == trial.state:
            return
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
        rows, tasks = len(self.bench.examples), self.tasks(batch, deadline)
        # Trials that wait for a worker cannot learn how much time to keep for finishing, and large ones need much.
        is_large = rows > _MOST_ROWS_ON_ONE_THREAD
        has_time = not deadline().is_set if is_large else deadline().left() > 6
        if on_cluster() or (rows >= _FEWEST_ROWS_SIDE_BY_SIDE and len(batch) > 1 and has_time and _fit_memory(rows)):
            yield from in_processes(self.bench.run, tasks)
        elif is_large:
            yield from map(self.bench.run, tasks)
        else:
            for task in tasks:
                # One thread here too, so that the number of cores never changes the rounding.
                with using_cores(1):
                    trial = self.bench.run(task)
                yield trial


def _fit_memory(rows: int) -> bool:
    """Whether a trial in every worker takes at most half the memory."""
    return count_workers() * _MATRICES_OF_A_TRIAL * 8 * rows**2 < available_memory() / 2


def how_many_together(rows: int, seconds: float) -> int:
    """How many searches of this many rows are best run together, if all their trials take these seconds in sum."""
    pays_here = count_workers() > 1 and _fit_memory(rows) and seconds > 2 * WORTH_PROCESSES
    return max(1, min(5 * count_workers(), _MOST_ROWS_TOGETHER // rows)) if on_cluster() or pays_here else 1


def run_together(loops: Sequence[Loop], most_trials: int | None) -> None:
    """Run the loops' batches as one, so that no worker waits for the last trial of each. The trials are the same."""
    while tasks := [
        (loop, task) for loop in loops for task in loop.tasks(loop.next_batch(most_trials, NEVER), lambda: NEVER)
    ]:
        trials = calls_in_processes([loops[0].bench.run], ((loop.bench.run, task) for loop, task in tasks))
        for (loop, _), trial in zip(tasks, trials, strict=True):
            loop.record(trial)
