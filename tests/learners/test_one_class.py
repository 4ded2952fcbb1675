import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from automlk import plugin
from automlk.model.fitting import fit_candidate
from automlk.plugin import Branch, Candidate, Context, Examples, Gram, Spec, View
from automlk.plugin.registry import Registry
from automlk.study.novelty import decoy_score
from automlk_plugins.learners.support_vectors import libsvm
from automlk_plugins.learners.support_vectors.one_class import Contrast, OneClassSvm, Svdd

REGISTRY = Registry.discover()


def unlabelled(X, **more):
    return Examples({"x": View(plugin.VECTORS, X)}, task=plugin.NOVELTY, **more)


def tuned(learner, examples, kernel="rbf"):
    return fit_candidate(Candidate((Branch("x", (), Spec(kernel)),), Spec(learner)), examples, REGISTRY)


def test_the_hyperplane_agrees_with_scikit_learn():
    X = np.random.default_rng(0).normal(size=(80, 3))
    K = np.exp(-cdist(X, X, "sqeuclidean") / 5)
    expected = OneClassSVM(gamma=0.2, nu=0.2, tol=1e-7).fit(X).decision_function(X) / (0.2 * 80)
    np.testing.assert_allclose(libsvm.separate_from_origin(K, np.ones(80), 0.2).outputs(K), expected, atol=1e-5)


def test_the_sphere_agrees_with_a_generic_solver_of_its_primal():
    rng = np.random.default_rng(0)
    X, w = rng.normal(size=(30, 2)) + 5, rng.uniform(0.5, 2, 30)
    # The centre, the squared radius and the slacks.
    best = minimize(
        lambda v: v[2] + w @ v[3:] / (0.2 * w.sum()),
        np.r_[5, 5, 20, np.zeros(30)],
        method="SLSQP",
        bounds=[(None, None)] * 3 + [(0, None)] * 30,
        constraints={"type": "ineq", "fun": lambda v: v[2] + v[3:] - ((X - v[:2]) ** 2).sum(axis=1)},
        options={"ftol": 1e-10},
    ).x
    K, squares = X @ X.T, ((X - best[:2]) ** 2).sum(axis=1)
    np.testing.assert_allclose(K.diagonal() - 2 * libsvm.enclose(K, w, 0.2).outputs(K), squares - best[2], atol=1e-3)
    fit = Svdd().with_options(nu=0.2).fit({}, Gram.of(K), unlabelled(X, weights=w), Context())
    assert np.ptp(2 * Svdd().predict(fit.state, Gram.of(K, None, fit.support))[:, 0] - squares) < 1e-3


def test_the_contrast_has_its_stated_value_and_gradient():
    rng = np.random.default_rng(0)
    X, Z = rng.normal(size=(2, 20, 3))
    K, direction = (1 + X @ X.T) ** 2, Z @ Z.T
    cosines = (K / np.sqrt(np.outer(K.diagonal(), K.diagonal())))[np.triu_indices(20, 1)]
    loss = Contrast().evaluate(OneClassSvm(), {}, K, unlabelled(X), Context())
    assert np.exp(-20 * loss.value) == pytest.approx(cosines.var() / (cosines.mean() + 0.05))

    examples = unlabelled(X, weights=rng.uniform(0.5, 2, 20), groups=np.arange(20) // 3)
    above, loss, below = (
        Contrast().evaluate(OneClassSvm(), {}, K + h * direction, examples, Context()) for h in (1e-6, 0, -1e-6)
    )
    assert np.vdot(loss.d_matrix, direction) == pytest.approx((above.value - below.value) / 2e-6, rel=1e-5)


@pytest.mark.parametrize("learner", ["one-class-svm", "svdd"])
def test_tuning_without_labels_finds_the_hole_in_a_ring(learner):
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 2 * np.pi, 900)
    ring = np.column_stack([np.cos(angles), np.sin(angles)]) + 0.05 * rng.normal(size=(900, 2))
    hole = 0.2 * rng.normal(size=(100, 2))
    outputs = tuned(learner, unlabelled(ring[:300])).pipeline.outputs(unlabelled(np.vstack([ring[300:], hole])))
    assert roc_auc_score(np.arange(700) >= 600, outputs) > 0.95


def test_about_a_share_nu_of_new_ordinary_rows_is_flagged_even_in_groups():
    rng = np.random.default_rng(0)
    X, groups = rng.normal(size=(1150, 10)), np.arange(300) // 2
    fitted = tuned("one-class-svm", unlabelled(X[groups] + 0.01 * rng.normal(size=(300, 10)), groups=groups))
    assert 0.04 < np.mean(fitted.pipeline.outputs(unlabelled(X[150:])) > 0) < 0.16
    assert np.mean(fitted.held_out > 0) <= 0.1


def decoy_auc(view, steps, kernel):
    examples = Examples({"x": view}, task=plugin.NOVELTY)
    candidate = Candidate((Branch("x", tuple(map(Spec, steps)), Spec(kernel)),), Spec("one-class-svm"))
    return decoy_score(fit_candidate(candidate, examples, REGISTRY), examples, seed=0)


def test_decoys_reward_a_detector_that_sees_both_broken_dependence_and_far_rows():
    rng = np.random.default_rng(0)
    independent = rng.normal(size=(200, 8))
    dependent = 4 + independent[:, :1] + 0.3 * independent
    table = View(plugin.TABLE, pd.DataFrame(dependent, columns=list("abcdefgh")).assign(kind="same"))
    assert decoy_auc(table, ["standardize"], "rbf") > 0.8
    assert decoy_auc(View(plugin.VECTORS, dependent), [], "polynomial") < 0.6
    # The shuffled half cannot be told apart, and the stretched half nearly always.
    assert decoy_auc(View(plugin.VECTORS, independent), [], "rbf") == pytest.approx(0.73, abs=0.05)


def test_objects_without_columns_get_decoys_too():
    rng = np.random.default_rng(0)
    topics = [["apple", "pear", "plum", "fig", "lime"], ["iron", "zinc", "gold", "lead", "tin"]]
    texts = np.array([" ".join(rng.choice(topics[row % 2], 4, replace=False)) for row in range(100)], object)
    assert decoy_auc(View(plugin.TEXT, texts), ["word-presence"], "rbf") > 0.85
    sequences = np.array(["AAAACCCC" + "".join(rng.choice(list("ACGT"), 8)) for _ in range(100)], object)
    assert decoy_auc(View(plugin.SEQUENCES, sequences), [], "locality-improved") > 0.85
    images = np.eye(6)[2] + 0.2 * rng.random((100, 6, 6))
    assert decoy_auc(View(plugin.IMAGES, images), ["pixels"], "rbf") > 0.85
