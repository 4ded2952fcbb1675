"""The run folder's table of predictions."""

from pathlib import Path

import numpy as np

from automlk.data import Schema
from automlk.evaluation.intervals import Scored
from automlk.files import atomic
from automlk.numerics.products import Array
from automlk.plugin import CLASSIFICATION


def write_scored_rows(path: Path, schema: Schema, names: Array, scored: Scored) -> None:
    """One line for each row that the estimate rests on, with its true label."""
    import pandas as pd

    table = pd.DataFrame({"prediction": scored.predictions.value})
    actual = np.array(schema.classes, object)[scored.y] if schema.task == CLASSIFICATION else scored.y
    table.insert(0, "actual", actual)
    table.insert(0, "row", names)
    with atomic(path) as temporary:
        table.to_csv(temporary, index=False)
