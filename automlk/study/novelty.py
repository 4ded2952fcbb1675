"""Ranking novelty detectors without labels: how well they tell held-out rows from decoys."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from automlk.evaluation.decision import Predictions
from automlk.evaluation.metrics import METRICS
from automlk.model.fitting import FittedCandidate
from automlk.model.pipeline import apply_steps
from automlk.plugin import IMAGES, SEQUENCES, TABLE, VECTORS, Examples, View

_MOST_DECOYS = 1000


def decoy_score(fitted: FittedCandidate, examples: Examples, seed: int) -> float:
    """The AUC of decoys against held-out rows. A decoy takes each column from another random row.

    An image is turned instead, and a sequence has its letters shuffled. Other objects that have no columns, such
    as molecules and texts, are shuffled as the candidate's features.
    """
    rng, pipeline = np.random.default_rng(seed), fitted.pipeline
    source = examples[rng.permutation(len(examples))[:_MOST_DECOYS]].unlabelled()
    if all(_can_shuffle(source.views[branch.view]) for branch in pipeline.candidate.branches):
        decoy_outputs = pipeline.outputs(_decoys(source, rng))
        if all(view.kind in (TABLE, VECTORS) for view in source.views.values()):
            # Without these, a detector that only checks correlations would win, and then pass gross outliers.
            views = {name: replace(view, data=_stretched(view.data)) for name, view in source.views.items()}
            decoy_outputs = np.concatenate([decoy_outputs, pipeline.outputs(replace(source, views=views))])
    else:
        features = apply_steps(pipeline.candidate, pipeline.steps, source)
        decoy_outputs = pipeline.learner.predict(pipeline.state, pipeline.gram(_decoys(features, rng)))
    outputs = np.concatenate([fitted.held_out, np.reshape(decoy_outputs, (-1, 1))])
    is_decoy = (np.arange(len(outputs)) >= len(examples)).astype(int)
    return METRICS["auc"](is_decoy, Predictions(outputs, (outputs[:, 0] > 0).astype(int)))


def _stretched(data: Any) -> Any:
    """The rows moved twice as far from the mean in every numeric column."""
    if hasattr(data, "iloc"):
        return data.apply(lambda column: 2 * column - column.mean() if column.dtype.kind == "f" else column)
    return 2 * data - data.mean(axis=0)


def _can_shuffle(view: View) -> bool:
    return view.kind == SEQUENCES or view.data.ndim > 1


def _decoys(source: Examples, rng: np.random.Generator) -> Examples:
    return replace(
        source, views={name: replace(view, data=_disturbed(view, rng)) for name, view in source.views.items()}
    )


def _disturbed(view: View, rng: np.random.Generator) -> Any:
    data = view.data
    if view.kind == IMAGES:
        # Shuffled pixels have edges in every direction, so their features lie close to the average image's.
        return np.rot90(data, 1 if data.shape[1] == data.shape[2] else 2, axes=(1, 2)).copy()
    if view.kind == SEQUENCES:
        return np.array(["".join(rng.permutation(list(letters))) for letters in data], object)
    if hasattr(data, "iloc"):
        return data.apply(lambda column: column.iloc[rng.permutation(len(column))].set_axis(column.index))
    if sparse.issparse(data):
        # Each column is rotated by an amount of its own, so no two of its entries land in one cell.
        cells, (n, d) = data.tocoo(), data.shape
        return sparse.csr_array((cells.data, ((cells.row + rng.integers(n, size=d)[cells.col]) % n, cells.col)), (n, d))
    return rng.permuted(data, axis=0)
