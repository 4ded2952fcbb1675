"""Giving up on a candidate that a small sample already shows to be hopeless."""

from collections.abc import Callable

import numpy as np

from automlk.evaluation.splits import subsample
from automlk.numerics.products import Array
from automlk.plugin import Examples
from automlk.study.blending import calibrated

#: With fewer rows, a quarter of them tells too little and a whole trial costs little.
FEWEST_ROWS = 1000
_MOST_SAMPLE_ROWS = 600
# Hopeless is this many times the leader's squared error, and this many standard errors above it.
_RATIO = 1.2
_STANDARD_ERRORS = 3.0

#: From rows to their held-out outputs (n, k).
Contender = Callable[[Examples], Array]


def why_hopeless(candidate: Contender, leader: Contender, examples: Examples, seed: int) -> str | None:
    """The reason, if the candidate is far behind the leader when both are fitted on the same sample."""
    sample = examples[subsample(examples, min(len(examples) // 4, _MOST_SAMPLE_ROWS), seed)]
    own, leading = (
        sample.row_weights * ((sample.targets - calibrated(contender(sample), sample)) ** 2).sum(axis=1)
        for contender in (candidate, leader)
    )
    gaps = own - leading
    if sample.groups is not None:
        gaps = np.bincount(np.unique(sample.groups, return_inverse=True)[1], gaps)
    if own.sum() <= _RATIO * leading.sum() or gaps.mean() <= _STANDARD_ERRORS * gaps.std() / np.sqrt(len(gaps)):
        return None
    return f"on {len(sample)} rows its squared error was {own.sum() / leading.sum():.1f} times the leader's"
