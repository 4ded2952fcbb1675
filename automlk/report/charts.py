"""The geometry of charts. The templates draw them, so that every word passes through their escaping."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from automlk.numerics.products import Array


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    step: float

    @staticmethod
    def over(title: str, values: ArrayLike) -> "Axis":
        """The shortest axis that holds the finite values and ends on round ticks."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = float(finite.min()), float(finite.max())
        if high - low <= 1e-9 * abs(high):
            margin = 0.1 * abs(high) or 0.1
            low, high = low - margin * (low != 0), high + margin
        power = 10.0 ** np.floor(np.log10((high - low) / 6))
        step = next(float(size * power) for size in (1, 2, 5, 10) if 6.001 * size * power >= high - low)
        return Axis(title, float(np.floor(low / step + 1e-9) * step), float(np.ceil(high / step - 1e-9) * step), step)

    def share(self, values: ArrayLike) -> Array:
        """Where values lie along it, from 0 to 1."""
        return (np.asarray(values, float) - self.low) / (self.high - self.low)

    def percent(self, value: float) -> float:
        return round(100 * float(self.share(value)), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        """The share and the label of each."""
        values = np.arange(round(self.low / self.step), round(self.high / self.step) + 1) * self.step
        # The powers of ten of the first and the last digit that matter.
        first, last = (int(np.floor(np.log10(size) + 1e-9)) for size in (np.abs(values).max(), self.step))
        style = f",.{max(0, -last)}f" if last >= -5 and first < 6 else f".{first - last + 1}g"
        return [(float(self.share(value)), format(value, style).replace("-", "−")) for value in values]


@dataclass(frozen=True)
class Mark:
    #: "line" or "dots".
    shape: str
    #: Its class in the style sheet.
    style: str
    points: list[tuple[float, float]]
    #: What hovering over each dot shows; may be empty.
    tips: Sequence[str] = ()


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    x: Axis
    y: Axis
    marks: list[Mark] = field(default_factory=list)
    #: (style, name).
    legend: list[tuple[str, str]] = field(default_factory=list)

    # The plotting area, within a picture of 440 by 330.
    LEFT: ClassVar = 66
    RIGHT: ClassVar = 420
    TOP: ClassVar = 10
    BOTTOM: ClassVar = 284

    def across(self, share: ArrayLike) -> Array:
        return np.round(self.LEFT + np.multiply(share, self.RIGHT - self.LEFT), 1)

    def down(self, share: ArrayLike) -> Array:
        return np.round(self.BOTTOM - np.multiply(share, self.BOTTOM - self.TOP), 1)

    def line(self, style: str, x: ArrayLike, y: ArrayLike) -> None:
        self.marks.append(Mark("line", style, self._points(x, y)))

    def dots(self, style: str, x: ArrayLike, y: ArrayLike, tips: Sequence[str] = ()) -> None:
        self.marks.append(Mark("dots", style, self._points(x, y), tips))

    def _points(self, x: ArrayLike, y: ArrayLike) -> list[tuple[float, float]]:
        return list(zip(self.across(self.x.share(x)).tolist(), self.down(self.y.share(y)).tolist(), strict=True))
