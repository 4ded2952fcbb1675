"""Named parameters as the one flat vector that the optimiser sees."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from automlk.numerics.products import Array
from automlk.plugin.parameters import Fixed, Parameter, Values, start_values

# A relative may have drifted out along a flat valley, where there is no slope to lead back.
_LONGEST_MOVE = 3.0


def tunable(parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    return {name: parameter for name, parameter in parameters.items() if not isinstance(parameter, Fixed)}


class Coordinates:
    """The free coordinates of every parameter that is not Fixed, one after another."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self._starts = start_values(parameters)
        self._tuned = tunable(parameters)
        bounds = {name: parameter.free_bounds() for name, parameter in self._tuned.items()}
        self.low = self._flatten({name: low for name, (low, _) in bounds.items()})
        self.high = self._flatten({name: high for name, (_, high) in bounds.items()})
        self._centre = self.vector({})
        self._precision = self._flatten(
            {name: parameter.spread**-2 if parameter.spread else 0.0 for name, parameter in self._tuned.items()}
        )

    def __len__(self) -> int:
        return len(self.low)

    def _flatten(self, named: Mapping[str, Any]) -> Array:
        parts = [np.broadcast_to(named[name], np.shape(item.start)).ravel() for name, item in self._tuned.items()]
        return np.concatenate([np.empty(0), *parts])

    def vector(self, values: Values) -> Array:
        """The point for these values, within the bounds. Parameters that are left out are at their start."""
        free = {name: item.to_free(values.get(name, item.start)) for name, item in self._tuned.items()}
        return np.clip(self._flatten(free), self.low, self.high)

    def values(self, x: Array) -> dict[str, Any]:
        values, position = dict(self._starts), 0
        for name, parameter in self._tuned.items():
            shape, size = np.shape(parameter.start), np.size(parameter.start)
            value = parameter.from_free(x[position : position + size].copy())
            values[name] = value.reshape(shape) if shape else float(value[0])
            position += size
        return values

    def moves(self, values: Values) -> dict[str, float]:
        """How far each scalar is from its start. Unlike a value, that carries over to other features."""
        return {
            name: float(item.to_free(values[name]) - item.to_free(item.start))
            for name, item in self._tuned.items()
            if np.ndim(item.start) == 0
        }

    def moved(self, moves: Mapping[str, float]) -> Array:
        """The start with these moves, each cut to `_LONGEST_MOVE`."""
        steps = self._flatten({name: moves.get(name, 0.0) for name in self._tuned})
        return np.clip(self._centre + steps.clip(-_LONGEST_MOVE, _LONGEST_MOVE), self.low, self.high)

    def gradient(self, values: Values, by_name: Values) -> Array:
        """From ∂loss/∂value by name to ∂loss/∂x."""
        if missing := [name for name in self._tuned if name not in by_name]:
            raise ValueError(f"no derivative was given for the parameter {missing[0]!r}")
        return self._flatten({name: by_name[name] * item.slope(values[name]) for name, item in self._tuned.items()})

    def prior(self, x: Array) -> tuple[float, Array]:
        """−log prior = ½ Σ ((x − start) / spread)², and its gradient."""
        pull = self._precision * (x - self._centre)
        return 0.5 * float(pull @ (x - self._centre)), pull

    def owned_by(self, prefix: str) -> Array:
        """A mask of the coordinates whose parameter's name starts with `prefix`."""
        return self._flatten({name: name.startswith(prefix) for name in self._tuned}) > 0

    def scalars(self) -> Array:
        """A mask of the coordinates that are not part of an array."""
        return self._flatten({name: np.ndim(item.start) == 0 for name, item in self._tuned.items()}) > 0

    def on_bounds(self, x: Array) -> list[str]:
        """The scalar parameters that ended on a bound."""
        touching = self.scalars() & (self.low < self.high) & (np.minimum(x - self.low, self.high - x) < 1e-6)
        names = [name for name, item in self._tuned.items() for _ in range(np.size(item.start))]
        return [names[index] for index in np.flatnonzero(touching)]
