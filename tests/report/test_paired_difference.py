"""The paired interval, against known answers and by simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import METRICS
from automlk.run.comparison import difference_of


def scored(y, outputs, groups=None):
    value = outputs if y.dtype.kind == "f" else (outputs > 0).astype(int)
    groups = np.arange(len(y)) if groups is None else groups
    return Scored(y, Predictions(outputs[:, None], value), groups, np.ones(len(y)))


def two_models(rng, metric, groups, copies):
    """Two models with correlated errors, and the true difference of their scores. Each row comes `copies` times."""
    noise = 0.8 * rng.normal(size=groups) + 0.6 * rng.normal(size=(2, groups))
    if metric == "rmse":
        y = rng.normal(size=groups)
        outputs, truth = y + noise * [[1.0], [0.8]], -0.2
    else:
        y, margins = (rng.random(groups) < 0.25).astype(int), np.array([0.7, 1.0])
        outputs = (2 * y - 1) * margins[:, None] + noise
        truth = np.diff(ndtr(np.sqrt(2) * margins if metric == "auc" else -margins))[0]
    rows = np.repeat(np.arange(groups), copies)
    return *(scored(y[rows], model[rows], rows) for model in outputs), truth


@pytest.mark.parametrize(("metric", "copies"), [("ber", 1), ("auc", 1), ("rmse", 1), ("error", 4)])
def test_the_interval_holds_the_true_difference_95_times_in_100(metric, copies):
    rng, held = np.random.default_rng(0), []
    for _ in range(150):
        first, second, truth = two_models(rng, metric, 150, copies)
        found = difference_of(METRICS[metric], first, second)
        held.append(found.low <= truth <= found.high)
    # Of 150 draws at 95%, fewer than 135 or all 150 come less than once in 200 times.
    assert 135 <= sum(held) < 150


def test_a_mean_loss_gets_the_paired_t_interval():
    first, second, _ = two_models(np.random.default_rng(1), "rmse", 300, 1)
    losses = [np.abs(model.predictions.value - model.y) for model in (second, first)]
    expected = stats.ttest_rel(*losses).confidence_interval()
    found = difference_of(METRICS["mae"], first, second)
    assert found.value == pytest.approx((expected.low + expected.high) / 2)
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.1)


def test_inflation_multiplies_the_variance():
    first, second, _ = two_models(np.random.default_rng(2), "ber", 200, 1)
    plain = difference_of(METRICS["ber"], first, second)
    inflated = difference_of(METRICS["ber"], replace(first, inflation=4), replace(second, inflation=4))
    assert inflated.high - inflated.low == pytest.approx(2 * (plain.high - plain.low))


@pytest.mark.parametrize("metric", ["ber", "auc", "rmse"])
def test_the_better_model_is_named_whichever_way_the_metric_runs(metric):
    worse, better, _ = two_models(np.random.default_rng(3), metric, 2000, 1)
    assert difference_of(METRICS[metric], worse, better).better == "second"
    assert difference_of(METRICS[metric], better, worse).better == "first"
    assert difference_of(METRICS[metric], better, better).better is None


@pytest.mark.parametrize("metric", ["ber", "error"])
@pytest.mark.parametrize(("mistakes", "better"), [(0, None), (4, None), (9, "second")])
def test_a_few_disagreements_are_no_verdict(metric, mistakes, better):
    # By McNemar's exact test, 4 against 0 has p = 0.125 and 9 against 0 has p = 0.004.
    y = np.arange(200) % 2
    right = 2.0 * y - 1
    found = difference_of(
        METRICS[metric], scored(y, np.where(np.arange(200) < mistakes, -right, right)), scored(y, right)
    )
    assert found.better == better
    assert found.high > found.low


def test_rounding_errors_are_no_verdict():
    model, _, _ = two_models(np.random.default_rng(4), "rmse", 200, 1)
    nearer = scored(model.y, model.y + (model.predictions.value - model.y) * (1 - 1e-12))
    found = difference_of(METRICS["rmse"], model, nearer)
    assert (found.value, found.better) == (0, None)
