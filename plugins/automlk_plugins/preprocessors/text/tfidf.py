"""Words or runs of characters, weighted by how rare they are."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, State
from automlk_plugins._options import whole_number
from automlk_plugins.preprocessors._vocabulary import Counter, in_vocabulary, learn_vocabulary
from automlk_plugins.preprocessors.text._substrings import substring_bags
from automlk_plugins.preprocessors.text._words import word_bags, words
from automlk_plugins.preprocessors.unit_length import unit_rows


class _Weighted(Counter):
    """A term that occurs c times, and in d of the n training texts, gets tf · log((1 + n) / (1 + d)).

    tf is 1 + log c, or c without `log_counts`. Each row is then scaled to unit length.
    """

    accepts = plugin.TEXT
    prior = True
    log_counts = plugin.Choice(True, False)

    def learn(self, bags: sparse.csr_array) -> State:
        state = learn_vocabulary(bags)
        counts = in_vocabulary(state, bags)
        texts_with_term = np.bincount(counts.indices, minlength=counts.shape[1])
        return {**state, "idf": np.log((1 + counts.shape[0]) / (1 + texts_with_term))}

    def encode(self, state: State, bags: sparse.csr_array) -> sparse.csr_array:
        counts = in_vocabulary(state, bags)
        counts.data = (1 + np.log(counts.data) if self.log_counts else counts.data) * state["idf"][counts.indices]
        counts.eliminate_zeros()
        return unit_rows(counts)


class Tfidf(_Weighted):
    """Term frequency times inverse document frequency, on words."""

    name = "tfidf"

    def bags(self, X: Array) -> sparse.csr_array:
        return word_bags(map(words, X))


class CharacterNgrams(_Weighted):
    """TF-IDF on runs of characters, which copes with inflection, misspelling and scripts without spaces."""

    name = "character-ngrams"
    length = plugin.Choice(5, 4, 3, 2)

    def bags(self, X: Array) -> sparse.csr_array:
        length = whole_number(self, "length", 1, 20)
        # Padded, so that even a text of one short word has a run.
        return substring_bags([f" {' '.join(words(text))} ".ljust(length) for text in X], length)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Tfidf(), CharacterNgrams()]
