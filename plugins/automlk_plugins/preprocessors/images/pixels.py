"""The plain encoding of images."""

from automlk import plugin
from automlk.plugin import Array, Examples, State, View


class Pixels(plugin.Preprocessor):
    """One column for each pixel, row by row."""

    name = "pixels"
    accepts = plugin.IMAGES
    plain = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.6

    def transform(self, state: State, X: Array) -> Array:
        return X.reshape(len(X), X.shape[1] * X.shape[2])


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Pixels()]
