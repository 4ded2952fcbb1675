"""Every registered preprocessor that reads labels, through a whole search: no label reaches its own prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk import plugin
from automlk.evaluation.intervals import Scored
from automlk.plugin import Examples, View
from automlk.plugin.component import kinds
from automlk.plugin.registry import Registry
from automlk.run.folder import SCORED_NAME

ROWS = 240
STEPS = [step for step in Registry.discover().all("preprocessor") if step.uses_labels]
each_step = pytest.mark.parametrize("step", STEPS, ids=lambda step: step.name)


def rows_for(step, count, seed):
    """Rows with many columns of noise to over-fit, and a first column that is 1 only in class 0."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(count) % 2
    X = rng.normal(size=(count, 16)) + 0.5 * y[:, None]
    X[:, 0] = (y == 0) & (rng.random(count) < 0.4)
    names = [f"{record}-{column}" for record in ("first", "second") for column in range(8)]
    data = {
        plugin.TABLE: pd.DataFrame(X, columns=names),
        plugin.VECTORS: X,
        plugin.IMAGES: X.reshape(-1, 4, 4),
        plugin.SEQUENCES: np.array(
            ["".join(row) for row in np.array(list("ACGT"))[np.digitize(X, [-0.5, 0.2, 0.9])]], object
        ),
    }
    kind = kinds(step.accepts)[0]
    return Examples({"x": View(kind, data[kind])}, y, n_classes=2, side={"part": y * rng.integers(1, 3, count)})


class Given(plugin.Dataset):
    name = "given"

    def __init__(self, train, test=None):
        self.split = plugin.Split(train, test and replace(test, side={}), (0, 1))

    def load(self, paths, split, track):
        return self.split


def search(step, dataset, folder):
    result = automlk.search(dataset, preprocessors=step.name, metric="ber", trials=1, out=folder, tracking=False)
    assert step.name in result.leaderboard[0]["name"]
    return result


def test_the_built_in_steps_that_read_labels_say_so():
    assert {"exclusion", "experts", "salzberg-scores", "thresholds"} <= {step.name for step in STEPS}


@each_step
def test_changing_the_test_labels_changes_no_prediction(step, tmp_path):
    train, test = rows_for(step, ROWS // 2, 0), rows_for(step, 100, 1)
    right = search(step, Given(train, test), tmp_path / "right")
    wrong = search(step, Given(train, replace(test, y=1 - test.y)), tmp_path / "wrong")
    first, second = (Scored.load(tmp_path / run / SCORED_NAME).predictions for run in ("right", "wrong"))
    np.testing.assert_array_equal(first.outputs, second.outputs)
    np.testing.assert_array_equal(first.value, second.value)
    assert right.test["ber"] == pytest.approx(1 - wrong.test["ber"])
    assert right.test["ber"] < 0.4


@each_step
def test_on_shuffled_labels_the_estimate_and_the_ranking_score_stay_at_chance(step, tmp_path):
    # The labels and side labels of one draw, on the inputs of another.
    shuffled = replace(rows_for(step, ROWS, 2), views=rows_for(step, ROWS, 3).views)
    result = search(step, Given(shuffled), tmp_path)
    three_deviations = 3 * 0.5 / np.sqrt(ROWS)
    assert result.estimate["value"] == pytest.approx(0.5, abs=three_deviations)
    assert result.selection_score == pytest.approx(0.5, abs=three_deviations)
