"""File formats. Each module opens one as a Table or a Matrix."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from automlk.data.formats import arff, arrays, challenge, chemistry, delimited, fasta, libsvm, parquet, workbook
from automlk.data.formats.layout import Expected
from automlk.data.formats.text import first_lines, format_suffix
from automlk.data.records import Notify
from automlk.data.sources import Chunk, Matrix, Table
from automlk.errors import AutomlkError, InputError


def open_file(path: Path, expected: Expected, notify: Notify, training: bool = True) -> Table | Matrix:
    """Open a file by its content, or else its extension. `training` says that its labels are wanted."""
    with _reading(path):
        source = _open(path, expected, notify, training)
    return replace(source, chunks=_guarded(path, source.chunks)) if isinstance(source, Table) else source


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except AutomlkError:
        raise
    except Exception as error:  # Each library has errors of its own for a damaged file, down to KeyError.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {path}: {os.strerror(error.errno)}. Check the path.") from error
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"Cannot read {path}, which seems damaged ({detail}). Save or copy it again.") from error


def _guarded(path: Path, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    with _reading(path):
        yield from chunks


def _open(path: Path, expected: Expected, notify: Notify, training: bool) -> Table | Matrix:
    if path.is_dir():
        return challenge.read_folder(path, notify, training)
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a pipe or a device. Save its content to a file, and give that.")
    with path.open("rb") as file:
        start = file.read(8)
    suffix = format_suffix(path)
    if start.startswith(b"PK\x03\x04"):
        with zipfile.ZipFile(path) as archive:
            members = archive.namelist()
        if any(member.startswith("xl/workbook.xml") for member in members):
            return workbook.read_xlsx(path, expected, notify)
        if members and all(member.endswith(".npy") for member in members):
            return arrays.read_npz(path, expected.labels)
        raise InputError(f"{path} is an archive or a kind of workbook that is not read. Unpack it, or save it as CSV.")
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return workbook.read_xls(path, expected, notify)
    if start.startswith(b"\x93NUMPY"):
        return arrays.read_npy(path)
    if suffix == ".mat":
        return arrays.read_mat(path, expected.labels)
    if suffix in (".parquet", ".pq") or (start.startswith(b"PAR1") and not start[4:].decode("latin-1").isprintable()):
        return parquet.read(path, notify)
    if challenge.is_part(path):
        return challenge.read_part(path, notify, training)
    return _open_text(path, suffix, expected, notify)


def _open_text(path: Path, suffix: str, expected: Expected, notify: Notify) -> Table | Matrix:
    head = first_lines(path, notify)
    if not head:
        raise InputError(f"{path} is empty. Check that it is the right file and was saved whole.")
    if suffix == ".arff" or any(line.lower().startswith("@relation") for line in head[:3]):
        return arff.read(path, notify)
    if suffix in (".sdf", ".sd", ".mol"):
        return chemistry.read_sdf(path, expected, notify)
    if suffix in (".smi", ".smiles", ".ism", ".cxsmiles"):
        return chemistry.read_smiles(path, head, expected, notify)
    if suffix in fasta.SUFFIXES or fasta.recognise(head):
        return fasta.read(path)
    if suffix in libsvm.SUFFIXES or libsvm.recognise(head):
        return libsvm.read(path)
    if suffix in (".json", ".jsonl", ".xml", ".html") or head[0].lower().startswith(("<?xml", "<html", "<!doctype")):
        raise InputError(f"{path} is JSON, XML or a web page, which are not read. Save the table as CSV.")
    return delimited.read(path, head, expected, notify)
