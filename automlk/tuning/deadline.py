"""The moment by which work must end."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from automlk.errors import OutOfTime


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf
    #: The monotonic clock is shared by the processes of one machine.
    clock: Callable[[], float] = time.monotonic

    @property
    def is_set(self) -> bool:
        return self.at < math.inf

    def left(self) -> float:
        return self.at - self.clock()

    def check(self) -> None:
        if self.left() <= 0:
            raise OutOfTime("the time ran out")

    def earlier_by(self, seconds: float) -> "Deadline":
        return replace(self, at=self.at - seconds)

    def share(self, fraction: float) -> "Deadline":
        """The deadline for this fraction of the time that is left."""
        return self.earlier_by(max(self.left(), 0) * (1 - fraction)) if self.is_set else self


NEVER = Deadline()
