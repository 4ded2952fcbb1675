"""Splitting text into words, and counting them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache, lru_cache

import numpy as np
from scipy import sparse

from automlk.plugin import Array
from automlk_plugins.preprocessors._vocabulary import count_lists

#: Distinct words for which each slow function of a word remembers its answer.
CACHED_WORDS = 1 << 18


@cache
def _word_pattern() -> re.Pattern[str]:
    # Python's \w leaves out combining marks, without which the words of Indic scripts fall apart.
    marks = "".join(chr(code) for code in range(0x300, 0x10000) if unicodedata.category(chr(code))[0] == "M")
    return re.compile(rf"[\w{marks}]+")


def words(text: str) -> list[str]:
    """The runs of letters and digits, in lower case."""
    return _word_pattern().findall(unicodedata.normalize("NFKC", text).lower().replace("_", " "))


def rewrite_words(texts: Array, change: Callable[[str], str]) -> Array:
    """Each text as its changed words, with a space between them."""
    return np.array([" ".join(map(change, words(text))) for text in texts], object)


def word_bags(documents: Iterable[Iterable[str]]) -> sparse.csr_array:
    """How often each word occurs in each list of words."""
    ids, counts = [], []
    for tally in map(Counter, documents):
        ids.append(np.fromiter(map(_word_id, tally), np.uint64))
        counts.append(np.fromiter(tally.values(), np.int32))
    return count_lists(ids, counts)


@lru_cache(CACHED_WORDS)
def _word_id(word: str) -> int:
    return int.from_bytes(hashlib.blake2b(word.encode(), digest_size=8).digest(), "little")
