"""Column scales from a machine's slopes, and rows that hold two records."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from automlk import plugin
from automlk.model.fitting import FitContext
from automlk.plugin import Context, Examples, View
from automlk.tuning.deadline import NEVER
from automlk_plugins.preprocessors.relevance import Relevance, mean_squared_slopes
from automlk_plugins.preprocessors.tables.record_pairs import RecordPairs


def test_the_slopes_equal_finite_differences():
    rng = np.random.default_rng(0)
    Z, alpha = rng.normal(size=(15, 3)), rng.normal(size=(15, 2))

    def kernel(points):
        return np.exp(-cdist(points, Z, "sqeuclidean"))

    slopes = [(kernel(Z + step) - kernel(Z - step)) @ alpha / 2e-6 for step in 1e-6 * np.eye(3)]
    np.testing.assert_allclose(mean_squared_slopes(Z, kernel(Z), alpha), np.square(slopes).mean(1).sum(1), rtol=1e-6)


def scales(X, y):
    return Relevance().fit(X, Examples({"x": View(plugin.VECTORS, X)}, y, plugin.REGRESSION), Context())["scales"]


def test_relevance_finds_columns_that_matter_only_together_in_any_unit():
    X = np.random.default_rng(1).normal(size=(400, 20))
    found = scales(X, X[:, 3] * X[:, 7])
    assert found[[3, 7]].min() > 5 * np.delete(found, [3, 7]).max()
    np.testing.assert_allclose(scales(1e6 * X + 1e9, X[:, 3] * X[:, 7]), found, atol=0.01)


def test_with_nothing_to_learn_relevance_leaves_the_scales():
    assert list(scales(np.ones((10, 3)), np.arange(10.0))) == list(scales(np.eye(3), np.ones(3))) == [1, 1, 1]


def pairs(count, seed):
    """Records of class 1 are taller and never stand on rock."""
    rng = np.random.default_rng(seed)
    y, table = np.arange(count) % 2, {}
    for record in ("first", "second"):
        table[f"{record}-height"] = 2 * y + rng.normal(size=count)
        table[f"{record}-ground"] = np.where((y == 0) & (rng.random(count) < 0.4), "rock", "soil")
    return Examples({"x": View(plugin.TABLE, pd.DataFrame(table))}, y, n_classes=2)


def test_a_pair_is_decided_by_either_record_and_scored_alike_in_either_order(registry):
    context, new = FitContext(registry, 0, NEVER), pairs(200, 1)
    state, _ = RecordPairs().train(pairs(100, 0), "x", context)
    table = new.views["x"].data
    swapped = table.set_axis([*table.columns[2:], *table.columns[:2]], axis=1)
    scored, mirrored = (
        RecordPairs().apply(state, Examples({"x": View(plugin.TABLE, t)}), "x") for t in (table, swapped)
    )
    assert list(scored.decided) == list(mirrored.decided) == list(np.where((table == "rock").any(axis=1), 0, -1))
    np.testing.assert_allclose(scored.views["x"].data, mirrored.views["x"].data, atol=1e-9)
    assert np.mean((scored.views["x"].data.sum(axis=1) > 0) == new.y, where=scored.decided < 0) > 0.85


def test_record_pairs_are_for_tables_whose_columns_all_come_in_pairs():
    examples = pairs(20, 0)
    other = examples.with_view("x", View(plugin.TABLE, examples.views["x"].data.assign(age=1.0)))
    assert RecordPairs().promise(other, other.views["x"]) == 0 < RecordPairs().promise(examples, examples.views["x"])
    with pytest.raises(plugin.InputError, match="first-NAME and second-NAME"):
        RecordPairs().train(other, "x", Context())
