import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import KernelPCA

from automlk import plugin
from automlk_plugins.preprocessors.kernel_pca import KernelComponents

X = np.random.default_rng(0).poisson(1.0, size=(60, 8)).astype(float)


def components(train, new, **options):
    step = KernelComponents().with_options(**options)
    state = step.fit(train, plugin.Examples({"x": plugin.View(plugin.VECTORS, train)}), plugin.Context())
    return step.transform(state, new), state


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_new_rows_get_the_components_of_scikit_learn(form):
    found, state = components(form(X[:40]), form(X[40:]), components=32)
    expected = KernelPCA(32, kernel="rbf", gamma=state["width"] ** -2).fit(X[:40]).transform(X[40:])
    np.testing.assert_allclose(found, expected, atol=1e-8)


def test_whitening_evens_the_variances_and_normalize_the_lengths():
    white, _ = components(X, X, components=32, whitening=1.0)
    np.testing.assert_allclose(white.T @ white, np.eye(32), atol=1e-8)
    np.testing.assert_allclose(np.linalg.norm(components(X, X, normalize=True)[0], axis=1), 1)


def test_repeated_rows_give_no_components_of_rounding_error():
    found, _ = components(np.tile(X[:3], (10, 1)), X[3:], whitening=1.0)
    assert np.count_nonzero(np.abs(found).max(axis=0)) == 2
