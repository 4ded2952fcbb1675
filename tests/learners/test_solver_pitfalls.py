"""Ways in which support vector solvers have failed their users elsewhere."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.linalg import LinAlgError
from scipy.spatial.distance import cdist
from sklearn.datasets import load_iris

import automlk
from automlk import plugin
from automlk.model.fitting import fit_candidate
from automlk.plugin import Branch, Candidate, Context, Examples, Gram, Spec, View
from automlk.plugin.registry import Registry
from automlk_plugins.learners.support_vectors import libsvm, squared_loss


class Unaffordable(plugin.Kernel):
    name = "unaffordable"

    def matrix(self, p, A, B):
        raise AssertionError("the kernel was called")


REGISTRY = Registry.discover([Unaffordable()])
LEARNERS = [learner.name for learner in REGISTRY.all("learner")]
RBF = Spec("rbf")
HINGE = Spec("svm", {"loss": "hinge"})
MACHINES = [Spec("svm"), HINGE, Spec("nu-svm")]


def classified(X, y, **more):
    return Examples({"x": View(plugin.VECTORS, X)}, y, n_classes=y.max() + 1, **more)


def overlapping(n=100, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return X, (X[:, 0] + 0.5 * rng.normal(size=n) > 0).astype(int)


def rbf(A, B):
    return np.exp(-cdist(A, B, "sqeuclidean") / 2)


def tuned(learner, examples, kernel=RBF):
    return fit_candidate(Candidate((Branch("x", (), kernel),), learner), examples, REGISTRY)


def decision_values(name, X, y, weights, new):
    """As a user gets them, from a search of one trial."""
    novelty = plugin.NOVELTY in REGISTRY.get("learner", name).tasks
    estimator = automlk.AutoKernelOutlierDetector if novelty else automlk.AutoKernelClassifier
    model = estimator(learners=[name], kernels=["rbf"], max_trials=1, random_state=0)
    return model.fit(X, None if novelty else y, sample_weight=weights).decision_function(new)


@pytest.mark.parametrize("name", LEARNERS)
def test_weight_zero_is_the_same_as_deleting_the_row(name):
    X, y = overlapping(60)
    weights = (np.arange(60) >= 15).astype(float)
    expected = decision_values(name, X[15:], y[15:], None, X)
    np.testing.assert_allclose(decision_values(name, X, y, weights, X), expected, atol=1e-6)


@pytest.mark.parametrize("name", LEARNERS)
def test_class_weights_move_the_outputs_or_are_refused_by_name(name):
    X, y = overlapping(60)
    learner = REGISTRY.get("learner", name)
    plain = (
        replace(classified(X, y), task=plugin.NOVELTY, y=None) if plugin.NOVELTY in learner.tasks else classified(X, y)
    )
    weighted = replace(plain, weights=np.where(y == 1, 50, 1) / 25.5)
    if not learner.weighted:
        with pytest.raises(plugin.InputError, match=f"{name} does not take weights"):
            tuned(Spec(name), weighted)
        return
    # At the same parameters, so that tuning cannot hide a solver that ignores weights.
    fitted = tuned(Spec(name), plain)
    refitted = fit_candidate(fitted.pipeline.candidate, weighted, REGISTRY, values=fitted.values)
    before, after = fitted.pipeline.outputs(plain), refitted.pipeline.outputs(plain)
    assert np.ptp(after - before) > 0.05 * np.ptp(before)


@pytest.mark.parametrize(
    "solve",
    [
        lambda K, y, w: libsvm.classify(K, y, w, 3.0),
        lambda K, y, w: libsvm.nu_classify(K, y, w, 0.5),
        lambda K, y, w: libsvm.regress(K, y, w, 3.0, epsilon=0.1),
        lambda K, y, w: libsvm.regress(K, y, w, 3.0, nu=0.5),
        lambda K, y, w: libsvm.separate_from_origin(K, w, 0.2),
        lambda K, y, w: libsvm.enclose(K, w, 0.2),
        lambda K, y, w: squared_loss.SquaredLoss(y - 0.1, y + 0.1, 3 * w).solve(K, Context()),
    ],
)
def test_the_solvers_are_safe_from_zero_weights_on_their_own(solve):
    X, y = overlapping(200)
    K, y, w = rbf(X, X), 2.0 * y - 1, np.r_[np.zeros(50), np.linspace(0.5, 2, 150)]
    expected = solve(K[50:, 50:], y[50:], w[50:]).outputs(K[:, 50:])
    np.testing.assert_allclose(solve(K, y, w).outputs(K), expected, atol=1e-8)


@pytest.mark.parametrize("learner", MACHINES, ids=str)
def test_polynomial_kernels_on_unscaled_data_end(learner):
    X, y = load_iris(return_X_y=True)
    fitted = tuned(learner, classified(X[::2], y[::2]), Spec("polynomial", {"degree": 7}))
    assert np.mean(fitted.pipeline.outputs(classified(X[1::2], y[1::2])).argmax(axis=1) == y[1::2]) > 0.8


def test_two_rows_with_a_huge_column_are_separated():
    X, y = np.array([[1.0, 1e5], [2.0, 1.1e5]]), np.array([-1.0, 1.0])
    K = (X @ X.T / 2) ** 3
    for solution in (libsvm.classify(K, y, np.ones(2), 1.0), libsvm.nu_classify(K, y, np.ones(2), 0.5)):
        assert solution.converged
        np.testing.assert_allclose(solution.outputs(K), y, atol=libsvm.TOLERANCE)


def test_a_fit_that_reaches_the_cap_says_so():
    rng, context = np.random.default_rng(0), Context()
    X, y = rng.normal(size=(200, 5)), rng.integers(2, size=200)
    REGISTRY.build("learner", HINGE).fit({"C": 1e5}, Gram.of(X @ X.T / 5), classified(X, y), context)
    assert "svm did not converge" in context.notices[0]


def test_nu_stays_feasible_for_imbalanced_classes():
    X, _ = overlapping(200)
    y = (X[:, 0] > np.quantile(X[:, 0], 0.95)).astype(int)
    examples, learner = classified(X, y), REGISTRY.get("learner", "nu-svm")
    highest = {"nu_of_limit": learner.parameters(examples)["nu_of_limit"].high}
    assert np.isfinite(learner.criteria[0].evaluate(learner, highest, rbf(X, X), examples, Context()).value)
    assert np.mean((tuned(Spec("nu-svm"), examples).held_out[:, 0] > 0) != y) < 0.04
    with pytest.raises(plugin.InputError, match=r"nu below 0\.1 "):
        tuned(Spec("nu-svm", {"nu": 0.5}), examples, Spec("unaffordable"))


def test_a_nu_svm_is_refused_or_does_not_depend_on_the_order_of_rows():
    outcomes = set()
    for seed, nu in enumerate([0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8] * 2):
        rng = np.random.default_rng(seed)
        X, y, new = rng.normal(size=(150, 2)), np.tile([-1.0, 1.0], 75), rng.normal(size=(500, 2))
        try:
            first, second = (
                libsvm.nu_classify(rbf(X[order], X[order]), y[order], np.ones(150), nu).outputs(rbf(new, X[order])) > 0
                for order in (np.arange(150), rng.permutation(150))
            )
        except LinAlgError:
            outcomes.add("refused")
        else:
            assert np.mean(first == second) >= 0.99
            outcomes.add("accepted")
    assert outcomes == {"refused", "accepted"}


@pytest.mark.parametrize("name", ["one-class-svm", "svdd"])
@pytest.mark.parametrize("nu", [1e-6, 0.01, 0.1, 0.5, 0.99])
def test_at_most_a_share_nu_of_the_training_rows_is_flagged(name, nu):
    examples = Examples({"x": View(plugin.VECTORS, overlapping(300)[0])}, task=plugin.NOVELTY)
    fitted = tuned(Spec(name, {"nu": nu}), examples)
    assert np.mean(fitted.pipeline.outputs(examples) > 0) <= max(nu, 1 / 300)
    assert np.mean(fitted.held_out > 0) == pytest.approx(nu, abs=0.02)
    assert any("was raised" in notice for notice in fitted.notices) == (nu < 1 / 300)


@pytest.mark.parametrize("name", ["nu-svm", "one-class-svm", "svdd"])
@pytest.mark.parametrize("nu", [0.0, 1, -0.2, 1.5, "half"])
def test_a_nu_outside_its_range_is_refused(name, nu):
    with pytest.raises(plugin.InputError, match="above 0 and below 1"):
        REGISTRY.build("learner", Spec(name, {"nu": nu})).parameters(classified(*overlapping()))
