"""The saved model as users meet it: raw rows in, their own labels out."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from automlk.data import Schema
from automlk.errors import InputError
from automlk.evaluation.decision import INTERVAL_LEVEL, Predictions
from automlk.model.predictor import Predictor
from automlk.numerics.machine import available_cores, using_cores
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION, REGRESSION, Examples
from automlk.plugin.registry import Origin


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Public: `task`, `classes`, `versions`, `predict`, `predict_proba`, `predict_interval` and `decision_function`.

    X is a path, DataFrame, array, sparse matrix or list of strings. There is one result for each of its rows. A row
    that cannot be used draws a warning and gets None or NaN.
    """

    schema: Schema
    predictor: Predictor
    #: The name of each training row.
    row_names: Array
    origins: Mapping[tuple[str, str], Origin]
    #: Of automlk, Python and the libraries that made it.
    versions: Mapping[str, str]

    def __repr__(self) -> str:
        members = zip(self.predictor.weights, self.predictor.members, strict=True)
        return f"<automlk.Model: {' + '.join(f'{weight:.2f} [{member.candidate}]' for weight, member in members)}>"

    @property
    def task(self) -> str:
        return self.schema.task

    @property
    def classes(self) -> tuple[Any, ...]:
        """The labels, in the order of the columns of `predict_proba`."""
        return tuple(self.schema.classes)

    def predict(self, X: Any) -> Array:
        """Labels as they were written, regression values, or for novelty 1 (novel) and 0."""
        if self.task != CLASSIFICATION:
            return self._each_row(X, lambda predictions: predictions.value)
        labels = np.array(self.classes, object if len(set(map(type, self.classes))) > 1 else None)
        return self._each_row(X, lambda predictions: labels[predictions.value], missing=None)

    def predict_proba(self, X: Any) -> Array:
        """Calibrated probabilities, (rows, classes)."""
        self._require(CLASSIFICATION, "probabilities")
        return self._each_row(X, lambda predictions: predictions.probabilities)

    def predict_interval(self, X: Any, level: float = INTERVAL_LEVEL) -> Array:
        """The ends (rows, 2) of conformal intervals that hold about this share of new targets."""
        self._require(REGRESSION, "intervals")
        return self._each_row(X, lambda predictions: np.array([predictions.low, predictions.high]).T, level=level)

    def decision_function(self, X: Any) -> Array:
        """The machine's raw outputs: (rows,), or (rows, classes) for more than two classes."""
        outputs = self._each_row(X, lambda predictions: predictions.outputs)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict_examples(
        self, examples: Examples, neighbours: int | None = 0, level: float = INTERVAL_LEVEL
    ) -> Predictions:
        """Internal. With `neighbours` None, the rows' places among the training rows are not worked out."""
        with using_cores(available_cores()):
            predictions = self.predictor.predict(examples, neighbours, level)
        if predictions.nearest is None:
            return predictions
        return replace(predictions, nearest=np.where(predictions.nearest < 0, "", self.row_names[predictions.nearest]))

    def _require(self, task: str, what: str) -> None:
        if self.task != task:
            raise InputError(f"Only a model for {task} gives {what}, and this one is for {self.task}.")

    def _each_row(
        self, X: Any, pick: Callable[[Predictions], Any], missing: Any = np.nan, level: float = INTERVAL_LEVEL
    ) -> Array:
        source = Path(X) if isinstance(X, (str, os.PathLike)) else X
        parts, problems = [], list[str]()
        for block in self.schema.blocks(source, warnings.warn):
            part = pick(self.predict_examples(block.examples, None, level))
            if not block.usable.all():
                padded = np.full((len(block.usable), *part.shape[1:]), missing)
                padded[block.usable] = part
                part = padded
            parts.append(part)
            problems += filter(None, block.problems)
        if not parts:
            raise InputError("There are no rows to predict.")
        if problems:
            warnings.warn(f"{len(problems)} rows have no prediction. The first: {problems[0]}", stacklevel=3)
        return np.concatenate(parts)
