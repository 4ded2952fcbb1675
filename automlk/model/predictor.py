"""What a search delivers: a blend of pipelines and the decision on their outputs."""

import time
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from automlk.evaluation.decision import INTERVAL_LEVEL, Decision, Predictions
from automlk.model.encoding import Encoding
from automlk.model.pipeline import Pipeline
from automlk.numerics.machine import row_blocks
from automlk.numerics.processes import WORTH_PROCESSES, count_workers, in_processes
from automlk.plugin import Examples

# Each share of rows that goes to a worker carries a copy of the model, so shares are few.
_SHARES_PER_WORKER = 3


@dataclass(frozen=True, eq=False)
class Predictor:
    #: The heaviest first. Its kernel says which training rows are near.
    members: tuple[Pipeline, ...]
    weights: tuple[float, ...]
    decision: Decision
    #: On the agnostic track only.
    encoding: Encoding | None = None
    #: A few raw training rows. Their outputs are saved, to tell later whether a plugin has changed.
    witnesses: Examples | None = None

    @property
    def _block_rows(self) -> int:
        return min(member.block_rows for member in self.members)

    def predict(
        self, examples: Examples, neighbours: int | None = None, level: float = INTERVAL_LEVEL, apart: int | None = None
    ) -> Predictions:
        """With `neighbours` of 0 or more, also whether each row is far, and that many nearest training rows.

        With `apart`, also the outputs of the member in that place.
        """
        in_blocks = partial(self._predict_blocks, neighbours=neighbours, level=level, apart=apart)
        started, block = time.perf_counter(), self._block_rows
        first, rest = in_blocks(examples[:block]), examples[block:]
        if len(rest) == 0:
            return first
        if (time.perf_counter() - started) * len(rest) / block < 2 * WORTH_PROCESSES:
            return Predictions.stack([first, in_blocks(rest)])
        size = block * -(-len(rest) // (block * _SHARES_PER_WORKER * count_workers()))
        shares = (rest[rows] for rows in row_blocks(len(rest), size))
        return Predictions.stack([first, *in_processes(in_blocks, shares)])

    def _predict_blocks(
        self, examples: Examples, neighbours: int | None, level: float, apart: int | None
    ) -> Predictions:
        blocks = row_blocks(len(examples), self._block_rows) or [slice(0, 0)]
        return Predictions.stack([self._predict_block(examples[rows], neighbours, level, apart) for rows in blocks])

    def _predict_block(self, block: Examples, neighbours: int | None, level: float, apart: int | None) -> Predictions:
        if self.encoding and len(block):
            block = self.encoding.apply(block.unlabelled())
        first, around = self.members[0].look_at(block, neighbours)
        parts = [first, *(member.outputs(block) for member in self.members[1:])]
        outputs = np.asarray(sum(weight * part for weight, part in zip(self.weights, parts, strict=True)))
        predictions = replace(self.decision(outputs, level), apart=None if apart is None else parts[apart])
        if around is None:
            return predictions
        return replace(predictions, far=around.far, nearest=around.nearest, similarity=around.similarity)
