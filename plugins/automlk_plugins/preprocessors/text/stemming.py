"""Cutting English words down to their stems."""

from functools import lru_cache

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.text._words import CACHED_WORDS, rewrite_words


@lru_cache(CACHED_WORDS)
def _stem(word: str) -> str:
    import snowballstemmer

    # A stemmer holds the word that it is working on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word))


class Stem(plugin.Preprocessor):
    """Snowball's English stemmer: "fishing" and "fished" both become "fish"."""

    name = "stem"
    accepts = plugin.TEXT
    gives = plugin.TEXT
    prior = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.55

    def transform(self, state: State, X: Array) -> Array:
        return rewrite_words(X, _stem)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Stem()]
