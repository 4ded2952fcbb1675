"""Minimising an objective: L-BFGS where there is a gradient, and a trust-region model where there is none."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.linalg import LinAlgError
from scipy.optimize import Bounds, minimize

from automlk.numerics.products import Array
from automlk.tuning.deadline import NEVER, Deadline
from automlk.tuning.objective import Objective

# (tolerance, most evaluations). Tuning stops when a step gains fewer nats than the tolerance, over all rows. Even the
# larger one is well within the noise; it applies from the number of rows at which each step is dear.
THOROUGH, THRIFTY = (0.02, 60), (0.2, 30)
_DEAR_ROWS = 1500
#: Moves of a learner's free coordinates that are tried in turn where a matrix cannot be factorised.
SHIFTS = (1.5, -1.5, 3, -3, 6, -6, 12, -12)


@dataclass(frozen=True)
class Minimum:
    x: Array
    #: The best objective so far, per row, after each evaluation.
    curve: list[float]


class _Finished(Exception):
    """Leaves SciPy's loop."""


def minimise(objective: Objective, start: Array, deadline: Deadline = NEVER) -> Minimum:
    """The best point found. Stops early enough before the deadline to leave time for one fit."""
    if len(start) == 0:
        return Minimum(start, [])
    tolerance, most_evaluations = THRIFTY if len(objective.examples) > _DEAR_ROWS else THOROUGH
    walk = _Walk(objective, most_evaluations, deadline)
    x, gradient = walk.feasible_start(start)
    with suppress(_Finished):
        if gradient is None:
            _without_gradient(walk, x)
        else:
            _with_gradient(walk, x, gradient, tolerance)
    return Minimum(walk.best_x, [value / len(objective.examples) for value in walk.curve])


class _Walk:
    """Evaluates, remembers the best point, and ends the walk when its budget is spent."""

    best_x: Array

    def __init__(self, objective: Objective, most_evaluations: int, deadline: Deadline) -> None:
        self.coordinates = objective.coordinates
        self.curve: list[float] = []
        self._objective, self._most, self._deadline = objective, most_evaluations, deadline
        self._last_seconds = 0.0

    def feasible_start(self, start: Array) -> tuple[Array, Array | None]:
        """The start or, if it cannot be factorised, the nearest point that can along the learner's parameters."""
        failure = None
        for x in self._starts(start):
            self._deadline.check()
            try:
                value, gradient = self._timed(x)
            except LinAlgError as error:
                failure = failure or error
                continue
            self.best_x, self.curve = x, [value]
            return x, gradient
        raise LinAlgError(f"no starting point could be fitted: {failure}")

    def _starts(self, start: Array) -> Iterator[Array]:
        yield start
        if (of_learner := self.coordinates.owned_by("learner.")).any():
            for shift in SHIFTS:
                yield np.clip(start + shift * of_learner, self.coordinates.low, self.coordinates.high)

    def _timed(self, x: Array) -> tuple[float, Array | None]:
        started = self._deadline.clock()
        try:
            return self._objective(x)
        finally:
            self._last_seconds = self._deadline.clock() - started

    def __call__(self, x: Array) -> tuple[float, Array | None]:
        if len(self.curve) >= self._most or self._deadline.left() < 3 * self._last_seconds:
            raise _Finished
        try:
            value, gradient = self._timed(x)
        except LinAlgError:
            # A finite value above the start makes the line search step back; infinity would end it.
            value, gradient = self.curve[0] + 1, np.zeros(len(x))
        if value < self.curve[-1]:
            self.best_x = x.copy()
        self.curve.append(min(value, self.curve[-1]))
        return value, gradient


def _with_gradient(walk: _Walk, start: Array, first_gradient: Array, tolerance: float) -> None:
    # Within bounds, L-BFGS-B's first step is the gradient itself. Scaled so, its largest move is 1.
    scale = max(np.abs(first_gradient).max(), 1e-12)
    first_value = walk.curve[0]
    # A quasi-Newton model of many parameters needs a few steps before its progress means anything.
    patience = 1 if len(start) == 1 else 2 if len(start) <= 4 else 4
    accepted, values = [first_value], [first_value]

    def scaled(x: Array) -> tuple[float, Array]:
        value, gradient = (first_value, first_gradient) if np.array_equal(x, start) else walk(x)
        assert gradient is not None, "a criterion must give a gradient always or never"
        values.append(value)
        # On a flat floor the line search would go on chasing rounding errors.
        if len(values) > patience + 3 and np.ptp(values[-patience - 2 :]) < tolerance / 4:
            raise _Finished
        return (value - first_value) / scale, gradient / scale

    def after_step(_: Array) -> None:
        accepted.append(walk.curve[-1])
        if len(accepted) > patience + 1 and accepted[-1 - patience] - accepted[-1] < tolerance * patience:
            raise _Finished

    bounds = Bounds(walk.coordinates.low, walk.coordinates.high)
    options = {"ftol": 0, "gtol": 0.1 * tolerance / scale, "maxls": 6, "maxcor": 20}
    minimize(scaled, start, jac=True, method="L-BFGS-B", bounds=bounds, callback=after_step, options=options)


def _without_gradient(walk: _Walk, start: Array) -> None:
    coordinates = walk.coordinates
    moving = coordinates.scalars() & (coordinates.low < coordinates.high)
    first_value = walk.curve[0]

    def value(part: Array) -> float:
        x = start.copy()
        x[moving] = part
        return first_value if np.array_equal(x, start) else walk(x)[0]

    if moving.any():
        bounds = Bounds(coordinates.low[moving], coordinates.high[moving])
        options = {"initial_tr_radius": 1.0, "final_tr_radius": 0.2}
        minimize(value, start[moving], method="COBYQA", bounds=bounds, options=options)
