"""Finding the table among rows of cells: below titles, with or without a header, above totals."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from statistics import median_high
from typing import Final

from automlk.data import limits
from automlk.data.cells import has_no_value, is_missing, name_key, tidy
from automlk.data.dates import parse_date
from automlk.data.guessing import is_dna
from automlk.data.molecules import has_smiles_shape
from automlk.data.numerals import parse_number
from automlk.data.records import Notify
from automlk.data.schema import numbered
from automlk.data.sources import EMPTY_ROW, Row, Table, in_chunks, no_rows, unique_names
from automlk.data.wording import counted, shown

# The header is sought among this many rows.
_TOP: Final = 60
_TOTALS: Final = frozenset({"total", "totals", "grand total", "sum", "summe", "gesamt"})
_SUMMARIES: Final = _TOTALS | {"mean", "average", "median", "sd", "std", "stdev"}


@dataclass(frozen=True)
class Expected:
    """What the caller knows of a file before opening it."""

    names: Sequence[str] = ()
    #: What to assume where the rows do not show whether the first is a header.
    header: bool = True
    #: In a file of several arrays, the one that holds the labels.
    labels: str | None = None
    #: Whether one column of text is all that is needed, so that a file may simply hold a text on each line.
    only_text: bool = False

    @cached_property
    def _keys(self) -> set[str]:
        return {name_key(name) for name in self.names if name != "last"}

    def found_in(self, cells: Sequence[str]) -> int:
        """How many of the names are among the cells."""
        if not self._keys:
            return 0
        found = self._keys.intersection(name_key(cell.lstrip("# ")) for cell in cells if len(cell) < 500)
        # A small number may stand for a position, and so proves nothing.
        return sum(not (key.isdecimal() and int(key) <= max(100, len(cells))) for key in found)


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def take_head(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to judge a table by."""
    head, count, cells = [], 0, 0
    for row in rows:
        head.append(row)
        count, cells = count + bool(filled(row.cells)), cells + len(row.cells)
        if count == 2 * _TOP or (cells > 100_000 and count > 5):
            break
    return head


def build_table(
    origin: str, rows: Iterator[Row], expected: Expected, notify: Notify, unit: str = "line", separator: str = ""
) -> Table:
    """A table from the rows of a text file, or of a sheet if there is no separator."""
    head = take_head(rows)
    top = [Row(row.place, [tidy(cell) for cell in row.cells]) for row in head if filled(row.cells)]
    if not top:
        raise no_rows(origin)
    limits.check_columns(origin, max(len(row.cells) for row in top))
    shape = _Shape([row.cells for row in top])
    first, named = shape.find_start(expected)
    if first:
        notify(f"The table in {origin} starts on {unit} {top[first].place}; what stands above it is skipped.")
    body = top[first + named :]
    if named and body and shape.is_units(body[0].cells):
        notify(f"{unit.capitalize()} {body[0].place} of {origin} holds units or notes, not data, and is skipped.")
        first_place, body = body[0].place + 1, body[1:]
    else:
        first_place = top[first].place + named
    header = top[first].cells if named else []
    usual = Counter(len(row.cells) for row in body or top).most_common(1)[0][0]
    if not separator:
        width = max(len(row.cells) for row in top[first:])
    elif named:
        header = _text_header(header, [row.cells for row in body if len(row.cells) == usual], separator)
        width = len(header)
    else:
        width = usual
    names = unique_names(origin, header + [""] * (width - len(header)), notify) if named else numbered(width)
    data = _without_footer(origin, chain((row for row in head if row.place >= first_place), rows), unit, notify)
    sized = _sized(data, width, usual, top[first].cells if named else None, ragged=not separator)
    return Table(origin, names, in_chunks(origin, sized, width, unit), named, unit, separator)


def _is_value(cell: str) -> bool:
    number = parse_number(cell)
    # A name such as "2theta" starts with a digit too.
    return bool((number and (number.unit in ("", "%", "‰") or " " in cell)) or parse_date(cell))


