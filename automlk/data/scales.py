"""Bare numbers in a column whose unit is a factor: among percentages, 0.8 may be 0.8% or 80%."""

from typing import Final

import numpy as np

from automlk.numerics.products import Array

#: What a number is multiplied by when it is written with this unit.
FACTORS: Final = {"%": 100.0, "‰": 1e3, "k": 1e-3, "K": 1e-3, "M": 1e-6, "Mio": 1e-6, "B": 1e-9, "bn": 1e-9}
# A reading wins if it comes three times nearer to the known values than the other does.
_MARGIN: Final = np.log(3)

Span = tuple[float, ...]


def span_of(values: Array) -> Span:
    """The least and the greatest size of the values that are not 0, or () if there is none."""
    sizes = np.abs(values[np.isfinite(values) & (values != 0)])
    return (float(sizes.min()), float(sizes.max())) if len(sizes) else ()


def factors_by_span(bare: Array, unit: str, span: Span) -> Array:
    """For each bare number other than 0, on its own: 1, the unit's factor, or NaN if the span allows both."""
    low, high = np.log(span)

    def distance(factor: float) -> Array:
        sizes = np.log(np.abs(bare) * factor)
        return np.asarray(np.maximum(0, np.maximum(low - sizes, sizes - high)))

    lead = distance(1) - distance(FACTORS[unit])
    over_a_whole = (np.abs(bare) > 1) & (unit == "%" and span[1] <= 100)
    return np.select([lead > _MARGIN, (lead < -_MARGIN) | over_a_whole], [FACTORS[unit], 1], np.nan)


def factors_by_vote(bare: Array, unit: str, marked: Array) -> Array:
    """The same where there is no span from training: the clear cases decide for the whole column."""
    if not span_of(marked):
        return np.full(len(bare), np.nan)
    votes = factors_by_span(bare, unit, span_of(marked))
    for factor, other in ((1, FACTORS[unit]), (FACTORS[unit], 1)):
        if (votes == factor).sum() > 4 * (votes == other).sum():
            span = span_of(np.concatenate([marked, factor * bare[votes == factor]]))
            # Among bare percentages, 1 is one more of them, but 0.8 need not be.
            dissent = (factors_by_span(bare, unit, span) == other) & ((factor != 1) | (bare != 1))
            return np.where(dissent, np.nan, factor)
    return np.full(len(bare), np.nan)
