"""Weka's ARFF, dense and sparse. SciPy's reader takes neither sparse rows nor strings, and names no lines."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Final

from automlk.data.formats.text import lines
from automlk.data.records import Notify
from automlk.data.schema import CATEGORY
from automlk.data.sources import Row, Table, in_chunks, unique_names
from automlk.data.wording import counted
from automlk.errors import InputError

_QUOTED: Final = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE: Final = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# A value runs to the next comma or comment that is outside quotes.
_VALUE: Final = re.compile(rf"\s*+((?:\d++\s++)?(?:{_QUOTED})\s*+|[^,%]*+)(,|%.*|$)")
_ESCAPES: Final = {"n": "\n", "t": "\t", "r": "\r"}


def read(path: Path, notify: Notify) -> Table:
    content = ((number, text) for number, line in lines(path) if (text := line.strip()) and text[0] != "%")
    header, nominal, defaults = [], [], []
    for number, line in content:
        if line.lower().startswith("@data"):
            break
        if attribute := _ATTRIBUTE.match(line):
            if attribute[2].lower().startswith("relational"):
                raise InputError(f"Line {number} of {path} declares a relational attribute. Flatten it into columns.")
            header.append(_unquoted(attribute[1]))
            nominal.append(attribute[2].startswith("{"))
            defaults.append(_unquoted(_values(attribute[2][1:].rpartition("}")[0])[0]) if nominal[-1] else "0")
        elif not line.lower().startswith("@relation"):
            raise InputError(f"Line {number} of {path} should start with @attribute or @data. Mend the ARFF header.")
    if not header:
        raise InputError(f"{path} declares no @attribute. Mend the ARFF header.")
    names = unique_names(str(path), header, notify)
    types = {name: CATEGORY for name, declared in zip(names, nominal, strict=True) if declared}
    target = next((name for name in names if name.lower() == "class"), names[-1])
    return Table(
        str(path), names, in_chunks(str(path), _rows(content, defaults), len(names)), types=types, target=target
    )


def _unquoted(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
    return "" if value == "?" else value


def _values(line: str) -> list[str]:
    values, position = [], 0
    while match := _VALUE.match(line, position):
        values.append(match[1])
        if match[2] != ",":
            break
        position = match.end()
    return values


def _rows(content: Iterator[tuple[int, str]], defaults: list[str]) -> Iterator[Row]:
    width = len(defaults)
    for number, line in content:
        if line.startswith("{"):
            cells, fault = list(defaults), "" if "}" in line else "the row has no closing brace"
            for pair in filter(str.strip, _values(line[1:].rpartition("}")[0])):
                index, _, value = pair.replace("\t", " ").partition(" ")
                if index.isdecimal() and int(index[:10]) < width:
                    cells[int(index)] = _unquoted(value)
                else:
                    fault = "the row names a column that is not declared"
        else:
            values = _values(line) if re.search("['\"%]", line) else line.split("," if "," in line else None)
            cells = [_unquoted(value) for value in values]
            fault = "" if len(cells) == width else f"the row has {counted(len(cells), 'cell')} instead of {width}"
        yield Row(number, cells, fault)
