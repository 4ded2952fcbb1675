"""The receptive-field and tangent kernels against their definitions and finite differences."""

import numpy as np
import pytest
from scipy import ndimage

from automlk.plugin import Fixed, Kernel, Spec
from automlk.plugin.parameters import start_values

SPECS = [Spec("mrf", inner=Spec("rbf")), Spec("mrf", inner=Spec("laplace")), Spec("tangent")]


def blobs(count, seed=0, shape=(9, 12)):
    images = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(count, *shape)), (0, 1, 1))
    return np.pad(images, [(0, 0), (1, 1), (1, 1)])


def jittered(kernel, X):
    rng, parameters = np.random.default_rng(1), kernel.parameters(X)
    return {
        name: item.start * (1 if isinstance(item, Fixed) else rng.uniform(0.8, 1.3, np.shape(item.start)))
        for name, item in parameters.items()
    }


@pytest.mark.parametrize("spec", SPECS, ids=str)
def test_the_pullback_equals_finite_differences_even_with_twins_and_blanks(registry, spec):
    kernel, X = registry.build("kernel", spec), blobs(12)
    X[1], X[2] = X[0], 0
    p, G = jittered(kernel, X), np.random.default_rng(2).normal(size=(12, 12))
    K, pullback = kernel.prepare(X)(p)
    expected_K, differences = Kernel.prepare(kernel, X)(p)
    np.testing.assert_allclose(K, expected_K, atol=1e-9)
    np.testing.assert_allclose(K[:5], kernel.matrix(p, X[:5], X), atol=1e-6)
    np.testing.assert_allclose(K.diagonal(), kernel.diagonal(p, X), atol=1e-9)
    gradient = pullback(G + G.T)
    for name, expected in differences(G + G.T).items():
        np.testing.assert_allclose(gradient[name], expected, rtol=1e-5, atol=1e-6)


def test_mrf_is_an_rbf_weighted_by_seven_fields_of_28_parameters(registry):
    kernel, X = registry.build("kernel", SPECS[0]), blobs(4)
    tuned = [item for item in kernel.parameters(X).values() if not isinstance(item, Fixed)]
    assert [np.size(item.start) for item in tuned] == [7] * 4
    p, weights = jittered(kernel, X), np.zeros((11, 14))
    for y, x, k in np.ndindex(11, 14, 7):
        away = np.hypot((y + 0.5) / 11 - p["field_row"][k], (x + 0.5) / 14 - p["field_column"][k])
        weights[y, x] += p["field_sensitivity"][k] * np.exp(-0.5 * (away / p["field_width"][k]) ** 2)
    expected = np.exp(-(weights * (X[:, None] - X) ** 2).sum(axis=(2, 3)) / p["width"] ** 2)
    np.testing.assert_allclose(kernel.matrix(p, X, X), expected)


def test_tangent_distance_is_what_least_squares_leaves_of_the_difference(registry):
    kernel, X = registry.build("kernel", Spec("tangent")), blobs(4)
    smooth = [ndimage.gaussian_filter(image, (0.045 * 11, 0.045 * 14), mode="constant") for image in X]

    def one_sided(a, b):
        (y, x), (dy, dx) = np.indices(a.shape), (ndimage.sobel(a, axis, mode="constant") for axis in (0, 1))
        # Simard's seven: two shifts, turn, scale, two hyperbolic maps and thickness.
        moves = [dx, dy, y * dx - x * dy, x * dx + y * dy, x * dx - y * dy, y * dx + x * dy, np.hypot(dx, dy)]
        return np.linalg.lstsq(np.reshape(moves, (7, -1)).T, (b - a).ravel())[1][0]

    expected = [[(one_sided(a, b) + one_sided(b, a)) / 2 for b in smooth[2:]] for a in smooth[:2]]
    K = kernel.matrix({"background": 0.0, "width": 1.0, "invariance": 1.0}, X[:2], X[2:])
    np.testing.assert_allclose(-np.log(K), expected, rtol=1e-6)


def test_a_small_turn_is_nearly_free_under_tangent_distance(registry):
    kernel, X = registry.build("kernel", Spec("tangent")), np.pad(blobs(1, shape=(14, 14)), [(0, 0), (3, 3), (3, 3)])
    turned, p = ndimage.rotate(X, 5, axes=(1, 2), reshape=False), start_values(kernel.parameters(X))
    plain, invariant = (-np.log(kernel.matrix(p | {"invariance": value}, X, turned)[0, 0]) for value in (0, 1))
    assert invariant < 0.1 * plain
