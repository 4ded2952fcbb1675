"""What the checks share: comparing data of any kind, saving it, and taking differences."""

import copy
import io
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from automlk.errors import AutomlkError
from automlk.model.tree import Decoder, Encoder
from automlk.plugin import Array, Examples, Parameter, Values, View
from automlk.plugin.registry import Registry
from automlk.tuning.coordinates import Coordinates, tunable

#: Relative to the largest entry. Two ways to one number may differ by this much through rounding alone.
ROUNDING = 1e-6


def require(holds: Any, fault: str) -> None:
    __tracebackhide__ = True
    if not holds:
        raise AssertionError(fault)


def difference(a: Any, b: Any, tolerance: float = ROUNDING) -> str | None:
    """How two pieces of data differ, as a phrase; None if they do not."""
    if isinstance(a, (Examples, View)):
        a, b = ({item.name: getattr(record, item.name) for item in fields(record)} for record in (a, b))
    if hasattr(a, "iloc") and hasattr(b, "iloc"):
        a, b = ({name: column.to_numpy() for name, column in table.items()} for table in (a, b))
    if isinstance(a, Mapping) and isinstance(b, Mapping):
        if set(a) != set(b):
            return f"in the names {sorted(map(str, set(a) ^ set(b)))}"
        return next(filter(None, (difference(a[name], b[name], tolerance) for name in a)), None)
    if np.shape(a) != np.shape(b):
        return f"in shape, {np.shape(a)} against {np.shape(b)}"
    if sparse.issparse(a) and sparse.issparse(b):
        gap, size = np.abs((a - b).data).max(initial=0), np.abs(a.data).max(initial=0)
        return f"by up to {gap:.3g}" if gap > tolerance * size else None
    a, b = np.asarray(a), np.asarray(b)
    if a.dtype.kind in "biuf" and b.dtype.kind in "biuf":
        gaps = np.where((a == b) | (np.isnan(a) & np.isnan(b)), 0, np.abs(np.subtract(a, b, dtype=np.float64)))
        size = np.abs(a[np.isfinite(a)].astype(np.float64)).max(initial=0)
        return None if (gaps <= tolerance * size).all() else f"by up to {gaps.max():.3g}"
    for x, y in zip(a.ravel().tolist(), b.ravel().tolist(), strict=True):
        if isinstance(x, (np.ndarray, Mapping)) or sparse.issparse(x):
            if found := difference(x, y, tolerance):
                return found
        elif x != y and not (x != x and y != y):
            return f"in {x!r:.60} against {y!r:.60}"
    return None


def require_same(a: Any, b: Any, what: str, cause: str, tolerance: float = ROUNDING) -> None:
    __tracebackhide__ = True
    found = difference(a, b, tolerance)
    require(found is None, f"{what} differ {found}. {cause}")


@contextmanager
def unchanged(**inputs: Any) -> Iterator[None]:
    """Fail if the block changes any of these in place."""
    before = copy.deepcopy(inputs)
    yield
    for name, value in inputs.items():
        found = difference(before[name], value, tolerance=0)
        require(
            found is None,
            f"it changed its input `{name}` {found}. Other candidates share it: write `A = A * 2`, not `A *= 2`.",
        )


def saved_and_loaded(value: Any, registry: Registry) -> Any:
    """A value as it comes back from a model file."""
    encode = Encoder()
    try:
        text = json.dumps(encode(value), allow_nan=False)
    except AutomlkError as error:
        raise AssertionError(f"it cannot be saved. {error}") from None

    def read_array(number: int) -> Array:
        stream = io.BytesIO()
        np.save(stream, encode.arrays[number], allow_pickle=False)
        return np.load(io.BytesIO(stream.getvalue()), allow_pickle=False)

    return Decoder(read_array, registry)(json.loads(text))


