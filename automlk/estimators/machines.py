"""The three estimators: what each task adds to the shared search."""

from typing import Any, Self, TypeVar

import numpy as np
from scipy.special import logit
from sklearn.base import ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, column_or_1d

from automlk.errors import InputError
from automlk.estimators.base import AutoKernel, holds_strings
from automlk.estimators.parameters import SearchParameters
from automlk.evaluation.decision import INTERVAL_LEVEL
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, NOVELTY, REGRESSION

T = TypeVar("T", bound=type)


def _with_shared_parameters(estimator: T) -> T:
    estimator.__doc__ = f"{estimator.__doc__}\n{SearchParameters.__doc__}"
    return estimator


def _targets(y: Any, dtype: Any) -> Array:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None.")
    y = column_or_1d(y, warn=True)
    if dtype is not None and holds_strings(y):
        return np.asarray(y)  # Such as "<5" or "80%", which are read as in a file.
    return check_array(y, dtype=dtype, ensure_2d=False, input_name="y")


@_with_shared_parameters
class AutoKernelClassifier(ClassifierMixin, AutoKernel):
    """Searches for, tunes and calibrates a kernel classifier.

    Besides the attributes below, it has `classes_` and, when tuned for BER on two classes, `threshold_`: the
    probability above which `classes_[1]` is predicted. Otherwise `threshold_` is None.
    """

    _task = CLASSIFICATION

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together. Rows of weight 0 are left out."""
        y = _targets(y, dtype=None)
        check_classification_targets(y)
        self._search(X, y, sample_weight, groups)
        # A model puts the class that people call positive second, but scikit-learn's scorers need them sorted.
        labels, places = np.unique(y), {str(label): place for place, label in enumerate(self.model_.classes)}
        self.classes_ = labels[[str(label) in places for label in labels.tolist()]]
        self._order = [places[str(label)] for label in self.classes_.tolist()]
        threshold = self.model_.predictor.decision.threshold
        self.threshold_ = threshold if threshold is None or self._order == [0, 1] else 1 - threshold
        return self

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities (rows, classes), in the order of `classes_`."""
        rows = self._new_rows(X)
        return self.model_.predict_proba(rows)[:, self._order]

    def decision_function(self, X: Any) -> Array:
        """For two classes, log odds (rows,) that are above 0 for `classes_[1]`; else scores (rows, classes)."""
        scores = np.log(self.predict_proba(X).clip(1e-300))
        if len(self.classes_) == 2:
            return scores[:, 1] - scores[:, 0] - (0 if self.threshold_ is None else logit(self.threshold_))
        shares = self.model_.predictor.decision.shares
        return scores if shares is None else scores - np.log(shares[self._order])

    def predict(self, X: Any) -> Array:
        """The most probable class, unless the metric is BER. A row that cannot be read draws a warning and None."""
        scores = self.decision_function(X)
        labels = self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(axis=1)]
        unread = np.isnan(scores).reshape(len(scores), -1).any(axis=1)
        return np.where(unread, np.array(None), labels) if unread.any() else labels


@_with_shared_parameters
class AutoKernelRegressor(RegressorMixin, AutoKernel):
    """Searches for and tunes a kernel regressor, with conformal prediction intervals."""

    _task = REGRESSION

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Rows that share a value of `groups` are held out together. Rows of weight 0 are left out."""
        return self._search(X, _targets(y, dtype=np.float64), sample_weight, groups)

    def predict(self, X: Any) -> Array:
        """A row that cannot be read draws a warning and NaN."""
        rows = self._new_rows(X)
        return self.model_.predict(rows)

    def predict_interval(self, X: Any, level: float = INTERVAL_LEVEL) -> Array:
        """The ends (rows, 2) of intervals that hold about this share of new targets."""
        rows = self._new_rows(X)
        return self.model_.predict_interval(rows, level)


@_with_shared_parameters
class AutoKernelOutlierDetector(OutlierMixin, AutoKernel):
    """Searches for and tunes a novelty detector without labels. Signs are scikit-learn's: low means novel."""

    _task = NOVELTY

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn what is usual from X. `y` is ignored."""
        self._search(X, None, sample_weight, groups)
        self.offset_ = 0.0
        return self

    def decision_function(self, X: Any) -> Array:
        """Scores (rows,) that are below 0 for novel rows."""
        rows = self._new_rows(X)
        return -self.model_.decision_function(rows)

    def score_samples(self, X: Any) -> Array:
        """The same as `decision_function`, since `offset_` is 0."""
        return self.decision_function(X)

    def predict(self, X: Any) -> Array:
        """−1 for a novel row and 1 for a usual one. A row that cannot be read draws a warning and NaN."""
        scores = self.decision_function(X)
        flags = np.where(scores < 0, -1, 1)
        return np.where(np.isnan(scores), np.nan, flags) if np.isnan(scores).any() else flags
