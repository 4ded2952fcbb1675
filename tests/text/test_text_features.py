"""The preprocessors for text, against scikit-learn and worked examples."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from automlk import plugin
from automlk.plugin.registry import Registry

REGISTRY = Registry.discover()
KNOWN = ["the cat sat on the mat", "the dog ate the cat the end", "dogs and cats", "naïve café 42"]
NEW = ["the cat and the zebra zebra", "quantum flux"]


def examples_of(data, kind=plugin.TEXT):
    return plugin.Examples({"x": plugin.View(kind, np.array(data, object) if kind == plugin.TEXT else data)})


def trained(name, texts, **options):
    step = REGISTRY.get("preprocessor", name).with_options(**options)
    state, examples = step.train(examples_of(texts), "x", plugin.Context())
    return examples.views["x"].data, lambda new: step.transform(state, np.array(new, object))


@pytest.mark.parametrize("log_counts", [True, False])
@pytest.mark.parametrize(
    ("name", "vectorizer"),
    [
        ("tfidf", CountVectorizer(analyzer=str.split)),
        ("character-ngrams", CountVectorizer(analyzer="char", ngram_range=(5, 5))),
    ],
)
def test_tfidf_follows_its_formula_and_keeps_unseen_terms_in_the_length(name, vectorizer, log_counts):
    counts = vectorizer.fit_transform([f" {text} " for text in KNOWN + NEW]).toarray()
    tf = np.where(counts > 0, 1 + np.log(np.maximum(counts, 1)), 0) if log_counts else counts
    expected = tf * np.log(5 / (1 + (counts[:4] > 0).sum(axis=0)))
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)

    X, transform = trained(name, KNOWN, log_counts=log_counts)
    assert (transform(KNOWN + NEW) @ X.T).toarray() == pytest.approx(expected @ expected[:4].T)
    assert plugin.squared_norms(transform(NEW)) == pytest.approx(1)


def test_word_presence_ignores_case_punctuation_and_repeats():
    X, transform = trained("word-presence", KNOWN)
    new = transform(["THE, the; Cat! unicorn", "cafe\u0301", "हिन्दी भाषा"])
    assert (new @ X.T).toarray().tolist() == [[2, 2, 0, 0], [0, 0, 0, 1], [0, 0, 0, 0]]
    assert new.sum(axis=1).tolist() == [3, 1, 2]


@pytest.mark.parametrize("name", ["word-presence", "tfidf", "character-ngrams"])
@pytest.mark.parametrize("texts", [["", "?!"], ["", "a", "机器学习", "\ud800 x", *KNOWN]], ids=["blank", "odd"])
def test_each_row_stands_alone_whatever_the_text(name, texts):
    X, transform = trained(name, texts)
    assert np.isfinite(X.data).all()
    assert np.array_equal(sparse.vstack([transform([text]) for text in texts]).toarray(), X.toarray())


def test_stemming_joins_the_forms_of_a_word():
    assert list(trained("stem", ["Fishing, fished: FISH.", ""])[0]) == ["fish fish fish", ""]


def test_spelling_corrects_slips_and_spares_jargon():
    corrected, transform = trained("spelling", ["the kernal"] * 3 + ["Goverment"])
    assert list(corrected[2:]) == ["the kernal", "government"]
    assert list(transform(["beleive teh kernal x86ish qzxwvk"])) == ["believe teh kernal x86ish qzxwvk"]


def test_unit_length_scales_rows_and_leaves_its_input():
    X = sparse.csr_array(np.array([[3, 4], [0, 0], [0, 9]]))
    scaled = REGISTRY.get("preprocessor", "unit-length").transform({}, X)
    assert scaled.toarray().tolist() == [[0.6, 0.8], [0, 0], [0, 1]]
    assert X.sum() == 16


def test_unit_length_is_favoured_only_for_sparse_counts_of_uneven_length():
    matrices = np.diag([1, 9] * 50), np.diag([8, 9] * 50), np.diag([1, 9])
    problems = [*(examples_of(sparse.csr_array(X), plugin.COUNTS) for X in matrices), examples_of(KNOWN)]
    step = REGISTRY.get("preprocessor", "unit-length")
    uneven, even, full, text = (step.promise(examples, examples.views["x"]) for examples in problems)
    assert uneven > 1 > even > text > full == 0
