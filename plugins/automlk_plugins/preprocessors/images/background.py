"""What lies behind and beyond a figure. Nothing here assumes a range of grey levels, or dark on light."""

from collections.abc import Callable

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State

# Pixels in one block of images: the few arrays that a step makes of them stay in the cache.
_BLOCK_PIXELS = 1 << 16


def _borders(images: Array) -> Array:
    return np.concatenate([images[:, [0, -1], :].ravel(), images[:, :, [0, -1]].ravel()])


def background_level(images: Array) -> float:
    """The median grey level along the edges of images (n, height, width)."""
    return float(np.median(_borders(images)))


def has_plain_background(images: Array) -> bool:
    """Whether most edge pixels share one level, as around characters and symbols but not in photographs."""
    sample = images[:: -(-len(images) // 500)]
    return bool(np.mean(np.abs(_borders(sample) - background_level(sample)) <= 0.05 * np.ptp(sample)) > 0.5)


def padded(images: Array, margin: int = 1) -> Array:
    """Images (n, height, width) inside a frame of zeros."""
    return np.pad(images, [(0, 0), (margin, margin), (margin, margin)])


def in_blocks(work: Callable[[Array], Array], images: Array) -> Array:
    """`work` on a few images at a time, with the results stacked as float64."""
    size = max(1, _BLOCK_PIXELS // (images.shape[1] * images.shape[2]))
    result = np.empty((len(images), *work(images[:1]).shape[1:]))
    for start in range(0, len(images), size):
        result[start : start + size] = work(images[start : start + size])
    return result


class OnBackground(plugin.Preprocessor):
    """A step that looks past the edge of an image, where it sees the training images' background."""

    accepts = plugin.IMAGES
    prior = True

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        return {"background": background_level(X)}
