"""Reading new rows as a model's training rows were read, a block at a time."""

import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from automlk.data.cells import Cells, distinct, each
from automlk.data.columns import Values, build_view, read_column, row_problems
from automlk.data.dates import date_order
from automlk.data.formats import Expected, open_file
from automlk.data.matching import Match, match_columns
from automlk.data.matrices import new_view
from automlk.data.memory import ORIGIN, from_memory, matrix_table
from automlk.data.numerals import decimal_marks
from automlk.data.records import Block, Notify
from automlk.data.schema import DATE, MATRIX_KINDS, NUMBER, STRING_KINDS, Column, Schema
from automlk.data.sources import Chunk, Matrix, Table, chunk_rows, no_rows
from automlk.data.targets import Labels
from automlk.data.wording import counted, quoted, shown
from automlk.errors import InputError
from automlk.numerics.machine import row_blocks
from automlk.numerics.products import Array
from automlk.plugin.examples import COUNTS, TABLE, TEXT, Examples, View


@dataclass(frozen=True, eq=False)
class Piece:
    """A block, with what is needed to score it."""

    block: Block
    places: Array
    labels: Labels | None = None


def read_blocks(schema: Schema, source: Any, notify: Notify) -> Iterator[Block]:
    if isinstance(source, str | os.PathLike):
        opened = open_for(schema, Path(source), notify)
    elif isinstance(source, Examples) or any(
        part.kind not in (TABLE, *MATRIX_KINDS, *STRING_KINDS) for part in schema.inputs
    ):
        examples = _as_examples(schema, source)
        return (
            _block(schema, examples[rows].views, rows.stop - rows.start, {}) for rows in row_blocks(len(examples), 8192)
        )
    else:
        opened = from_memory(source, notify)
    return (piece.block for piece in read_pieces(schema, opened, notify))


def open_for(schema: Schema, path: Path, notify: Notify, labelled: bool = False) -> Table | Matrix:
    names = [*schema.layout, *(column.name for column in schema.columns)] if schema.named else []
    labels = schema.target if labelled and not schema.layout else None
    only_text = not labelled and [part.kind for part in schema.inputs] == [TEXT]
    return open_file(path, Expected(names, schema.named, labels, only_text), notify, labelled)


def read_pieces(schema: Schema, source: Table | Matrix, notify: Notify) -> Iterator[Piece]:
    if isinstance(source, Table):
        return _table_pieces(schema, source, notify)
    part = schema.inputs[0]
    if len(schema.inputs) == 1 and not schema.layout and (part.kind in MATRIX_KINDS or not schema.named):
        return _matrix_pieces(schema, source, notify)
    return _table_pieces(schema, matrix_table(source, notify), notify, source.labels)


def _as_examples(schema: Schema, source: Any) -> Examples:
    kinds = {part.view: part.kind for part in schema.inputs}
    if not isinstance(source, Examples):
        data = source if hasattr(source, "shape") else np.fromiter(source, object)
        source = Examples({schema.inputs[0].view: View(schema.inputs[0].kind, data)})
    if any(name not in source.views or source.views[name].kind != kind for name, kind in kinds.items()):
        raise InputError(f"The model needs Examples with these views and kinds: {kinds}.")
    return Examples({name: source.views[name] for name in kinds})


def _block(
    schema: Schema, views: Mapping[str, View], count: int, problems: Mapping[int, str], identifiers: Any = None
) -> Block:
    reasons = [problems.get(row, "") for row in range(count)]
    examples = Examples(views, task=schema.task, n_classes=len(schema.classes))
    frame = pd.DataFrame(identifiers, index=range(count), dtype=object)
    return Block(examples, ~np.array(reasons, bool), reasons, frame)


def _matrix_pieces(schema: Schema, matrix: Matrix, notify: Notify) -> Iterator[Piece]:
    part, data, places = schema.inputs[0], matrix.data, matrix.places
    width = math.prod(part.shape) if part.shape else len(part.columns)
    if not data.shape[0]:
        raise no_rows(matrix.origin)
    if matrix.first_index is not None:
        data = _realigned(matrix, schema.first_index, width, notify)
    if math.prod(data.shape[1:]) != width or (data.ndim == 3 and data.shape[1:] != part.shape):
        raise InputError(
            f"{matrix.origin} has {'x'.join(map(str, data.shape[1:]))} columns, but the model needs "
            f"{'x'.join(map(str, part.shape or (width,)))}. Give the columns of the training data, in the same order."
        )
    step = 8192 if part.kind == COUNTS and sparse.issparse(data) else chunk_rows(width)
    for rows in row_blocks(data.shape[0], step):
        view, problems = new_view(matrix.origin, part, data[rows])
        labels = None if matrix.labels is None else Labels("the label", matrix.labels[rows])
        yield Piece(_block(schema, {part.view: view}, rows.stop - rows.start, problems), places[rows], labels)


