"""Excel workbooks, new and old."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from automlk.data import limits
from automlk.data.cells import as_text
from automlk.data.formats.layout import Expected, build_table, filled, take_head
from automlk.data.numerals import rescaled
from automlk.data.records import Notify
from automlk.data.sources import Row, Table, no_rows
from automlk.data.wording import shown

#: Starts afresh on the values of one sheet, row by row.
Sheet = Callable[[], Iterable[Sequence[Any]]]


def read_xlsx(path: Path, expected: Expected, notify: Notify) -> Table:
    import openpyxl

    with zipfile.ZipFile(path) as archive:
        limits.check_size(str(path), size=sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings():
        # Its warnings are about styles and extensions, which are not read.
        warnings.simplefilter("ignore")
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)

    def values(sheet: Any) -> Iterator[list[Any]]:
        return ([_as_shown(cell.value, cell.number_format) for cell in row] for row in sheet.iter_rows())

    sheets = {}
    for sheet in book.worksheets:
        if sheet.sheet_state == "visible":
            # Some programs state a wrong size, which would cut rows off.
            sheet.reset_dimensions()
            sheets[sheet.title] = partial(values, sheet)
    return _best_table(path, sheets, expected, notify)


def read_xls(path: Path, expected: Expected, notify: Notify) -> Table:
    import xlrd

    book = xlrd.open_workbook(path, logfile=io.StringIO(), ragged_rows=True, formatting_info=True)

    def value(cell: Any) -> Any:
        if cell.ctype == xlrd.XL_CELL_DATE:
            return xlrd.xldate_as_datetime(cell.value, book.datemode)
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return bool(cell.value)
        if cell.ctype == xlrd.XL_CELL_NUMBER:
            style = book.format_map.get(book.xf_list[cell.xf_index].format_key)
            return _as_shown(cell.value, style and style.format_str)
        return "#N/A" if cell.ctype == xlrd.XL_CELL_ERROR else cell.value

    def values(sheet: Any) -> Iterator[list[Any]]:
        return ([value(cell) for cell in row] for row in sheet.get_rows())

    sheets = {sheet.name: partial(values, sheet) for sheet in book.sheets() if not sheet.visibility}
    return _best_table(path, sheets, expected, notify)


def _as_shown(value: Any, style: str | None) -> Any:
    """A percent cell stores 0.8 and shows 80%. A sign in quotes or after a backslash is mere decoration."""
    if style and "%" in style and type(value) in (int, float):
        return _text(rescaled(value, 100 if "%" in re.sub(r'"[^"]*"|[\\_*].', "", style) else 1)) + "%"
    return value


def _text(value: Any) -> str:
    text = as_text(value)
    # A stored 1.234 is never a thousand, whatever the cells typed as text suggest.
    return text + "0" if isinstance(value, float) and text[-4:-3] == "." and "e" not in text else text


def _rows(sheet: Sheet) -> Iterator[Row]:
    for place, values in enumerate(sheet(), 1):
        cells = [_text(value) for value in values]
        while cells and not cells[-1].strip():
            cells.pop()
        yield Row(place, cells)


def _best_table(path: Path, sheets: Mapping[str, Sheet], expected: Expected, notify: Notify) -> Table:
    """The first sheet that has the expected names, and is not much smaller than the others that do."""
    found, sizes = {}, {}
    for title, sheet in sheets.items():
        head = take_head(_rows(sheet))
        if size := sum(filled(row.cells) for row in head):
            found[title], sizes[title] = max(expected.found_in(row.cells) for row in head), size
    if not sizes:
        raise no_rows(str(path))
    fitting = [title for title in found if found[title] == max(found.values())]
    chosen = next(title for title in fitting if 3 * sizes[title] >= max(sizes[other] for other in fitting))
    if len(sizes) > 1:
        notify(f"Reading the sheet {shown(chosen)} of {path}. To use another, save it as a file of its own.")
    return build_table(str(path), _rows(sheets[chosen]), expected, notify, unit="row")
