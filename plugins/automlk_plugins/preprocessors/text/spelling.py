"""Correcting English spelling, cautiously."""

from collections import Counter
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.text._words import CACHED_WORDS, rewrite_words, words

# A shorter word lies one edit from too many others.
_FEWEST_LETTERS = 5
# A word that so many training texts use is taken for jargon or a name.
_JARGON_TEXTS = 3


@cache
def _speller() -> Any:
    from symspellpy import SymSpell

    speller = SymSpell(max_dictionary_edit_distance=1)
    word_list = files("symspellpy") / "frequency_dictionary_en_82_765.txt"
    if not speller.load_dictionary(str(word_list), term_index=0, count_index=1, encoding="utf-8-sig"):
        raise plugin.InputError(f"The word list {word_list} is missing. Reinstall symspellpy.")
    return speller


@lru_cache(CACHED_WORDS)
def _correct(word: str) -> str:
    from symspellpy import Verbosity

    if len(word) < _FEWEST_LETTERS or not (word.isascii() and word.isalpha()):
        return word
    return str(_speller().lookup(word, Verbosity.TOP, include_unknown=True)[0].term)


class Spelling(plugin.Preprocessor):
    """Replaces an unknown word by the commonest English word one edit away, unless it is the corpus's own jargon."""

    name = "spelling"
    accepts = plugin.TEXT
    gives = plugin.TEXT
    prior = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.1

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        texts_with = Counter(word for text in X for word in set(words(text)))
        usual = (word for word, count in texts_with.items() if count >= _JARGON_TEXTS)
        return {"jargon": sorted(word for word in usual if _correct(word) != word)}

    def transform(self, state: State, X: Array) -> Array:
        jargon = set(state["jargon"])
        return rewrite_words(X, lambda word: word if word in jargon else _correct(word))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Spelling()]
