"""From a machine's outputs to classes, probabilities and intervals, all set on held-out outputs."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, ndtr, softmax

from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin import NOVELTY, REGRESSION, Examples

#: The share of new targets that a regression interval is to hold, unless another is asked for.
INTERVAL_LEVEL = 0.9
_MOST_RESIDUALS = 10_000


@dataclass(frozen=True, eq=False)
class Predictions:
    #: (m, k) the machine's raw outputs.
    outputs: Array
    #: (m,) class numbers, regression values, or 1 for novel and 0 for ordinary.
    value: Array
    #: (m, classes), for classification.
    probabilities: Array | None = None
    #: (m,) the ends of the conformal interval, for regression.
    low: Array | None = None
    high: Array | None = None
    #: (m,) whether a row is further from the training rows than 99% of those are from each other.
    far: Array | None = None
    #: (m, neighbours) the names of the nearest training rows, and their similarities.
    nearest: Array | None = None
    similarity: Array | None = None
    #: (m, k) the raw outputs of one member of the blend, if they were asked for.
    apart: Array | None = None

    def arrays(self) -> dict[str, Array]:
        return {item.name: value for item in fields(self) if (value := getattr(self, item.name)) is not None}

    @staticmethod
    def stack(parts: "list[Predictions]") -> "Predictions":
        return Predictions(
            **{name: np.concatenate([part.arrays()[name] for part in parts]) for name in parts[0].arrays()}
        )


@dataclass(frozen=True, eq=False)
class Decision:
    task: str
    #: Class probabilities are softmax(slope·outputs + offsets), with slope > 0. A regression value is that line itself.
    slope: float = 1.0
    offsets: Array | None = None
    #: For BER with two classes: class 1 is predicted where its probability is above this.
    threshold: float | None = None
    #: For BER with more classes: the class whose probability is greatest relative to its share is predicted.
    shares: Array | None = None
    #: For regression: sorted absolute held-out residuals.
    residuals: Array | None = None

    def __call__(self, outputs: Array, level: float = INTERVAL_LEVEL) -> Predictions:
        if self.task == NOVELTY:
            return Predictions(outputs, (outputs[:, 0] > 0).astype(int))
        if self.task == REGRESSION:
            value = outputs[:, 0] if self.offsets is None else self.slope * outputs[:, 0] + self.offsets[0]
            radius = self._radius(level)
            return Predictions(outputs, value, low=value - radius, high=value + radius)
        assert self.offsets is not None
        probabilities = softmax(self.slope * _per_class(outputs) + self.offsets, axis=1)
        if self.threshold is not None:
            return Predictions(outputs, (probabilities[:, 1] > self.threshold).astype(int), probabilities)
        relative = probabilities if self.shares is None else probabilities / self.shares
        return Predictions(outputs, relative.argmax(axis=1), probabilities)

    def _radius(self, level: float) -> float:
        """The ⌈level·(n + 1)⌉-th smallest of n residuals; infinite if there are too few for this level."""
        if not 0 < level < 1:
            raise InputError(f"The level of an interval lies between 0 and 1, such as 0.9, not {level}.")
        assert self.residuals is not None
        rank = int(np.ceil(level * (len(self.residuals) + 1) - 1e-9))
        return float(self.residuals[rank - 1]) if rank <= len(self.residuals) else np.inf

    def to_dict(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}


def fit_decision(held_out: Array, examples: Examples, metric: str, is_blend: bool = False) -> Decision:
    """The decision that suits `metric`, from held-out outputs (n, k) of the training rows."""
    if examples.task == NOVELTY:
        return Decision(NOVELTY)
    if examples.task == REGRESSION:
        f = held_out[:, 0]
        slope, offset = _stretch(f, examples.labels, examples.row_weights) if is_blend else (1.0, 0.0)
        residuals = np.sort(np.abs(examples.labels - (slope * f + offset)))
        kept = residuals[:: -(-len(residuals) // _MOST_RESIDUALS)].copy()
        return Decision(REGRESSION, slope, np.array([offset]), residuals=kept)
    y, w = examples.labels, examples.row_weights / examples.row_weights.mean()
    slope, offsets = _calibrate(_per_class(held_out), y, w)
    if metric != "ber":
        return Decision(examples.task, slope, offsets)
    shares = (np.bincount(y, w, minlength=len(offsets)) + 0.5) / (len(y) + 0.5 * len(offsets))
    if len(offsets) > 2:
        return Decision(examples.task, slope, offsets, shares=shares)
    cut = _balanced_cut(held_out[:, 0], y, w)
    threshold = shares[1] if cut is None else expit(slope * cut + offsets[1] - offsets[0])
    return Decision(examples.task, slope, offsets, threshold=float(threshold))


def _stretch(f: Array, y: Array, w: Array) -> tuple[float, float]:
    """The slope and offset that spread a blend's outputs f (n,) about their mean, as a mean of smoothers is too flat.

    With e the least-squares slope of y − f on f, and s its standard error: slope = 1 + e − s²/e if e > s, or else 1.
    """
    centre = float(np.average(f, weights=w))
    leverage, residuals = w * (f - centre), y - f
    spread = leverage @ (f - centre)
    gain, noise = leverage @ residuals, np.linalg.norm(leverage) * residuals.std()
    # Outputs that hardly vary must not be blown up, whatever their slope.
    excess = min(float((gain - noise * (noise / gain)) / spread), 0.25) if gain > noise and spread > 0 else 0.0
    return 1 + excess, -excess * centre


def _per_class(outputs: Array) -> Array:
    return outputs if outputs.shape[1] > 1 else outputs * [-0.5, 0.5]


def _calibrate(F: Array, y: Array, w: Array) -> tuple[float, Array]:
    """Minimise the log loss of softmax(slope·F + offsets) for F (n, classes): Platt scaling, for any number of classes.

    As in Platt's method, a class of m rows has the target 1 − 1/(m + 2), so separable classes keep a finite slope.
    """
    classes = F.shape[1]
    doubt = 1 / (np.bincount(y, minlength=classes)[y] + 2)
    T = np.repeat(doubt[:, None] / (classes - 1), classes, axis=1)
    T[np.arange(len(y)), y] = 1 - doubt
    centre = F.mean(axis=0)
    spread = float((F - centre).std()) or 1.0
    Z = (F - centre) / spread

    def loss(x: Array) -> tuple[float, Array]:
        log_p = log_softmax(x[0] * Z + x[1:], axis=1)
        errors = w[:, None] * (np.exp(log_p) - T) / len(y)
        return -float(w @ (T * log_p).sum(axis=1)) / len(y), np.append((errors * Z).sum(), errors.sum(axis=0))

    # Outputs that barely vary hold no information, and must not be stretched until they seem to.
    bounds = [(1e-3 * min(spread, 1), 1e3 * spread)] + [(None, None)] * classes
    start = np.append(min(1.0, spread), np.zeros(classes))
    x = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"gtol": 1e-7, "ftol": 1e-12}).x
    return float(x[0] / spread), x[1:] - x[0] * centre / spread


def _balanced_cut(f: Array, y: Array, w: Array) -> float | None:
    """The output at which the smoothed balanced error is least, or None if no cut beats chance.

    The raw minimum jumps between single rows of the rarer class, so each row counts as a Gaussian of Silverman's width.
    """
    sides = [(f[y == label], w[y == label]) for label in (0, 1)]
    if min(len(values) for values, _ in sides) < 2 or np.ptp(f) == 0:
        return None
    spread = min(min(values.std(), np.subtract(*np.quantile(values, [0.75, 0.25])) / 1.35) for values, _ in sides)
    width = max(spread, 1e-3 * f.std()) * min(len(values) for values, _ in sides) ** -0.2
    low, high = (float(np.median(values)) for values, _ in sides)
    if low >= high:
        return None
    cuts = np.linspace(low, high, 101)
    errors = [
        sum(
            np.average(ndtr(sign * (values - cut) / width), weights=own)
            for sign, (values, own) in zip((1, -1), sides, strict=True)
        )
        for cut in cuts
    ]
    # Between separable classes the error is flat, and the middle of that stretch is safest.
    return float(np.median(cuts[np.array(errors) <= min(errors) + 1e-9]))
