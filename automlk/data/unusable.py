"""Leaving rows out, and saying which."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Final

import numpy as np

from automlk.data.records import Notify
from automlk.data.wording import counted, listing
from automlk.errors import InputError
from automlk.numerics.products import Array

NO_LABEL: Final = "no label"
# Beyond these shares of the rows, the file was probably misread. Labels are often missing for good reasons.
_MOST_LEFT_OUT: Final = 0.5
_MOST_FAULTY: Final = 0.3


@dataclass
class Unusable:
    origin: str
    unit: str
    #: By line or row number, why it is left out.
    reasons: dict[int, str] = field(default_factory=dict)

    def leave_out(self, places: Array, problems: Mapping[int, str]) -> Array:
        """Record problems, given by position in `places`, and return the other positions."""
        self.reasons |= {int(places[position]): problem for position, problem in problems.items()}
        return np.delete(np.arange(len(places)), np.fromiter(problems, int))

    def check(self, rows: int, explanation: str = "") -> None:
        """Refuse a source of which too much is unusable. `explanation` is the cause and the way out, if known."""
        faulty = sum(reason != NO_LABEL for reason in self.reasons.values())
        if len(self.reasons) > _MOST_LEFT_OUT * rows or faulty > max(3, _MOST_FAULTY * rows):
            lost = f"{len(self.reasons):,} of the {counted(rows, 'row')} of {self.origin} cannot be used"
            if explanation:
                raise InputError(f"{lost}: {self._listed(3)}. {explanation}")
            raise InputError(
                f"{lost}, so it was probably misread: {self._listed(3)}. "
                "Check the separator and the columns named, or remove those rows."
            )

    def report(self, rows: int, notify: Notify) -> None:
        self.check(rows)
        if self.reasons:
            notify(
                f"Left out {len(self.reasons):,} of the {counted(rows, 'row')} of {self.origin}: {self._listed(10)}."
            )

    def _listed(self, most: int) -> str:
        places: dict[str, list[int]] = {}
        for place, reason in sorted(self.reasons.items()):
            places.setdefault(reason, []).append(place)
        parts = [
            f"{self.unit}{'s' * (len(where) > 1)} {listing(where, most)} ({reason})"
            for reason, where in list(places.items())[:most]
        ]
        rest = sum(len(where) for where in list(places.values())[most:])
        return "; ".join(parts) + (f"; and {rest:,} more" if rest else "")
