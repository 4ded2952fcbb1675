"""Multiple receptive fields: a relevance for each pixel that varies smoothly over the image."""

from collections.abc import Mapping

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, Values, View

# One field starts at the centre, and six on a hexagon around it.
_ANGLES = np.arange(6) * np.pi / 3
_START = {
    "field_row": 0.5 + 0.25 * np.append(0, np.sin(_ANGLES)),
    "field_column": 0.5 + 0.25 * np.append(0, np.cos(_ANGLES)),
    "field_width": np.full(7, 0.15),
    "field_sensitivity": np.ones(7),
}


def _fields(p: Values, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Each field's value at each pixel, and the pixel's offsets from it in field widths. All (pixels, 7)."""
    rows, columns = ((np.indices(shape) + 0.5) / np.reshape(shape, (2, 1, 1))).reshape(2, -1, 1)
    down, across = (rows - p["field_row"]) / p["field_width"], (columns - p["field_column"]) / p["field_width"]
    # The floor keeps a pixel's weight above zero, where its square root has no slope.
    return p["field_sensitivity"] * np.exp(-0.5 * (down**2 + across**2)) + 1e-30, down, across


def _weighted(p: Values, images: Array) -> Array:
    fields, _, _ = _fields(p, images.shape[1:])
    return images.reshape(len(images), len(fields)) * np.sqrt(fields.sum(axis=1))


class Mrf(plugin.Wrapper):
    """k(a, b) = inner(a ∘ √w, b ∘ √w), with w(pixel) = Σₖ sensitivityₖ exp(−‖pixel − centreₖ‖² / 2 widthₖ²).

    Seven fields give 28 parameters. Centres and widths are shares of the image's sides, from its top left.
    """

    name = "mrf"
    accepts = plugin.IMAGES
    prior = True
    inner: plugin.DistanceKernel

    def wraps(self, kernel: plugin.Kernel) -> bool:
        return isinstance(kernel, plugin.DistanceKernel)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.2

    def parameters(self, X: Array) -> Mapping[str, plugin.Parameter]:
        return {
            # The sensitivities already scale all distances together.
            "width": plugin.Fixed(self.inner.parameters(_weighted(_START, X))["width"].start),
            "field_row": plugin.Real(_START["field_row"], low=0, high=1, spread=0.25),
            "field_column": plugin.Real(_START["field_column"], low=0, high=1, spread=0.25),
            "field_width": plugin.Positive(_START["field_width"], low=0.02, high=2, spread=1.0),
            "field_sensitivity": plugin.Positive(_START["field_sensitivity"], spread=2.0),
        }

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        weighted = _weighted(p, B)
        return self.inner.matrix(p, weighted if A is B else _weighted(p, A), weighted)

    def diagonal(self, p: Values, A: Array) -> Array:
        return self.inner.diagonal(p, _weighted(p, A))

    def relevance(self, p: Values, X: Array) -> Array:
        return _fields(p, X.shape[1:])[0].sum(axis=1).reshape(X.shape[1:])

    def prepare(self, X: Array) -> plugin.Prepared:
        centred = X - X.mean(axis=0)

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            Z = _weighted(p, centred) / p["width"]
            K, to_points = self.inner.of_points(Z)

            def pullback(G: Array) -> Values:
                fields, down, across = _fields(p, X.shape[1:])
                per_weight = np.einsum("ij,ij->j", to_points(G), Z) / (2 * fields.sum(axis=1))
                per_log_field = per_weight[:, None] * fields
                return {
                    "field_row": (per_log_field * down).sum(axis=0) / p["field_width"],
                    "field_column": (per_log_field * across).sum(axis=0) / p["field_width"],
                    "field_width": (per_log_field * (down**2 + across**2)).sum(axis=0) / p["field_width"],
                    "field_sensitivity": per_log_field.sum(axis=0) / p["field_sensitivity"],
                }

            return K, pullback

        return at


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [Mrf()]
