import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks

import automlk
from automlk.estimators import kernel_pca


def circle(n, noise, seed):
    rng = np.random.default_rng(seed)
    angles = rng.uniform(0, 2 * np.pi, n)
    return np.column_stack([np.cos(angles), np.sin(angles)]) + noise * rng.normal(size=(n, 2))


def eigenproblem(X, width, components):
    """The centring matrix, the kernel matrix, and the leading axes as coefficients of the centred rows."""
    H, K = np.eye(len(X)) - 1 / len(X), np.exp(-cdist(X, X, "sqeuclidean") / width**2)
    values, vectors = np.linalg.eigh(H @ K @ H)
    return H, K, (vectors / np.sqrt(np.abs(values) + 1e-300))[:, ::-1][:, :components]


@parametrize_with_checks([automlk.KernelPCA(3)])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_components_solve_the_eigenproblem():
    X = circle(50, 0.1, 0)
    H, K, axes = eigenproblem(X, 0.8, 4)
    found = automlk.KernelPCA(4, width=0.8).fit_transform(X)
    np.testing.assert_allclose(np.abs(found), np.abs(H @ K @ H @ axes), atol=1e-8)


def test_pre_images_are_as_close_as_a_generic_optimiser_gets():
    X, noisy = circle(80, 0.05, 0), circle(10, 0.2, 1)
    H, K, axes = eigenproblem(X, 0.8, 6)

    def k(x):
        return np.exp(-((X - x) ** 2).sum(axis=1) / 0.8**2)

    pca = automlk.KernelPCA(6, width=0.8).fit(X)
    for row, found in zip(noisy, pca.inverse_transform(pca.transform(noisy)), strict=True):
        gamma = H @ axes @ axes.T @ H @ (k(row) - K.mean(axis=0)) + 1 / len(X)
        best = minimize(lambda x, gamma=gamma: -gamma @ k(x), row)
        assert gamma @ k(found) >= -best.fun - 1e-8


def test_with_every_component_training_rows_come_back():
    X = circle(30, 0.1, 0)
    pca = automlk.KernelPCA(width=0.3).fit(X)
    np.testing.assert_allclose(pca.inverse_transform(pca.transform(X)), X, atol=1e-5)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_denoising_finds_a_circle_that_linear_pca_cannot(unit):
    X, noisy = circle(200, 0.02, 0), circle(100, 0.2, 1)

    def off_circle(points):
        return np.abs(np.linalg.norm(points, axis=1) - 1).mean()

    linear = PCA(1).fit(X)
    found = off_circle(automlk.KernelPCA(4).fit(X * unit).denoise(noisy * unit) / unit)
    assert found < min(off_circle(noisy), off_circle(linear.inverse_transform(linear.transform(noisy)))) / 2


def test_noise_in_a_direction_that_the_data_lack_does_not_change_the_denoised_rows():
    X = np.pad(circle(60, 0.05, 0), ((0, 0), (0, 1)))
    pca = automlk.KernelPCA(6, width=0.8).fit(X[:50])
    np.testing.assert_allclose(pca.denoise(X[50:] + np.array([0, 0, 2])), pca.denoise(X[50:]), atol=1e-5)


def test_a_row_far_from_all_others_has_a_finite_pre_image():
    assert np.isfinite(automlk.KernelPCA(4, width=0.1).fit(circle(40, 0.1, 0)).denoise([[1e6, 1e6]])).all()


def test_bad_input_is_refused_with_its_cause(monkeypatch):
    X = circle(20, 0.1, 0)
    with pytest.raises(ValueError, match="width must be a positive"):
        automlk.KernelPCA(width=-1).fit(X)
    with pytest.raises(ValueError, match="has 3 components"):
        automlk.KernelPCA(3).fit(X).inverse_transform(X)
    monkeypatch.setattr(kernel_pca, "most_exact_rows", lambda: 10)
    with pytest.raises(ValueError, match="sample of at most 10 rows"):
        automlk.KernelPCA().fit(X)