def _realigned(matrix: Matrix, first_index: int, width: int, notify: Notify) -> Any:
    """Sparse text with its columns numbered as in training, and as many."""
    data = matrix.data.tocoo()
    columns = data.col + (matrix.first_index or 0) - first_index
    known = (columns >= 0) & (columns < width)
    if not known.all():
        notify(f"Ignoring {counted(len(set(columns[~known])), 'column')} of {matrix.origin} that training never had.")
    return sparse.csr_array((data.data[known], (data.row[known], columns[known])), shape=(data.shape[0], width))


def _table_pieces(schema: Schema, table: Table, notify: Notify, labels: Cells | None = None) -> Iterator[Piece]:
    first = next(table.chunks, None)
    if first is None:
        raise no_rows(table.origin)
    match = match_columns(schema, table, first, notify, table.origin == ORIGIN)
    target = table.names.index(table.target) if table.joined and table.target else match.places.get(schema.target or "")
    columns, target_decimal = _in_this_notation(match, table, first, target)
    # From Python every notice is a warning, and new categories are routine there, as in cross-validation.
    told = {column.name for column in columns if column.levels and table.origin == ORIGIN}
    remarked = set()
    for chunk in chain([first], table.chunks):
        values = {column.name: read_column(column, chunk.columns[match.places[column.name]]) for column in columns}
        problems = dict(chunk.faults)
        for part in match.inputs:
            problems = row_problems(part, values) | problems
        for column in columns:
            if column.name not in told and (oddity := _oddity(column, values[column.name], problems, chunk, table)):
                told.add(column.name)
                notify(oddity)
            if column.name not in remarked and (remark := values[column.name].remark):
                remarked.add(column.name)
                notify(remark)
        usable = np.delete(np.arange(len(chunk)), list(problems))
        views = {part.view: build_view(part, values, usable, schema.named) for part in match.inputs}
        identifiers = {table.names[place]: each(chunk.columns[place]) for place in match.identifiers}
        found = None
        if labels is not None:
            found = Labels("the label", labels.take(chunk.places - 1))
        elif target is not None:
            found = Labels(table.names[target], chunk.columns[target], target_decimal)
        yield Piece(_block(schema, views, len(chunk), problems, identifiers), chunk.places, found)


def _oddity(column: Column, read: Values, problems: Mapping[int, str], chunk: Chunk, table: Table) -> str:
    """A notice of cells that are predicted from, though training gave them no meaning."""
    for row, complaint in read.complaints.items():
        if row not in problems:
            return f"On {table.unit} {chunk.places[row]}, {complaint}; such cells count as missing."
    if len(chunk) > 20 and (pd.isna(read.data).all() or (column.type == TEXT and not read.data.any())):
        return f"The column {shown(column.name)} of {table.origin} is empty, at least for {len(chunk):,} rows."
    if column.levels and (new := sorted(set(read.data) - {None, *column.levels})):
        return f"{column.name} has categories that training never saw: {quoted(new, 3)}."
    return ""


def _in_this_notation(match: Match, table: Table, first: Chunk, target: int | None) -> tuple[list[Column], str]:
    """The model's columns with this file's decimal marks and order of dates, and the target's decimal mark.

    Like its separator, a file's notation is settled once, at its start. Where that shows none, training's holds.
    """
    columns = [column for part in match.inputs for column in part.columns]
    cells = {column.name: first.columns[match.places[column.name]] for column in columns}
    assumed = {column.name: column.decimal for column in columns if column.type == NUMBER}
    numeric = {name: cells[name] for name in assumed} | ({} if target is None else {"": first.columns[target]})
    marks = decimal_marks(numeric, table.separator, assumed)

    def adapted(column: Column) -> Column:
        if column.type == DATE:
            return replace(column, date_order=date_order(distinct(cells[column.name])[0]) or column.date_order)
        return replace(column, decimal=marks.get(column.name, "."))

    return [adapted(column) for column in columns], marks.get("", ".")
