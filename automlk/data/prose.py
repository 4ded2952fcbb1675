"""Telling texts from the names of categories."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np


def is_prose(levels: Sequence[str], sample: Sequence[str], rows: int) -> bool:
    """Whether cells are long and varied, or else mostly different phrases of shared words."""
    # Chinese, Japanese and Thai put no spaces between words.
    lengths = [len(text.split()) + len(re.findall(r"[\u0e00-\u0e7f\u3040-\u9fff]", text)) / 2 for text in sample]
    if np.mean(lengths) >= 3.5 and len(levels) > min(100, 0.3 * rows):
        return True
    return len(levels) > max(10, 0.5 * rows) and _share_of_phrases(levels) >= 0.5


def may_be_prose(levels: Sequence[str]) -> bool:
    return len(levels) >= 20 and _share_of_phrases(levels) >= 0.3


def _share_of_phrases(levels: Sequence[str]) -> float:
    """The share of the levels that have several words, of which one recurs in some of the others but not in most."""
    texts = levels[:: 1 + len(levels) // 2000]
    words = [set(re.findall(r"\b[^\W\d_]{2,}\b", text.lower())) if " " in text else set() for text in texts]
    counts = Counter(word for own in words for word in own)
    phrases = sum(len(own) > 1 and any(1 < counts[word] < 0.8 * len(texts) for word in own) for own in words)
    return phrases / len(texts)
