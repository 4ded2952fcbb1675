"""The run folder's table of predictions."""

from pathlib import Path

import numpy as np

from automlk.data import Schema
from automlk.evaluation.intervals import Scored
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION


def write_scored_rows(path: Path, schema: Schema, names: Array, scored: Scored) -> None:
    """One line for each row that the estimate rests on, with its true label."""
    from automlk.model.writing import prediction_table, write_csv

    table = prediction_table(schema, scored.predictions)
    table.insert(0, "actual", np.array(schema.classes, object)[scored.y] if schema.task == CLASSIFICATION else scored.y)
    table.insert(0, "row", names)
    write_csv([table], path)
