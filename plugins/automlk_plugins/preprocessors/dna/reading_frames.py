"""Codon usage on either side of a site."""

from itertools import product

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.dna.letters import k_mers, seems_aligned

_SIDES, _FRAMES, _CODONS = ("before", "after"), range(3), ["".join(codon) for codon in product("ACGT", repeat=3)]
_NAMES = tuple(f"{codon} {side}, frame {frame}" for side, frame, codon in product(_SIDES, _FRAMES, _CODONS))


class ReadingFrames(plugin.Preprocessor):
    """The square root of each codon's count, in each reading frame, before and after the middle of a sequence.

    Coding DNA favours some codons and has no stop codon, but in one frame only, so these 384 columns show where
    coding starts or ends. The codon at the very middle is taken for the site, and sets frame 0. It is left out,
    with those that overlap it, because it would hide whether the same codon occurs elsewhere.
    """

    name = "reading-frames"
    accepts = plugin.SEQUENCES
    gives = plugin.VECTORS
    prior = True

    def promise(self, examples: Examples, view: View) -> float:
        return 1.0 if seems_aligned(view) else 0.2

    def transform(self, state: State, X: Array) -> Array:
        rows, positions, codons = k_mers(X, 3)
        offsets = positions - np.array([len(sequence) // 2 for sequence in X])[rows]
        shape = (len(X), len(_SIDES), len(_FRAMES), len(_CODONS))
        cells = np.ravel_multi_index((rows, offsets > 0, offsets % 3, codons), shape)[np.abs(offsets) >= 3]
        return np.sqrt(np.bincount(cells, minlength=np.prod(shape))).reshape(len(X), -1)

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...]:
        return _NAMES


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [ReadingFrames()]
