"""Cells as text: tidying, missing values, and the spellings that mean one thing."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Final

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from automlk.numerics.products import Array

#: One column: an Arrow array of strings or of numbers, null where a cell is blank.
Cells = Any

_MISSING: Final = frozenset(
    {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NAN", "NULL", "null", "<NA>", "NaT", "\\N"}
    | {"#N/A", "#NA", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"}
)
# These are missing among numbers, but may well be the name of a category or a class.
_NO_VALUE: Final = frozenset(
    {"-", "--", "---", "–", "—", ".", "..", "none", "nil", "missing", "unknown", "n.a.", "n.a", "nd", "n.d.", "n/d"}
    | {"-nan", *(word.lower() for word in _MISSING)}
)
TRUTH: Final = {"true": 1, "false": 0, "yes": 1, "no": 0, "y": 1, "n": 0, "t": 1, "f": 0}

_INVISIBLE: Final = {0: None, 0x200B: None, 0xFEFF: None, 0xA0: " ", 0x202F: " "}
_DECIMAL: Final = re.compile(r"[+-]?(0|[1-9]\d{0,14})(\.\d*)?([eE][+-]?\d+)?")


def is_missing(text: str) -> bool:
    return text in _MISSING


def has_no_value(text: str) -> bool:
    """Whether a cell among numbers, dates or booleans is missing."""
    return text.lower() in _NO_VALUE


def as_text(value: Any) -> str:
    """A value from a workbook, a Parquet file or memory as it would be typed."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if is_molecule(value):
        from rdkit import Chem

        return str(Chem.MolToSmiles(value))
    return "" if value is None else str(value)


def is_molecule(value: Any) -> bool:
    """Whether it is an RDKit molecule, found without importing RDKit."""
    return type(value).__module__.startswith("rdkit.") and hasattr(value, "GetAtoms")


def tidy(text: str) -> str:
    if not text.isascii() or "\0" in text:
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return text.strip()


def text_cells(texts: Any) -> Cells:
    """Cells from a list or an Arrow array of strings."""
    trimmed = pc.utf8_trim_whitespace(texts if isinstance(texts, pa.Array) else pa.array(texts, pa.string()))
    return pc.if_else(pc.equal(trimmed, ""), pa.scalar(None, pa.string()), trimmed)


def holds_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type))


def distinct(cells: Cells) -> tuple[list[str], Array]:
    """The different texts of a column, and for each row the position of its own. A blank cell is ""."""
    encoded = cells.dictionary_encode(null_encoding="encode")
    return [tidy(as_text(value)) for value in encoded.dictionary.to_pylist()], encoded.indices.to_numpy()


def each(cells: Cells, read: Callable[[str], Any] = str, dtype: Any = object) -> Array:
    """`read` of every cell's text, called once for each different one."""
    texts, codes = distinct(cells)
    return np.fromiter(map(read, texts), dtype, len(texts))[codes]


def text_at(cells: Cells, row: int) -> str:
    return tidy(as_text(cells[int(row)].as_py()))


def name_key(name: str) -> str:
    """What is left of a column's name without its case and the marks between its words."""
    return re.sub(r"[\s_]+|(?<=[a-z])[-.](?=\w)", "", unicodedata.normalize("NFKC", name).casefold())


def value_key(text: str) -> str:
    """Equal for spellings of one category: 1 and 1.0; Active, ACTIVE and "active."; but not AA and aa."""
    if _DECIMAL.fullmatch(text):
        return repr(float(text) + 0.0)
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    text = text.removesuffix(".") or text
    ordinary = text in (text.lower(), text.upper(), text.title(), text.capitalize())
    return text.lower() if ordinary and (len(text) > 2 or text.lower() in ("no", "ja", "si", "sí")) else text


def usual_spellings(texts: Sequence[str], codes: Array) -> list[str]:
    """For each text, the commonest spelling of its value in the column."""
    counts = np.bincount(codes, minlength=len(texts))
    keys = [value_key(text) for text in texts]
    usual: dict[str, str] = {}
    for position in np.argsort(-counts, kind="stable").tolist():
        usual.setdefault(keys[position], texts[position])
    return [text if is_missing(text) else usual[key] for text, key in zip(texts, keys, strict=True)]


def speller(known: Iterable[str]) -> Callable[[str], str]:
    """A function that gives a text's known spelling, or else the text."""
    by_key = defaultdict(list)
    for text in known:
        by_key[value_key(text)].append(text)

    def spell(text: str) -> str:
        spellings = by_key.get(value_key(text), ())
        return spellings[0] if len(spellings) == 1 else text

    return spell
