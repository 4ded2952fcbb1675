"""Power transforms, threshold encodings, principal components and exclusion rules."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from automlk import plugin
from automlk.plugin import Context, Examples, View
from automlk_plugins.preprocessors.pca import Pca
from automlk_plugins.preprocessors.tables.exclusion import Exclusion
from automlk_plugins.preprocessors.tables.power import Power
from automlk_plugins.preprocessors.tables.thresholds import Thresholds


def examples_of(X, y=None, **known):
    view = View(plugin.VECTORS, X) if isinstance(X, np.ndarray) else View(plugin.TABLE, X, tuple(X.columns))
    if y is not None and y.dtype.kind == "f":
        return Examples({"x": view}, y, plugin.REGRESSION, **known)
    return Examples(
        {"x": view}, None if y is None else y.astype(int), n_classes=int(np.max(y) + 1 if y is not None else 0), **known
    )


def train(step, examples):
    return step.train(examples, "x", Context())


def promise(step, examples):
    return step.promise(examples, examples.views["x"])


def test_power_takes_the_root_that_undoes_a_skew_and_leaves_other_columns():
    even = np.random.default_rng(0).uniform(size=2000)
    X = np.column_stack([even**3, even**10, even, even**3 - 0.1])
    state, encoded = train(Power(), examples_of(X))
    expected = stats.zscore(np.column_stack([even, even, even, X[:, 3]]))
    np.testing.assert_allclose(encoded.views["x"].data, expected, atol=1e-9)
    assert np.isfinite(Power().transform(state, -X)).all()
    assert promise(Power(), examples_of(X[:, 2:])) == 0 < promise(Power(), examples_of(X))


def test_principal_components_equal_those_of_the_covariance_matrix():
    X = 100 + np.random.default_rng(1).normal(size=(80, 12)) * np.arange(1, 13)
    _, encoded = train(Pca().with_options(components=4), examples_of(X))
    axes = np.linalg.eigh(np.cov(X.T))[1][:, :-5:-1]
    np.testing.assert_allclose(abs(encoded.views["x"].data), abs((X - X.mean(axis=0)) @ axes), atol=1e-8)
    assert train(Pca(), examples_of(X[:5]))[1].views["x"].data.shape == (5, 4)


def effect(encoded, name):
    return encoded.views["x"].data[:, encoded.views["x"].columns.index(f"effect of {name}")]


def test_thresholds_recover_the_log_odds_of_a_narrow_band():
    rng = np.random.default_rng(2)
    table = pd.DataFrame({"gain": rng.integers(0, 20, 6000).astype(float), "town": rng.choice(["a", "b"], 6000)})
    in_band = table["gain"].between(7, 9).to_numpy()
    y = rng.random(6000) < np.where(in_band, 0.8, 0.2)
    heights = effect(train(Thresholds(), examples_of(table, y))[1], "gain")
    assert heights[in_band].mean() - heights[~in_band].mean() == pytest.approx(np.log(4 * 4), abs=0.15)
    assert heights[~in_band].std() < 0.15


def test_thresholds_for_regression_equal_an_additive_least_squares_fit():
    rng = np.random.default_rng(3)
    X = rng.integers(0, 5, (400, 2)).astype(float)
    X[:200, 1] = X[:200, 0]
    y = 1e6 + 3 * (X[:, 0] == 2) - 2 * (X[:, 1] > 2) + rng.normal(0, 0.2, 400)
    _, encoded = train(Thresholds(), examples_of(X, y))
    design = np.hstack([np.eye(5)[column] for column in X.astype(int).T])
    expected = design @ np.linalg.lstsq(design, stats.zscore(y))[0]
    np.testing.assert_allclose(effect(encoded, "column 1") + effect(encoded, "column 2"), expected, atol=0.02)


def test_thresholds_give_an_effect_on_each_of_several_classes():
    x = np.repeat([0.0, 1.0, 2.0], 30)
    _, encoded = train(Thresholds(), examples_of(x[:, None], x.astype(int)))
    assert list(np.argmax([effect(encoded, f"column 1 on class {k}") for k in (1, 2, 3)], axis=0)) == list(x)


@pytest.mark.parametrize("y", [np.arange(20) % 2, np.ones(20)])
@pytest.mark.parametrize("step", [Thresholds(), Power()], ids=lambda step: step.name)
def test_constant_and_missing_values_are_survived(step, y):
    table = pd.DataFrame({"same": 1.0, "none": np.nan, "some": [np.nan, 1, 2, 50] * 5, "word": ["a", None] * 10})
    for columns in (["same"], list(table)):
        encoded = train(step, examples_of(table[columns], y))[1].views["x"]
        assert np.isfinite(encoded.data).all()
        assert encoded.columns is None or len(encoded.columns) == encoded.data.shape[1]


def forest(rows, seed):
    """Class 1 never grows in the north, nor on rock."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "area": rng.choice(np.array(["north", "south", "east", None]), rows),
            "rock": rng.integers(0, 2, rows).astype(float),
            "height": rng.normal(size=rows),
        }
    )
    impossible = ((table["area"] == "north") | (table["rock"] == 1)).to_numpy()
    return examples_of(table, ~impossible & (rng.random(rows) < 0.5)), impossible


def test_exclusion_learns_the_true_rule_and_applies_it_to_new_rows():
    (examples, impossible), (new, new_impossible), context = forest(600, 0), forest(100, 1), Context()
    state, marked = Exclusion().train(examples, "x", context)
    assert list(marked.decided) == list(np.where(impossible, 0, -1))
    assert list(Exclusion().apply(state, new.unlabelled(), "x").decided) == list(np.where(new_impossible, 0, -1))
    assert "rock = 1, area = north" in context.notices[0]
    assert promise(Exclusion(), examples) > 1


def test_exclusion_stays_silent_on_noise_with_many_pure_levels():
    alarms = 0
    for seed in range(40):
        rng = np.random.default_rng(seed)
        examples = examples_of((rng.random((300, 60)) < 0.08).astype(float), rng.random(300) < 0.06)
        assert (examples.y @ examples.views["x"].data == 0).any()
        alarms += bool(Exclusion().fit(examples.views["x"].data, examples, Context())["rules"])
        assert promise(Exclusion(), examples) == 0
    assert alarms <= 1


def test_copies_of_a_row_are_one_piece_of_evidence():
    flag, y = np.repeat([1.0, 0, 0, 0, 0, 0], 30), np.repeat([0, 0, 0, 1, 1, 1], 30)
    examples = examples_of(flag[:, None], y)
    assert (train(Exclusion(), examples)[1].decided >= 0).sum() == 30
    assert (train(Exclusion(), replace(examples, groups=np.arange(180) // 30))[1].decided == -1).all()


def test_exclusion_leaves_the_learner_both_classes():
    y = np.arange(200) % 2
    assert set(y[train(Exclusion(), examples_of(y[:, None].astype(float), y))[1].decided < 0]) == {0, 1}
