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


def letter_codes(sequences: Array, length: int) -> Array:
    """The first `length` letters of each sequence as (n, length) codes: A, C, G, T and unknown are 0 to 4."""
    padded = "".join(sequence[:length].ljust(length) for sequence in sequences)
    return _CODES[np.frombuffer(padded.encode("ascii", "replace"), np.uint8)].reshape(len(sequences), length)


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
