"""Recognising equal rows, and equal data sets."""

import hashlib
import pickle
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from automlk.numerics.products import Array
from automlk.plugin.examples import Examples

# Sparse rows with more columns than this are too rich to repeat by chance.
_NARROW = 100


def group_copies(examples: Examples) -> tuple[Examples, int]:
    """The examples with copies joined into their groups, and the number of rows that repeat an earlier one."""
    keys = _row_keys(examples)
    distinct, copy_of = np.unique(keys, return_inverse=True)
    repeats = len(keys) - len(distinct)
    if not repeats or _repeats_by_chance(examples, repeats):
        return examples, 0
    groups = copy_of if examples.groups is None else _joined(copy_of, examples.groups)
    return replace(examples, groups=_in_order_of_appearance(groups)), repeats


def digest(examples: Examples) -> str:
    """A SHA-256 of the views, labels, weights and groups."""
    total = hashlib.sha256()
    for name, view in examples.views.items():
        total.update(repr((name, view.kind, view.data.shape, list(getattr(view.data, "columns", ())))).encode())
        total.update(_view_keys(view.data).tobytes())
    for values in (examples.y, examples.weights, examples.groups):
        total.update(b"none" if values is None else np.asarray(values, np.float64).tobytes())
    return total.hexdigest()


def _mixed(keys: Array) -> Array:
    """SplitMix64's finaliser: every bit of a key moves about half the bits of its result."""
    keys = (keys ^ (keys >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    keys = (keys ^ (keys >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return keys ^ (keys >> np.uint64(31))


def _placed(keys: Array, places: Any) -> Array:
    """Keys that also depend on their column numbers, so that their sum is a key for the row."""
    return _mixed(_mixed(keys) + _mixed(np.array(places, np.uint64, ndmin=1) + np.uint64(1)))


def _bytes_of(item: Any) -> bytes:
    if isinstance(item, str):
        return item.encode(errors="surrogatepass")
    # An object of a plugin's own kind is known by its content. The bytes are only hashed, never loaded.
    try:
        return pickle.dumps(item, protocol=5)
    except (pickle.PicklingError, TypeError, AttributeError):
        return repr(item).encode()


def _cell_keys(cells: Any) -> Array:
    """A 64-bit key for each cell; equal cells have equal keys."""
    if hasattr(cells, "iloc") and cells.dtype.kind not in "biuf":
        codes, levels = cells.factorize()
        return np.append(_cell_keys(np.asarray(levels, object)), np.uint64(0))[codes]
    cells = np.asarray(cells)
    if cells.dtype.kind in "biuf":
        # Adding zero makes -0.0 equal to 0.0, and NaN has many bit patterns.
        return np.where(np.isnan(cells), np.nan, cells.astype(np.float64) + 0.0).view(np.uint64)
    hashes = b"".join(hashlib.blake2b(_bytes_of(item), digest_size=8).digest() for item in cells.ravel())
    return np.frombuffer(hashes, np.uint64).reshape(cells.shape)


def _columns(data: Any) -> Iterator[Any]:
    if hasattr(data, "iloc"):
        return (column for _, column in data.items())
    return iter((data.toarray() if sparse.issparse(data) else data).reshape(data.shape[0], -1).T)


def _view_keys(data: Any) -> Array:
    rows = data.shape[0]
    keys = np.zeros(rows, np.uint64)
    if sparse.issparse(data):
        data = sparse.csr_array(data)
        entries = np.where(data.data == 0, np.uint64(0), _placed(_cell_keys(data.data), data.indices))
        return np.diff(np.append(np.uint64(0), np.cumsum(entries))[data.indptr])
    if hasattr(data, "iloc"):
        for place, column in enumerate(_columns(data)):
            keys += _placed(_cell_keys(column), place)
    elif rows:
        flat = data.reshape(rows, -1)
        step, places = max(1, (1 << 16) // max(1, flat.shape[1])), np.arange(flat.shape[1])
        for start in range(0, rows, step):
            keys[start : start + step] = _placed(_cell_keys(flat[start : start + step]), places).sum(axis=1)
    return keys


def _row_keys(examples: Examples) -> Array:
    views = examples.views.values()
    return np.sum([_placed(_view_keys(view.data), place) for place, view in enumerate(views)], axis=0)


def _repeats_by_chance(examples: Examples, repeats: int) -> bool:
    """Whether every column has few values, and shuffling each on its own leaves at least half as many repeats."""
    rows, rng = len(examples), np.random.default_rng(0)
    shuffled = np.zeros(rows, np.uint64)
    for view in examples.views.values():
        if view.data.ndim != 2 or (sparse.issparse(view.data) and view.data.shape[1] > _NARROW):
            return False
        for column in _columns(view.data):
            keys = _cell_keys(column)
            if len(np.unique(keys)) > max(12, rows / 10):
                return False
            shuffled = _mixed(shuffled + _mixed(rng.permutation(keys)) + np.uint64(1))
    return rows - len(np.unique(shuffled)) >= repeats / 2


def _joined(first: Array, second: Array) -> Array:
    """The finest grouping that splits no group of either."""
    from scipy.sparse.csgraph import connected_components

    rows = len(first)
    second = np.unique(second, return_inverse=True)[1]
    links = sparse.coo_array((np.ones(rows), (first, rows + second)), shape=(2 * rows, 2 * rows))
    return connected_components(links, directed=False)[1][first]


def _in_order_of_appearance(groups: Array) -> Array:
    """Group numbers that do not depend on hashes, so that every description of the rows gives the same folds."""
    _, first, group_of = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[group_of]
