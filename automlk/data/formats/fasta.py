"""FASTA files of DNA or RNA."""

from collections.abc import Iterator
from pathlib import Path
from typing import Final

from automlk.data import limits
from automlk.data.formats.text import lines
from automlk.data.sources import Row, Table, in_chunks
from automlk.errors import InputError
from automlk.plugin.examples import SEQUENCES

SUFFIXES: Final = (".fasta", ".fa", ".fna", ".fas", ".ffn")


def recognise(head: list[str]) -> bool:
    return len(head) > 1 and head[0].startswith(">") and head[1].strip().isalpha()


def read(path: Path) -> Table:
    """The columns "name", the first word of each record's header, and "sequence"."""
    chunks = in_chunks(str(path), _records(path), 2)
    return Table(str(path), ("name", "sequence"), chunks, types={"sequence": SEQUENCES}, identifier="name")


def _records(path: Path) -> Iterator[Row]:
    start, name, size = 0, "", 0
    pieces: list[str] = []
    for number, line in lines(path):
        if line.startswith(">"):
            if start:
                yield Row(start, [name, "".join(pieces)])
            start, name, size, pieces = number, "".join(line[1:].split()[:1]), 0, []
        elif line.strip() and not line.startswith((";", "#")):
            if not start:
                raise InputError(f"Line {number} of {path} comes before any '>' line. Check that the file is FASTA.")
            pieces.append("".join(line.split()))
            size += len(pieces[-1])
            if size > limits.CELL_LENGTH:
                limits.check_cell(f"The sequence on line {start} of {path}", size)
    if start:
        yield Row(start, [name, "".join(pieces)])
