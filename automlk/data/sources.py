"""The two shapes that every file format, and data in memory, is brought into: a table or a matrix."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, NamedTuple, Self

import numpy as np
import pyarrow as pa

from automlk.data import limits
from automlk.data.cells import Cells, name_key, text_cells, tidy
from automlk.data.records import Notify
from automlk.data.wording import quoted
from automlk.errors import InputError, unknown_name
from automlk.numerics.products import Array

EMPTY_ROW: Final = "the row is empty"


class Row(NamedTuple):
    #: The line or row number that the user's editor shows.
    place: int
    cells: list[str]
    #: Why the row cannot be used, if that is known already.
    fault: str = ""


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive rows of a table."""

    columns: list[Cells]
    places: Array
    #: By position in the chunk, why a row could not be split into cells.
    faults: dict[int, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: Array) -> Self:
        """Some rows, none of them faulty."""
        if len(rows) == len(self):
            return self
        indices = pa.array(rows, pa.int64())
        return type(self)([cells.take(indices) for cells in self.columns], self.places[rows])


@dataclass(frozen=True, eq=False)
class Table:
    #: What to call it in messages.
    origin: str
    names: tuple[str, ...]
    chunks: Iterator[Chunk]
    #: Whether the names are the user's, rather than numbers.
    named: bool = True
    #: What the places of rows count.
    unit: str = "line"
    separator: str = ""
    #: Types of columns that the format itself declares.
    types: Mapping[str, str] = field(default_factory=dict)
    #: The column that the format's convention makes the target.
    target: str | None = None
    #: The column that names the rows, in formats that have one.
    identifier: str | None = None
    #: Whether `target` came from a label table, where the user's name for it has been looked up already.
    joined: bool = False

    def whole(self) -> Chunk:
        """Every row, within the limits for training."""
        chunks, rows, size = [], 0, 0
        faults: dict[int, str] = {}
        for chunk in self.chunks:
            faults |= {rows + position: fault for position, fault in chunk.faults.items()}
            rows, size = rows + len(chunk), size + sum(cells.nbytes for cells in chunk.columns)
            limits.check_size(self.origin, rows, rows * len(self.names), size)
            chunks.append(chunk)
        if not rows:
            raise no_rows(self.origin)
        columns = [pa.concat_arrays(parts) for parts in zip(*(chunk.columns for chunk in chunks), strict=True)]
        return Chunk(columns, np.concatenate([chunk.places for chunk in chunks]), faults)


@dataclass(frozen=True, eq=False)
class Matrix:
    """Anonymous numbers."""

    origin: str
    #: (n, d), dense or sparse, or (n, height, width).
    data: Any
    labels: Cells | None = None
    test: "Matrix | None" = None
    #: (n,) line numbers; None where rows are simply counted.
    lines: Array | None = None
    #: Set for sparse text, whose width is only that of the columns it mentions: the number of its first column.
    first_index: int | None = None
    #: The name of the labels, in a file of several arrays.
    target: str | None = None

    @property
    def unit(self) -> str:
        return "row" if self.lines is None else "line"

    @property
    def places(self) -> Array:
        return np.arange(1, self.data.shape[0] + 1) if self.lines is None else self.lines


def no_rows(origin: str) -> InputError:
    return InputError(f"{origin} has no rows of data. Check that it is the right one and was saved whole.")


def chunk_rows(width: int) -> int:
    """Few enough rows to keep memory small, and enough to repay the work done once for each column."""
    return max(1, min(8192, max(250_000 // width, 256), 4_000_000 // width))


def in_chunks(origin: str, rows: Iterable[Row], width: int, unit: str = "line") -> Iterator[Chunk]:
    """Rows of `width` cells, or with a fault, gathered into columns."""
    most, blank = chunk_rows(width), [""] * width
    rows = iter(rows)
    while True:
        flat: list[str] = []
        places: list[int] = []
        faults, size = {}, 0
        for place, cells, fault in rows:
            if fault:
                faults[len(places)], cells = fault, (cells + blank)[:width]
            length = sum(map(len, cells))
            if length > limits.CELL_LENGTH:
                limits.check_cell(f"{unit.capitalize()} {place} of {origin}", max(map(len, cells)))
            flat += cells
            places.append(place)
            size += length
            if len(places) == most or size > 32_000_000:
                break
        if not (count := len(places)):
            return
        by_column = text_cells(flat).take(np.arange(count * width).reshape(count, width).T.ravel())
        yield Chunk([by_column.slice(column * count, count) for column in range(width)], np.array(places), faults)


def unique_names(origin: str, header: Sequence[str], notify: Notify) -> tuple[str, ...]:
    """Tidy names, with a number for a column that has none and a mark on a name that is taken."""
    limits.check_columns(origin, len(header))
    seen: Counter[str] = Counter()
    names: dict[str, None] = {}
    for place, cell in enumerate(header):
        name = written = " ".join(tidy(cell).split()) or f"column {place + 1}"
        seen[written] += 1
        while name in names:
            name = f"{name} ({seen[written]})"
        names[name] = None
    if repeated := [name for name, count in seen.items() if count > 1]:
        notify(f"In {origin}, several columns are called {quoted(repeated)}; the later ones get (2), (3) and so on.")
    return tuple(names)


def find_column(table: Table, wanted: str, last: str | None = None) -> str:
    """The column that the user means by a name, a number from 1, or "last"."""
    if wanted in table.names:
        return wanted
    alike = [name for name in table.names if name_key(name) == name_key(wanted)]
    if len(alike) == 1:
        return alike[0]
    if wanted.lower() == "last":
        return last or table.names[-1]
    if wanted.isdecimal() and len(wanted) < 10 and 1 <= int(wanted) <= len(table.names):
        return table.names[int(wanted) - 1]
    if table.named:
        raise unknown_name("column", wanted, table.names)
    raise InputError(
        f"There is no column {wanted!r}: {table.origin} has no header, "
        f"so give a column's number, from 1 to {len(table.names)}, or 'last'."
    )
