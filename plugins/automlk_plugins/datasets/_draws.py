"""Seeded draws of a training part."""

import numpy as np

from automlk.plugin import Array


def stratified_draw(y: Array, n_train: int, seed: int) -> tuple[Array, Array]:
    """(training rows, test rows), both shuffled: `n_train` rows in the class shares of y (n,), and the rest."""
    _, class_of, sizes = np.unique(y, return_inverse=True, return_counts=True)
    quotas, remainders = np.divmod(sizes * n_train, len(y))
    # The places that rounding down leaves over go to the classes that lost most by it.
    quotas[np.argsort(-remainders, kind="stable")[: n_train - quotas.sum()]] += 1

    rng = np.random.default_rng(seed)
    in_training = np.zeros(len(y), bool)
    for label, quota in enumerate(quotas):
        in_training[rng.permutation(np.flatnonzero(class_of == label))[:quota]] = True
    order = rng.permutation(len(y))
    return order[in_training[order]], order[~in_training[order]]


def distinct_rows(keys: Array, y: Array) -> tuple[Array, int]:
    """The first row of each key whose rows all agree on y, in order; and the number of rows that disagree."""
    _, first, key_of = np.unique(keys, return_index=True, return_inverse=True)
    disputed = np.isin(key_of, key_of[y != y[first][key_of]])
    return np.sort(first[~disputed[first]]), int(disputed.sum())
