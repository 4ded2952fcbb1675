"""The kernels and preprocessors for DNA, against their formulas written out in loops."""

from collections import Counter

import numpy as np
import pytest

from automlk import plugin
from automlk.plugin.registry import Registry
from automlk_plugins.kernels.dna import locality

REGISTRY = Registry.discover()


def sequences(seed, count=6, lengths=(0, 45)):
    """Ragged, with unknown letters, and rich in A so that runs of matches occur."""
    rng = np.random.default_rng(seed)
    draws = (rng.choice(list("AAAACGTN"), rng.integers(*lengths)) for _ in range(count))
    return np.array(["".join(letters) for letters in draws], object)


def kernel(name, **options):
    return REGISTRY.get("kernel", name).with_options(**options)


def trained(name, X, y=None):
    step = REGISTRY.get("preprocessor", name)
    classes = 0 if y is None else max(y) + 1
    examples = plugin.Examples({"x": plugin.View(plugin.SEQUENCES, np.array(X, object))}, y, n_classes=classes)
    state, examples = step.train(examples, "x", plugin.Context())
    return examples.views["x"], lambda new: step.transform(state, np.array(new, object))


def same(a, p, b, q):
    return int(0 <= p < len(a) and 0 <= q < len(b) and a[p] == b[q] != "N")


def letter_match(a, b, p):
    return same(a, p, b, p)


def codon_match(a, b, p):
    return sum(same(a, p + i, b, p + j) for i in (0, 3) for j in (0, 3))


def score_match(a, b, p):
    return a[p] * b[p] if 0 <= p < len(a) else 0


def formula(match, a, b, radius, degree):
    m = {p: match(a, b, p) for p in range(-20, 65)}
    windows = (sum((radius + 1 - abs(j)) * m[p + j] for j in range(-radius, radius + 1)) for p in range(-12, 57))
    return sum((window / (radius + 1) ** 2) ** degree for window in windows)


@pytest.mark.parametrize(("name", "match"), [("locality-improved", letter_match), ("codon-improved", codon_match)])
@pytest.mark.parametrize(("radius", "degree", "outer"), [(4, 4, 1), (3, 2, 1), (1, 3, 2), (0, 1, 1), (6, 6, 1)])
def test_window_kernels_follow_their_formula(name, match, radius, degree, outer):
    A, B = np.append(sequences(radius), ["A" * 44, ""]), np.append(sequences(99, 3), "A" * 40)
    expected = np.array([[formula(match, a, b, radius, degree) ** outer for b in B] for a in A])
    found = kernel(name, radius=radius, degree=degree, outer_degree=outer).matrix({}, A, B)
    assert found == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("name", ["locality-improved", "codon-improved", "spectrum"])
def test_a_training_matrix_is_definite_and_equals_the_general_one(name, monkeypatch):
    monkeypatch.setattr(locality, "_TILE_ELEMENTS", 1)
    X = sequences(0, 150)
    K, _ = kernel(name).prepare(X)({})
    assert np.allclose(K, kernel(name).matrix({}, X, X.copy()), rtol=1e-12)
    assert np.allclose(K[140:, 3:5], kernel(name).matrix({}, X[140:], X[3:5]), rtol=1e-12)
    assert np.allclose(K.diagonal(), kernel(name).diagonal({}, X), rtol=1e-12)
    assert np.linalg.eigvalsh(K).min() > -1e-9 * K.max()


@pytest.mark.parametrize(("radius", "degree", "length"), [(1, 3, 30), (2, 2, 30), (3, 4, 30), (2, 3, 2)])
def test_the_salzberg_kernel_follows_its_formula(radius, degree, length):
    A, B = np.random.default_rng(radius).normal(size=(2, 4, 2, length))
    expected = [[sum(formula(score_match, a[c], b[c], radius, degree) for c in (0, 1)) for b in B] for a in A]
    assert kernel("salzberg", radius=radius, degree=degree).matrix({}, A, B) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("length", [1, 3, 7, 31])
def test_the_spectrum_kernel_is_the_cosine_of_counts(length):
    def spectrum(sequence):
        runs = (sequence[start : start + length] for start in range(len(sequence) - length + 1))
        counts = Counter(run for run in runs if "N" not in run)
        return {run: count / np.linalg.norm(list(counts.values())) for run, count in counts.items()}

    A, B = np.append(sequences(1), "T" * 40), np.append(sequences(2), "T" * 35 + "G")
    expected = [[sum(x * spectrum(b).get(run, 0) for run, x in spectrum(a).items()) for b in B] for a in A]
    assert kernel("spectrum", length=length).matrix({}, A, B) == pytest.approx(np.array(expected))


def test_an_impossible_option_is_refused():
    with pytest.raises(plugin.InputError, match="radius of locality-improved is a whole number from 0 to 6"):
        kernel("locality-improved", radius=9).matrix({}, sequences(0), sequences(1))


def test_one_hot_letters_count_matches_between_sequences_of_any_length():
    known, new = sequences(3, lengths=(5, 20)), sequences(4)
    view, transform = trained("one-hot-letters", known)
    expected = [[sum(letter_match(a, b, p) for p in range(45)) for b in known] for a in new]
    assert (transform(new) @ view.data.T).toarray().tolist() == expected
    assert transform(new).sum(axis=1).tolist() == [len(a) - a.count("N") for a in new]


def test_salzberg_scores_are_smoothed_log_odds_for_the_rarer_class():
    X, y = ["AC"] * 3 + ["AG"] * 6 + ["TC"], np.array([0] * 3 + [1] * 7)
    _, transform = trained("salzberg-scores", X, y)
    any_c_after_a = (3 + 1) / (9 + 4)
    rare_c_after_a = (3 + 16 * any_c_after_a) / (3 + 16)
    scores = transform(["ACGT", "AN", "A"])
    assert scores.shape == (3, 1, 2)
    assert scores[:, 0, 1] == pytest.approx([np.log(rare_c_after_a / any_c_after_a), 0, 0])


def test_salzberg_scores_each_of_several_classes():
    view, _ = trained("salzberg-scores", ["AA", "CC", "GG"] * 5, np.array([0, 1, 2] * 5))
    assert view.data.sum(axis=2).argmax(axis=1).tolist() == [0, 1, 2] * 5


def test_reading_frames_count_codons_from_the_middle():
    view, _ = trained("reading-frames", ["CCCCNN" + "ATG" + "TAA", "", "GGGGGG" + "ATG" + "NNN"])
    counts = [{name: round(x**2) for name, x in zip(view.columns, row, strict=True) if x} for row in view.data]
    assert counts[0] == {"CCC before, frame 0": 1, "CCC before, frame 1": 1, "TAA after, frame 0": 1}
    assert counts[1] == {}
    assert counts[2] == {"GGG before, frame 0": 2, "GGG before, frame 1": 1, "GGG before, frame 2": 1}
