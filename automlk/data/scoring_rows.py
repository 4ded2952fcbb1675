"""Labelled rows to score a model on."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from automlk.data import limits
from automlk.data.groups import group_test_rows
from automlk.data.label_table import with_labels
from automlk.data.new_rows import open_for, read_pieces
from automlk.data.records import Labelled, Notify, Training
from automlk.data.schema import Schema
from automlk.data.sources import EMPTY_ROW, Matrix, Table
from automlk.data.targets import column_for_scoring, known_classes, regression_values
from automlk.data.unusable import Unusable
from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin.examples import NOVELTY, REGRESSION, stack_rows

_OTHER_LABELS = "Write the targets as in the training data, or remove those rows."


def row_names(identifiers: Array | None, places: Array, unit: str) -> Array:
    """Each row's identifier. Its place stands in for none, and follows one that several rows share."""
    given = [""] * len(places) if identifiers is None else [name[:100] for name in identifiers]
    uses = Counter(given)
    return np.array(
        [
            f"{unit} {place}" if not name else name if uses[name] == 1 else f"{name} ({unit} {place})"
            for name, place in zip(given, places.tolist(), strict=True)
        ]
    )


def from_file(path: Path, schema: Schema, notify: Notify, training: Training | None) -> Labelled:
    source = open_for(schema, path, notify, labelled=True)
    groups = training.grouping.column if training and training.grouping else None
    if groups:
        schema = replace(schema, identifiers=(*schema.identifiers, groups))
    if isinstance(source, Table):
        target = schema.target and schema.target.removeprefix("column ")
        source = with_labels(source, path, None, target, groups, notify, lenient=True)
    return labelled_rows(source, schema, notify, training)


def labelled_rows(source: Table | Matrix, schema: Schema, notify: Notify, training: Training | None = None) -> Labelled:
    if schema.task == NOVELTY and not schema.classes:
        raise InputError(f"To score on {source.origin}, the training data needs labels too. Name them with --target.")
    pieces, columns, total = [], [], 0
    for piece in read_pieces(schema, source, notify):
        if piece.labels is None:
            what = f"column {schema.target!r}" if schema.target and schema.named else "labels"
            raise InputError(
                f"{source.origin} has no {what} to score against. For unlabelled rows use automlk predict."
            )
        total += len(piece.places)
        limits.check_size(source.origin, total, total * len(schema.columns))
        pieces.append(piece)
        columns.append(piece.labels)
    unusable = Unusable(source.origin, source.unit)
    reasons = [reason for piece in pieces for reason in piece.block.problems]
    places = np.concatenate([piece.places for piece in pieces])
    usable = np.concatenate([piece.block.usable for piece in pieces])
    unusable.leave_out(places, {row: reason for row, reason in enumerate(reasons) if reason not in ("", EMPTY_ROW)})
    total -= reasons.count(EMPTY_ROW)
    unusable.check(total)
    labels = replace(columns[0], cells=pa.concat_arrays([column.cells for column in columns]).filter(usable))
    if schema.task == REGRESSION:
        y, problems = regression_values(labels, column_for_scoring(labels, schema), places[usable], source.unit, notify)
    else:
        y, problems = known_classes(labels, schema)
    rows = unusable.leave_out(places[usable], problems)
    unusable.check(total, _OTHER_LABELS if len(problems) > len(unusable.reasons) / 2 else "")
    unusable.report(total, notify)
    first = pieces[0].block.examples
    views = {
        name: replace(view, data=stack_rows([piece.block.examples.views[name].data for piece in pieces]))
        for name, view in first.views.items()
    }
    identifiers = stack_rows([piece.block.identifiers for piece in pieces])
    names = row_names(identifiers.iloc[:, 0].to_numpy() if identifiers.shape[1] else None, places, source.unit)
    examples = replace(first, views=views, y=y)[rows]
    if training and training.grouping:
        kept = identifiers[usable].iloc[rows]
        groups = group_test_rows(training.grouping, training.train.examples, examples, kept, source.origin, notify)
        examples = replace(examples, groups=groups)
    return Labelled(examples, names[usable][rows])
