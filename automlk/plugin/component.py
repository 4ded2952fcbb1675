"""What kernels, learners and preprocessors have in common: a name, options and a place in the search."""

import copy
from typing import Any, Generic, Self, TypeAlias, TypeVar

from automlk.errors import unknown_name
from automlk.plugin.examples import CLASSIFICATION, NOVELTY, REGRESSION, Examples, View

T = TypeVar("T")

#: What a fitted step stores. Values may be None, numbers, strings, arrays, sparse arrays, DataFrames,
#: models returned by `Context.fit`, and lists or string-keyed dicts of these.
State: TypeAlias = dict[str, Any]


class Choice(Generic[T]):
    """A discrete option for the outer search, declared in the class body and read as an attribute.

    The values are strings, numbers or booleans. The first is the default and is tried first.
    """

    def __init__(self, *values: T) -> None:
        self.values = values

    def __get__(self, instance: object, owner: type | None = None) -> T:
        return self.values[0]


class Component:
    #: Lower-case words joined by hyphens.
    name: str = ""
    tasks: tuple[str, ...] = (CLASSIFICATION, REGRESSION, NOVELTY)
    #: Whether it embodies knowledge of the domain, and so stays off the agnostic track.
    prior: bool = False
    #: Raise this when the saved state changes its layout, and convert older ones in `upgrade`.
    state_version: int = 1

    def promise(self, examples: Examples, view: View) -> float:
        """How early the search should try this on a problem whose raw view is `view`.

        A candidate's promise is the product over its parts. 1 is first rank, 0.1 is a long shot, and 0 is
        tried only when asked for by name.
        """
        return 1.0

    def upgrade(self, state: State, version: int) -> State:
        """Convert what an earlier `state_version` saved."""
        raise NotImplementedError

    def sample_examples(self) -> Examples | None:
        """For a kernel or preprocessor that the stock samples of the checks do not suit: some 40 rows, one view."""
        return None

    def choices(self) -> dict[str, tuple[Any, ...]]:
        """The values that the search may give each option."""
        declared: dict[str, Any] = {}
        for owner in reversed(type(self).__mro__):
            declared.update(vars(owner))
        return {name: item.values for name, item in sorted(declared.items()) if isinstance(item, Choice)}

    def with_options(self, **options: Any) -> Self:
        """A copy with these options set."""
        configured = copy.copy(self)
        for name, value in options.items():
            if name not in self.choices():
                raise unknown_name(f"option of {self.name} called", name, self.choices())
            setattr(configured, name, value)
        return configured


def kinds(accepts: str | tuple[str, ...]) -> tuple[str, ...]:
    return (accepts,) if isinstance(accepts, str) else tuple(accepts)
