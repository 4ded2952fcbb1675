import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.numerics import products, sharing


def test_products_are_computed_once_for_one_content_and_callers_cannot_spoil_them(monkeypatch):
    X = sparse.random_array((30, 50), density=0.2, format="csr", rng=0)
    calls, compute = [], products._inner_products
    monkeypatch.setattr(products, "_inner_products", lambda A, B: calls.append(A) or compute(A, B))
    with sharing.sharing(sharing.Store()):
        plugin.squared_distances(X, X)
        for same in (X, X.copy()):
            np.testing.assert_allclose(plugin.inner_products(same, same), (X @ X.T).toarray())
        assert len(calls) == 1
        X.data[0] += 1
        np.testing.assert_allclose(plugin.inner_products(X, X), (X @ X.T).toarray())


def test_the_store_keeps_under_its_cap(monkeypatch):
    monkeypatch.setattr(sharing, "_MOST_BYTES", 2.5 * 8 * 20**2)
    store = sharing.Store()
    with sharing.sharing(store):
        for seed, rows in enumerate([20, 20, 20, 40]):
            X = np.random.default_rng(seed).normal(size=(rows, 500))
            np.testing.assert_allclose(plugin.inner_products(X, X), X @ X.T)
    assert [len(matrix) for matrix in store.values()] == [20, 20]
