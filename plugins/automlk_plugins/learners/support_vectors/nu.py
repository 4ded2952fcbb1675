"""The parameter ν, a share of the rows."""

from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array


class Share(plugin.Parameter):
    """A number between 0 and 1, tuned as its log odds."""

    def to_free(self, value: Any) -> Array:
        return np.log(np.divide(value, 1 - value))

    def from_free(self, free: Array) -> Array:
        return 1 / (1 + np.exp(-free))

    def slope(self, value: Any) -> Any:
        return value * (1 - value)


def checked_nu(learner: plugin.Learner, nu: object) -> float:
    """The value that a user gave the option `nu`."""
    if not isinstance(nu, float) or not 0 < nu < 1:
        raise plugin.InputError(f"The nu of {learner.name} is a number above 0 and below 1, not {nu!r}.")
    return nu
