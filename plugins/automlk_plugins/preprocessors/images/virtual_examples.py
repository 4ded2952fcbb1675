"""Teaching a learner that a small shift does not change what an image shows."""

from dataclasses import replace

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.images.background import background_level, padded

_SHIFTS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
# Five times the rows cost 125 times the work, which only a small set can afford.
_MOST_CHEAP_ROWS = 600


class VirtualExamples(plugin.Preprocessor):
    """Follows each training image with four copies, moved by one pixel. New images pass unchanged.

    The copies share their original's group, so they are held out with it.
    """

    name = "virtual-examples"
    accepts = plugin.IMAGES
    gives = plugin.IMAGES
    tasks = (plugin.CLASSIFICATION, plugin.REGRESSION)
    prior = True
    changes_rows = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.7 if len(examples) <= _MOST_CHEAP_ROWS else 0.0

    def transform(self, state: State, X: Array) -> Array:
        return X

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        images = examples.views[view].data
        count, height, width = images.shape
        background = background_level(images)
        framed = padded(images - background) + background
        moved = np.stack([framed[:, 1 + y : 1 + y + height, 1 + x : 1 + x + width] for y, x in _SHIFTS], axis=1)

        grouped = replace(examples, groups=np.arange(count)) if examples.groups is None else examples
        repeated = grouped[np.repeat(np.arange(count), len(_SHIFTS))]
        return {}, repeated.with_view(view, View(plugin.IMAGES, moved.reshape(-1, height, width)))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [VirtualExamples()]
