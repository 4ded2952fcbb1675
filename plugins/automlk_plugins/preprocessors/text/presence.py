"""The plain encoding of text."""

from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, View
from automlk_plugins.preprocessors._vocabulary import Counter, presence
from automlk_plugins.preprocessors.text._words import word_bags, words


class WordPresence(Counter):
    """One bit for each word."""

    name = "word-presence"
    accepts = plugin.TEXT
    plain = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.2

    def bags(self, X: Array) -> sparse.csr_array:
        return presence(word_bags(map(words, X)))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [WordPresence()]
