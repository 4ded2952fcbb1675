"""A candidate in plain names and options: what the journal stores and a worker receives."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Spec:
    """A plugin's name and options. Options that are left out take their defaults."""

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    #: For a wrapper, the kernel inside it.
    inner: "Spec | None" = None

    def __str__(self) -> str:
        """Such as `ard-matern:order=2.5`."""
        name = f"{self.name}-{self.inner.name}" if self.inner else self.name
        options = {**self.options, **(self.inner.options if self.inner else {})}
        listed = ",".join(f"{option}={value}" for option, value in sorted(options.items()))
        return f"{name}:{listed}" if listed else name

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> "Spec":
        inner = stored["inner"]
        return Spec(stored["name"], dict(stored["options"]), Spec.from_dict(inner) if inner else None)


@dataclass(frozen=True)
class Branch:
    """A raw view, the preprocessors that it goes through, and the kernel on the result."""

    view: str
    steps: tuple[Spec, ...]
    kernel: Spec

    def __str__(self) -> str:
        return " · ".join(map(str, [*self.steps, self.kernel]))


@dataclass(frozen=True)
class Candidate:
    branches: tuple[Branch, ...]
    learner: Spec
    #: The kernel that combines the branches, if there are several.
    join: Spec | None = None
    #: None for the learner's first criterion that suits the task.
    criterion: str | None = None

    def __str__(self) -> str:
        """Such as `morgan-counts · minmax · krr`."""
        several_views = len({branch.view for branch in self.branches}) > 1
        listed = ", ".join(f"{branch.view}: {branch}" if several_views else str(branch) for branch in self.branches)
        return f"{self.join}({listed}) · {self.learner}" if self.join else f"{listed} · {self.learner}"

    @staticmethod
    def from_dict(stored: Mapping[str, Any]) -> "Candidate":
        """The inverse of `dataclasses.asdict`."""
        branches = tuple(
            Branch(item["view"], tuple(map(Spec.from_dict, item["steps"])), Spec.from_dict(item["kernel"]))
            for item in stored["branches"]
        )
        join = Spec.from_dict(stored["join"]) if stored["join"] else None
        return Candidate(branches, Spec.from_dict(stored["learner"]), join, stored["criterion"])
