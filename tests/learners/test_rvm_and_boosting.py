"""The relevance vector machine and the boosters against independent solvers; and every learner on awkward input."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog, minimize, minimize_scalar
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_blobs, make_moons
from sklearn.ensemble import AdaBoostClassifier
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel

from automlk import plugin
from automlk.plugin import Context, Gram
from automlk.plugin.registry import Registry
from automlk_plugins.learners import boosting, rvm

NAMES = ["kfd", "klr", "rvm", "rbf-network", "adaboost", "adaboost-reg", "lp-boost"]


def examples_of(X, y, **more):
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, **{"n_classes": int(y.max()) + 1, **more})


def fit_and_predict(name, K, examples):
    """Outputs for every row of K, from a fit on its first rows at the start values."""
    learner, train = Registry.discover().get("learner", name), np.arange(len(examples))
    p = {key: parameter.start for key, parameter in learner.parameters(examples).items()}
    fit = learner.fit(p, Gram.of(K, train, train), examples, Context())
    assert fit.held_out is None or np.isfinite(fit.held_out).all()
    return learner.predict(fit.state, Gram.of(K, None, train if fit.support is None else fit.support))


@pytest.mark.parametrize("outputs", [1, 3])
def test_no_generic_optimiser_can_improve_the_evidence_of_the_rvm(outputs):
    rng = np.random.default_rng(0)
    Phi = rng.normal(size=(50, 20))
    Y = Phi[:, :3] @ rng.normal(size=(3, outputs)) + 0.3 * rng.normal(size=(50, outputs))
    Phi, Y = Phi - Phi.mean(axis=0), Y - Y.mean(axis=0)
    Phi /= np.linalg.norm(Phi, axis=0)

    def minus_log_evidence(roots):
        C = np.eye(50) + Phi * roots**2 @ Phi.T
        return (49 * np.log(np.vdot(Y, np.linalg.solve(C, Y))) + np.linalg.slogdet(C)[1]) / 2

    gamma = rvm.prior_variances(Phi, Y, Context())
    assert minus_log_evidence(np.sqrt(gamma)) < minimize(minus_log_evidence, np.ones(20)).fun + 0.05
    assert gamma[:3].all()
    assert np.count_nonzero(gamma) <= 12


@pytest.mark.parametrize("noise", [0.1, 0.0])
def test_rvm_fits_sinc_with_few_rows(noise):
    x = np.linspace(-10, 10, 100)[:, None]
    truth = np.sinc(x[:, 0] / np.pi) + 1000
    examples = examples_of(x, truth + noise * np.random.default_rng(0).normal(size=100), task=plugin.REGRESSION)
    K, learner = rbf_kernel(x, gamma=1 / 9), rvm.RelevanceVectors()
    fit = learner.fit({}, Gram.of(K), examples, Context())
    errors = learner.predict(fit.state, Gram.of(K, None, fit.support))[:, 0] - truth
    assert np.sqrt(np.mean(errors**2)) < noise / 2 + 0.005
    if noise:  # Without noise, every further row is worth its place.
        assert len(fit.support) <= 10


def test_base_learner_is_a_weighted_ridge_regression():
    rng = np.random.default_rng(0)
    Phi, y, d = rng.normal(size=(5, 30)), rng.choice([-1.0, 1.0], 30), rng.dirichlet(np.ones(30))
    beta, b = boosting.base_learner(Phi, y, d)
    expected = Ridge(alpha=1e-3 * np.cov(Phi, aweights=d, bias=True).diagonal().mean()).fit(Phi.T, y, d)
    np.testing.assert_allclose([*beta, b], [*expected.coef_, expected.intercept_], atol=1e-9)


def test_adaboost_votes_as_scikit_learn_does_with_the_same_base_learners(monkeypatch):
    monkeypatch.setattr(boosting, "confidence", np.sign)  # scikit-learn boosts bare signs.
    X, y = make_moons(200, noise=0.3, random_state=0)
    K, y = rbf_kernel(X), 2.0 * y - 1
    beta, b, votes = boosting.boost(K, y, np.full(200, 1 / 200), 0.0, 8, Context())
    ballots = iter(np.sign(beta @ K + b[:, None]))

    class Replay(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, sample_weight):
            self.classes_, self.ballot_ = np.unique(y), next(ballots)
            return self

        def predict(self, X):
            return self.ballot_

    expected = AdaBoostClassifier(Replay(), n_estimators=8).fit(X, y).estimator_weights_
    np.testing.assert_allclose(2 * votes, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_step_on_soft_margins_minimises_the_exponential_loss(seed):
    rng = np.random.default_rng(seed)
    d = rng.dirichlet(np.ones(40))
    margins = rng.choice([-1, 1], 40, p=[0.3, 0.7]) + 0.2 * 40 * d
    expected = minimize_scalar(lambda c: d @ np.exp(-c * margins), bounds=(0, 2), method="bounded").x
    assert boosting.best_step(d, margins) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("nu", [0.01, 0.2, 0.6])
def test_lp_votes_reach_the_optimum_of_the_primal_programme(nu):
    rng = np.random.default_rng(0)
    n, T = 60, 9
    margins, shares = rng.choice([-1.0, 1.0], (n, T), p=[0.2, 0.8]), rng.dirichlet(np.ones(n))
    primal = linprog(  # Over votes, slacks and ρ.
        np.r_[np.zeros(T), shares / nu, -1],
        A_ub=np.column_stack([-margins, -np.eye(n), np.ones(n)]),
        b_ub=np.zeros(n),
        A_eq=np.r_[np.ones(T), np.zeros(n + 1)][None],
        b_eq=[1],
        bounds=[(0, None)] * (T + n) + [(None, None)],
        method="highs-ipm",
    )
    votes = boosting.widest_margin(margins, shares, nu)
    reached = margins @ votes
    values = [rho - shares @ np.maximum(0, rho - reached) / nu for rho in reached]
    assert votes.min() >= -1e-9
    assert votes.sum() == pytest.approx(1)
    assert max(values) == pytest.approx(-primal.fun, abs=1e-7)
    assert shares @ (reached < reached[np.argmax(values)] - 1e-9) <= nu + 1e-9


def test_soft_margins_resist_flipped_labels():
    X, y = make_blobs(900, centers=[[-2, 0], [2, 0]], random_state=0)
    flipped = examples_of(X[:150], np.where(np.arange(150) < 25, 1 - y[:150], y[:150]))
    K = rbf_kernel(X, gamma=0.5)
    hard, *soft = (((fit_and_predict(name, K, flipped)[150:, 0] > 0) != y[150:]).mean() for name in NAMES[-3:])
    assert max(soft) < hard - 0.02


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_several_classes_one_of_them_unseen(name, kernel):
    X, y = make_blobs(200, centers=[[0, 3], [-3, -2], [3, -2]], random_state=0)
    K = rbf_kernel(X, gamma=0.1) if kernel == "rbf" else X @ X.T / 12
    examples = examples_of(X, y, n_classes=4)
    found = fit_and_predict(name, K, examples[:80])[80:]
    assert (found.argmax(axis=1) == y[80:]).mean() > 0.95
    assert np.abs(found - examples.targets[80:]).mean() < 0.4


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("K", [np.ones((12, 12)), np.eye(12), np.zeros((12, 12))], ids=["constant", "identity", "zero"])
def test_a_kernel_that_says_nothing_gives_finite_outputs(name, K):
    assert np.isfinite(fit_and_predict(name, K, examples_of(K, np.arange(12) % 2)[:9])).all()


@pytest.mark.parametrize("name", NAMES)
def test_weights_pull_outputs_towards_the_heavy_rows(name):
    X, y = make_moons(120, noise=0.4, random_state=0)
    K, examples, heavy = rbf_kernel(X), examples_of(X, y), X[:, 0] > np.median(X[:, 0])
    plain, weighted = (
        fit_and_predict(name, K, replace(examples, weights=weights)) for weights in (None, np.where(heavy, 20.0, 1.0))
    )
    before, after = (np.mean((np.clip(each, -1, 1) - examples.targets)[heavy] ** 2) for each in (plain, weighted))
    assert after < before
