"""Continuous hyperparameters, which the inner loop tunes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from automlk.numerics.products import Array

#: Values by parameter name: a float, or an array shaped like the parameter's start. Also used for gradients.
Values: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Parameter:
    """A number or array with bounds. The optimiser sees it in free coordinates."""

    start: Any
    low: Any = None
    high: Any = None
    #: The standard deviation, in free coordinates, of a Gaussian prior centred on the start. None for no prior.
    spread: float | None = None

    def to_free(self, value: Any) -> Array:
        return np.asarray(value, np.float64)

    def from_free(self, free: Array) -> Array:
        return free

    def slope(self, value: Any) -> Any:
        """∂value/∂free."""
        return 1.0

    def free_bounds(self) -> tuple[Any, Any]:
        return (
            -np.inf if self.low is None else self.to_free(self.low),
            np.inf if self.high is None else self.to_free(self.high),
        )


class Real(Parameter):
    """Tuned as it is. Choose units in which a step of 1 is a large one."""


class Positive(Parameter):
    """Tuned on a log scale. The default bounds lie a factor of 10⁴ on either side of the start."""

    def to_free(self, value: Any) -> Array:
        return np.log(np.asarray(value, np.float64))

    def from_free(self, free: Array) -> Array:
        return np.exp(free)

    def slope(self, value: Any) -> Any:
        return value

    def free_bounds(self) -> tuple[Any, Any]:
        start = np.asarray(self.start, np.float64)
        return (
            self.to_free(start / 1e4 if self.low is None else self.low),
            self.to_free(start * 1e4 if self.high is None else self.high),
        )


class Fixed(Parameter):
    """Taken from the training data once and saved, but never tuned."""


def start_values(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
    return {name: parameter.start for name, parameter in parameters.items()}


def with_prefix(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": value for name, value in named.items()}


def under_prefix(prefix: str, named: Mapping[str, Any]) -> dict[str, Any]:
    head = f"{prefix}."
    return {name.removeprefix(head): value for name, value in named.items() if name.startswith(head)}
