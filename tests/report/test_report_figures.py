"""The numbers behind the pictures, against scikit-learn."""

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import confusion_matrix, roc_auc_score

from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored
from automlk.report.charts import Axis
from automlk.report.diagnostics import Confusion, calibration_bins, regression_charts, roc_curve


def scored(y, value, **more):
    return Scored(y, Predictions(value[:, None], value, **more), np.arange(len(y)), np.ones(len(y)))


@pytest.mark.parametrize(("rows", "decimals"), [(60, 0), (50_000, 9)])
def test_the_roc_curve_encloses_the_auc_even_when_tied_or_thinned(rows, decimals):
    rng = np.random.default_rng(0)
    y, weights = rng.random(rows) < 0.2, rng.uniform(0.5, 2, rows)
    scores = (y + rng.normal(size=rows)).round(decimals)
    false, true = roc_curve(y, scores, weights)
    assert np.trapezoid(true, false) == pytest.approx(roc_auc_score(y, scores, sample_weight=weights), abs=1e-3)
    assert len(false) <= 400


def test_calibration_bins():
    rng = np.random.default_rng(0)
    stated = np.append(rng.random(2000), 1.0)
    happened = rng.random(2001) < stated**2
    mean, seen, rows = calibration_bins(stated, happened, np.ones(2001))
    np.testing.assert_allclose((seen, mean), calibration_curve(happened, stated, n_bins=10))
    assert rows.sum() == 2001


def test_confusion_has_true_classes_in_rows():
    y, value = np.random.default_rng(0).integers(4, size=(2, 100))
    assert Confusion.of(scored(y, value), 5).counts == confusion_matrix(y, value, labels=range(5)).tolist()


@pytest.mark.parametrize("radius", [2, np.inf])
def test_a_large_scatter_is_thinned_but_keeps_its_worst_row(radius):
    value = np.random.default_rng(0).normal(size=30_000)
    y = value + np.append(50, np.zeros(29_999))
    _, residuals = regression_charts(scored(y, value, low=value - radius, high=value + radius))
    points = np.array(residuals.marks[-1].points)
    assert len(points) < 1100
    assert points[:, 1].min() == residuals.down(residuals.y.share(50))
    assert all(np.isfinite(mark.points).all() for mark in residuals.marks)


def test_an_axis_holds_its_values_with_a_few_distinct_ticks():
    rng = np.random.default_rng(0)
    drawn = [
        10 ** rng.uniform(-12, 12) * (rng.normal() * 10 ** rng.uniform(0, 7) + rng.normal(size=3)) for _ in range(300)
    ]
    for values in [[0, 0], [5, 5], [-5, -5], [0, 1], *drawn]:
        axis = Axis.over("", values)
        labels = [label for _, label in axis.ticks]
        assert np.all(np.abs(axis.share(values) - 0.5) <= 0.5 + 1e-6)
        assert 2 <= len(set(labels)) == len(labels) <= 9, labels
