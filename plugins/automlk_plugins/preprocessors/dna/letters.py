"""DNA letter by letter. Sequences are aligned at their first letter."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array
from automlk_plugins.preprocessors._vocabulary import Counter, count_ids

#: The code of any letter but A, C, G, T and U, and of positions past a sequence's end. It matches nothing.
UNKNOWN = 4

_CODES = np.full(256, UNKNOWN, np.uint8)
_CODES[list(b"ACGTU")] = 0, 1, 2, 3, 3


def longest(sequences: Array) -> int:
    return max(map(len, sequences), default=0)


def seems_aligned(view: plugin.View) -> bool:
    """Windows cut around a site have one length."""
    return view.kind == plugin.SEQUENCES and len(set(map(len, view.data))) == 1


def k_mers(sequences: Array, length: int) -> tuple[Array, Array, Array]:
    """(row, position, letters as a number in base 4) for each run of `length` known letters."""
    spans = np.array([len(sequence) + 1 for sequence in sequences])
    letters = _codes("N".join(sequences) + "N" * length)
    windows = np.lib.stride_tricks.sliding_window_view(letters, length)
    numbers, has_unknown = np.zeros(len(windows), np.int64), np.zeros(len(windows), bool)
    for column in windows.T:
        numbers = 4 * numbers + column % 4
        has_unknown |= column == UNKNOWN
    starts = np.flatnonzero(~has_unknown)
    rows = np.repeat(np.arange(len(sequences)), spans)[starts]
    return rows, starts - (np.cumsum(spans) - spans)[rows], numbers[starts]


def _codes(letters: str) -> Array:
    return _CODES[np.frombuffer(letters.encode("ascii", "replace"), np.uint8)]


def letter_codes(sequences: Array, length: int) -> Array:
    """The first `length` letters of each sequence as (n, length) codes: A, C, G, T and unknown are 0 to 4."""
    padded = "".join(sequence[:length].ljust(length) for sequence in sequences)
    return _codes(padded).reshape(len(sequences), length)


class OneHotLetters(Counter):
    """One bit for each letter at each position. The linear kernel then counts the positions that match."""

    name = "one-hot-letters"
    accepts = plugin.SEQUENCES
    plain = True

    def promise(self, examples: plugin.Examples, view: plugin.View) -> float:
        return 0.6

    def bags(self, X: Array) -> sparse.csr_array:
        codes = letter_codes(X, longest(X))
        rows, positions = np.nonzero(codes != UNKNOWN)
        return count_ids(rows, 4 * positions + codes[rows, positions], len(X))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [OneHotLetters()]
