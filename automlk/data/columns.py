"""Turning cells into views, in the same way for training and for prediction."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final

import numpy as np
import pandas as pd
from scipy import sparse

from automlk.data.cells import TRUTH, Cells, distinct, each, has_no_value, is_missing, speller, text_at, value_key
from automlk.data.dates import is_ambiguous, read_date
from automlk.data.guessing import DNA
from automlk.data.molecules import canonical
from automlk.data.numerals import Numbers, may_mark_thousands, parse_number, read_numbers, rescaled, scale_of
from automlk.data.scales import FACTORS, Span, span_of
from automlk.data.schema import BOOLEAN, CATEGORY, DATE, NUMBER, STRING_KINDS, Column, Input, length_span
from automlk.data.wording import shown
from automlk.numerics.processes import parallel_map
from automlk.numerics.products import Array
from automlk.plugin.examples import COUNTS, MOLECULES, SEQUENCES, TABLE, TEXT, View

_TRUTH: Final = {**TRUTH, "1.0": 1, "0.0": 0}


@dataclass(frozen=True, eq=False)
class Values:
    #: (n,) floats with NaN, or objects with None, where a cell is missing or unreadable.
    data: Array
    #: By row, what is wrong with each unreadable cell.
    complaints: dict[int, str] = field(default_factory=dict)
    #: The rows of those that could be read in two ways.
    ambiguous: Sequence[int] = ()
    #: The rows that hold a bound, such as >10000.
    censored: Sequence[int] = ()
    #: A notice of a reading that the user should check.
    remark: str = ""


def read_column(column: Column, cells: Cells) -> Values:
    if column.type == NUMBER:
        return _read_numbers(column, cells)
    if column.type == TEXT:
        return Values(each(cells, lambda text: "" if is_missing(text) else text))
    if column.type == CATEGORY:
        known, spell = set(column.levels), speller(column.levels)
        return Values(each(cells, lambda text: text if text in known else None if is_missing(text) else spell(text)))
    texts, codes = distinct(cells)
    if column.type in (MOLECULES, SEQUENCES):
        is_dna = column.type == SEQUENCES
        read = [_sequence(text, column.span) for text in texts] if is_dna else parallel_map(canonical, texts)
        data = np.array([value for value, _ in read], object)[codes]
        whys = ["is missing" if is_missing(text) else why for text, (_, why) in zip(texts, read, strict=True)]
    else:
        read_one = _truth if column.type == BOOLEAN else lambda text: read_date(text, column.date_order)
        numbers = [read_one(text) for text in texts]
        data = np.array(numbers, np.float64)[codes]
        whys = [
            _why_unreadable(column, text) if math.isnan(number) and not has_no_value(text) else ""
            for text, number in zip(texts, numbers, strict=True)
        ]
    rows = np.flatnonzero(np.array(whys, bool)[codes]).tolist()
    complaints = {row: _complaint(column, texts[codes[row]], whys[codes[row]]) for row in rows}
    return Values(data, complaints, [row for row in rows if column.type == DATE and is_ambiguous(texts[codes[row]])])


def _complaint(column: Column, text: str, why: str) -> str:
    return f"{shown(text)} in {column.name} {why}" if text else f"{column.name} is empty"


def _read_numbers(column: Column, cells: Cells) -> Values:
    numbers = read_numbers(cells, column.decimal, column.unit, column.span)
    complaints = {}
    for row in np.flatnonzero(numbers.unreadable).tolist():
        text = text_at(cells, row)
        if np.isnan(numbers.factors[row]):
            why = _two_scales(column, text)
        elif numbers.ambiguous[row]:
            why = "could have a decimal comma or a thousands comma"
        elif numbers.infinite[row]:
            why = "is infinite or too large"
        else:
            other = f"has another unit than {column.unit}" if column.unit else "has a unit, which the column has not"
            why = other if parse_number(text) else "is not a number"
        complaints[row] = _complaint(column, text, why)
    ambiguous, censored = np.flatnonzero(numbers.ambiguous).tolist(), np.flatnonzero(numbers.censored).tolist()
    return Values(numbers.values, complaints, ambiguous, censored, _remark(column, cells, numbers))


def _two_scales(column: Column, text: str) -> str:
    scale, number = scale_of(column.unit), parse_number(text)
    value = number.value(column.decimal) if number else math.nan
    return f"could be {value:g}{scale} or {rescaled(value, FACTORS[scale]):g}{scale} (write it with its {scale})"


def _remark(column: Column, cells: Cells, numbers: Numbers) -> str:
    if len(scaled := np.flatnonzero((numbers.factors != 1) & ~numbers.ambiguous)):
        scale, row = scale_of(column.unit), scaled[0]
        return (
            f"In {column.name}, {shown(text_at(cells, row))} is read as {numbers.values[row]:g}{scale}, as are others "
            f"like it, since that fits the column's range. If this is wrong, write every number with its {scale}."
        )
    if column.decimal != "," and may_mark_thousands(cells, numbers.values):
        return (
            f"In {column.name}, points are read as decimal points, though its whole numbers are far larger. "
            "If 1.200 means 1200, remove the points."
        )
    return ""


def number_span(unit: str, values: Array) -> Span:
    return span_of(values) if scale_of(unit) else ()


def with_spans(part: Input, values: Mapping[str, Values]) -> Input:
    """The input, remembering the range of the training values where new cells are judged by it."""

    def spanned(column: Column) -> Column:
        data = values[column.name].data
        return replace(column, span=number_span(column.unit, data) or length_span(column.type, data))

    return replace(part, columns=tuple(map(spanned, part.columns)))


def _truth(text: str) -> float:
    return _TRUTH.get(value_key(text).lower(), math.nan)


def _why_unreadable(column: Column, text: str) -> str:
    if column.type == BOOLEAN:
        return "is neither true nor false"
    if is_ambiguous(text):
        return "could have the day or the month first"
    return "is not a date" + (f" with the {column.date_order} first" if column.date_order in ("day", "month") else "")


def _sequence(text: str, span: Span) -> tuple[str, str]:
    letters = "".join(text.split()).upper()
    if not DNA.fullmatch(letters):
        return "", "is not a DNA sequence"
    if 10 * sum(map(letters.count, "ACGTU")) < max(1, len(letters) - letters.count("-")):
        return "", "has hardly any known bases"
    if span and not span[0] / 2 <= len(letters) <= 2 * span[1]:
        usual = " to ".join(dict.fromkeys(f"{length:,.0f}" for length in span))
        return "", f"has a length of {len(letters):,}, far from the {usual} of training"
    return letters.replace("U", "T"), ""


def row_problems(part: Input, values: Mapping[str, Values]) -> dict[int, str]:
    """By row, why a view cannot be built."""
    problems: dict[int, str] = {}
    for column in reversed(part.columns):
        read = values[column.name]
        if part.kind != TABLE and part.kind not in STRING_KINDS:
            for row in np.flatnonzero(np.isnan(read.data) | ((read.data < 0) & (part.kind == COUNTS))).tolist():
                problems[row] = f"{column.name} is {'negative' if read.data[row] < 0 else 'empty'}"
        rows = read.ambiguous if column.lenient and part.kind == TABLE else read.complaints
        problems |= {row: read.complaints[row] for row in rows}
    return problems


def build_view(part: Input, values: Mapping[str, Values], rows: Array, named: bool) -> View:
    columns = {column.name: values[column.name].data[rows] for column in part.columns}
    if part.kind in STRING_KINDS:
        return View(part.kind, columns[part.columns[0].name])
    if part.kind == TABLE:
        # Stated, because pandas would choose a type for each block by what its rows happen to hold.
        typed = {
            name: pd.Series(data, dtype=object) if data.dtype == object else data for name, data in columns.items()
        }
        return View(TABLE, pd.DataFrame(typed))
    data: Any = np.column_stack(list(columns.values())).reshape(len(rows), *part.shape)
    names = tuple(columns) if named and len(part.shape) == 1 else None
    return View(part.kind, sparse.csr_array(data) if part.kind == COUNTS else data, names)
