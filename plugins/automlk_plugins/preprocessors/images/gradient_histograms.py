"""Which way the edges run in each part of an image."""

from functools import partial

import numpy as np

from automlk import plugin
from automlk.plugin import Array, State
from automlk_plugins._options import whole_number
from automlk_plugins.preprocessors.images.background import OnBackground, in_blocks, padded

_DIRECTIONS = 12
# The standard deviation of a cell's window, in cell spacings. Neighbours overlap, so small shifts change little.
_WINDOW = 0.6


def sobel(images: Array) -> tuple[Array, Array]:
    """The slopes down and across images (n, height, width), in grey levels a pixel, with 0 beyond the frame."""
    framed = padded(images)
    across = framed[:, :, :-2] + 2 * framed[:, :, 1:-1] + framed[:, :, 2:]
    down = framed[:, :-2] + 2 * framed[:, 1:-1] + framed[:, 2:]
    return (across[:, 2:] - across[:, :-2]) / 8, (down[:, :, 2:] - down[:, :, :-2]) / 8


def _windows(pixels: int, cells: int) -> Array:
    """Gaussian weights (cells, pixels) of evenly spaced cells along one axis. Never more cells than pixels."""
    cells = min(cells, pixels)
    position = (np.arange(pixels) + 0.5) * cells / pixels - 0.5
    return np.exp(-0.5 * ((position - np.arange(cells)[:, None]) / _WINDOW) ** 2).astype(np.float32)


def _histograms(images: Array, background: float, cells: int) -> Array:
    count, height, width = images.shape
    images = images - background
    # The result does not depend on contrast, and at unit contrast single precision is enough.
    contrast = np.abs(images).max(axis=(1, 2), keepdims=True)
    down, across = sobel((images / np.where(contrast > 0, contrast, 1)).astype(np.float32))
    edges = np.flatnonzero((down != 0) | (across != 0))
    down, across = down.ravel()[edges], across.ravel()[edges]

    # Each gradient's length is shared between the two nearest directions.
    length, direction = np.hypot(down, across), np.arctan2(down, across) * (_DIRECTIONS / (2 * np.pi))
    below = np.floor(direction)
    planes = np.zeros((_DIRECTIONS, images.size), np.float32)
    planes[below.astype(int), edges] = length * (1 - (direction - below))
    planes[below.astype(int) + 1, edges] = length * (direction - below)

    by_column = (planes.reshape(-1, width) @ _windows(width, cells).T).reshape(_DIRECTIONS, count, height, -1)
    pooled = (_windows(height, cells) @ by_column).transpose(1, 0, 2, 3).reshape(count, -1).astype(np.float64)
    return np.sqrt(pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1e-300))


class GradientHistograms(OnBackground):
    """√(h / Σh), where h is the gradient's length summed by direction (12) and by cell (`cells` × `cells`)."""

    name = "gradient-histograms"
    cells = plugin.Choice(7, 5, 10)

    def transform(self, state: State, X: Array) -> Array:
        cells = whole_number(self, "cells", 1, 32)
        return in_blocks(partial(_histograms, background=state["background"], cells=cells), X)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [GradientHistograms()]
