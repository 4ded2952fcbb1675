"""Standing slanted figures upright."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.images.background import OnBackground, has_plain_background, in_blocks

# A nearly horizontal stroke has no upright form, and would be sheared out of the frame.
_STEEPEST = 1.0


def slide_rows(images: Array, offsets: Array) -> Array:
    """out[i, y, x] = images[i, y, x + offsets[i, y]], interpolated linearly, and 0 outside the frame."""
    count, height, width = images.shape
    offsets = np.clip(offsets, -width, width)
    whole = np.floor(offsets)
    wide = np.zeros((count, height, 3 * width + 1))
    wide[:, :, width : 2 * width] = images
    windows = np.lib.stride_tricks.sliding_window_view(wide, width + 1, axis=2)
    picked = windows[np.arange(count)[:, None], np.arange(height), whole.astype(int) + width]
    return picked[:, :, :-1] + (offsets - whole)[:, :, None] * np.diff(picked, axis=2)


def upright(images: Array) -> Array:
    """Shear each of images (n, height, width) about its centre of ink, so that cov(x, y) of the ink is 0."""
    ink = np.abs(images)
    by_row = ink.sum(axis=2)
    mass = np.maximum(by_row.sum(axis=1, keepdims=True), 1e-300)
    y = np.arange(images.shape[1])
    y = y - (by_row * y).sum(axis=1, keepdims=True) / mass
    covariance = (y * (ink @ np.arange(images.shape[2]))).sum(axis=1, keepdims=True) / mass
    variance = (y * y * by_row).sum(axis=1, keepdims=True) / mass
    slant = np.clip(covariance / np.maximum(variance, 1e-9), -_STEEPEST, _STEEPEST)
    return slide_rows(images, slant * y)


class Deskew(OnBackground):
    """Removes the slant of handwriting. Ink is the difference from the background."""

    name = "deskew"
    gives = plugin.IMAGES

    def promise(self, examples: Examples, view: View) -> float:
        return 1.1 if view.kind == plugin.IMAGES and has_plain_background(view.data) else 0.2

    def transform(self, state: State, X: Array) -> Array:
        return in_blocks(lambda images: upright(images - state["background"]) + state["background"], X)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Deskew()]
