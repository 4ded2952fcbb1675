"""Salzberg's positional log-odds scores."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.dna.letters import UNKNOWN, letter_codes, longest, seems_aligned

#: The kind of a finite float64 array (n, classes, positions).
POSITION_SCORES = "position-scores"

# Imaginary sequences, with the letter shares of all classes together, that are added to each class's counts.
_PRIOR_SEQUENCES = 16


def _contexts(sequences: Array, length: int) -> tuple[Array, Array, Array]:
    """Indices (position, previous letter, letter) that broadcast to (n, length)."""
    letters = letter_codes(sequences, length)
    previous = np.full_like(letters, UNKNOWN)
    previous[:, 1:] = letters[:, :-1]
    return np.arange(length), previous, letters


class SalzbergScores(plugin.Preprocessor):
    """sₚ = log(P(xₚ | xₚ₋₁, class) / P(xₚ | xₚ₋₁)) at each position p, and 0 for an unknown letter.

    Of two classes only the rarer is scored, as the site that is sought. Of more, each is.
    """

    name = "salzberg-scores"
    accepts = plugin.SEQUENCES
    gives = POSITION_SCORES
    tasks = (plugin.CLASSIFICATION,)
    prior = True
    uses_labels = True

    def promise(self, examples: Examples, view: View) -> float:
        return 0.8 if seems_aligned(view) else 0.2

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        length, y = max(1, longest(X)), examples.labels
        shape = (examples.n_classes, length, UNKNOWN + 1, UNKNOWN + 1)
        cells = np.ravel_multi_index((y[:, None], *_contexts(X, length)), shape)
        counts = np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)[..., :UNKNOWN]

        overall = _shares(counts.sum(axis=0) + 1)
        if examples.n_classes == 2:
            counts = counts[[int(y.mean() <= 0.5)]]
        scores = np.log(_shares(counts + _PRIOR_SEQUENCES * overall) / overall)
        return {"scores": np.pad(scores, [(0, 0), (0, 0), (0, 0), (0, 1)])}

    def transform(self, state: State, X: Array) -> Array:
        scores = state["scores"]
        return np.stack([table[_contexts(X, scores.shape[1])] for table in scores], axis=1)


def _shares(counts: Array) -> Array:
    return counts / counts.sum(axis=-1, keepdims=True)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [SalzbergScores()]
