"""How the terminal and the tracker follow a run."""

from collections.abc import Sequence

from automlk.run.result import Heading, Result
from automlk.study.listener import Listener
from automlk.study.trial import Trial


class RunListener(Listener):
    """Hears `started`, the trials of the main search, and then either `finished` or `abandoned`."""

    def started(self, heading: Heading) -> None:
        """The data is read and the folder is open. Notices may have come before."""

    def tick(self) -> None:
        """A trial has finished in a search that only serves the estimate."""

    def finished(self, result: Result) -> None:
        """The folder is complete."""

    def abandoned(self, error: BaseException) -> None:
        """The run ends without a result, by Ctrl-C or an error."""


class Broadcast(RunListener):
    """Tells several listeners, and keeps the notices for the result."""

    def __init__(self, listeners: Sequence[RunListener]) -> None:
        self._listeners = listeners
        self.notices: list[str] = []

    def notice(self, text: str) -> None:
        if text not in self.notices:
            self.notices.append(text)
            for listener in self._listeners:
                listener.notice(text)

    def stage(self, text: str, trials: int | None = None) -> None:
        for listener in self._listeners:
            listener.stage(text, trials)

    def trial(self, trial: Trial) -> None:
        for listener in self._listeners:
            listener.trial(trial)

    def started(self, heading: Heading) -> None:
        for listener in self._listeners:
            listener.started(heading)

    def tick(self) -> None:
        for listener in self._listeners:
            listener.tick()

    def finished(self, result: Result) -> None:
        for listener in self._listeners:
            listener.finished(result)

    def abandoned(self, error: BaseException) -> None:
        for listener in self._listeners:
            listener.abandoned(error)
