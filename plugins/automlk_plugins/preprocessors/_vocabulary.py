"""Counting features that have open-ended ids, such as substructures or words, in compact columns.

A *bag* matrix is a sparse array with one column for each possible id. It is far too wide to compute with.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View

_ID_BITS = 62
_FEWEST_SPARE_COLUMNS = 256


def scramble(codes: Array) -> Array:
    """A fixed one-to-one mixing of 64-bit integers (SplitMix64's). Saved models depend on it."""
    mixed = codes.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


def count_ids(rows: Array, ids: Array, n_rows: int, counts: Array | None = None) -> sparse.csr_array:
    """The bags in which row rows[i] holds ids[i] once more, or counts[i] times more. Ids are cut to 62 bits."""
    columns = ids.astype(np.int64) & ((1 << _ID_BITS) - 1)
    values = np.ones(len(ids)) if counts is None else counts.astype(np.float64)
    return sparse.csr_array((values, (rows, columns)), shape=(n_rows, 1 << _ID_BITS))


def count_lists(ids: Sequence[Array], counts: Sequence[Array] | None = None) -> sparse.csr_array:
    """`count_ids` for one array of ids, and perhaps of counts, for each row."""
    rows = np.repeat(np.arange(len(ids)), [len(row) for row in ids])
    return count_ids(rows, np.concatenate(ids), len(ids), None if counts is None else np.concatenate(counts))


def presence(counts: sparse.csr_array) -> sparse.csr_array:
    """1 for each count above 0."""
    return sparse.csr_array((np.ones(counts.nnz), counts.indices, counts.indptr), shape=counts.shape)


def learn_vocabulary(bags: sparse.csr_array) -> State:
    longest = int(np.diff(bags.indptr).max(initial=0))
    ids = np.sort(bags.indices)
    return {"ids": ids[np.diff(ids, prepend=-1) > 0], "spare": max(_FEWEST_SPARE_COLUMNS, 2 * longest)}


def in_vocabulary(state: State, bags: sparse.csr_array) -> sparse.csr_array:
    """The bags with one column for each training id, followed by spare columns that no training row uses.

    A row's k-th unseen id goes in the k-th spare column. It then matches nothing in training but still counts
    towards the row's own size, so a row that is mostly new does not pass for a close copy of its known part.
    """
    known, spare = state["ids"], state["spare"]
    columns = np.searchsorted(known, bags.indices)
    unseen = np.flatnonzero(np.append(known, -1)[columns] != bags.indices)
    row_of = np.searchsorted(bags.indptr, unseen, side="right")
    rank = np.arange(len(unseen)) - np.searchsorted(row_of, row_of)
    # A row with more unseen ids than spare columns wraps round, which keeps its total count.
    columns[unseen] = len(known) + rank % spare

    index = np.int32 if bags.nnz < 2**31 else np.int64
    parts = (bags.data.copy(), columns.astype(index), bags.indptr.astype(index))
    counts = sparse.csr_array(parts, shape=(bags.shape[0], len(known) + spare))
    counts.sum_duplicates()
    return counts


class Counter(plugin.Preprocessor):
    """A preprocessor that counts features in the columns of the training vocabulary. It need only give `bags`."""

    gives = plugin.COUNTS

    def bags(self, X: Any) -> sparse.csr_array:
        raise NotImplementedError

    def learn(self, bags: sparse.csr_array) -> State:
        return learn_vocabulary(bags)

    def encode(self, state: State, bags: sparse.csr_array) -> sparse.csr_array:
        return in_vocabulary(state, bags)

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        return self.learn(self.bags(X))

    def transform(self, state: State, X: Any) -> sparse.csr_array:
        return self.encode(state, self.bags(X))

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        bags = self.bags(examples.views[view].data)
        state = self.learn(bags)
        return state, examples.with_view(view, View(self.gives, self.encode(state, bags)))
