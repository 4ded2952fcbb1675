"""The checks for learners, preprocessors and data sets each catch what they are for."""

from dataclasses import replace
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest

from automlk import plugin, testing


def changed(base, **members):
    return type(base.__name__, (base,), members)()


class Ridge(plugin.Learner):
    name = "ridge"

    def parameters(self, examples):
        return {"ridge": plugin.Positive(0.1)}

    def alpha(self, p, gram, examples):
        return np.linalg.solve(gram.matrix() + p["ridge"] * np.eye(len(examples)), examples.targets)

    def fit(self, p, gram, examples, context):
        return plugin.Fit({"alpha": self.alpha(p, gram, examples)})

    def predict(self, state, gram):
        return gram.matrix() @ state["alpha"]


def fit_blind_to_groups(self, p, gram, examples, context):
    alpha = self.alpha(p, gram, examples)
    inverse = np.linalg.inv(gram.matrix() + p["ridge"] * np.eye(len(examples)))
    return plugin.Fit({"alpha": alpha}, held_out=examples.targets - alpha / inverse.diagonal()[:, None])


def fit_with(make_state):
    return lambda self, p, gram, examples, context: plugin.Fit(make_state(self.alpha(p, gram, examples), examples))


def sorted_labels(alpha, examples):
    examples.y.sort()
    return {"alpha": alpha}


class HalfGradient(plugin.Criterion):
    name = "half"

    def evaluate(self, learner, p, K, examples, context):
        return plugin.Loss(np.sum(K**2) / K.size + p["ridge"], K / K.size, {"ridge": 1.0})


class Centre(plugin.Preprocessor):
    name = "centre"

    def fit(self, X, examples, context):
        return {"mean": X.mean(axis=0)}

    def transform(self, state, X):
        return X - state["mean"]


def fit_on_self(self, X, examples, context):
    self.mean = X.mean(axis=0)
    return {}


def train_on_ungrouped_copies(self, examples, view, context):
    return {"mean": 0.0}, examples[np.repeat(np.arange(len(examples)), 2)]


def mean_of_a_class(self, X, examples, context):
    return {"mean": X[:5].mean(axis=0) if examples.y is None else X[examples.y > 0.5].mean(axis=0)}


class Draw(plugin.Dataset):
    name, title, source = "draw", "Noise", "Generated"

    def rows(self, split, track):
        rng = np.random.default_rng(split)
        view = plugin.View(plugin.VECTORS, rng.normal(size=(60, 2)))
        return plugin.Examples({"x": view}, rng.integers(2, size=60), n_classes=2)

    def load(self, paths, split, track):
        rows = self.rows(split, track)
        return plugin.Split(rows[:40], rows[40:])


def overlapping(self, paths, split, track):
    return plugin.Split(self.rows(split, track), self.rows(split, track)[:20])


def noise(size):
    return np.random.default_rng().normal(0, 0.01, size)


