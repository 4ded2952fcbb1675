"""Roots of skewed quantities."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.tables.encoder import TableEncoder, columns_of, need_of_scaling

_EXPONENTS = (1.0, 1 / 2, 1 / 3, 1 / 5, 1 / 10)


def _skew(x: Array) -> float:
    return float(np.mean(((x - x.mean()) / (x.std() or 1.0)) ** 3))


def _has_upper_tail(x: Array) -> bool:
    return len(np.unique(x)) > 2 and x.min() >= 0 and _skew(x) > 0.5


class Power(TableEncoder):
    """A column with no negative value and a skew above ½ becomes its root, from the square to the tenth.

    The root is the one that leaves the least skew.
    """

    name = "power"

    def promise(self, examples: Examples, view: View) -> float:
        if not (need := need_of_scaling(view)):
            return 0.0
        numeric = (x[~np.isnan(x)] for x in columns_of(view.data) if x.dtype != object)
        return 0.5 * need if any(map(_has_upper_tail, numeric)) else 0.0

    def fit_shape(self, x: Array) -> State:
        exponents = _EXPONENTS if _has_upper_tail(x) else (1.0,)
        return {"exponent": min(exponents, key=lambda exponent: abs(_skew(np.abs(x) ** exponent)))}

    def reshape(self, shape: State, x: Array) -> Array:
        return np.sign(x) * np.abs(x) ** shape["exponent"]


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Power()]
