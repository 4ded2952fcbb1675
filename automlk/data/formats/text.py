"""Lines of a text file, whatever its compression, encoding and line ends."""

import bz2
import codecs
import gzip
import io
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from automlk.data import limits
from automlk.data.records import Notify
from automlk.errors import InputError

_COMPRESSED: Final[dict[bytes, Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
_WINDOWS: Final = "automlk-windows-1252"


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Falling back byte by byte needs no look ahead, so one row's accent cannot change the reading of another.
codecs.register_error(_WINDOWS, _as_windows_text)


def format_suffix(path: Path) -> str:
    return uncompressed(path).suffix.lower()


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".bz2", ".xz") else path


def _open_bytes(path: Path) -> Any:
    with path.open("rb") as file:
        start = file.read(8)
    return next((opener for magic, opener in _COMPRESSED.items() if re.match(magic, start)), open)(path, "rb")


def _start(path: Path) -> bytes:
    with _open_bytes(path) as file:
        return bytes(file.read(1 << 16))


def _encoding(start: bytes) -> str:
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding, high, low in (("utf-16-le", start[1::2], start[::2]), ("utf-16-be", start[::2], start[1::2])):
        if high.count(0) > 0.6 * len(high) and low.count(0) < 0.05 * len(low):
            return encoding
    return "utf-8-sig"


def lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line with its number, ending in a line feed unless it is the last."""
    encoding = _encoding(_start(path))
    with io.TextIOWrapper(_open_bytes(path), encoding, _WINDOWS if encoding == "utf-8-sig" else "replace") as file:
        for number, line in enumerate(iter(lambda: file.readline(limits.LINE_LENGTH + 1), ""), 1):
            if len(line) > limits.LINE_LENGTH:
                limits.check(f"Line {number} of {path}", len(line), limits.LINE_LENGTH, "characters", "Shorten it")
            yield number, line


def first_lines(path: Path, notify: Notify) -> list[str]:
    """The first lines that are not blank, after checking that this is text at all."""
    head, size = [], 0
    for _, line in lines(path):
        if line.strip():
            head.append(line)
            size += len(line)
            if len(head) == 200 or (size > 2_000_000 and len(head) > 5):
                break
    sample = "".join(line[:2000] for line in head)
    if len(re.findall(r"[\x00-\x08\x0e-\x19\ufffd]", sample)) > 3 + 0.03 * len(sample):
        raise InputError(f"{path} is not text, nor another format that is read. Save it as CSV, xlsx or Parquet.")
    start = _start(path)
    if _encoding(start) == "utf-8-sig":
        try:
            codecs.getincrementaldecoder("utf-8")().decode(start)
        except UnicodeDecodeError:
            notify(f"{path} is not UTF-8, and is read as Windows-1252. If letters look wrong, save it as UTF-8.")
    return head