def _is_object(cell: str) -> bool:
    """Whether a cell is a sentence, a sequence or a molecule, and so unlike a column's name."""
    return len(cell.split()) > 5 or is_dna(cell) or (has_smiles_shape(cell) and (len(cell) > 3 or cell[:2] == "CC"))


class _Shape:
    """The first rows of a table that are not blank, and what the later of them show about its columns."""

    def __init__(self, rows: list[list[str]]) -> None:
        self.rows = rows
        self.later = rows[len(rows) // 2 :][-30:]
        self.usually_filled = median_high(filled(row) for row in self.later)
        self.numeric = []
        for column in range(min(500, max(map(len, self.later)))):
            present = [cell for cell in self._column(column, self.later) if not has_no_value(cell)]
            if present and sum(map(_is_value, present)) >= 0.7 * len(present):
                self.numeric.append(column)

    @staticmethod
    def _column(column: int, rows: Iterable[list[str]]) -> list[str]:
        return [row[column] for row in rows if column < len(row)]

    def _over_numbers(self, row: list[str]) -> list[str]:
        return [row[column] for column in self.numeric if column < len(row) and not has_no_value(row[column])]

    def _is_remark(self, position: int) -> bool:
        row = self.rows[position]
        if row[0].startswith(("#", "%", "//")) or row[0].endswith(":"):
            # NumPy writes its header as a comment.
            below = self.rows[position + 1 : position + 2]
            return len(row) not in (len(self.later[-1]), len(self.later[-1]) + 1) or not (
                below and not below[0][0].startswith(("#", "%", "//")) and not self._is_header(position + 1, False)
            )
        short = len(row) < min(map(len, self.later)) - 1
        return 2 * filled(row) <= self.usually_filled and (short or not any(map(_is_value, self._over_numbers(row))))

    def find_start(self, expected: Expected) -> tuple[int, bool]:
        """The position of the header, or else of the first row of data, and whether it is a header."""
        top = range(min(_TOP, len(self.rows)))
        found = [expected.found_in(self.rows[position]) for position in top]
        if max(found):
            best = [position for position in top if found[position] == max(found)]
            below = best[0] + 1
            if below in best and filled(self.rows[below]) > filled(self.rows[best[0]]) and self._has_words(below):
                return below, True
            return next((p for p in best if not self._is_remark(p) or not self._has_words(p + 1)), best[0]), True
        first = next((position for position in top if not self._is_remark(position)), 0)
        # A row of group names, or of export details, may stand above the names.
        for below in range(first + 1, min(first + 8, len(self.rows) - 1)):
            if self._has_words(below) and len(set(self.rows[below]) - {""}) > len(set(self.rows[first]) - {""}):
                return below, True
        return first, self._is_header(first, expected.header)

    def _has_words(self, position: int) -> bool:
        """Whether a row has words, and nothing but words, above the numbers."""
        if position >= len(self.rows):
            return False
        cells = self._over_numbers(self.rows[position])
        return bool(cells) and not any(map(_is_value, self.rows[position][:500]))

    def _is_header(self, position: int, assumed: bool) -> bool:
        row, below = self.rows[position], self.rows[position + 1 :]
        if not below:
            return not any(_is_value(cell) or _is_object(cell) for cell in row)
        above_numbers = self._over_numbers(row)
        words = sum(not _is_value(cell) for cell in above_numbers)
        if words and (2 * words >= len(above_numbers) or len(set(row)) == len(row)):
            return True
        if above_numbers:
            return self._is_scale(row, below)
        if self.numeric and any(row[column] for column in self.numeric if column < len(row)):
            return False
        for column, cell in enumerate(row[:500]):
            cells = self._column(column, below)
            if cell in cells or (_is_object(cell) and any(map(_is_object, cells))):
                return False
        return assumed or any(all(map(_is_object, self._column(column, below))) for column in range(len(row[:500])))

    def _is_scale(self, row: list[str], below: list[list[str]]) -> bool:
        """Whether numbers name the columns: 0, 1, 2 as pandas writes them, or wavelengths."""

        def steps(cells: list[str]) -> list[float]:
            values = [number.value(".") for cell in cells[:500] if (number := parse_number(cell))]
            return [later - earlier for earlier, later in pairwise(values)]

        def even(gaps: list[float]) -> bool:
            return len(gaps) >= 5 and all(gap and abs(gap - gaps[0]) <= 0.2 * abs(gaps[0]) for gap in gaps)

        counting = [cell for cell in row if cell] == [str(number) for number in range(max(3, filled(row)))]
        return (counting or even(steps(row))) and not any(steps(other) == steps(row) for other in below[:3])

    def is_units(self, row: list[str]) -> bool:
        """Whether the row below the header is one like ",kg,[mm],-"."""
        written = [row[column] for column in self.numeric if column < len(row) and not is_missing(row[column])]
        if not written or self.usually_filled < 2 or any(map(parse_number, row[:500])) or any(map(_is_object, row)):
            return False
        bracketed = all(re.fullmatch(r"[(\[].*[)\]]", cell) for cell in written)
        alone = filled(row) == len(written) and (len(self.numeric) < self.usually_filled or len(set(written)) > 1)
        return bracketed or alone or len(set(self._over_numbers(row))) > 1 or set(row) == {"-"}


def _text_header(header: list[str], body: list[list[str]], separator: str) -> list[str]:
    """The names of the columns of a text file, one for each cell of its usual row."""
    width = len(body[0]) if body else len(header)
    if header[0] == "#" and len(header) == width + 1:
        return header[1:]
    header = [header[0].removeprefix("# "), *header[1:]]
    while len(header) > width and not header[-1]:
        header.pop()
    # R writes no name above its row names.
    if len(header) == width - 1 and separator.isspace() and all(row[-1] for row in body):
        return ["", *header] if len({row[0] for row in body}) == len(body) else header
    return header


def _first_word(cells: list[str]) -> str:
    word = cells[0] if cells and cells[0] else next((cell for cell in cells if cell), "")
    return word[:20].strip(" :").lower()


def _without_footer(origin: str, rows: Iterable[Row], unit: str, notify: Notify) -> Iterator[Row]:
    """The rows, less blank ones and totals at the very end."""
    held: list[Row] = []
    ordinary = set()
    for row in rows:
        word = _first_word(row.cells)
        if word in _SUMMARIES and word not in ordinary and len(row.cells) > 1:
            values = [cell for cell in map(tidy, row.cells) if not has_no_value(cell)][1:]
            if all(map(_is_value, values)) and (word in _TOTALS or held or "" in row.cells):
                held.append(row)
                continue
            ordinary.add(word)
        elif not word and row.cells != [""] and not filled(row.cells):
            held.append(row)
            continue
        if held:
            ordinary.update(_first_word(earlier.cells) for earlier in held)
            yield from held
            held.clear()
        yield row
    for row in held:
        if word := _first_word(row.cells):
            notify(f"{unit.capitalize()} {row.place} of {origin} is a summary ({shown(word)}), and is skipped.")


def _sized(rows: Iterable[Row], width: int, usual: int, header: list[str] | None, ragged: bool) -> Iterator[Row]:
    """Rows of `width` cells. In a sheet, rows are `ragged` by nature; in text, that shows a misplaced separator."""
    for row in rows:
        place, cells, _ = row
        if len(cells) == width and cells[0] and cells != header:
            yield row
        elif not filled(cells):
            if width == 1 or len(cells) > 1:
                yield Row(place, [], EMPTY_ROW)
        elif cells == header and width > 1:
            yield Row(place, cells, "the row repeats the header")
        elif len(cells) == width or ragged or (len(cells) == usual > width and not filled(cells[width:])):
            yield Row(place, (cells + [""] * width)[:width])
        elif not cells[0].startswith("#"):
            yield Row(place, cells, f"the row has {counted(len(cells), 'cell')} instead of {width}")
