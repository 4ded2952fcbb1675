"""Tangent distance: small shifts, turns, stretches and changes of stroke count for little."""

from collections.abc import Mapping

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View
from automlk_plugins.preprocessors.images.background import background_level
from automlk_plugins.preprocessors.images.gradient_histograms import sobel

_IMAGES_AT_ONCE = 128
# The blur's standard deviation as a share of each side. Tangents hold only for moves about as small.
_BLUR = 0.045


def _smoothed(images: Array, background: float) -> Array:
    from scipy.ndimage import gaussian_filter

    return gaussian_filter(images - background, _BLUR * np.array([0, *images.shape[1:]]), mode="constant")


def _tangent_bases(images: Array) -> Array:
    """Orthonormal rows (n, 7, pixels) that span each image's change under affine maps and thickening."""
    down, across = sobel(images)
    y, x = np.indices(images.shape[1:]) / np.reshape(images.shape[1:], (2, 1, 1)) - 0.5
    changes = [down, across, y * down, x * down, y * across, x * across, np.hypot(down, across)]
    T = np.stack(changes, axis=1).reshape(len(images), 7, -1)
    products = T @ T.transpose(0, 2, 1)
    # A blank or symmetric image has fewer than seven directions. The missing ones come out as zero rows.
    jitter = 1e-9 * np.trace(products, axis1=1, axis2=2) + 1e-300
    return np.linalg.inv(np.linalg.cholesky(products + jitter[:, None, None] * np.eye(7))) @ T


def _along_tangents(A: Array, B: Array) -> Array:
    """‖Tₐ(b − a)‖² as (m, n), where Tₐ is the tangent basis of a."""
    along, others = np.empty((len(A), len(B))), B.reshape(len(B), -1)
    for start in range(0, len(A), _IMAGES_AT_ONCE):
        images = A[start : start + _IMAGES_AT_ONCE]
        bases = _tangent_bases(images)
        moves = plugin.matmul(bases.reshape(-1, others.shape[1]), others.T).reshape(len(images), 7, len(B))
        moves -= bases @ images.reshape(len(images), -1, 1)
        np.einsum("itj,itj->ij", moves, moves, out=along[start : start + _IMAGES_AT_ONCE])
    return along


def _distances(A: Array, B: Array, background: float) -> tuple[Array, Array]:
    """The squared distances (m, n) between the smoothed images, and the part of them that tangents explain."""
    same, B = A is B, _smoothed(B, background)
    A = B if same else _smoothed(A, background)
    along = _along_tangents(A, B)
    along += (along if same else _along_tangents(B, A)).T
    along /= 2
    flat = B.reshape(len(B), B.shape[1] * B.shape[2])
    return plugin.squared_distances(flat if same else A.reshape(len(A), flat.shape[1]), flat), along


def _similarities(p: Values, whole: Array, along: Array, out: Array) -> Array:
    def fill(rows: slice) -> None:
        np.exp((p["invariance"] * along[rows] - whole[rows]) / p["width"] ** 2, out=out[rows])

    plugin.blockwise(fill, out.shape)
    return out


class Tangent(plugin.Kernel):
    """k(a, b) = exp(−d² / width²), with d² = ‖δ‖² − invariance · (‖Tₐδ‖² + ‖T_b δ‖²) / 2 and δ = b − a.

    At invariance 1, d² is the mean of the two one-sided tangent distances; at 0 the kernel is an RBF on blurred
    pixels. The matrix has negative eigenvalues in between, which grow with the invariance.
    """

    name = "tangent"
    accepts = plugin.IMAGES
    prior = True
    definite = False

    def promise(self, examples: Examples, view: View) -> float:
        return 0.5

    def parameters(self, X: Array) -> Mapping[str, plugin.Parameter]:
        background, sample = background_level(X), X[:: -(-len(X) // 100)]
        whole, _ = _distances(sample, sample, background)
        typical = float(np.sqrt(np.median(whole[whole > 0]))) if whole.any() else 1.0
        return {
            "background": plugin.Fixed(background),
            # A narrow start keeps the negative eigenvalues small.
            "width": plugin.Positive(0.4 * typical, low=typical / 100, high=typical * 100),
            "invariance": plugin.Real(0.6, low=0, high=1),
        }

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        whole, along = _distances(A, B, p["background"])
        return _similarities(p, whole, along, out=whole)

    def diagonal(self, p: Values, A: Array) -> Array:
        return np.ones(len(A))

    def prepare(self, X: Array) -> plugin.Prepared:
        whole, along = _distances(X, X, background_level(X))

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            K = _similarities(p, whole, along, out=np.empty_like(whole))

            def pullback(G: Array) -> Values:
                of_whole, of_along = (np.einsum("ij,ij,ij->", G, K, part) for part in (whole, along))
                return {
                    "width": 2 * (of_whole - p["invariance"] * of_along) / p["width"] ** 3,
                    "invariance": of_along / p["width"] ** 2,
                }

            return K, pullback

        return at


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Tangent()]
