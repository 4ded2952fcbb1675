"""krr's evidence, kfd, klr and the RBF network against independent solvers, refits and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.linalg import eigh
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression, Ridge

from automlk import plugin
from automlk.plugin import Context, Gram
from automlk_plugins.learners.kfd import FisherDiscriminant
from automlk_plugins.learners.klr import KernelLogistic
from automlk_plugins.learners.krr import Evidence, KernelRidge
from automlk_plugins.learners.rbf_network import RbfNetwork

NETWORK = RbfNetwork().with_options(units=12)


def problem(classes, n=45, seed=0, weighted=True, grouped=False):
    """Overlapping classes, or a regression for 0 classes, with their RBF kernel matrix."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(n) % max(classes, 1)
    X = rng.normal(size=(n, 4)) + 1.5 * np.eye(4)[y]
    examples = plugin.Examples(
        {"x": plugin.View(plugin.VECTORS, X)},
        y if classes else np.sin(X[:, 0]) + 0.1 * rng.normal(size=n) + 100,
        task=plugin.CLASSIFICATION if classes else plugin.REGRESSION,
        n_classes=classes,
        weights=rng.uniform(0.5, 2, n) if weighted else None,
        groups=rng.integers(n // 2, size=n) if grouped else None,
    )
    return examples, np.exp(-cdist(X, X, "sqeuclidean") / 8)


def features(K):
    values, vectors = eigh(K)
    return vectors * np.sqrt(np.maximum(values, 0))


def outputs(learner, ridge, K, examples, train=None, test=None):
    train = np.arange(len(K)) if train is None else train
    fit = learner.fit({"ridge": ridge}, Gram.of(K, train, train), examples[train], Context())
    return learner.predict(fit.state, Gram.of(K, test, train if fit.support is None else train[fit.support]))


def refits(examples, predict):
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    result = np.empty(examples.targets.shape)
    for group in np.unique(groups):
        result[groups == group] = predict(np.flatnonzero(groups != group), np.flatnonzero(groups == group))
    return result


def held_out(learner, ridge, K, examples):
    return learner.fit({"ridge": ridge}, Gram.of(K), examples, Context()).held_out


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    ("learner", "criterion", "classes"),
    [
        *((KernelRidge(), 1, classes) for classes in (0, 2, 3)),
        *((KernelLogistic(), 0, classes) for classes in (2, 3)),
        (NETWORK, 0, 3),
        (NETWORK, 1, 0),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_gradients_match_finite_differences(learner, criterion, classes, grouped):
    examples, K = problem(classes, grouped=grouped)
    direction = np.random.default_rng(1).normal(size=K.shape)
    direction += direction.T

    def loss(along_K=0.0, along_ridge=0.0):
        p, moved = {"ridge": 0.2 + along_ridge}, K + along_K * direction
        return learner.criteria[criterion].evaluate(learner, p, moved, examples, Context())

    G, h = loss().d_matrix, 1e-5
    np.testing.assert_allclose(G, G.T, atol=1e-12)
    assert np.vdot(G, direction) == pytest.approx((loss(h).value - loss(-h).value) / (2 * h), rel=2e-3)
    assert loss().d_parameters["ridge"] == pytest.approx((loss(0, h).value - loss(0, -h).value) / (2 * h), rel=2e-3)


def test_evidence_is_the_density_of_the_contrasts():
    examples, K = problem(0)
    n = len(K)
    contrasts = np.linalg.svd(np.ones((1, n)))[2][1:]
    z = contrasts @ examples.labels

    def gap(ridge, K):
        C = contrasts @ (K + np.diag(ridge / examples.weights)) @ contrasts.T
        density = multivariate_normal(cov=C * (z @ np.linalg.solve(C, z)) / (n - 1)).logpdf(z)
        return Evidence().evaluate(KernelRidge(), {"ridge": ridge}, K, examples, Context()).value + density / (n - 1)

    assert gap(0.01, K) == pytest.approx(gap(3.0, K**2), abs=1e-9)


@pytest.mark.parametrize("classes", [2, 4])
def test_kfd_measures_distances_to_the_means_of_the_direct_eigenproblem(classes):
    examples, K = problem(classes)
    Phi, w, y = features(K), examples.weights, examples.labels
    means = np.array([np.average(Phi[y == c], axis=0, weights=w[y == c]) for c in range(classes)])
    within, between = Phi - means[y], means[y] - np.average(Phi, axis=0, weights=w)
    axes = eigh(between.T * w @ between, within.T * w @ within + 0.3 * np.eye(len(K)))[1][:, 1 - classes :]
    distances = cdist(Phi @ axes, means @ axes, "sqeuclidean")
    spacing = cdist(means @ axes, means @ axes, "sqeuclidean").sum() / (classes * (classes - 1))
    expected = 2 * ((distances.mean(axis=1, keepdims=True) - distances) / spacing + 1 / classes) - 1
    found = outputs(FisherDiscriminant(), 0.3, K, examples)
    np.testing.assert_allclose(found, expected[:, -found.shape[1] :], atol=1e-8)


def test_linear_kfd_is_linear_discriminant_analysis_with_equal_priors():
    examples, _ = problem(3, n=200, weighted=False)
    examples = examples[(examples.labels > 0) | (np.arange(200) < 60)]
    X = examples.views["x"].data
    expected = LinearDiscriminantAnalysis(solver="svd").fit(X, examples.labels)
    scores = expected.decision_function(X) - np.log(expected.priors_)
    found = outputs(FisherDiscriminant(), 1e-4, X @ X.T, examples)
    np.testing.assert_array_equal(found.argmax(axis=1), scores.argmax(axis=1))


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("classes", [2, 3])
def test_kfd_held_out_outputs_equal_refits(classes, grouped):
    examples, K = problem(classes, grouped=grouped)
    expected = refits(examples, lambda *rows: outputs(FisherDiscriminant(), 0.3, K, examples, *rows))
    np.testing.assert_allclose(held_out(FisherDiscriminant(), 0.3, K, examples), expected, atol=1e-8)


def test_kfd_cannot_predict_a_class_whose_only_row_is_held_out():
    examples, K = problem(2)
    examples = replace(examples, y=np.append(2, examples.labels[1:]), n_classes=3)
    found = held_out(FisherDiscriminant(), 0.3, K, examples)[0]
    assert found[2] == -1
    np.testing.assert_allclose(found, outputs(FisherDiscriminant(), 0.3, K, examples, np.arange(1, 45))[0], atol=1e-8)


@pytest.mark.parametrize("ridge", [1e-3, 0.1, 10])
@pytest.mark.parametrize("classes", [2, 3])
def test_klr_agrees_with_logistic_regression_on_explicit_features(classes, ridge):
    examples, K = problem(classes)
    Phi, reference = features(K), LogisticRegression(C=1 / ridge, solver="newton-cholesky", tol=1e-12)
    expected = [reference.fit(Phi, y, examples.weights).predict_proba(Phi)[:, 1] for y in examples.targets.T]
    np.testing.assert_allclose(outputs(KernelLogistic(), ridge, K, examples), 2 * np.array(expected).T - 1, atol=1e-6)


@pytest.mark.parametrize("grouped", [False, True])
def test_klr_held_out_outputs_are_close_to_refits(grouped):
    examples, K = problem(2, n=80, grouped=grouped)
    expected = refits(examples, lambda *rows: outputs(KernelLogistic(), 0.3, K, examples, *rows))
    error = np.abs(held_out(KernelLogistic(), 0.3, K, examples) - expected).mean()
    assert error < 0.05 * np.abs(outputs(KernelLogistic(), 0.3, K, examples) - expected).mean()


@pytest.mark.parametrize("seed", range(5))
def test_klr_reaches_one_answer_from_any_warm_start(seed):
    examples, K = problem(2, seed=seed)
    learner, context = KernelLogistic(), Context()
    for ridge, matrix in [(1e-5, K), (1e3, K**4), (1e-5, K**0.01), (1e-5, K**50), (0.1, K)]:
        warm, cold = (
            learner.criteria[0].evaluate(learner, {"ridge": ridge}, matrix, examples, each).value
            for each in (context, Context())
        )
        assert warm == pytest.approx(cold, rel=1e-3)


def test_network_is_ridge_regression_on_its_units_and_its_held_out_outputs_equal_refits():
    examples, K = problem(0, grouped=True)
    fit = NETWORK.fit({"ridge": 0.1}, Gram.of(K), examples, Context())
    Phi = K[:, fit.support]

    def reference(train, test):
        ridge = Ridge(alpha=0.1).fit(Phi[train], examples.labels[train], examples.weights[train])
        return ridge.predict(Phi[test])[:, None]

    assert len(fit.support) == 12
    np.testing.assert_allclose(outputs(NETWORK, 0.1, K, examples), reference(slice(None), slice(None)), atol=1e-8)
    np.testing.assert_allclose(fit.held_out, refits(examples, reference), atol=1e-8)