INTEGERS = plugin.View(plugin.TABLE, pd.DataFrame({"count": range(60)}))
FAULTS = [
    ("shape-and-finiteness", changed(Ridge, predict=lambda self, state, gram: Ridge.predict(self, state, gram)[:, 0])),
    ("learning", changed(Ridge, fit=fit_with(lambda alpha, _: {"alpha": -alpha}))),
    ("held-out-outputs", changed(Ridge, fit=fit_blind_to_groups)),
    ("criteria", changed(Ridge, criteria=(HalfGradient(),))),
    ("weights", changed(Ridge, weighted=True)),
    ("large-matrices", changed(Ridge, scalable=True)),
    ("inputs-untouched", changed(Ridge, fit=fit_with(sorted_labels))),
    ("save-and-load", changed(Ridge, fit=fit_with(lambda alpha, _: {"alpha": alpha, "solver": object()}))),
    ("repeatability", changed(Ridge, fit=fit_with(lambda alpha, _: {"alpha": alpha + noise(alpha.shape)}))),
    ("promise", changed(Ridge, promise=lambda self, examples, view: -1)),
    ("shape-and-finiteness", changed(Centre, gives=plugin.COUNTS)),
    ("shape-and-finiteness", changed(Centre, transform=lambda self, state, X: np.log(X))),
    ("shape-and-finiteness", changed(Centre, train=train_on_ungrouped_copies)),
    ("added-rows", changed(Centre, train=train_on_ungrouped_copies, changes_rows=True)),
    ("no-use-of-test-rows", changed(Centre, transform=lambda self, state, X: X - X.mean(axis=0))),
    ("no-use-of-labels", changed(Centre, fit=mean_of_a_class)),
    ("inputs-untouched", changed(Centre, transform=lambda self, state, X: np.subtract(X, state["mean"], out=X))),
    ("save-and-load", changed(Centre, fit=fit_on_self, transform=lambda self, state, X: X - self.mean)),
    ("repeatability", changed(Centre, fit=lambda self, X, examples, context: {"mean": noise(1)})),
    ("rows-and-labels", changed(Draw, rows=lambda *given: replace(Draw.rows(*given), n_classes=1))),
    ("rows-and-labels", changed(Draw, rows=lambda *given: Draw.rows(*given).with_view("x", INTEGERS))),
    ("description", changed(Draw, metric="rmse")),
    ("unseen-test-rows", changed(Draw, load=overlapping)),
    ("paired-tracks", changed(Draw, rows=lambda self, split, track: Draw.rows(self, len(track), track))),
    ("repeatability", changed(Draw, rows=lambda self, split, track: Draw.rows(self, None, track))),
]


@pytest.mark.parametrize("sound", [Ridge(), Centre(), changed(Centre, fit=mean_of_a_class, uses_labels=True), Draw()])
def test_without_a_fault_all_pass(faults, sound):
    assert faults(sound) == {}


@pytest.mark.parametrize(("check", "faulty"), FAULTS, ids=[f"{faulty.name} {check}" for check, faulty in FAULTS])
def test_the_fault_is_caught(check, faulty):
    (rule,) = [rule for rule in testing.checks(faulty) if rule.name == check]
    with pytest.raises(AssertionError, match=faulty.name) as caught:
        rule()
    assert "it raised" not in str(caught.value)


def test_absent_files_are_skipped_and_never_fetched(monkeypatch):
    monkeypatch.setattr("automlk.data.catalogue.locate", lambda *given: pytest.fail("a file was sought"))
    absent = changed(Draw, files=(plugin.SourceFile("absent/rows.csv", "0" * 64),))
    with pytest.raises(SkipTest, match="datasets fetch draw"):
        testing.checks(absent)[0]()


class Angles(plugin.Kernel):
    name, accepts = "angles", "angles"

    def matrix(self, p, A, B):
        return np.cos(A[:, None] - B)


def test_a_new_kind_needs_a_sample_or_a_plugin_that_gives_it(faults):
    assert "sample_examples()" in faults(Angles())["shape-and-finiteness"]
    sample = plugin.Examples({"wind": plugin.View("angles", np.arange(40.0))})
    assert faults(changed(Angles, sample_examples=lambda self: sample)) == {}
    to_angles = changed(Centre, gives="angles", transform=lambda self, state, X: np.arctan(X[:, 0]))
    assert faults(Angles(), plugins=[to_angles]) == {}
    winds = changed(Draw, rows=lambda *given: Draw.rows(*given).with_view("x", plugin.View("angles", np.arange(60.0))))
    assert faults(Angles(), plugins=[winds]) == {}


def test_a_split_counts_the_classes_of_both_parts():
    rows = plugin.Examples({"x": plugin.View(plugin.VECTORS, np.eye(4))}, np.array([0, 1, 0, 2]))
    split = plugin.Split(rows[:3], rows[3:])
    assert (split.train.n_classes, split.test.n_classes) == (3, 3)
    with pytest.raises(plugin.InputError, match="`task`"):
        plugin.Split(replace(rows, y=rows.y / 2))


def test_refusing_every_sample_is_no_pass(faults):
    def refuse(self, X, examples, context):
        raise plugin.InputError("It needs 7 columns.")

    assert "refused every sample: It needs 7 columns." in faults(changed(Centre, fit=refuse))["shape-and-finiteness"]
