"""The support vector machines and their criteria, against generic solvers, refits and finite differences."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.svm import SVC, SVR

from automlk import plugin
from automlk.plugin import Context, Examples, Gram, View
from automlk_plugins.learners.support_vectors import libsvm, squared_loss
from automlk_plugins.learners.support_vectors.machine import shrunk_squared_error
from automlk_plugins.learners.support_vectors.nu_svm import NuSvm
from automlk_plugins.learners.support_vectors.svm import RadiusMargin, Svm

SQUARED, HINGE, NU = Svm(), Svm().with_options(loss="hinge"), NuSvm()


@pytest.fixture(autouse=True)
def exact_libsvm(monkeypatch):
    """These tests are of the formulas, which the solver's own error would blur."""
    monkeypatch.setattr(libsvm, "TOLERANCE", 1e-9)
    monkeypatch.setattr(libsvm, "FINE_TOLERANCE", 1e-9)


def problem(classes, n=40, seed=0, grouped=False):
    """A kernel matrix and weighted examples; regression for no classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    signal = X[:, 0] + 0.5 * X[:, 1] ** 2 + 0.3 * rng.normal(size=n)
    y = signal.argsort().argsort() * classes // n if classes else 100 + 3 * signal
    task = plugin.CLASSIFICATION if classes else plugin.REGRESSION
    groups = rng.integers(0, n // 2, n) if grouped else None
    examples = Examples({"x": View(plugin.VECTORS, X)}, y, task, classes, rng.uniform(0.5, 2, n), groups)
    return np.exp(-cdist(X, X, "sqeuclidean") / 5), examples


def fit_and_predict(learner, p, K, examples, rows=None):
    rows = np.arange(len(K)) if rows is None else rows
    fit = learner.fit(p, Gram.of(K, rows, rows), examples[rows], Context())
    return fit, learner.predict(fit.state, Gram.of(K, None, rows[fit.support]))


def quadratic_programme(Q, linear, upper, E, c):
    """Minimise ½ xᵀQx − linearᵀx with 0 ≤ x ≤ upper and E x = c."""
    E = np.atleast_2d(E)
    return minimize(
        lambda x: (x @ Q @ x / 2 - linear @ x, Q @ x - linear),
        np.zeros(len(Q)),
        jac=True,
        method="SLSQP",
        bounds=[(0, bound) for bound in upper],
        constraints={"type": "eq", "fun": lambda x: E @ x - c, "jac": lambda x: E},
        options={"ftol": 1e-13, "maxiter": 1000},
    ).x


def assert_same_function(outputs, K, a):
    """Equal apart from the bias, which the dual does not give."""
    assert np.ptp(outputs[:, 0] - K @ a) < 2e-3


@pytest.mark.parametrize("learner", [SQUARED, HINGE])
def test_classification_agrees_with_a_generic_solver(learner):
    K, examples = problem(2)
    y, cost = examples.targets[:, 0], 3 * examples.weights
    M, upper = (K + np.diag(1 / cost), cost * np.inf) if learner is SQUARED else (K, cost)
    alpha = quadratic_programme(M * np.outer(y, y), np.ones(len(y)), upper, y, 0)
    outputs = fit_and_predict(learner, {"C": 3.0}, K, examples)[1]
    free = np.argmax(np.minimum(alpha, upper - alpha))
    np.testing.assert_allclose(outputs[:, 0], K @ (alpha * y) + y[free] - M[free] @ (alpha * y), atol=1e-3)


def test_nu_classification_agrees_with_a_generic_solver():
    K, examples = problem(2)
    y, w = examples.targets[:, 0], examples.weights
    alpha = quadratic_programme(K * np.outer(y, y), 0 * y, w, [y, y * y], [0, 0.4 * w.sum()])
    f, room = K @ (alpha * y), np.minimum(alpha, w - alpha)
    above, below = (f[np.argmax(room * (y == side))] for side in (1, -1))
    outputs = fit_and_predict(NU.with_options(nu=0.4), {}, K, examples)[1]
    np.testing.assert_allclose(outputs[:, 0], (2 * f - above - below) / (above - below), atol=2e-3)


@pytest.mark.parametrize("learner", [SQUARED, HINGE, NU])
def test_regression_agrees_with_a_generic_solver(learner):
    K, examples = problem(0, n=25)
    y, cost, p = examples.y - 100, 3 * examples.weights, {"C": 3.0, "epsilon": 0.5, "nu": 0.4}
    B = np.hstack([np.eye(25), -np.eye(25)])
    M, upper = (K + np.diag(1 / cost), cost * np.inf) if learner is SQUARED else (K, cost)
    E, c, epsilon = (
        ([B.sum(axis=0), np.ones(50)], [0, 0.4 * cost.sum()], 0) if learner is NU else (B.sum(axis=0), 0, 0.5)
    )
    a = B @ quadratic_programme(B.T @ M @ B, y @ B - epsilon, np.tile(upper, 2), E, c)
    assert_same_function(fit_and_predict(learner, p, K, examples)[1], K, a)


def test_rescaling_inside_the_adapter_does_not_change_the_machine():
    K, examples = problem(0)
    K, y, w = 30 * K + 7, examples.y, examples.weights
    expected = SVR(kernel="precomputed", C=0.2, epsilon=0.5, tol=1e-6).fit(K, y, w).predict(K)
    np.testing.assert_allclose(libsvm.regress(K, y, w, 0.2, epsilon=0.5).outputs(K), expected, atol=1e-3)
    y = np.sign(y - 101)
    expected = SVC(kernel="precomputed", C=0.2, tol=1e-6).fit(K, y, w).decision_function(K)
    np.testing.assert_allclose(libsvm.classify(K, y, w, 0.2).outputs(K), expected, atol=1e-3)


@pytest.mark.parametrize("seed", range(12))
def test_newton_reaches_the_optimum_from_any_start(seed, monkeypatch):
    monkeypatch.setattr(squared_loss, "_DIRECT_ROWS", 20)
    rng = np.random.default_rng(seed)
    K, examples = problem(2, n=70, seed=seed)
    y, cost = examples.targets[:, 0], 10 ** rng.uniform(-2, 5) * examples.weights
    loss = squared_loss.SquaredLoss(np.where(y > 0, 1, -np.inf), np.where(y > 0, np.inf, -1), cost)
    for guess in (None, y * (rng.random(70) < 0.1), np.maximum(y, 0)):
        solution = loss.solve(K, Context(), guess)
        shortfall = np.maximum(0, 1 - y * solution.outputs(K))
        assert solution.converged
        np.testing.assert_allclose(solution.coefficients / cost, y * shortfall, atol=1e-7)


@pytest.mark.parametrize("nu", [0.2, 0.5, 0.8])
def test_nu_bounds_the_margin_errors_and_the_support_vectors(nu):
    K, examples = problem(2, n=200)
    fit, outputs = fit_and_predict(NU.with_options(nu=nu), {}, K, replace(examples, weights=None))
    assert nu - 0.2 < np.mean(outputs * examples.targets < 1 - 1e-2) <= nu <= len(fit.support) / 200
    K, examples = problem(0, n=200)
    fit, outputs = fit_and_predict(NU, {"C": 3.0, "nu": nu}, K, replace(examples, weights=None))
    errors = np.abs(outputs - examples.targets)
    assert nu - 0.2 < np.mean(errors > errors[fit.support].min() + 1e-3) <= nu <= len(fit.support) / 200


CASES = [
    (SQUARED, "span", 2, {"C": 3.0}),
    (SQUARED, "span", 3, {"C": 3.0}),
    (SQUARED, "span", 0, {"C": 3.0, "epsilon": 0.5}),
    (SQUARED, "radius-margin", 2, {"C": 3.0}),
    (SQUARED, "radius-margin", 3, {"C": 3.0}),
    (SQUARED, "k-fold", 3, {"C": 3.0}),
    (SQUARED, "k-fold", 0, {"C": 3.0, "epsilon": 0.5}),
    (HINGE, "k-fold", 2, {"C": 3.0}),
    (HINGE, "k-fold", 0, {"C": 3.0, "epsilon": 0.5}),
    (NU, "k-fold", 2, {"nu_of_limit": 0.5}),
    (NU, "k-fold", 3, {"nu_of_limit": 0.87}),
    (NU, "k-fold", 0, {"C": 3.0, "nu": 0.4}),
]


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("learner", "name", "classes", "p"), CASES)
def test_gradients_agree_with_finite_differences(learner, name, classes, p, grouped):
    K, examples = problem(classes, grouped=grouped)
    (criterion,) = (criterion for criterion in learner.criteria if criterion.name == name)
    # libsvm's single precision needs a longer step, and then shows in the differences.
    step, accuracy = (1e-6, 1e-4) if learner is SQUARED else (1e-4, 2e-2)

    def slope(moved):
        above, below = (criterion.evaluate(learner, *moved(h), examples, Context()).value for h in (step, -step))
        return pytest.approx((above - below) / (2 * step), rel=accuracy, abs=accuracy / 10)

    loss, direction = criterion.evaluate(learner, p, K, examples, Context()), problem(2, seed=1)[0]
    np.testing.assert_allclose(loss.d_matrix, loss.d_matrix.T, atol=1e-12)
    assert np.vdot(loss.d_matrix, direction) == slope(lambda h: (p, K + h * direction))
    for key, value in p.items():
        assert loss.d_parameters[key] * value == slope(lambda h, key=key: ({**p, key: p[key] * (1 + h)}, K))


def test_the_differentiable_loss_is_that_of_plain_refits():
    K, examples = problem(0, grouped=True)
    p, (criterion,) = {"C": 3.0, "epsilon": 0.5}, HINGE.criteria
    expected = plugin.KFold().evaluate(HINGE, p, K, examples, Context()).value
    assert criterion.evaluate(HINGE, p, K, examples, Context()).value == pytest.approx(expected)


def test_overconfident_outputs_cost_no_more_than_calibrated_ones():
    _, examples = problem(2)
    outputs = examples.targets * np.where(np.arange(40) % 4, 1, -1)[:, None]
    share_wrong = np.average(np.arange(40) % 4 == 0, weights=examples.weights)
    value, _ = shrunk_squared_error(outputs, examples)
    assert np.exp(2 * value) <= 4 * share_wrong * (1 - share_wrong)
    assert shrunk_squared_error(3 * outputs + 0.5, examples)[0] == pytest.approx(value)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(("classes", "p"), [(2, {"C": 1.0}), (0, {"C": 1.0, "epsilon": 0.3})])
def test_the_span_estimate_equals_a_refit_that_keeps_its_support_vectors(classes, p, grouped):
    K, examples = problem(classes, n=60, grouped=grouped)
    fit, _ = fit_and_predict(SQUARED, p, K, examples)
    groups = examples.groups if grouped else np.arange(60)
    refitted, exact = np.empty((60, 1)), np.zeros(60, bool)
    for group in np.unique(groups):
        held, rest = groups == group, np.flatnonzero(groups != group)
        refit, outputs = fit_and_predict(SQUARED, p, K, examples, rest)
        refitted[held] = outputs[held]
        exact[held] = set(rest[refit.support]) == set(fit.support) & set(rest)
    assert exact[fit.support].sum() >= 5
    np.testing.assert_allclose(fit.held_out[exact], refitted[exact], atol=1e-5)
    assert np.abs(fit.held_out - refitted).mean() < 0.03 * examples.targets.std()


def test_radius_margin_agrees_with_generic_solvers_and_bounds_the_leave_one_out_error():
    K, examples = problem(2)
    y, ones = examples.targets[:, 0], np.ones(40)
    M = K + np.diag(1 / (3 * examples.weights))
    beta = quadratic_programme(2 * M, M.diagonal(), ones, ones, 1)
    squared_norm = quadratic_programme(M * np.outer(y, y), ones, ones * np.inf, y, 0).sum()
    ratio = np.exp(2 * RadiusMargin().evaluate(SQUARED, {"C": 3.0}, K, examples, Context()).value)
    assert ratio == pytest.approx((beta @ M.diagonal() - beta @ M @ beta) * squared_norm / 40, rel=1e-4)
    others = (np.delete(np.arange(40), row) for row in range(40))
    outputs = np.diagonal([fit_and_predict(SQUARED, {"C": 3.0}, K, examples, rows)[1][:, 0] for rows in others])
    assert 0 < np.mean(outputs * y < 0) <= 4 * ratio


@pytest.mark.parametrize("learner", [SQUARED, HINGE, NU])
def test_an_absent_class_and_a_constant_target_give_constants(learner):
    K, classified = problem(3)
    for examples, constant in (
        (replace(classified, n_classes=4), -1),
        (replace(problem(0)[1], y=np.full(40, 0.1)), 0.1),
    ):
        p = {name: parameter.start for name, parameter in learner.parameters(examples).items()}
        np.testing.assert_allclose(fit_and_predict(learner, p, K, examples)[1][:, -1], constant)
        assert np.isfinite(learner.criteria[0].evaluate(learner, p, K, examples, Context()).d_matrix).all()
