"""Telling what a column holds."""

import re
from typing import Final

import numpy as np

from automlk.data.cells import TRUTH, Cells, distinct, has_no_value, holds_text, is_missing, usual_spellings, value_key
from automlk.data.dates import date_order, parse_date
from automlk.data.measurements import why_not_numbers
from automlk.data.molecules import canonical, has_smiles_shape
from automlk.data.numerals import are_numbers, read_numbers
from automlk.data.prose import is_prose
from automlk.data.schema import BOOLEAN, CATEGORY, DATE, NUMBER, Column
from automlk.numerics.products import Array
from automlk.plugin.examples import MOLECULES, SEQUENCES, TEXT

# Columns that are not used, and why.
IDENTIFIER: Final = "identifier"
CONSTANT: Final = "constant"
EMPTY: Final = "empty"
UNREADABLE: Final = "unreadable"
RELATION: Final = "signs such as > and =, which describe the measurement"

#: The IUPAC letters for nucleotides, and the gap.
DNA: Final = re.compile(r"[ACGTUNRYSWKMBDHV-]+")
_BOOLEAN_WORDS: Final = ({"true", "false", "yes", "no"}, {"y", "n", "yes", "no"}, {"t", "f", "true", "false"})
_SIGNS: Final = frozenset({"=", "<", ">", "<=", ">=", "~", "≤", "≥"})
_KEY_WORDS: Final = frozenset({"id", "identifier", "uuid", "cid", "sid", "accession", "barcode", "molregno"})
_NAMING_WORDS: Final = frozenset({"name", "no", "nr", "number", "key", "code", "sample", "row", "subject", "patient"})
_TIME_WORDS: Final = frozenset({"x", "t", "time", "day", "week", "month", "year", "hour", "step", "dose", "age"})


def name_words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) or [""]


def is_key_name(name: str) -> bool:
    """Whether a column is called something like "id" or "Compound ID"."""
    words = name_words(name)
    return words[-1] in _KEY_WORDS or words[0] == "id" or words in (["name"], ["unnamed", "0"])


def is_dna(text: str) -> bool:
    text = text.upper()
    if len(text) < 8 or not DNA.fullmatch(text):
        return False
    # Without this, a chain such as CCCCCCCCN would pass.
    return sum(map(text.count, "ACGTUN-")) >= 0.9 * len(text) and bool(set(text) & set("AGTU"))


def guess_column(name: str, cells: Cells, decimal: str, declared: str = "", leading: bool = False) -> Column:
    """How to read a column. It is `leading` if it is the first of several, where a row counter would stand."""
    if declared and declared != CATEGORY:
        return Column(name, declared)
    numbers = read_numbers(cells, decimal)
    if not declared and are_numbers(cells, numbers):
        known = numbers.values[~np.isnan(numbers.values)]
        if _numbers_identify(name, cells, known, leading):
            return Column(name, IDENTIFIER)
        if len(known) == len(cells) and known.min() == known.max():
            return Column(name, CONSTANT)
        return Column(name, NUMBER, decimal, numbers.unit, lenient=bool(numbers.unreadable.any()))
    texts, codes = distinct(cells)
    present = ~np.array([is_missing(text) for text in texts])[codes]
    if not present.any():
        return Column(name, EMPTY)
    rows = np.flatnonzero(present)
    sample = _sample(texts, codes[rows])
    if kind := string_kind(name, sample):
        return Column(name, kind)
    if len(texts) == 1:
        return Column(name, CONSTANT)
    valued = [text for text in sample if not has_no_value(text)]
    if not declared and sum(bool(parse_date(text)) for text in valued) > 0.8 * len(valued):
        lenient = not all(has_no_value(text) or parse_date(text) for text in texts)
        return Column(name, DATE, date_order=date_order(texts), lenient=lenient)
    levels = sorted({text for text in usual_spellings(texts, codes) if not is_missing(text)})
    kind = _kind_of_words(name, levels, sample, len(rows))
    kind = CATEGORY if declared and kind in (IDENTIFIER, UNREADABLE) and len(levels) < len(rows) else kind
    return Column(name, kind, levels=tuple(levels) if kind == CATEGORY else ())


