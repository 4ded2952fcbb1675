"""Predictions as a table, as CSV, and as the challenge's files."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final, TextIO

import numpy as np
import pandas as pd

from automlk.data import Block, Schema
from automlk.evaluation.decision import Predictions
from automlk.files import atomic
from automlk.plugin import CLASSIFICATION, NOVELTY

# A spreadsheet runs a cell that starts with one of these signs. Labels such as -1, + and +ve are no formulas.
_FORMULA: Final = re.compile(r"\s*[=+\-@]|[\t\r]")
_HARMLESS: Final = re.compile(r"[+-][\d.,]+([eE][+-]?\d+)?%?|[+-]+|[+-]ve|[=@]")


def prediction_table(schema: Schema, predictions: Predictions) -> pd.DataFrame:
    """`prediction` in the user's labels, then whatever else the predictions hold."""
    columns: dict[str, Any] = {"prediction": predictions.value}
    if schema.task == CLASSIFICATION:
        columns["prediction"] = np.array(schema.classes, object)[predictions.value]
    if predictions.probabilities is not None:
        columns |= {f"probability_{label}": predictions.probabilities[:, k] for k, label in enumerate(schema.classes)}
    if predictions.low is not None:
        columns |= {"low": predictions.low, "high": predictions.high}
    if schema.task == NOVELTY:
        columns["score"] = predictions.outputs[:, 0]
    if predictions.far is not None:
        columns["far_from_training"] = predictions.far
    if predictions.nearest is not None and predictions.similarity is not None:
        for rank in range(predictions.nearest.shape[1]):
            columns[f"neighbour_{rank + 1}"] = predictions.nearest[:, rank]
            columns[f"similarity_{rank + 1}"] = predictions.similarity[:, rank]
    return pd.DataFrame(columns)


def block_table(schema: Schema, block: Block, predictions: Predictions) -> pd.DataFrame:
    """A row for each row of the block: its identifiers, and its predictions or else its problem."""
    table = prediction_table(schema, predictions).astype(object)
    table = table.set_axis(np.flatnonzero(block.usable)).reindex(range(len(block.usable)))
    table["problem"] = block.problems
    identifiers = block.identifiers.rename(columns=lambda name: f"input_{name}" if name in table else name)
    return pd.concat([identifiers, table], axis=1)


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) and not _HARMLESS.fullmatch(value) else value
    return "" if value is None or value != value else value


@contextmanager
def _text_file(path: Path) -> Iterator[TextIO]:
    with atomic(path) as temporary, temporary.open("w", encoding="utf-8", errors="replace", newline="") as file:
        yield file


def write_csv(tables: Iterable[pd.DataFrame], out: Path | TextIO) -> None:
    """Tables with the same columns, one after another under one header. A file is written whole or not at all."""
    if isinstance(out, Path):
        with _text_file(out) as file:
            return write_csv(tables, file)
    writer = csv.writer(out, lineterminator="\n")
    for count, table in enumerate(tables):
        if not count:
            writer.writerow(map(_cell, table.columns))
        writer.writerows(zip(*(map(_cell, column.tolist()) for _, column in table.items()), strict=True))
    return None


def write_challenge_files(results: Iterable[tuple[Block, Predictions]], threshold: float, path: Path) -> None:
    """The class as 1 or -1 in `path`, and in .conf beside it how far its probability is from the threshold.

    The format has no empty value, so a row with no prediction gets -1 with a confidence of 0.
    """
    with _text_file(path) as classes, _text_file(path.with_suffix(".conf")) as confidences:
        for block, predictions in results:
            assert predictions.probabilities is not None
            signs, margins = np.full(len(block.usable), -1), np.zeros(len(block.usable))
            signs[block.usable] = 2 * predictions.value - 1
            margins[block.usable] = np.abs(predictions.probabilities[:, 1] - threshold)
            classes.writelines(f"{sign}\n" for sign in signs.tolist())
            confidences.writelines(f"{margin!r}\n" for margin in margins.tolist())
