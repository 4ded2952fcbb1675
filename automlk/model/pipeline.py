"""One fitted candidate: preprocessors, a kernel and a learner."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from automlk.model.binding import protected
from automlk.numerics.machine import row_blocks
from automlk.numerics.products import Array
from automlk.plugin import Candidate, Examples, Gram, Kernel, Learner, Preprocessor, State
from automlk.plugin.parameters import under_prefix

#: New rows are predicted this many at a time, so memory does not grow with their number.
BLOCK_ROWS = 1024
# A learner with more support rows than this does not use their whole matrix, and nothing else may form it.
_MOST_WHOLE_SUPPORT = 16_000
_LANDMARKS = 2000


@dataclass(frozen=True, eq=False)
class Step:
    preprocessor: Preprocessor
    state: State

    def apply(self, examples: Examples, view: str) -> Examples:
        return self.preprocessor.apply(self.state, shielded(examples, view), view)


def shielded(examples: Examples, view: str) -> Examples:
    return examples.with_view(view, replace(examples.views[view], data=protected(examples.views[view].data)))


def one_view(examples: Examples, view: str) -> Examples:
    return replace(examples, views={view: examples.views[view]})


def side_by_side(branches: Sequence[Examples]) -> Examples:
    """The one view of each branch, named by its position."""
    views = {str(index): next(iter(branch.views.values())) for index, branch in enumerate(branches)}
    return replace(branches[0], views=views)


def apply_steps(candidate: Candidate, steps: Sequence[Sequence[Step]], examples: Examples) -> Examples:
    branches = []
    for branch, chain in zip(candidate.branches, steps, strict=True):
        current = one_view(examples, branch.view)
        for step in chain:
            current = step.apply(current, branch.view)
        branches.append(current)
    return side_by_side(branches)


def open_rows(examples: Examples) -> Array:
    """The rows that no preprocessor has decided."""
    return np.arange(len(examples)) if examples.decided is None else np.flatnonzero(examples.decided < 0)


def with_decided(outputs: Array, examples: Examples, certainty: float) -> Array:
    """Outputs for all rows from those of the open ones. A decided row gets ±certainty."""
    if examples.decided is None:
        return outputs
    whole = certainty * replace(examples, y=examples.decided).targets
    whole[open_rows(examples)] = outputs
    return whole


@dataclass(frozen=True, eq=False)
class Neighbourhood:
    """How m new rows lie among the training rows, as the kernel sees it."""

    far: Array
    #: (m, count) training rows, nearest first, and their cosine in feature space. −1 and NaN for a decided row.
    nearest: Array
    similarity: Array


@dataclass(frozen=True, eq=False)
class Pipeline:
    candidate: Candidate
    steps: Sequence[Sequence[Step]]
    kernel: Kernel
    learner: Learner
    #: Every parameter, as `kernel.NAME` and `learner.NAME`.
    values: dict[str, Any]
    state: State
    #: The preprocessed training rows that prediction needs, with their `origin` and without labels.
    support: Examples
    n_outputs: int
    #: The size of the output for a row that a preprocessor has decided.
    certainty: float = 1.0
    #: The squared feature-space distance from all landmarks beyond which a row counts as far.
    reach: float = 0.0

    @cached_property
    def landmarks(self) -> Examples:
        """The support rows or, of very many, an even sample."""
        count = len(self.support)
        return self.support if count <= _MOST_WHOLE_SUPPORT else self.support[:: count // _LANDMARKS]

    @property
    def block_rows(self) -> int:
        """A large model visits each of its parts for each block, so it takes larger ones."""
        return BLOCK_ROWS if self.landmarks is self.support else 8 * BLOCK_ROWS

    def outputs(self, examples: Examples) -> Array:
        """(m, k) for raw rows."""
        blocks = [self.look_at(examples[rows], None)[0] for rows in row_blocks(len(examples), self.block_rows)]
        return np.concatenate([np.empty((0, self.n_outputs)), *blocks])

    def look_at(self, block: Examples, neighbours: int | None) -> tuple[Array, Neighbourhood | None]:
        """Outputs (m, k) for one block of raw rows and, unless `neighbours` is None, their neighbourhood."""
        block = replace(block.unlabelled(), task=self.support.task, n_classes=self.support.n_classes)
        prepared = apply_steps(self.candidate, self.steps, block) if len(block) else block
        rows = open_rows(prepared)
        count = min(neighbours or 0, len(self.support))
        around = Neighbourhood(
            np.zeros(len(block), bool), np.full((len(block), count), -1), np.full((len(block), count), np.nan)
        )
        outputs = np.empty((0, self.n_outputs))
        if len(rows):
            gram = self.gram(prepared if len(rows) == len(block) else prepared[rows])
            if neighbours is not None:
                to_landmarks = gram if self.landmarks is self.support else self.gram(gram.rows, self.landmarks)
                around.far[rows] = to_landmarks.squared_distances().min(axis=1) > self.reach
                if count:
                    around.nearest[rows], around.similarity[rows] = self._nearest(gram, count)
            outputs = np.asarray(self.learner.predict(self.state, gram), np.float64).reshape(len(rows), self.n_outputs)
        return with_decided(outputs, prepared, self.certainty), None if neighbours is None else around

    def gram(self, prepared: Examples, support: Examples | None = None) -> "KeptGram":
        columns = self.support if support is None else support
        return KeptGram(self.kernel, under_prefix("kernel", self.values), prepared, columns)

    def _nearest(self, whole: "KeptGram", count: int) -> tuple[Array, Array]:
        """The `count` nearest training rows and their cosines, as (m, count) each."""
        stretches = row_blocks(len(self.support), _LANDMARKS)
        grams = (self.gram(whole.rows, self.support[stretch]) for stretch in stretches)
        best = [np.empty((whole.shape[0], 0), dtype) for dtype in (float, int, float)]
        for gram in [whole] if self.landmarks is self.support else grams:
            order = np.argsort(D := gram.squared_distances(), axis=1, kind="stable")[:, :count]
            own, theirs = gram.diagonals
            sizes = np.sqrt(np.abs(own[:, None] * theirs[order])).clip(1e-300)
            distances, products = (np.take_along_axis(part, order, axis=1) for part in (D, gram.keep()))
            found = distances, gram.columns.origin[order], products / sizes
            joined = [np.hstack(pair) for pair in zip(best, found, strict=True)]
            order = np.argsort(joined[0], axis=1, kind="stable")[:, :count]
            best = [np.take_along_axis(part, order, axis=1) for part in joined]
        return best[1], best[2]


class KeptGram(Gram):
    """A Gram whose matrix can be computed once for several readers."""

    _kept: Array | None = None

    def keep(self) -> Array:
        """The matrix, which the next call of `matrix` gives away."""
        if self._kept is None:
            self._kept = super().matrix()
        return self._kept

    def matrix(self) -> Array:
        kept, self._kept = self._kept, None
        return super().matrix() if kept is None else kept

    @cached_property
    def diagonals(self) -> tuple[Array, Array]:
        """k(x, x) of the rows, and of the columns."""
        return self.diagonal(), self._kernel.diagonal(self._p, self.columns)

    def squared_distances(self) -> Array:
        """k(x, x) + k(s, s) − 2 k(x, s) as (rows, columns)."""
        D = self.keep() * -2
        D += self.diagonals[0][:, None]
        D += self.diagonals[1]
        return D
