"""What the kernels on DNA share. Those of Zien et al. (2000) pool matches in a sliding window."""

from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Values
from automlk_plugins._options import whole_number


class UntunedKernel(plugin.Kernel):
    """It has options but no continuous parameters, so the training matrix is computed once."""

    def prepare(self, X: Any) -> plugin.Prepared:
        K = self.matrix({}, X, X)
        return lambda p: (K, lambda G: {})


class WindowKernel(UntunedKernel):
    """k = (Σₚ (Σⱼ wⱼ mₚ₊ⱼ)^degree)^outer_degree, where mₚ is how well two rows match at position p.

    j runs from -radius to radius, and wⱼ = (radius + 1 - |j|) / (radius + 1)². p runs over every window that
    overlaps the rows, with m = 0 beyond their ends.
    """

    prior = True
    outer_degree = plugin.Choice(1, 2)

    def window_sums(self, A: Any, B: Any, weights: Array, degree: int) -> Array:
        """Σₚ (Σⱼ weightsⱼ mₚ₊ⱼ)^degree as a new float64 (len(A), len(B)) array. The weights are whole numbers."""
        raise NotImplementedError

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        radius, degree = whole_number(self, "radius", 0, 6), whole_number(self, "degree", 1, 6)
        outer_degree = whole_number(self, "outer_degree", 1, 6)
        weights = radius + 1 - np.abs(np.arange(-radius, radius + 1))
        K = self.window_sums(A, B, weights, degree)
        K /= float(weights.sum()) ** degree
        if outer_degree > 1:
            K **= outer_degree
        return K
