"""From a table or a matrix to training examples and their schema."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from automlk.data import features
from automlk.data.cells import each
from automlk.data.columns import build_view, read_column, row_problems, with_spans
from automlk.data.formats import Expected, open_file
from automlk.data.groups import group_numbers, molecules_of, report_subjects
from automlk.data.guessing import EMPTY, IDENTIFIER, as_objects
from automlk.data.label_table import with_labels
from automlk.data.leaks import leaking_columns
from automlk.data.matrices import training_view
from automlk.data.memory import ORIGIN, as_cells, from_memory, matrix_table
from automlk.data.molecules import scaffold_groups
from automlk.data.numerals import decimal_marks
from automlk.data.records import Grouping, Labelled, Notify, Roles, Training
from automlk.data.schema import CATEGORY, TASKS, Input, Schema
from automlk.data.scoring_rows import labelled_rows, row_names
from automlk.data.sources import EMPTY_ROW, Matrix, Table, find_column
from automlk.data.targets import Labels, Target, read_target
from automlk.data.unusable import Unusable
from automlk.data.wording import counted, listing, option, quoted
from automlk.errors import InputError, unknown_name
from automlk.numerics.products import Array
from automlk.plugin.examples import COUNTS, IMAGES, NOVELTY, Examples, View


@dataclass(frozen=True, eq=False)
class _Given:
    """What came with the rows, rather than in them."""

    labels: Labels | None = None
    weights: Array | None = None
    groups: Array | None = None

    def take(self, rows: Array) -> "_Given":
        arrays = (None if values is None else values[rows] for values in (self.weights, self.groups))
        return _Given(self.labels and self.labels.take(rows), *arrays)

    def weighty(self, count: int) -> Array:
        return np.arange(count) if self.weights is None else np.flatnonzero(self.weights)


def from_file(path: Path, roles: Roles, notify: Notify) -> Training:
    names = (roles.target, roles.groups, *roles.drop, *roles.smiles, *roles.text, *roles.dna)
    wanted = [name for name in names if name]
    source = open_file(path, Expected(wanted, not (roles.target or "").isdecimal(), roles.target), notify)
    if isinstance(source, Table):
        return _train(
            with_labels(source, path, roles.labels, roles.target, roles.groups, notify), roles, notify, _Given()
        )
    given = _Given(None if source.labels is None else Labels(source.target or "the label", source.labels))
    training = _train(source, roles, notify, given)
    if source.test is None:
        return training
    return replace(training, test=labelled_rows(source.test, training.schema, notify))


def from_objects(X: Any, y: Any, roles: Roles, notify: Notify, weights: Any, groups: Any) -> Training:
    source = from_memory(X, notify)
    count = source.data.shape[0] if isinstance(source, Matrix) else len(X)
    name = "y"
    if y is None and roles.target and isinstance(source, Table) and isinstance(X, pd.DataFrame):
        name = find_column(source, roles.target)
        y = X.iloc[:, source.names.index(name)]
    elif y is not None:
        roles = replace(roles, target=None)
    labels = None
    if y is not None:
        native = _one_for_each_row("y", y, count)
        cells = as_cells(native)
        decimal = decimal_marks({name: cells}, "", {})[name]
        labels = Labels(name, cells, decimal, str(getattr(y, "dtype", "")) == "category", native)
    if weights is not None:
        weights = _one_for_each_row("the weights", weights, count).astype(np.float64)
        if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
            raise InputError("The weights must be finite and not negative, and they cannot all be zero.")
    if groups is not None:
        groups = group_numbers(as_cells(_one_for_each_row("the groups", groups, count)))
    return _train(source, roles, notify, _Given(labels, weights, groups))


def _one_for_each_row(what: str, values: Any, count: int) -> Array:
    array = np.asarray(values)
    if array.shape not in ((count,), (count, 1)):
        raise InputError(f"X has {counted(count, 'row')}, but {what} has the shape {array.shape}. Give one for each.")
    return array.ravel()


def _train(source: Table | Matrix, roles: Roles, notify: Notify, given: _Given) -> Training:
    if roles.task not in (None, *TASKS):
        raise unknown_name("task", str(roles.task), TASKS)
    if isinstance(source, Table):
        return _from_table(source, roles, notify, given)
    if given.labels:
        roles = replace(roles, target=None)
    by_column = roles.target or roles.groups or roles.drop or roles.smiles or roles.text or roles.dna
    if by_column and not (sparse.issparse(source.data) and not given.labels and roles.target):
        return _from_table(matrix_table(source, notify), roles, notify, given)
    if given.labels is None and (roles.task != NOVELTY or roles.target):
        raise InputError(
            f"{source.origin} has no labels. Give them (as y, or in a .labels file beside a .data file), "
            "or use --task novelty."
        )
    return _from_matrix(source, roles, notify, given)


def _from_matrix(matrix: Matrix, roles: Roles, notify: Notify, given: _Given) -> Training:
    rows = given.weighty(matrix.data.shape[0])
    places, given = matrix.places[rows], given.take(rows)
    view = training_view(matrix, roles.image)
    target = read_target(given.labels, roles.task, places, Unusable(matrix.origin, matrix.unit), len(rows), notify)
    name = "image" if view.kind == IMAGES else "table"
    views = (
        {name: view} if len(target.rows) == matrix.data.shape[0] else Examples({name: view})[rows[target.rows]].views
    )
    examples = _examples(dict(views), target, given)
    first_index = 1 if matrix.first_index is None else matrix.first_index
    schema = _schema(target, matrix.target, (Input.of(name, view),), first_index=first_index)
    shape = view.data.shape[1:]
    what = f"image of {shape[0]}x{shape[1]}" if view.kind == IMAGES else f"number: {counted(shape[0], 'column')}"
    reading = [what + (", sparse" if view.kind == COUNTS else ""), target.summary]
    return Training(Labelled(examples, row_names(None, places[target.rows], matrix.unit)), None, schema, reading)


def _schema(target: Target, name: str | None, inputs: tuple[Input, ...], **rest: Any) -> Schema:
    return Schema(target.task, target.classes, name, inputs, target_unit=target.unit, target_span=target.span, **rest)


def _examples(views: dict[str, View], target: Target, given: _Given) -> Examples:
    given = given.take(target.rows)
    return Examples(views, target.y, target.task, len(target.classes), given.weights, given.groups)


def _target_name(table: Table, roles: Roles, given: _Given, last: str) -> str | None:
    if roles.target and not table.joined:
        if table.identifier and table.names == ("name", "sequence"):
            raise _no_label_table(table)
        return find_column(table, roles.target, last)
    if given.labels or table.joined or (table.target and roles.task != NOVELTY):
        return table.target
    if roles.task == NOVELTY:
        return None
    if table.identifier and len(table.names) == 2:
        raise _no_label_table(table)
    if not table.named:
        raise InputError(
            f"Say with --target which column to predict. {table.origin} has no header, "
            f"so give a number from 1 to {len(table.names)}, or 'last'."
        )
    raise InputError(f"Say with --target which column of {table.origin} to predict: {listing(table.names, 40)}.")


def _no_label_table(table: Table) -> InputError:
    return InputError(f"{table.origin} has no labels. Give --labels a table of the rows' names and their labels.")


def _from_table(table: Table, roles: Roles, notify: Notify, given: _Given) -> Training:
    whole, unusable = table.whole(), Unusable(table.origin, table.unit)
    blank = [row for row, fault in whole.faults.items() if fault == EMPTY_ROW]
    weighty = given.weighty(len(whole))
    total = len(weighty) - len(blank)
    faults = {row: fault for row, fault in whole.faults.items() if fault != EMPTY_ROW}
    rows = np.setdiff1d(np.intersect1d(unusable.leave_out(whole.places, faults), weighty), blank)
    unusable.check(total)
    chunk, given = whole.take(rows), given.take(rows)
    cells = dict(zip(table.names, chunk.columns, strict=True))
    last = next((name for name in reversed(table.names) if cells[name].null_count < len(chunk)), table.names[-1])
    target_name = _target_name(table, roles, given, last)
    by_scaffold = roles.groups == "scaffold" and "scaffold" not in table.names
    groups_name = find_column(table, roles.groups, last) if roles.groups and not by_scaffold else None

    marks = decimal_marks(cells, table.separator, {})
    columns = features.choose_columns(
        cells, features.declared_uses(table, roles, target_name, groups_name, last), marks
    )
    # A separator at the end of every line makes no column.
    while columns[-1].type == EMPTY and columns[-1].name == f"column {len(columns)}":
        columns.pop()
    if table.origin == ORIGIN and len(columns) == 1 and not table.types:
        columns = [as_objects(columns[0], chunk.columns[0])]
    features.report_doubts(columns, cells, notify)
    inputs = features.choose_inputs(table.origin, columns, roles.image)
    values = {column.name: read_column(column, cells[column.name]) for part in inputs for column in part.columns}
    problems: dict[int, str] = {}
    for part in inputs:
        features.report_cells(part, values, cells, chunk.places, table.unit, notify)
        problems = row_problems(part, values) | problems
    rows = unusable.leave_out(chunk.places, problems)
    unusable.check(total)

    if target_name and not given.labels:
        nominal = table.types.get(target_name) == CATEGORY
        given = replace(given, labels=Labels(target_name, cells[target_name], marks[target_name], nominal))
    if groups_name:
        given = replace(given, groups=group_numbers(cells[groups_name]))
    given = given.take(rows)
    target = read_target(given.labels, roles.task, chunk.places[rows], unusable, total, notify)
    rows = rows[target.rows]
    examples = _examples({part.view: build_view(part, values, rows, False) for part in inputs}, target, given)
    reading = features.describe(columns, inputs, values, cells)
    grouping = None
    if roles.groups:
        examples = _grouped(examples, by_scaffold)
        grouping = Grouping(groups_name, frozenset(each(cells[groups_name])[rows] if groups_name else ()))
        count = len(set(examples.groups.tolist()))  # type: ignore[union-attr]
        reading.append(f"held out together: rows of one {groups_name or 'scaffold'} ({counted(count, 'group')})")

    leaks, others = leaking_columns(examples), [column for column in columns if column.type != features.TARGET]
    subjects = report_subjects(others, cells, rows, examples, leaks, notify) if examples.groups is None else []
    features.report_identifiers(columns, [table.identifier, *subjects], notify)
    _report_replicates(examples, notify)
    _report_leaks([name for name in leaks if name not in subjects], target_name or "the target", notify)
    identifiers = [column.name for kind in (IDENTIFIER, features.GROUPS) for column in columns if column.type == kind]
    layout = tuple(column.name for column in columns)
    inputs = tuple(with_spans(part, values) for part in inputs)
    schema = _schema(target, target_name, inputs, layout=layout, named=table.named, identifiers=tuple(identifiers))
    naming = next((each(cells[column.name])[rows] for column in columns if column.type == IDENTIFIER), None)
    train = Labelled(examples, row_names(naming, chunk.places[rows], table.unit))
    return Training(train, None, schema, [*reading, target.summary], grouping)


def _grouped(examples: Examples, by_scaffold: bool) -> Examples:
    groups = examples.groups
    if by_scaffold:
        if (molecules := molecules_of(examples)) is None:
            raise InputError("--groups scaffold needs molecules, and no column holds any. Name one with --smiles.")
        groups = scaffold_groups(molecules)
    if groups is None or groups.min() == groups.max():
        raise InputError("All rows are in one group, so none can be held out. Change or leave out --groups.")
    return replace(examples, groups=groups)


def _report_replicates(examples: Examples, notify: Notify) -> None:
    molecules = molecules_of(examples)
    if molecules is None or examples.y is None or len(examples.views) > 1:
        return
    labels = pd.Series(examples.y).groupby(molecules).agg(["size", "nunique"])
    if repeated := int((labels["size"] > 1).sum()):
        notify(
            f"Replicates: {counted(repeated, 'molecule')} measured more than once, {(labels['nunique'] > 1).sum():,} "
            "with different results. Every measurement is kept, and those of one molecule are held out together."
        )


def _report_leaks(leaks: list[str], target: str, notify: Notify) -> None:
    if leaks:
        drops = " ".join(option("--drop", name) for name in leaks[:3])
        notify(
            f"Warning: {target} can almost be told from {'each of ' * (len(leaks) > 1)}{quoted(leaks, 3)} alone. "
            f"If that will not be known for new rows, the score is too good: use {drops}."
        )
