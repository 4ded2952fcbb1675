from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from automlk.data import digest, group_copies
from automlk.plugin import Examples, View

NOISE = np.random.default_rng(0).normal(size=(100, 3))
KINDS = {
    "vectors": lambda X: X,
    "one column": lambda X: X[:, :1],
    "images": lambda X: X[:, None, :],
    "counts": lambda X: sparse.csr_array(np.abs(X)),
    "table": lambda X: pd.DataFrame({"a": X[:, 0], "b": np.where(X[:, 1] > 0, "up", None), "c": np.nan}),
    "text": lambda X: X[:, 0].astype(str).astype(object),
    "graphs": lambda X: np.array([{"edges": row.tolist()} for row in X]),
}


def examples(X, kind="vectors", **fields):
    return Examples({"view": View(kind, KINDS[kind](X))}, **fields)


@pytest.mark.parametrize("kind", KINDS)
def test_a_doubled_table_is_held_out_in_pairs(kind):
    grouped, repeats = group_copies(examples(np.r_[NOISE, NOISE], kind))
    assert (repeats, grouped.groups.tolist()) == (100, list(range(100)) * 2)
    assert group_copies(examples(NOISE, kind))[0].groups is None


def test_chance_repeats_are_not_copies():
    few_values = np.random.default_rng(0).integers(0, 3, (500, 3)).astype(float)
    grouped, repeats = group_copies(examples(few_values))
    assert (repeats, grouped.groups) == (0, None)
    bits = np.random.default_rng(0).integers(0, 2, (100, 30)).astype(float)
    assert group_copies(examples(np.r_[bits, bits]))[1] == 100


def test_copies_join_the_users_groups():
    grouped, _ = group_copies(examples(NOISE[[0, 1, 1, 2, 3, 4]], groups=np.array([7, 7, 8, 8, 9, 9])))
    assert grouped.groups.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_copy_is_equal_in_every_view():
    doubled = examples(np.r_[NOISE, NOISE])
    assert group_copies(doubled.with_view("dose", View("vectors", np.arange(200.0)[:, None])))[1] == 0


@pytest.mark.parametrize("kind", KINDS)
def test_a_digest_follows_the_content(kind):
    same, changed = examples(NOISE, kind), NOISE.copy()
    changed[50, 0] += 1e-12
    others = [replace(same, **{name: np.ones(100)}) for name in ("y", "weights", "groups")]
    others += [examples(changed, kind), examples(NOISE[::-1], kind), examples(NOISE[:, ::-1], kind)]
    assert digest(same) == digest(examples(NOISE.copy(), kind))
    assert len({digest(each) for each in (same, *others)}) == 7
