"""CSV, TSV and tables separated by spaces."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Final

from automlk.data import limits
from automlk.data.cells import name_key
from automlk.data.formats.layout import Expected, build_table
from automlk.data.formats.text import format_suffix, lines
from automlk.data.numerals import parse_number
from automlk.data.records import Notify
from automlk.data.schema import numbered
from automlk.data.sources import Row, Table, in_chunks
from automlk.errors import InputError

# In order of preference. A space stands for any run of spaces and tabs.
_SEPARATORS: Final = ("\t", ";", ",", "|", " ")
_NOT_DATA: Final = re.compile(r'(```\w*|"?sep=(.)"?|\x1a)\s*')


def read(path: Path, head: list[str], expected: Expected, notify: Notify) -> Table:
    declared = _NOT_DATA.fullmatch(head[0])
    if not declared and expected.only_text and _is_list_of_texts(path, head, expected):
        named = expected.found_in(head[:1]) or name_key(head[0]) == "text"
        rows = _whole_lines(path) if format_suffix(path) == ".txt" else split_rows(lines(path), "\t")
        rows = islice((Row(row.place, [" ".join(row.cells)]) for row in rows), int(named), None)
        return Table(str(path), numbered(1), in_chunks(str(path), rows, 1), named=False)
    separator = (declared and declared[2]) or _find_separator(path, head, expected)
    return build_table(str(path), split_rows(lines(path), separator), expected, notify, separator=separator)


def _whole_lines(path: Path) -> Iterator[Row]:
    return (Row(number, [line]) for number, line in lines(path))


def _shows_names(head: list[str], expected: Expected) -> bool:
    """Whether some line has an expected name as one of several cells."""
    return any(
        len(cells := re.split(r'"?[,;|\t]"?', line.strip('"\n'))) > 1 and expected.found_in(cells) for line in head[:60]
    )


def _is_list_of_texts(path: Path, head: list[str], expected: Expected) -> bool:
    if _shows_names(head, expected) or "\t" in head[0]:
        return False
    if format_suffix(path) == ".txt":
        return True
    widths = [{len(row.cells) for row in split_rows(enumerate(head), mark)} for mark in ",;"]
    return all(1 in counts for counts in widths)


def split_rows(numbered_lines: Iterable[tuple[int, str]], separator: str) -> Iterator[Row]:
    """Rows of cells. A blank line has none, and a stray quote harms no line but its own."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_LENGTH + 1))
    source = iter(numbered_lines)
    ahead: deque[tuple[int, str]] = deque()

    def continuing(line: str, taken: list[tuple[int, str]]) -> Iterator[str]:
        yield line.strip().replace("\t", " ") + "\n" if separator == " " else line
        while following := ahead.popleft() if ahead else next(source, None):
            taken.append(following)
            yield following[1]

    while entry := ahead.popleft() if ahead else next(source, None):
        number, line = entry
        if len(line) < 16 and _NOT_DATA.fullmatch(line):
            continue
        if '"' not in line:
            yield Row(number, _split_plainly(line, separator))
            continue
        taken: list[tuple[int, str]] = []
        try:
            cells = next(csv.reader(continuing(line, taken), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            ahead.extendleft(reversed(taken))
            if line.count('"') % 2 or len(line) > limits.CELL_LENGTH:
                cells = _split_plainly(line, separator)
            else:
                cells = next(csv.reader([line.rstrip("\n")], delimiter=separator, skipinitialspace=True))
        yield Row(number, cells)


def _split_plainly(line: str, separator: str) -> list[str]:
    if separator == " ":
        return line.split()
    return [] if line.isspace() and separator not in line else line.rstrip("\n").split(separator)


def _find_separator(path: Path, head: list[str], expected: Expected) -> str:
    """The separator that shows the expected names, and gives the most rows the same number of cells."""
    text = "".join(head)
    if expected.found_in([head[0].strip('"\n')]) and not _shows_names(head, expected):
        return "\t"  # One column, in which commas and spaces separate nothing.
    found, regular = {}, {}
    for separator in _SEPARATORS:
        if separator not in text and separator != ",":
            continue
        rows = [row.cells for row in split_rows(enumerate(head), separator) if row.cells]
        found[separator] = max((expected.found_in(cells) for cells in rows[:60]), default=0)
        widths = Counter(len(cells) for cells in rows if not cells[0].startswith("#")) or Counter([1])
        width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
        regular[separator] = count / widths.total() if width > 1 else 0.0
        if separator == " " and width > 1 and all(parse_number(cell) for cell in rows[-1]) and ", " not in text:
            # Numbers throughout: any commas are inside them.
            regular[separator] += 0.01
    if regular.get(" ", 1) < 0.4:
        # It has only found a word of a longer name.
        found[" "] = 0
    candidates = [separator for separator in found if found[separator] == max(found.values())]
    marks = [separator for separator in candidates if separator != " " and regular[separator] >= 0.4]
    if not marks:
        whole_line = max(found.values()) and "," in candidates
        spaced = " " in candidates and not whole_line and (regular[" "] >= 0.8 or len(candidates) == 1)
        return " " if spaced else "," if "," in candidates else candidates[0]
    if regular.get(" ", 0) > 1 and " " in candidates and "\t" not in marks:
        return " "
    # Commas that only ever stand between digits are decimal marks, if something else separates the cells.
    if len(marks) > 1 and "," in marks and not re.search(r"(?<!\d),|,(?!\d)", text):
        marks.remove(",")
    best = [separator for separator in marks if regular[separator] == max(regular[mark] for mark in marks)]
    if best[:2] == [";", ","]:
        raise InputError(
            f"The cells of {path} could be separated by ';' or by ','. Say which in a first line, such as: sep=;"
        )
    return best[0]
