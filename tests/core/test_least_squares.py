import numpy as np
import pytest
from scipy.spatial.distance import cdist

from automlk import plugin
from automlk.numerics import workspace


def problem(seed, grouped, n=30, outputs=2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    K = np.exp(-cdist(X, X, "sqeuclidean") / 4)
    groups = rng.integers(n // 2, size=n) if grouped else None
    return X, K, 0.1 / rng.uniform(0.2, 3, n), 100 + rng.normal(size=(n, outputs)), groups


def bordered_solve(K, noise, Y):
    n = len(K)
    system = np.block([[K + np.diag(noise), np.ones((n, 1))], [np.ones((1, n)), np.zeros((1, 1))]])
    solution = np.linalg.solve(system, np.vstack([Y, np.zeros(Y.shape[1])]))
    return solution[:-1], solution[-1]


def refitted(K, noise, Y, groups):
    groups = np.arange(len(K)) if groups is None else groups
    outputs = np.empty_like(Y)
    for group in np.unique(groups):
        out = groups == group
        alpha, bias = bordered_solve(K[~out][:, ~out], noise[~out], Y[~out])
        outputs[out] = K[out][:, ~out] @ alpha + bias
    return outputs


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_held_out_residuals_equal_explicit_refits(seed, grouped):
    _, K, noise, Y, groups = problem(seed, grouped)
    solution = plugin.LeastSquares(K, noise, Y, groups)
    alpha, bias = bordered_solve(K, noise, Y)
    np.testing.assert_allclose(solution.alpha, alpha, atol=1e-8, rtol=0)
    np.testing.assert_allclose(solution.bias, bias, atol=1e-8, rtol=0)
    np.testing.assert_allclose(Y - solution.residuals, refitted(K, noise, Y, groups), atol=1e-8, rtol=0)


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize("n", [30, 300])
def test_pullback_of_any_loss_matches_differences(grouped, n):
    _, K, noise, Y, groups = problem(0, grouped, n)
    solution = plugin.LeastSquares(K, noise, Y, groups)
    G = solution.pullback(np.cos(solution.residuals))
    direction = np.random.default_rng(1).normal(size=K.shape)
    direction += direction.T
    above, below = (
        np.sin(plugin.LeastSquares(K + h * direction, noise, Y, groups).residuals).sum() for h in (1e-7, -1e-7)
    )
    assert np.array_equal(G, G.T)
    assert (G * direction).sum() == pytest.approx((above - below) / 2e-7, rel=1e-5)


def test_single_precision_agrees_at_the_least_ridge_where_it_is_used():
    _, K, _, Y, _ = problem(0, False, 400)
    single, double = (plugin.LeastSquares(K, np.full(400, 3e-3), Y, dtype=dtype) for dtype in (np.float32, np.float64))
    assert (single.residuals**2).sum() == pytest.approx((double.residuals**2).sum(), rel=1e-3)


@pytest.mark.parametrize("entry", [np.nan, 50.0])
def test_a_matrix_that_is_not_positive_definite_is_refused(entry):
    _, K, noise, Y, _ = problem(0, False)
    K[3, 5] = K[5, 3] = entry
    with pytest.raises(np.linalg.LinAlgError):
        plugin.LeastSquares(K, noise, Y)


def test_memory_is_reused_only_when_no_view_of_it_is_left():
    with workspace.reusing([]):
        first = workspace.empty((600, 600))
        address, corner = first.ctypes.data, first.T[:5]
        del first
        second = workspace.empty((600, 600))
        assert not np.shares_memory(second, corner)
        del corner
        assert workspace.empty((600, 600), np.float32).ctypes.data == address
