"""Numbers as people write them: 1,234.5 and 1.234,5, (12), 40%, 5 mg, >10000."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automlk.data.cells import Cells, distinct, has_no_value, holds_text
from automlk.numerics.products import Array

#: The square of anything larger overflows, so it counts as infinite.
LARGEST: Final = 1e150

_TYPOGRAPHY: Final = str.maketrans("−–－＋．，％＜＞’\u2009", "---+.,%<>' ")
_WRITTEN: Final = re.compile(
    r"(?:(?P<bound>[<>]=?|[≤≥])|[~≈=])? ?(?P<open>\()?(?P<sign>[+-])?(?:[$€£¥] ?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][+-]?\d+)?(?P<close>[)-])?"
    r" ?(?:[$€£¥]|(?P<unit>%|°?[A-Za-zµμÅΩ]{1,6}(?:/[A-Za-zµμ]{1,4})?))?"
)
_DIGITS: Final = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(?:[, ']\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(?:[. ']\d{3})+)(?:,(\d+))?"),
}
_INFINITY: Final = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)


class Written(NamedTuple):
    #: The value under each decimal mark that makes sense of the digits.
    values: dict[str, float]
    unit: str = ""
    #: Whether it is a bound, such as >10000.
    censored: bool = False

    def value(self, decimal: str) -> float:
        """NaN for a number like 1,234 where the decimal mark is unknown."""
        if decimal in self.values:
            return self.values[decimal]
        point, comma = self.values.get(".", math.nan), self.values.get(",", math.nan)
        if len(self.values) == 1:
            return comma if math.isnan(point) else point
        return point if abs(point) <= abs(comma) else math.nan


def parse_number(text: str) -> Written | None:
    if len(text) > 80:
        return None
    text = text if text.isascii() else text.translate(_TYPOGRAPHY)
    match = _WRITTEN.fullmatch(text)
    if not match:
        return Written({".": math.inf, ",": math.inf}) if _INFINITY.fullmatch(text) else None
    if bool(match["open"]) != (match["close"] == ")"):
        return None
    sign = "-" if "-" in (match["sign"], match["late_sign"]) or match["close"] else ""
    percent = match["unit"] == "%"
    values = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(match["digits"]):
            whole = "".join(filter(str.isdecimal, parts[1]))
            values[mark] = float(f"{sign}0{whole}.{parts[2] or 0}{match['exponent'] or ''}") / (100 if percent else 1)
    return Written(values, "" if percent else match["unit"] or "", bool(match["bound"])) if values else None


def plain_numbers(cells: Cells) -> Array | None:
    """The column as floats, if a program might have written every cell."""
    with suppress(pa.ArrowInvalid):
        # A failing cast is slow, and most fail within a few cells.
        cells[:16].cast(pa.float64(), safe=False)
        return np.asarray(cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False))
    return None


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column read as numbers. Every array is (n,)."""

    #: NaN where a cell is missing or unreadable; the bound where it is censored.
    values: Array
    #: Neither missing nor a finite number; this includes the next two.
    unreadable: Array
    infinite: Array
    #: Such as 1,234 where the decimal mark is unknown.
    ambiguous: Array
    censored: Array
    unit: str = ""


def read_numbers(cells: Cells, decimal: str = ".", unit: str | None = None) -> Numbers:
    """Numbers may be followed by `unit`; None stands for the one that most of them have."""
    values = None if decimal == "," and holds_text(cells) else plain_numbers(cells)
    words = ambiguous = censored = np.zeros(len(cells), bool)
    if values is None:
        texts, codes = distinct(cells)
        parsed = [parse_number(text) for text in texts]
        if unit is None:
            units: Counter[str] = Counter()
            for number, count in zip(parsed, np.bincount(codes), strict=True):
                if number:
                    units[number.unit] += count
            unit = max(units, key=units.__getitem__, default="")
        parsed = [number if number and number.unit in ("", unit) else None for number in parsed]
        values = np.array([number.value(decimal) if number else math.nan for number in parsed])[codes]
        words = np.array([not (number or has_no_value(text)) for number, text in zip(parsed, texts, strict=True)])[
            codes
        ]
        ambiguous = np.array([number is not None for number in parsed])[codes] & np.isnan(values)
        censored = np.array([bool(number and number.censored) for number in parsed])[codes]
    infinite = np.abs(values) > LARGEST
    values = np.where(infinite, np.nan, values)
    return Numbers(values, words | ambiguous | infinite, infinite, ambiguous, censored & ~np.isnan(values), unit or "")


def are_numbers(cells: Cells, numbers: Numbers) -> bool:
    """Whether this is a column of numbers with a few strays, rather than names of which some are numbers."""
    exact = numbers.values[~np.isnan(numbers.values) & ~numbers.censored]
    strays = numbers.unreadable & ~numbers.infinite & ~numbers.ambiguous
    if not strays.any() or not len(exact):
        return bool(len(exact) or numbers.ambiguous.sum() > strays.sum())
    levels = len(np.unique(exact))
    if levels <= 10 and levels < 0.7 * len(exact):
        return bool(strays.sum() <= max(1, 0.02 * len(exact)) and len(exact) >= 10)
    kinds_of_stray = len(cells.filter(strays).unique())
    return bool(kinds_of_stray <= max(3, 0.1 * len(exact)) and (levels > 10 or len(exact) > strays.sum()))


def decimal_marks(columns: Mapping[str, Cells], separator: str, assumed: Mapping[str, str]) -> dict[str, str]:
    """Each column's decimal mark: shown by its own cells, or by the other columns, or the separator, or assumed.

    It is "" where nothing settles it.
    """
    texts = {name: cells for name, cells in columns.items() if holds_text(cells)}
    doubtful = {name for name, cells in texts.items() if _matches(cells, r"\d,\d|\d\.\d{3}\.\d{3}").true_count}
    if not doubtful and "," not in assumed.values():
        return dict.fromkeys(columns, ".")
    shown = {name: _marks_shown(cells) for name, cells in texts.items()}
    in_file = set().union(*shown.values())
    marks = dict.fromkeys(columns, ".")
    for name in texts:
        if evidence := shown[name] or in_file:
            marks[name] = next(iter(evidence)) if len(evidence) == 1 else ""
            if not shown[name] and not marks[name]:
                marks[name] = assumed.get(name, "")
        elif name in doubtful and separator == ";":
            marks[name] = ","
        else:
            marks[name] = assumed.get(name, "" if name in doubtful else ".")
    return marks


def _matches(cells: Cells, pattern: str) -> Cells:
    return pc.match_substring_regex(cells, pattern)


def _marks_shown(cells: Cells) -> set[str]:
    """The decimal marks of cells such as 12,5 that can be read one way only, if this is a column of numbers."""
    marked = cells.filter(_matches(cells, r"\d[.,]\d"))
    parsed = [parse_number(text) for text in distinct(marked[:2000])[0]]
    if 2 * parsed.count(None) > len(parsed):
        return set()
    return {next(iter(number.values)) for number in parsed if number and len(number.values) == 1}
