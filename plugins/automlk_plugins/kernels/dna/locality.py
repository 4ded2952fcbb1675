"""The locality-improved and codon-improved kernels, which reward runs of nearby matches in aligned sequences."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, View
from automlk_plugins.kernels.dna._base import WindowKernel
from automlk_plugins.preprocessors.dna.letters import UNKNOWN, letter_codes, longest, seems_aligned

_WORD_BITS = 16
_CODON = 3
# Elements in the working arrays of one row against a tile of columns: they stay in the second-level cache.
_TILE_ELEMENTS = 1 << 17


def _aligned_codes(A: Array, B: Array, margin: int) -> tuple[Array, Array]:
    """Letter codes over the positions at which anything can match, with unknown letters on either side."""
    length = min(longest(A), longest(B)) + _CODON
    a, b = (np.pad(letter_codes(X, length), [(0, 0), (margin, margin)], constant_values=UNKNOWN) for X in (A, B))
    return a, b


def _by_tiles(
    against: Callable[[slice], Callable[[int], Array]], shape: tuple[int, int], depth: int, symmetric: bool
) -> Array:
    """The matrix whose K[i, columns] is against(columns)(i), which works on `depth` elements for each column."""
    K = np.empty(shape)
    width = max(64, _TILE_ELEMENTS // depth)

    def fill(columns: slice) -> None:
        row_of_tile = against(columns)

        def fill_rows(rows: slice) -> None:
            for row in range(rows.start, rows.stop):
                K[row, columns] = row_of_tile(row)

        plugin.blockwise(fill_rows, (columns.stop if symmetric else shape[0], 4 * width))
        if symmetric:
            K[columns, : columns.start] = K[: columns.start, columns].T

    for start in range(0, shape[1], width):
        fill(slice(start, min(start + width, shape[1])))
    return K


class LocalityImproved(WindowKernel):
    """mₚ is 1 where two sequences have the same letter at p."""

    name = "locality-improved"
    accepts = plugin.SEQUENCES
    radius = plugin.Choice(4, 2, 1)
    degree = plugin.Choice(4, 3, 2)

    def promise(self, examples: Examples, view: View) -> float:
        return 1.0 if seems_aligned(view) else 0.5

    def window_sums(self, A: Array, B: Array, weights: Array, degree: int) -> Array:
        """Mismatches are found 16 at a time, as a word of bits. A table gives the sum over that word's windows."""
        margin = len(weights) - 1
        stride = _WORD_BITS - margin
        table = _window_table(tuple(weights), degree)
        a, b = (_bit_planes(codes, stride) for codes in _aligned_codes(A, B, margin))

        def against(columns: slice) -> Callable[[int], Array]:
            low, high, unknown = np.ascontiguousarray(b[:, :, columns])

            def row_of_tile(row: int) -> Array:
                own_low, own_high, own_unknown = a[:, :, row, None]
                mismatches = (low ^ own_low) | (high ^ own_high) | unknown | own_unknown
                return np.take(table, mismatches, mode="wrap").sum(axis=0)

            return row_of_tile

        return _by_tiles(against, (len(A), len(B)), 4 * a.shape[1], A is B)


@lru_cache(maxsize=8)
def _window_table(weights: tuple[int, ...], degree: int) -> Array:
    matches = 1 - (np.arange(1 << _WORD_BITS)[:, None] >> np.arange(_WORD_BITS) & 1)
    firsts = range(_WORD_BITS - len(weights) + 1)
    return np.sum([(matches[:, first : first + len(weights)] @ weights) ** float(degree) for first in firsts], axis=0)


def _bit_planes(codes: Array, stride: int) -> Array:
    """(3, words, n): each of the codes' three bits, in overlapping words that start `stride` positions apart."""
    padded = np.pad(codes, [(0, 0), (0, _WORD_BITS - 1)], constant_values=UNKNOWN)
    letters = np.lib.stride_tricks.sliding_window_view(padded, _WORD_BITS, axis=1)[:, ::stride]
    planes = np.packbits([letters & bit for bit in (1, 2, 4)], axis=-1, bitorder="little")
    return np.ascontiguousarray(planes).view("<u2")[..., 0].transpose(0, 2, 1)


class CodonImproved(WindowKernel):
    """mₚ = uₚ(a) · uₚ(b), where uₚ adds the indicator vectors of the letters at p and at p + 3.

    Matches displaced by one codon then count too, and the kernel stays positive semi-definite.
    """

    name = "codon-improved"
    accepts = plugin.SEQUENCES
    radius = plugin.Choice(3, 1)
    degree = plugin.Choice(2, 3)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.6 if seems_aligned(view) else 0.2

    def window_sums(self, A: Array, B: Array, weights: Array, degree: int) -> Array:
        """All in bytes up to the power: a window holds at most 4 (radius + 1)² ≤ 196."""
        a, b = _aligned_codes(A, B, len(weights) - 1 + _CODON)
        length, radius = a.shape[1] - _CODON, len(weights) // 2
        first, second = ((UNKNOWN + 1) * np.arange(length) + letters for letters in (a[:, :length], a[:, _CODON:]))

        def against(columns: slice) -> Callable[[int], Array]:
            indicators = np.eye(UNKNOWN + 1, dtype=np.uint8)[b[columns].T].transpose(0, 2, 1)
            indicators[:, UNKNOWN] = 0
            # One row for each position and letter.
            u = np.ascontiguousarray(indicators[:length] + indicators[_CODON:]).reshape(length * (UNKNOWN + 1), -1)

            def row_of_tile(row: int) -> Array:
                matches = u.take(first[row], axis=0) + u.take(second[row], axis=0)
                # Triangular weights are a running sum of a running sum.
                windows = _running_sums(_running_sums(matches, radius + 1), radius + 1).astype(np.float32)
                return np.einsum(",".join(["pc"] * degree) + "->c", *[windows] * degree)

            return row_of_tile

        return _by_tiles(against, (len(A), len(B)), length, A is B)


def _running_sums(values: Array, count: int) -> Array:
    """The sum of each `count` consecutive rows."""
    total = values[count - 1 :].copy()
    for first in range(count - 1):
        total += values[first : first + len(total)]
    return total


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [LocalityImproved(), CodonImproved()]
