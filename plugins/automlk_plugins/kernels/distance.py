"""Kernels of the distance r = ‖a − b‖ / width. Their profiles take s = r²."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, View


def _suitability(view: View) -> float:
    # Distances between fingerprints mostly measure the sizes of the molecules.
    return 0.6 if view.kind == plugin.MOLECULES else 1.0


class Rbf(plugin.DistanceKernel):
    """k = exp(−r²)."""

    name = "rbf"

    def promise(self, examples: Examples, view: View) -> float:
        return _suitability(view)

    def profile(self, s: Array) -> Array:
        return np.exp(-s)

    def slope(self, s: Array, k: Array) -> Array:
        return -k


class Laplace(plugin.DistanceKernel):
    """k = exp(−r)."""

    name = "laplace"

    def promise(self, examples: Examples, view: View) -> float:
        return _suitability(view) * (0.6 if view.kind in (plugin.IMAGES, plugin.TEXT) else 1.01)

    def profile(self, s: Array) -> Array:
        return np.exp(-np.sqrt(s))

    def slope(self, s: Array, k: Array) -> Array:
        return np.divide(k, -2 * np.sqrt(s), out=np.zeros_like(s), where=s > 0)


class Matern(plugin.DistanceKernel):
    """k = (1 + t) exp(−t) of order 1.5, or (1 + t + t²/3) exp(−t) of order 2.5, with t = r √(2·order)."""

    name = "matern"
    order = plugin.Choice(1.5, 2.5)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.5 * _suitability(view)

    def _polynomial(self, t: Array) -> Array:
        if self.order not in (1.5, 2.5):
            raise plugin.InputError("The order of matern is 1.5 or 2.5. Order 0.5 is the kernel laplace.")
        return 1 + t if self.order == 1.5 else 1 + t + t * t / 3

    def profile(self, s: Array) -> Array:
        t = np.sqrt(2 * self.order * s)
        return self._polynomial(t) * np.exp(-t)

    def slope(self, s: Array, k: Array) -> Array:
        t = np.sqrt(2 * self.order * s)
        return (-1.5 if self.order == 1.5 else -5 / 6 * (1 + t)) * k / self._polynomial(t)


class InverseMultiquadric(plugin.DistanceKernel):
    """k = 1 / √(1 + r²)."""

    name = "inverse-multiquadric"

    def promise(self, examples: Examples, view: View) -> float:
        return 0.2 * _suitability(view)

    def profile(self, s: Array) -> Array:
        return 1 / np.sqrt(1 + s)

    def slope(self, s: Array, k: Array) -> Array:
        return -0.5 * k * k * k


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Rbf(), Laplace(), Matern(), InverseMultiquadric()]
