"""Pieces of the sentences that users read."""

from collections.abc import Sequence
from typing import Any


def shown(value: Any) -> str:
    """A user's value in quotes, cut short, with control characters spelt out."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def listing(items: Sequence[Any], most: int = 8, total: int | None = None) -> str:
    """The first few items, and how many more there are among `total`."""
    rest = (len(items) if total is None else total) - len(items[:most])
    return ", ".join(str(item) for item in items[:most]) + (f" and {rest:,} more" if rest else "")


def quoted(values: Sequence[Any], most: int = 8) -> str:
    return listing([shown(value) for value in values[:most]], most, len(values))


def option(flag: str, column: str) -> str:
    """An option that names a column, as it would be typed."""
    number = column.removeprefix("column ")
    plain = number if number.isdecimal() else column
    return f"{flag} {plain if plain.replace('_', '').isalnum() else shown(plain)}"
