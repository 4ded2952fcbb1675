"""Dates and times as days since 1970, in UTC where a zone is given."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Final

_MONTHS: Final = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_ISO: Final = re.compile(r"\d{4}-\d\d-\d\d")
_WRITTEN: Final = re.compile(
    r"(?P<first>\d{1,4}|[a-z]{3,9})(?P<mark>[-/. ]) ?(?P<second>\d{1,2}|[a-z]{3,9})(?:(?P=mark) ?|, )(?P<third>\d{1,4})"
    r"(?:,?[ t](?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<seconds>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?)?"
)
_SERIAL: Final = re.compile(r"[1-7]\d{4}(\.\d+)?")
# The number that spreadsheets give to 1 January 1970.
_SERIAL_OF_1970: Final = 25569


def _days(moment: datetime) -> float:
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() / 86400


def _month(part: str) -> int:
    return int(part) if part.isdecimal() else [name.startswith(part) for name in _MONTHS].index(True) + 1


def parse_date(text: str) -> dict[str, float]:
    """The days since 1970 under each order, "day" first or "month" first, that makes a date of the text."""
    if _ISO.match(text):
        with suppress(ValueError):
            return dict.fromkeys(("day", "month"), _days(datetime.fromisoformat(text.removesuffix(" UTC"))))
    match = _WRITTEN.fullmatch(text.lower()) if len(text) < 50 else None
    if not match:
        return {}
    first, second, third = match["first"], match["second"], match["third"]
    if first.isdecimal() and len(first) == 4:
        day_first = month_first = (first, second, third)
    elif not second.isdecimal():
        day_first = month_first = (third, second, first)
    elif not first.isdecimal():
        day_first = month_first = (third, first, second)
    elif match["mark"] == " ":
        return {}
    else:
        day_first = (third, second, first)
        # No country writes the month first with points.
        month_first = day_first if match["mark"] == "." else (third, first, second)
    hour = int(match["hour"] or 0)
    hour = hour % 12 + 12 * (match["half"] == "pm") if match["half"] else hour
    time = timedelta(hours=hour, minutes=int(match["minute"] or 0), seconds=float(match["seconds"] or 0))
    readings = {}
    for order, (year, month, day) in (("day", day_first), ("month", month_first)):
        with suppress(ValueError, OverflowError):
            if len(year) in (2, 4):
                century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
                readings[order] = _days(datetime(century + int(year), _month(month), int(day)) + time)
    return readings


def date_order(texts: Iterable[str]) -> str:
    """The order that dates such as 31/01/2024 show: "day", "month", "mixed", or "" if there is no such date."""
    orders = {next(iter(readings)) for readings in map(parse_date, texts) if len(readings) == 1}
    return "mixed" if len(orders) > 1 else next(iter(orders), "")


def is_ambiguous(text: str) -> bool:
    return len(set(parse_date(text).values())) > 1


def read_date(text: str, order: str) -> float:
    """NaN if the text is not a date in this order, or if the order matters and is not known."""
    if _SERIAL.fullmatch(text):
        return float(text) - _SERIAL_OF_1970
    readings = parse_date(text)
    if order in ("day", "month"):
        return readings.get(order, math.nan)
    return next(iter(readings.values())) if len(set(readings.values())) == 1 else math.nan
