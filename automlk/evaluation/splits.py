"""Drawing rows without breaking groups or losing a class."""

import numpy as np

from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, Examples

_FEWEST_OF_A_CLASS = 50


def subsample(examples: Examples, size: int, seed: int) -> Array:
    """About `size` sorted rows with the classes in proportion, and at least a few of each.

    Groups are taken whole, except that one which alone would fill a tenth of the sample is drawn from row by row.
    """
    n = len(examples)
    if size >= n:
        return np.arange(n)
    rng = np.random.default_rng(seed)
    position = rng.random(n)
    if examples.groups is not None:
        _, first, group_of, sizes = np.unique(
            examples.groups, return_index=True, return_inverse=True, return_counts=True
        )
        position = np.where(sizes[group_of] > size / 10, position, position[first][group_of])
    classified = examples.task == CLASSIFICATION and examples.y is not None
    strata = examples.labels if classified else np.zeros(n, int)
    chosen, fewest = [], max(2, min(_FEWEST_OF_A_CLASS, size // (10 * len(np.unique(strata)))))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        count = max(round(len(rows) * size / n), fewest)
        chosen.append(rows[np.argsort(position[rows], kind="stable")[:count]])
    return np.sort(np.concatenate(chosen))