def _sample(texts: list[str], codes: Array) -> list[str]:
    return [texts[code] for code in codes[np.linspace(0, len(codes) - 1, min(200, len(codes))).astype(int)]]


def sample_of(cells: Cells) -> list[str]:
    """Up to 200 cells that are not missing, from all over the column."""
    texts, codes = distinct(cells)
    return _sample(texts, codes[~np.array([is_missing(text) for text in texts])[codes]])


def as_objects(column: Column, cells: Cells) -> Column:
    """For strings that are the only input: as a category, those that seldom repeat would teach nothing."""
    if column.type not in (CATEGORY, IDENTIFIER) or not holds_text(cells):
        return column
    sample = sample_of(cells)
    kinds = set(sample)
    if len(kinds) <= 0.5 * len(sample) and not (len(kinds) > 10 and any(" " in text for text in kinds)):
        return column
    if all(re.fullmatch("[ACGTU]+", text.upper()) for text in kinds):
        return Column(column.name, SEQUENCES)
    parsed = sum(has_smiles_shape(text) and bool(canonical(text)[0]) for text in kinds)
    return Column(column.name, MOLECULES if parsed > 0.5 * len(kinds) else TEXT)


def string_kind(name: str, sample: list[str]) -> str:
    """MOLECULES or SEQUENCES, if that is what these cells are."""
    if sum(map(is_dna, sample)) > 0.8 * len(sample) and not is_key_name(name):
        return SEQUENCES
    if "smiles" in name.lower() and any(map(has_smiles_shape, sample)):
        return MOLECULES
    shaped = [text for text in sample if has_smiles_shape(text)]
    # Codes such as NO, CO and BB parse too.
    varied = len(set(shaped)) >= min(5, len(sample)) and sum(map(len, shaped)) >= 3 * len(shaped)
    chemical = varied and any(re.search(r"CC|c\d|C[(=#]", text) for text in shaped)
    if not chemical or len(shaped) <= 0.6 * len(sample):
        return ""
    tried = shaped[:: 1 + len(shaped) // 40]
    return MOLECULES if sum(bool(canonical(text)[0]) for text in tried) > 0.5 * len(tried) else ""


def _numbers_identify(name: str, cells: Cells, values: Array, leading: bool) -> bool:
    words, keyed = name_words(name), is_key_name(name)
    suspect = keyed or words[-1] in _NAMING_WORDS or words == ["index"]
    if not (suspect or leading) or len(values) < 5 or (values != np.round(values)).any():
        return False
    # Counted as written, since long keys lose digits as floats.
    levels = len(cells.drop_null().unique())
    if keyed and levels > min(max(20, 0.05 * len(values)), 0.9 * len(values)):
        return True
    if suspect:
        return levels == len(values)
    return bool(values[0] in (0, 1) and (np.diff(values) == 1).all() and not _TIME_WORDS.intersection(words))


def _kind_of_words(name: str, levels: list[str], sample: list[str], rows: int) -> str:
    if len(levels) < 20:
        words = {value_key(level).lower() for level in levels if not has_no_value(level)}
        if any(words <= allowed for allowed in _BOOLEAN_WORDS) and {TRUTH[word] for word in words} == {0, 1}:
            return BOOLEAN
        signs = {level.strip("'") for level in levels}
        if signs <= _SIGNS and ("=" in signs or {"relation", "qualifier", "operator"}.intersection(name_words(name))):
            return RELATION
    unique = rows >= 5 and len(levels) >= 0.9 * rows
    if is_key_name(name) and (unique or len(levels) > max(20, 0.05 * rows)):
        return IDENTIFIER
    if unique and name_words(name)[-1] in _NAMING_WORDS:
        return IDENTIFIER
    if (unique or len(levels) > max(20, min(100, 0.3 * rows))) and why_not_numbers(sample):
        return UNREADABLE
    if is_prose(levels, sample, rows):
        return TEXT
    return IDENTIFIER if unique else CATEGORY
