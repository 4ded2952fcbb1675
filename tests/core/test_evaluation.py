import numpy as np
import pytest
from scipy.special import ndtr
from sklearn import metrics
from sklearn.linear_model import LogisticRegression

from automlk import plugin
from automlk.errors import InputError
from automlk.evaluation.decision import Predictions, fit_decision
from automlk.evaluation.intervals import Scored, with_interval
from automlk.evaluation.metrics import METRICS, choose_metric
from automlk.evaluation.splits import subsample


def labelled(y, task=plugin.CLASSIFICATION, groups=None):
    classes = int(y.max()) + 1 if task == plugin.CLASSIFICATION else 0
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, np.zeros((len(y), 1)))}, y, task, classes, groups=groups)


@pytest.mark.parametrize("classes", [2, 4])
def test_class_metrics_equal_scikit_learns(classes):
    rng = np.random.default_rng(classes)
    y, w = rng.integers(classes, size=200), rng.uniform(0.1, 2, 200)
    P = rng.dirichlet(np.ones(classes), 20)[rng.integers(20, size=200)]
    predictions = Predictions(P, P.argmax(1), P)
    expected = {
        "ber": 1 - metrics.balanced_accuracy_score(y, P.argmax(1), sample_weight=w),
        "error": 1 - metrics.accuracy_score(y, P.argmax(1), sample_weight=w),
        "log-loss": metrics.log_loss(y, P, sample_weight=w),
        "auc": metrics.roc_auc_score(y, P[:, 1] if classes == 2 else P, sample_weight=w, multi_class="ovr"),
    }
    assert {name: METRICS[name](y, predictions, w) for name in expected} == pytest.approx(expected)


def test_regression_metrics_equal_scikit_learns():
    y, value, w = np.random.default_rng(0).random((3, 50))
    scorers = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
    for name, scorer in scorers.items():
        assert METRICS[name](y, Predictions(value[:, None], value), w) == pytest.approx(
            scorer(y, value, sample_weight=w)
        )


def test_metric_names_are_forgiving_and_checked_against_the_task():
    assert choose_metric("Log_Loss", plugin.CLASSIFICATION).name == "log-loss"
    with pytest.raises(InputError, match="rmse, mae, r2"):
        choose_metric("auc", plugin.REGRESSION)


def test_probabilities_are_calibrated_and_the_threshold_follows_the_metric():
    rng = np.random.default_rng(0)
    y = (rng.random(20_000) < 0.05).astype(int)
    outputs = (-0.9 + 0.1 * (rng.normal(size=len(y)) + 2 * y))[:, None]
    logistic = LogisticRegression(C=1e9, tol=1e-10).fit(outputs, y).predict_proba(outputs)[:, 1]
    by_error, by_ber = (fit_decision(outputs, labelled(y), metric) for metric in ("error", "ber"))
    assert np.abs(by_error(outputs).probabilities[:, 1] - logistic).max() < 0.01
    assert np.array_equal(by_error(outputs).value, by_error(outputs).probabilities.argmax(1))
    assert np.array_equal(by_ber(outputs).value, by_ber(outputs).probabilities[:, 1] > by_ber.threshold)
    assert METRICS["ber"](y, by_ber(outputs)) == pytest.approx(ndtr(-1), abs=0.015)


def test_outputs_that_point_the_wrong_way_are_not_turned_round():
    y = np.arange(40) % 2
    outputs = (0.5 - y)[:, None] / 39  # What leave-one-out gives for a constant model.
    assert METRICS["error"](y, fit_decision(outputs, labelled(y), "error")(outputs)) >= 0.5


def test_conformal_intervals_hold_their_share_of_new_targets():
    rng = np.random.default_rng(0)
    covered = []
    for _ in range(300):
        decision = fit_decision(np.zeros((39, 1)), labelled(rng.standard_t(3, 39), plugin.REGRESSION), "rmse")
        covered.append((np.abs(rng.standard_t(3, 200)) <= decision(np.zeros((1, 1))).high).mean())
    assert np.mean(covered) == pytest.approx(0.9, abs=0.01)
    assert decision(np.zeros((1, 1)), level=0.999).high == np.inf


@pytest.mark.parametrize(("metric", "truth"), [("error", 0.04), ("ber", 0.04), ("rmse", 1.0)])
def test_intervals_cover_the_truth_when_rows_come_in_copies(metric, truth):
    rng = np.random.default_rng(0)
    hits = []
    for _ in range(100):
        if metric == "rmse":
            y, value = np.zeros(80), rng.normal(size=80)
        else:
            y = np.arange(80) % 2
            value = y ^ (rng.random(80) < truth)
        twice = np.tile(np.arange(80), 3)
        scored = Scored(y[twice], Predictions(value[twice, None], value[twice]), twice, np.ones(240))
        _, low, high = with_interval(METRICS[metric], scored)
        hits.append(low <= truth <= high)
    assert np.mean(hits) >= 0.9


@pytest.mark.parametrize("seed", range(5))
def test_folds_and_subsamples_keep_groups_whole_and_classes_even(seed):
    groups = np.random.default_rng(seed).integers(200, size=600)
    examples = labelled((groups < 20).astype(int), groups=groups)
    folds = examples.folds(5, seed)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(600))
    for train, held in folds:
        assert not set(groups[train]) & set(groups[held])
        assert examples.y[held].mean() == pytest.approx(examples.y.mean(), abs=0.02)
    chosen = subsample(examples, 300, seed)
    assert len(chosen) == pytest.approx(300, abs=1)
    assert len(set(groups[chosen]) & set(np.delete(groups, chosen))) <= 2  # The last group of each class may be cut.


def test_a_flat_blend_is_stretched_as_least_squares_says_and_noise_is_not():
    rng = np.random.default_rng(0)
    signal, noise = rng.normal(100, 1, 2000), rng.normal(0, 0.1, 2000)
    flat = (100 + 0.9 * (signal - 100))[:, None]

    def predicted(y, is_blend):
        examples = plugin.Examples({"x": plugin.View(plugin.VECTORS, flat)}, y, plugin.REGRESSION)
        return fit_decision(flat, examples, "rmse", is_blend)(flat).value

    assert predicted(signal + noise, True) == pytest.approx(signal, abs=0.03)
    assert np.array_equal(predicted(signal + noise, False), flat[:, 0])
    assert np.array_equal(predicted(100 + noise, True), flat[:, 0])
