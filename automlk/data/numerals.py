"""Numbers as people write them: 1,234.5 and 1.234,5, (12), 40%, 5 mg, >10000, 90+."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Final, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automlk.data.cells import Cells, distinct, has_no_value, holds_text
from automlk.data.scales import FACTORS, Span, factors_by_span, factors_by_vote
from automlk.numerics.products import Array

#: The square of anything larger overflows, so it counts as infinite.
LARGEST: Final = 1e150

_CURRENCIES: Final = "$€£¥"
_TYPOGRAPHY: Final = str.maketrans("−–－＋．，％＜＞’\u2009µμ", "---+.,%<>' uu")
_WRITTEN: Final = re.compile(
    r"(?:(?P<bound>[<>]=?|[≤≥])|[~≈=])? ?(?P<open>\()?(?P<sign>[+-])?(?:(?P<currency>[$€£¥]) ?(?P<late_sign>-)?)?"
    r"(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?\.?)(?P<exponent>[eE][+-]?\d+)?(?P<close>[)-])?(?P<or_more>\+)?"
    r" ?(?:(?P<late_currency>[$€£¥])|(?P<unit>[%‰]|°?[A-Za-zÅΩ]{1,6}(?:/[A-Za-z]{1,4})?))?"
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
    currency: str = ""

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
    values = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(match["digits"]):
            whole = "".join(filter(str.isdecimal, parts[1]))
            values[mark] = float(f"{sign}0{whole}.{parts[2] or 0}{match['exponent'] or ''}")
    censored, currency = bool(match["bound"] or match["or_more"]), match["currency"] or match["late_currency"] or ""
    return Written(values, match["unit"] or "", censored, currency) if values else None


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
    #: Such as 1,234 where the decimal mark is unknown, or 0.8 among percentages.
    ambiguous: Array
    censored: Array
    #: What each was multiplied by to bring it into the unit, as 0.8 is by 100 to give 80%; NaN if that is in doubt.
    factors: Array
    #: With the currency sign in front, if there is one.
    unit: str = ""


def read_numbers(cells: Cells, decimal: str = ".", unit: str | None = None, span: Span = ()) -> Numbers:
    """Numbers may be written with `unit`; None stands for the column's own. `span` is that of the training values."""
    values = None if decimal == "," and holds_text(cells) else plain_numbers(cells)
    words = ambiguous = censored = marked = np.zeros(len(cells), bool)
    if values is None:
        texts, codes = distinct(cells)
        parsed = [parse_number(text) for text in texts]
        unit = _usual_unit(parsed, np.bincount(codes)) if unit is None else unit
        parsed = [number if number and _is_in(number, unit) else None for number in parsed]
        values = np.array([number.value(decimal) if number else math.nan for number in parsed])[codes]
        is_number = np.array([number is not None for number in parsed], bool)[codes]
        words = ~is_number & ~np.array([has_no_value(text) for text in texts], bool)[codes]
        ambiguous = is_number & np.isnan(values)
        censored = np.array([bool(number and number.censored) for number in parsed], bool)[codes]
        marked = np.array([bool(number and number.unit) for number in parsed], bool)[codes]
    infinite = np.abs(values) > LARGEST
    values, factors = np.where(infinite, np.nan, values), np.ones(len(cells))
    if scale := scale_of(unit or ""):
        bare = ~marked & (np.abs(values) > 0)
        factors[bare] = (
            factors_by_span(values[bare], scale, span) if span else factors_by_vote(values[bare], scale, values[marked])
        )
        scaled = factors != 1
        values[scaled] = [rescaled(*pair) for pair in zip(values[scaled], factors[scaled], strict=True)]
        ambiguous = ambiguous | np.isnan(factors)
    censored = censored & ~np.isnan(values)
    return Numbers(values, words | ambiguous | infinite, infinite, ambiguous, censored, factors, unit or "")


def scale_of(unit: str) -> str:
    """The unit without its currency sign if it is a factor, such as % or k, or else ""."""
    return scale if (scale := unit.lstrip(_CURRENCIES)) in FACTORS else ""


def rescaled(value: float, factor: float) -> float:
    """The product without its rounding error, so that 0.07 gives exactly 7%."""
    return float(f"{value * factor:.15g}")


def _usual_unit(parsed: Sequence[Written | None], counts: Array) -> str:
    """Letters must follow most of the numbers, since 3a is a code. A percent or currency sign needs no majority."""
    units: Counter[str] = Counter()
    currencies: Counter[str] = Counter()
    for number, count in zip(parsed, counts, strict=True):
        if number:
            units[number.unit] += count
            currencies[number.currency] += count
    del currencies[""]
    unit = max(units, key=units.__getitem__, default="") or ("%" if "%" in units else "")
    return max(currencies, key=currencies.__getitem__, default="") + unit


def _is_in(number: Written, unit: str) -> bool:
    return number.unit in ("", unit.lstrip(_CURRENCIES)) and (not unit or unit.startswith(number.currency))


def may_mark_thousands(cells: Cells, values: Array) -> bool:
    """Whether a column such as 850, 1.200, 12.450 makes more sense if its points are not decimal points."""
    if not holds_text(cells) or not _matches(cells[:2000], r"^[1-9]\d{0,2}\.\d\d0$").true_count:
        return False
    pointed, whole = (
        _matches(cells, pattern).fill_null(False).to_numpy(zero_copy_only=False)
        for pattern in (r"^[1-9]\d{0,2}\.\d{3}$", r"^\d{1,3}$")
    )
    alone = (pointed | whole | np.isnan(values)).all()
    return bool(alone and whole.any() and np.median(values[whole]) > 5 * np.median(values[pointed]))


def notation(cells: Cells, decimal: str) -> str:
    """What a reader should know of how the marks in these numbers were taken."""
    if decimal != "," or not holds_text(cells):
        return ""
    if _matches(cells, r",\d").true_count:
        return "decimal comma"
    return "points mark thousands" if _matches(cells, r"\d\.\d{3}\b").true_count else ""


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
