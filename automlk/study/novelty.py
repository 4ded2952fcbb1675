"""Ranking novelty detectors without labels: how well they tell held-out rows from decoys."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from automlk.evaluation.decision import Predictions
from automlk.evaluation.metrics import METRICS
from automlk.model.fitting import FittedCandidate
from automlk.plugin import Examples

_MOST_DECOYS = 1000


def decoy_score(fitted: FittedCandidate, examples: Examples, seed: int) -> float:
    """The AUC of decoys against held-out rows. A decoy takes each column from another random row."""
    rng = np.random.default_rng(seed)
    source = examples[rng.permutation(len(examples))[:_MOST_DECOYS]]
    views = {name: replace(view, data=_shuffled(view.data, rng)) for name, view in source.views.items()}
    outputs = np.concatenate([fitted.held_out, fitted.pipeline.outputs(replace(source, views=views))])
    is_decoy = (np.arange(len(outputs)) >= len(examples)).astype(int)
    return METRICS["auc"](is_decoy, Predictions(outputs, (outputs[:, 0] > 0).astype(int)))


def _shuffled(data: Any, rng: np.random.Generator) -> Any:
    if hasattr(data, "iloc"):
        return data.apply(lambda column: rng.permutation(column.to_numpy()))
    if sparse.issparse(data):
        cells = data.tocoo()
        return sparse.csr_array((cells.data, (rng.permutation(cells.row), cells.col)), shape=data.shape)
    return rng.permuted(data, axis=0)
