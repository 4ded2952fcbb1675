"""How the terminal, the tracker and others follow a search that does not know them."""

from automlk.study.trial import Trial


class Listener:
    """Every method does nothing; override those of interest."""

    def notice(self, text: str) -> None:
        """Something that the user should know about the data or the model."""

    def stage(self, text: str, trials: int | None = None) -> None:
        """A new kind of work begins, with this many trials if they are known."""

    def trial(self, trial: Trial) -> None:
        """A trial has finished. After a resume, the earlier ones are told again first."""
