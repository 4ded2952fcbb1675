"""What the search lends to a preprocessor, learner or criterion while it is fitted."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any, Protocol, TypeVar

from automlk.numerics.processes import in_processes, on_cluster
from automlk.numerics.products import Array
from automlk.plugin.candidate import Candidate
from automlk.plugin.examples import Examples

T = TypeVar("T")


class Fitted(Protocol):
    """A fitted candidate. A plugin may keep it in its state, and it is saved with the model."""

    def outputs(self, examples: Examples) -> Array:
        """Outputs (m, k) for new rows that have the views of the training rows."""


class Context:
    """On its own, as in a test, it has no deadline and cannot fit other candidates."""

    def __init__(self, seed: int = 0) -> None:
        #: The source of every random choice.
        self.seed = seed
        self.notices: list[str] = []
        self._cache: dict[Hashable, Any] = {}

    def notify(self, message: str) -> None:
        """Tell the user something about this fit, such as that a solver did not converge."""
        if message not in self.notices:
            self.notices.append(message)

    def check_deadline(self) -> None:
        """Call this inside long loops. It raises, and so ends the trial, once time is up."""

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """`compute()`, once for each key. The cache lasts while one set of rows is tuned or fitted."""
        if key not in self._cache:
            self._cache[key] = compute()
        return self._cache[key]

    def spread(self, function: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
        """`function(item)` for each item, in order: on the cluster's workers if there is one, else here on all cores.

        It is for parts of a large fit that take seconds each. What `function` changes may be a copy.
        """
        for result in in_processes(function, items) if on_cluster() else map(function, items):
            self.check_deadline()
            yield result

    def fit(self, candidate: Candidate, examples: Examples) -> tuple[Fitted, Array]:
        """Tune and fit another candidate. Returns it with its held-out outputs (n, k) for these rows."""
        raise NotImplementedError("only a search can fit other candidates")
