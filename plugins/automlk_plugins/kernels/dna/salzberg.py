"""The Salzberg kernel: the locality-improved kernel on log-odds scores in place of letters."""

from collections import Counter
from itertools import product

import numpy as np

from automlk import plugin
from automlk.plugin import Array
from automlk_plugins.kernels.dna._base import WindowKernel
from automlk_plugins.preprocessors.dna.salzberg import POSITION_SCORES

_MOST_COLUMNS = 2048


class Salzberg(WindowKernel):
    """mₚ = sₚ(a) sₚ(b), for the scores of `salzberg-scores`. The sum also runs over the classes that are scored."""

    name = "salzberg"
    accepts = POSITION_SCORES
    tasks = (plugin.CLASSIFICATION,)
    radius = plugin.Choice(1, 2)
    degree = plugin.Choice(3, 1)

    def window_sums(self, A: Array, B: Array, weights: Array, degree: int) -> Array:
        """Multiplied out, this is an inner product of monomials such as sₚ sₚ₊₁², which BLAS computes."""
        monomials = list(_monomials(weights, degree).items())
        step = max(1, _MOST_COLUMNS // (A.shape[1] * A.shape[2]))
        K = np.zeros((len(A), len(B)))
        for first in range(0, len(monomials), step):
            left = _features(A, monomials[first : first + step])
            K += plugin.inner_products(left, left if A is B else _features(B, monomials[first : first + step]))
        return K


def _monomials(weights: Array, degree: int) -> Counter[tuple[int, ...]]:
    """The coefficient of Πᵢ mₚ₊ₒᵢ, by its sorted offsets o, of which the first is 0."""
    coefficients: Counter[tuple[int, ...]] = Counter()
    for places in product(range(len(weights)), repeat=degree):
        coefficients[tuple(sorted(place - min(places) for place in places))] += int(weights[list(places)].prod())
    return coefficients


def _features(scores: Array, monomials: list[tuple[tuple[int, ...], int]]) -> Array:
    columns = []
    for offsets, coefficient in monomials:
        starts = max(0, scores.shape[2] - offsets[-1])
        factors = [scores[:, :, offset : offset + starts] for offset in offsets]
        columns.append(np.sqrt(coefficient) * np.prod(factors, axis=0).reshape(len(scores), -1))
    return np.hstack(columns)


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Salzberg()]
