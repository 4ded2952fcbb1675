"""A run as it happens, on stderr: lasting lines for trials and notices, and on a terminal a live status below them."""

import time
from collections.abc import Callable

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from automlk.cli.terminal import console, printable
from automlk.evaluation.metrics import METRICS
from automlk.run.figures import duration, number
from automlk.run.listeners import RunListener
from automlk.run.result import Heading, Result
from automlk.study.trial import PRUNED, Trial


class Progress(RunListener):
    def __init__(self, ends: float | None, show: Callable[[Result], None] | None) -> None:
        """`ends` is the deadline on the monotonic clock, and `show` presents the result."""
        self._ends, self._show = ends, show
        self._console, self._spinner = console(stderr=True), Spinner("dots")
        self._stage, self._since = "", time.monotonic()
        self._planned: int | None = None
        self._done, self._last_done = 0, 0.0
        self._metric, self._best = METRICS["error"], float("inf")
        self._live = Live(console=self._console, get_renderable=self._status, transient=True, redirect_stdout=False)
        if self._console.is_terminal:
            self._live.start()

    def notice(self, text: str) -> None:
        label = "Warning: " if text.startswith("Warning: ") else "Note: "
        self._console.print(Text.assemble((label, "yellow"), printable(text.removeprefix(label))))

    def started(self, heading: Heading) -> None:
        self._metric = METRICS[heading.metric]
        test = f", {heading.rows['test']:,} test rows" if heading.rows["test"] else ""
        title = f"{printable(heading.dataset)}, {heading.track} track"
        facts = f": {heading.task} by {self._metric.title}, {heading.rows['train']:,} training rows{test}"
        self._console.print(Text.assemble((title, "bold"), facts))
        for line in heading.reading:
            self._console.print(f"  {printable(line)}")

    def stage(self, text: str, trials: int | None = None) -> None:
        if not self._console.is_terminal and text != self._stage:
            self._console.print(f"{text}...")
        self._stage, self._planned, self._done, self._since = text, trials, 0, time.monotonic()

    def tick(self) -> None:
        self._done, self._last_done = self._done + 1, time.monotonic()

    def trial(self, trial: Trial) -> None:
        self.tick()
        line = Text(f"  {trial.number + 1:>3}{f'/{self._planned}' if self._planned else ''}  ")
        if trial.score is None:
            style = "dim" if trial.state == PRUNED else "red"
            line.append(f"{trial.state}: {printable(trial.candidate)}: {printable(trial.cause)}", style)
        else:
            loss = self._metric.as_loss(trial.score)
            line.append(f"{self._metric.title} {number(trial.score)}", "bold green" if loss < self._best else "")
            line.append(f"  {duration(trial.seconds):>7}  ", "dim")
            line.append(printable(trial.candidate))
            self._best = min(self._best, loss)
        if not self._console.is_terminal and (left := self._left()):
            line.append(f"  ({left})")
        self._console.print(line)

    def finished(self, result: Result) -> None:
        self._stop()
        if self._show:
            self._show(result)

    def abandoned(self, error: BaseException) -> None:
        self._stop()

    def _stop(self) -> None:
        if self._live.is_started:
            self._live.stop()

    def _left(self) -> str:
        now = time.monotonic()
        if self._ends is not None:
            return f"at most {duration(max(self._ends - now, 0))} left"
        if self._planned and self._done:
            left = self._since + (self._last_done - self._since) * self._planned / self._done - now
            return f"about {duration(left)} left" if left >= 1 else ""
        return ""

    def _status(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(self._planned, self._done, width=20) if self._planned else Text()
        timing = ", ".join(filter(None, [duration(time.monotonic() - self._since), self._left()]))
        row.add_row(self._spinner, Text(self._stage), bar, Text(timing, "dim"))
        return row