def require_sound_parameters(parameters: Mapping[str, Parameter]) -> None:
    require(isinstance(parameters, Mapping), f"parameters() returned a {type(parameters).__name__}, not a dict.")
    for name, item in parameters.items():
        require(isinstance(item, Parameter), f"the parameter {name!r} is not a plugin.Positive, Real or Fixed.")
    for name, item in tunable(parameters).items():
        start, (low, high) = item.to_free(item.start), item.free_bounds()
        require(
            np.all(np.isfinite(start) & (low <= start) & (start <= high)),
            f"the parameter {name!r} starts at {item.start}, outside its range. A Positive must start above 0, "
            "even where a column is constant.",
        )


def points_near_start(parameters: Mapping[str, Parameter]) -> list[dict[str, Any]]:
    """The start values, and a point on either side of them such as tuning will visit."""
    coordinates = Coordinates(parameters)
    start = coordinates.vector({})
    step = np.random.default_rng(0).choice([-1, 1], len(start)) * np.linspace(0.7, 0.3, len(start))
    # At most half way to a bound, so that differences can be taken there.
    low, high = (coordinates.low + start) / 2, (coordinates.high + start) / 2
    moves = (0, 1, -1) if len(start) else (0,)
    return [coordinates.values(np.clip(start + sign * step, low, high)) for sign in moves]


def show(p: Values, parameters: Mapping[str, Parameter]) -> str:
    """Such as ` at width = 1.5`."""
    listed = ", ".join(f"{name} = {p[name]:.3g}" for name in tunable(parameters) if np.ndim(p[name]) == 0)
    return f" at {listed}" if listed else ""


def require_slope(given: float, along: Callable[[float], float], size: float, what: str, cause: str) -> None:
    """`given` must be the slope at 0 of `along`, whose values are of about this size.

    Long steps outrun a solver's tolerance and short ones stay between two kinks, so several are tried. The two that
    agree best give the slope, and their gap says how well it is known.
    """
    slopes = []
    for step in (1e-5, 1e-4, 1e-3, 1e-2):
        slopes.append((along(step) - along(-step)) / (2 * step))
        if abs(given - slopes[-1]) <= 1e-3 * abs(slopes[-1]) + 1e-8 * size:
            return
    gap, slope = min((abs(short - long), short) for short, long in pairwise(slopes))
    ratio = given / slope if slope else np.inf
    hint = "The sign is wrong. " if abs(ratio + 1) < 0.01 else f"Their ratio is {ratio:.4g}. " if slope else ""
    require(abs(given - slope) <= 3 * gap, f"{what} is {given:.6g}, but differences give {slope:.6g}. {hint}{cause}")


def require_gradient(
    gradient: Values, loss: Callable[[Values], float], p: Values, parameters: Mapping[str, Parameter], size: float
) -> None:
    """Each parameter's derivative against differences of `loss`; an array's along a random direction."""
    rng = np.random.default_rng(0)
    for name, parameter in tunable(parameters).items():
        require(name in gradient, f"it gives no derivative for {name!r}. Give one for each parameter but the Fixed.")
        given, shape = np.asarray(gradient[name]), np.shape(parameter.start)
        require(given.shape == shape, f"the derivative for {name!r} has the shape {given.shape}, not {shape}.")
        require(
            np.isfinite(given).all(),
            f"the derivative for {name!r} is not finite. Two rows here are equal: is there a division by distance?",
        )
        direction = (rng.uniform(-1, 1, shape) if shape else 1.0) * parameter.slope(p[name])
        scale = 1.0 if shape else float(direction)

        def along(step: float, name: str = name, direction: Any = direction, scale: float = scale) -> float:
            return loss({**p, name: p[name] + step * direction}) / scale

        require_slope(
            float(np.sum(given * direction)) / scale,
            along,
            size / scale,
            f"the derivative for {name!r}{show(p, parameters)}",
            "Differentiate by the parameter itself, not by its logarithm, and look for a lost factor.",
        )
