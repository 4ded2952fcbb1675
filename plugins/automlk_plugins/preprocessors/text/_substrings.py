"""Counting the substrings of one length."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from automlk_plugins.preprocessors._vocabulary import count_ids, scramble

# Strings that are hashed together, so that the working arrays stay small.
_BATCH = 128


def substring_bags(strings: Sequence[str], length: int) -> sparse.csr_array:
    """How often each run of `length` characters occurs in each string, overlaps included."""
    batches = (strings[start : start + _BATCH] for start in range(0, len(strings), _BATCH))
    return sparse.vstack([_count_substrings(batch, length) for batch in batches], format="csr")


def _count_substrings(strings: Sequence[str], length: int) -> sparse.csr_array:
    characters = np.frombuffer("".join(strings).encode("utf-32-le", "surrogatepass"), "<u4")
    row_of = np.repeat(np.arange(len(strings)), [len(string) for string in strings])
    starts = max(0, len(characters) - length + 1)
    ids = np.zeros(starts, np.uint64)
    for offset in range(length):
        ids = scramble(ids + characters[offset : offset + starts])
    within_one = np.flatnonzero(row_of[:starts] == row_of[length - 1 :])
    return count_ids(row_of[within_one], ids[within_one], len(strings))
