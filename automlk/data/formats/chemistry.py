"""SMILES files and SDF."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Final

from automlk.data import limits
from automlk.data.formats import delimited
from automlk.data.formats.layout import Expected
from automlk.data.formats.text import lines
from automlk.data.molecules import has_smiles_shape
from automlk.data.records import Notify
from automlk.data.schema import numbered
from automlk.data.sources import EMPTY_ROW, Row, Table, in_chunks, unique_names
from automlk.plugin.examples import MOLECULES

_SPACED: Final = re.compile(r"(\S*(?: \|[^|]*\|)?)\s*(.*)")
_FIELD: Final = re.compile(r">.*?<(.+)>")


def read_smiles(path: Path, head: list[str], expected: Expected, notify: Notify) -> Table:
    """Lines of a SMILES, then perhaps a name and further columns. With a header, it is an ordinary table."""
    head = [line for line in head if not line.startswith("#")] or head
    first = re.split(r"[\s,;]+", head[0].strip().replace('"', ""))
    if not has_smiles_shape(first[0]) and ("smiles" in head[0].lower() or expected.found_in(first)):
        table = delimited.read(path, head, replace(expected, names=[*expected.names, first[0]]), notify)
        return replace(table, identifier=next((name for name in table.names if name.lower() in ("name", "id")), None))
    mark = next((mark for mark in "\t," if 2 * sum(mark in line.split(" ")[0] for line in head) > len(head)), None)
    widths = Counter(len(_split(line, mark)) for line in head)
    usual, count = widths.most_common(1)[0]
    # Between spaces, a varying number of words is a name such as "acetic acid".
    width = max(2, max(widths) if mark else usual if count >= 0.8 * len(head) else 2)

    def rows() -> Iterator[Row]:
        blank: list[Row] = []
        for number, line in lines(path):
            if line.isspace():
                # Where molecules have no names, only its place ties a prediction to its molecule.
                blank += [Row(number, [], EMPTY_ROW)] * (usual == 1)
            elif not line.startswith("#"):
                cells = _split(line, mark)
                if not mark and len(cells) > usual and _is_rest_of_smiles(cells[1]):
                    cells[:2] = [" ".join(cells[:2])]
                cells += [""] * width
                yield from blank
                blank.clear()
                yield Row(number, [*cells[: width - 1], " ".join(cells[width - 1 :])])

    names = ("smiles", "name", *numbered(width)[2:])
    return Table(str(path), names, in_chunks(str(path), rows(), width), types={"smiles": MOLECULES}, identifier="name")


def _split(line: str, mark: str | None) -> list[str]:
    if mark:
        return line.rstrip("\n").split(mark)
    smiles, rest = _SPACED.findall(line.strip())[0]
    return [smiles, *rest.split()]


def _is_rest_of_smiles(word: str) -> bool:
    return not word[0].isdigit() and has_smiles_shape("C" + word) and not re.fullmatch(r"[A-Z]+-?\d{2,}", word)


def _records(path: Path) -> Iterator[tuple[int, str, dict[str, str]]]:
    """The first line's number, the connection table and the data fields of each record."""
    start, size = 1, 0
    record: list[str] = []
    for number, line in lines(path):
        if line.startswith("$$$$"):
            yield start, *_parts(record)
            start, size, record = number + 1, 0, []
        else:
            record.append(line)
            size += len(line)
            if size > limits.LINE_LENGTH:
                limits.check(f"The record on line {start} of {path}", size, limits.LINE_LENGTH, "characters", "Mend it")
    if "".join(record).strip():
        yield start, *_parts(record)


def _parts(record: list[str]) -> tuple[str, dict[str, str]]:
    end = next((place + 1 for place, line in enumerate(record) if line.startswith("M  END")), len(record))
    fields: dict[str, list[str]] = {}
    value = None
    for line in record[end:]:
        # A value such as ">10000" starts like a field's header, but no blank line comes before it.
        if not value and (header := _FIELD.match(line)):
            value = fields.setdefault(header[1], [])
        elif not line.strip():
            value = None
        elif value is not None:
            value.append(line.strip())
    return "".join(record[:end]), {name: " ".join(parts) for name, parts in fields.items()}


def read_sdf(path: Path, expected: Expected, notify: Notify) -> Table:
    """The columns "smiles" and "name", from each structure and its title, and one for each data field."""
    from rdkit import Chem, rdBase

    every = dict.fromkeys(name for _, _, fields in _records(path) for name in fields)
    # The structure is the authority; a field that repeats it would only count it twice.
    kept = [name for name in every if "smiles" not in name.lower() or name in expected.names]
    kept = [name for name in kept if name != "smiles"]
    names = unique_names(str(path), ["smiles", "title" if "name" in map(str.lower, kept) else "name", *kept], notify)

    def rows() -> Iterator[Row]:
        for start, block, fields in _records(path):
            with rdBase.BlockLogs():
                molecule = Chem.MolFromMolBlock(block)
            smiles = "" if molecule is None else Chem.MolToSmiles(molecule)
            cells = [smiles, block.partition("\n")[0], *(fields.get(name, "") for name in kept)]
            yield Row(start, cells, "" if smiles else "the structure is empty or not valid")

    chunks = in_chunks(str(path), rows(), len(names))
    return Table(str(path), names, chunks, types={"smiles": MOLECULES}, identifier=names[1])
