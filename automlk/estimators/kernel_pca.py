"""Kernel principal components with pre-images, which scikit-learn can only approximate by a regression."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn import decomposition
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from automlk.errors import InputError
from automlk.numerics.distances import squared_distances, typical_distance
from automlk.numerics.machine import row_blocks
from automlk.numerics.products import Array, matmul
from automlk.plugin.gram import most_exact_rows

_BLOCK_ROWS = 512
_MOST_STEPS = 100
_TOLERANCE = 1e-6


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Principal components in the feature space of k(a, b) = exp(−‖a − b‖² / width²), and the way back.

    Parameters
    ----------
    n_components : int or None
        How many to keep. None keeps all that have any variance.
    width : float or None
        In the units of X. None takes the median distance between training rows.

    Attributes
    ----------
    width_ : float
    eigenvalues_ : array (components,)
        Of the centred kernel matrix, greatest first.
    """

    def __init__(self, n_components: int | None = None, *, width: float | None = None) -> None:
        self.n_components = n_components
        self.width = width

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the principal axes of the rows X (n, d). `y` is ignored."""
        if not (self.n_components is None or (isinstance(self.n_components, Integral) and self.n_components > 0)):
            raise InputError(f"n_components must be a positive whole number or None, not {self.n_components!r}.")
        if not (self.width is None or (isinstance(self.width, Real) and 0 < self.width < np.inf)):
            raise InputError(f"width must be a positive number or None, not {self.width!r}.")
        X = validate_data(self, X, dtype=np.float64, copy=True, ensure_min_samples=2)
        if len(X) > most_exact_rows():
            raise InputError(
                f"The kernel matrix of {len(X):,} rows would take {len(X) ** 2 * 8 / 1e9:.1f} GB. "
                f"Fit KernelPCA on a sample of at most {most_exact_rows():,} rows; it can then transform them all."
            )
        self._rows = X
        self.width_ = float(self.width or typical_distance(X))
        pca = decomposition.KernelPCA(self.n_components, kernel="precomputed", random_state=0)
        K = self._kernel(X)
        self._mean_similarity = K.mean(axis=0)
        self._pca = pca.set_output(transform="default").fit(K)
        self.eigenvalues_ = self._pca.eigenvalues_
        self._axes = self._pca.eigenvectors_ / np.sqrt(np.where(self.eigenvalues_ > 0, self.eigenvalues_, np.inf))
        self._n_features_out = len(self.eigenvalues_)
        return self

    def transform(self, X: Any) -> Array:
        """The components (m, components) of the rows X (m, d)."""
        X = self._validated(X)
        return np.vstack([self._pca.transform(self._kernel(X[rows])) for rows in row_blocks(len(X), _BLOCK_ROWS)])

    def inverse_transform(self, X: Any) -> Array:
        """Rows (m, d) whose images in feature space lie nearest to the points with components X (m, components)."""
        check_is_fitted(self)
        Z = check_array(X, dtype=np.float64)
        if Z.shape[1] != self._n_features_out:
            raise InputError(f"X has {Z.shape[1]} columns, but this KernelPCA has {self._n_features_out} components.")
        return np.vstack([self._pre_images(Z[rows]) for rows in row_blocks(len(Z), _BLOCK_ROWS)])

    def denoise(self, X: Any) -> Array:
        """The rows X (m, d) without what lies outside the kept components.

        Noise moves a row away from all training rows alike, so it shrinks φ(x) within their span by one factor.
        Unlike `inverse_transform(transform(X))`, this undoes that first. The factor is φ(x)·u / u·u, where u is
        the part of the mean that the components leave out: for clean rows it is about 1.
        """
        X = self._validated(X)
        u = 1 / len(self._rows) - self._axes @ (self._mean_similarity @ self._axes)

        def denoised(rows: slice) -> Array:
            K = self._kernel(X[rows])
            shrinkage = K @ u / (self._mean_similarity @ u)
            K /= np.where(shrinkage > 0, shrinkage, 1)[:, None]
            return self._pre_images(self._pca.transform(K))

        return np.vstack([denoised(rows) for rows in row_blocks(len(X), _BLOCK_ROWS)])

    def _validated(self, X: Any) -> Array:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _kernel(self, X: Array) -> Array:
        K = squared_distances(X, self._rows)
        K /= -(self.width_**2)
        return np.exp(K, out=K)

    def _pre_images(self, Z: Array) -> Array:
        """The point with components z is Σ γᵢ φ(xᵢ). Its pre-image x maximises the closeness Σ γᵢ k(x, xᵢ):

            x ← Σ γᵢ k(x, xᵢ) xᵢ / Σ γᵢ k(x, xᵢ)

        Some γᵢ are negative, so that step can overshoot. One that loses closeness is halved and tried again.
        """
        gamma = matmul(Z, self._axes.T)
        gamma += (1 - gamma.sum(axis=1, keepdims=True)) / len(self._rows)
        # Start at the training row of greatest closeness Kγ, which the eigenpairs give up to a constant.
        closeness = matmul(Z * self.eigenvalues_, self._axes.T) + self._mean_similarity
        points = self._rows[closeness.argmax(axis=1)]

        weights, lengths, active = gamma * self._kernel(points), np.ones(len(Z)), np.arange(len(Z))
        for _ in range(_MOST_STEPS):
            sums = weights[active].sum(axis=1)
            steps = lengths[active, None] * (matmul(weights[active], self._rows) / sums[:, None] - points[active])
            tried = gamma[active] * self._kernel(points[active] + steps)
            better = tried.sum(axis=1) >= sums
            points[active[better]] += steps[better]
            weights[active[better]] = tried[better]
            lengths[active[~better]] /= 2
            active = active[np.linalg.norm(steps, axis=1) > _TOLERANCE * self.width_]
            if not len(active):
                break
        return points
