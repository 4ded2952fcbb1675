"""Cells that hold a measurement, but not as one number: 120/80, 5.1 ± 0.2, 10:33, or a mixture of units."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Final

from automlk.data.cells import has_no_value
from automlk.data.numerals import parse_number
from automlk.data.wording import quoted

# Longer runs of digits, and leading zeros, are the mark of serial numbers.
_SHORT: Final = r"(?:0|[1-9]\d{0,2})(?:[.,]\d+)?"
_ANY: Final = r"[-+−]?\d[\d.,]*"
_UNIT: Final = r"(?: ?[%°A-Za-zµμ][A-Za-z/]{0,7})?"
_CLOCK: Final = r"(?:\d+ days?,? )?\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[APap][Mm])?"
_WAYS_OUT: Final = {
    rf"{_SHORT}(?: ?[/x×] ?{_SHORT}){{1,2}}{_UNIT}": "give each of its numbers a column of its own",
    rf"{_ANY}{_UNIT} ?(?:(?:±|\+/?-) ?{_ANY}{_UNIT}|\([^()]*\d[^()]*\))": "keep the value alone, without its error",
    rf"{_CLOCK}|(?:\d+ ?(?:d|h|min|m|s) ?){{2,4}}": "write each time as one number, such as minutes",
    rf"{_SHORT} ?(?:-|–|to) ?{_SHORT}{_UNIT}": "give the middle of each range, or its ends in two columns",
}
_PEPTIDE: Final = re.compile(r"[ACDEFGHIKLMNPQRSTVWYX]{7,}")


def mixed_units(texts: Sequence[str]) -> list[str]:
    """The units of cells that are numbers in more than one unit, the commonest first. Codes such as 3a have none."""
    texts = [text for text in texts if not has_no_value(text)]
    numbers = {text: number for text in texts if (number := parse_number(text))}
    units = Counter(number.currency + number.unit for number in numbers.values())
    del units[""]
    coded = sum(bool(re.fullmatch(r"\d+(?:[A-Za-z]|st|nd|rd|th)", text)) for text in numbers)
    if len(units) < 2 or len(numbers) < 0.8 * len(set(texts)) or coded > 0.8 * units.total():
        return []
    return [unit for unit, _ in units.most_common()]


def why_not_numbers(texts: Sequence[str]) -> str:
    """What keeps these measurements from being read and what to do, or "" if they do not look like any."""
    texts = [text for text in texts if not has_no_value(text)]
    if units := mixed_units(texts):
        return f"mixes the units {quoted(units, 4)}: convert it to one of them"
    numbers = [number for text in texts if (number := parse_number(text))]
    for pattern, way_out in _WAYS_OUT.items():
        fitting = [text for text in texts if len(text) < 80 and re.fullmatch(pattern, text)]
        if len(fitting) > 0.1 * len(texts) and len(fitting) + len(numbers) > 0.8 * len(texts):
            return f"has cells such as {quoted(fitting[:1])} that cannot be read as numbers: {way_out}"
    if sum(bool(_PEPTIDE.fullmatch(text)) for text in texts) > 0.8 * len(texts):
        return "seems to hold peptides, and only DNA is read as a sequence: give them as SMILES, or as descriptors"
    odd = [text for text in texts if not parse_number(text)]
    if odd and sum(number.value(".") % 1 > 0 for number in numbers) > 0.4 * len(texts):
        return f"has too many cells such as {quoted(odd[:1])} among its numbers: make them numbers, or blank"
    return ""
