"""Deciding how each column of a training table is used, and saying so."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np

from automlk.data.cells import Cells, text_at
from automlk.data.columns import Values
from automlk.data.guessing import CONSTANT, EMPTY, IDENTIFIER, UNREADABLE, guess_column, sample_of
from automlk.data.matrices import check_pixels
from automlk.data.measurements import mixed_units, why_not_numbers
from automlk.data.numerals import notation
from automlk.data.prose import may_be_prose
from automlk.data.records import Notify, Roles
from automlk.data.schema import BOOLEAN, CATEGORY, DATE, NUMBER, STRING_KINDS, Column, Input
from automlk.data.sources import Table, find_column
from automlk.data.targets import refuse_ambiguous
from automlk.data.wording import counted, listing, option, quoted, shown
from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin.examples import IMAGES, MOLECULES, SEQUENCES, TABLE, TEXT

TARGET: Final = "target"
GROUPS: Final = "groups"
DROPPED: Final = "dropped"
_ORDINARY: Final = (NUMBER, BOOLEAN, DATE, CATEGORY)
_FLAGS: Final = {MOLECULES: "--smiles", SEQUENCES: "--dna", TEXT: "--text", DROPPED: "--drop"}
_TITLES: Final = {
    MOLECULES: "SMILES",
    SEQUENCES: "DNA",
    IDENTIFIER: "identifier, not used",
    CONSTANT: "constant, not used",
    EMPTY: "empty, not used",
    UNREADABLE: "unreadable, not used",
}


def declared_uses(table: Table, roles: Roles, target: str | None, groups: str | None, last: str) -> dict[str, str]:
    """The use of each column that the user or the format has settled."""
    uses = {name: use for name, use in ((groups, GROUPS), (target, TARGET)) if name}
    if target and target == groups:
        raise InputError(f"{target} cannot be both the target and the groups. Change --groups.")
    for use, names in ((MOLECULES, roles.smiles), (SEQUENCES, roles.dna), (TEXT, roles.text), (DROPPED, roles.drop)):
        for name in (find_column(table, wanted, last) for wanted in names):
            if uses.get(name, use) not in (use, GROUPS):
                raise InputError(f"{name} is given two roles, one of them by {_FLAGS[use]}. Keep one.")
            uses[name] = use
    if table.identifier:
        uses.setdefault(table.identifier, IDENTIFIER)
    return {**table.types, **uses}


def choose_columns(cells: Mapping[str, Cells], uses: Mapping[str, str], marks: Mapping[str, str]) -> list[Column]:
    """Every column, with its type or else the reason why the model does not see it."""
    free = [name for name in cells if uses.get(name, CATEGORY) in (CATEGORY, *STRING_KINDS)]
    first = next(iter(cells)) if len(free) > 1 else None
    columns = []
    for name in cells:
        use = uses.get(name, "")
        if use == GROUPS:
            # Grouping by a column of molecules or sequences does not take it from the model.
            guess = guess_column(name, cells[name], marks[name])
            columns.append(guess if guess.type in (MOLECULES, SEQUENCES) else Column(name, GROUPS))
        else:
            columns.append(guess_column(name, cells[name], marks[name], use, leading=name == first))
    return columns


def choose_inputs(origin: str, columns: Sequence[Column], image: tuple[int, int] | None) -> tuple[Input, ...]:
    inputs = []
    ordinary = [column for column in columns if column.type in _ORDINARY]
    if image:
        pixels = [Column(c.name, NUMBER, c.decimal, c.unit) for c in columns if c.type in (NUMBER, CONSTANT)]
        check_pixels(origin, image, len(pixels))
        inputs.append(Input("image", IMAGES, tuple(pixels), tuple(image)))
        ordinary = [column for column in ordinary if column.type != NUMBER]
    if ordinary:
        inputs.insert(0, Input("table", TABLE, tuple(ordinary)))
    for column in columns:
        if column.type in STRING_KINDS:
            taken = any(part.view == column.name for part in inputs)
            inputs.append(Input(f"{column.name} ({column.type})" if taken else column.name, column.type, (column,)))
    if not inputs:
        found = listing([f"{column.name} ({column.type})" for column in columns])
        raise InputError(
            f"{origin} has no column to learn from: {found}. "
            "Add one, or say what a column holds with --smiles, --text or --dna."
        )
    return tuple(inputs)


def report_cells(
    part: Input, values: Mapping[str, Values], cells: Mapping[str, Cells], places: Array, unit: str, notify: Notify
) -> None:
    """Refuse ambiguous cells, and tell of those that are read as missing or as their bound."""
    strays, bounds, count = [], [], 0
    for column in part.columns:
        read = values[column.name]
        refuse_ambiguous(read, places, unit)
        if read.remark:
            notify(read.remark)
        if part.kind == TABLE:
            count += len(read.complaints)
            strays += [f"{unit} {places[row]} ({why})" for row, why in list(read.complaints.items())[:3]]
        if read.censored:
            example = shown(text_at(cells[column.name], read.censored[0]))
            bounds.append(f"{column.name} ({len(read.censored):,}, such as {example})")
    if count:
        notify(f"Read {counted(count, 'cell')} as missing: {listing(strays, 6, count)}.")
    if bounds:
        notify(f"Censored values are taken at their bound in {listing(bounds, 4)}.")


def report_doubts(columns: Sequence[Column], cells: Mapping[str, Cells], notify: Notify) -> None:
    """Tell of columns that hold more than the model gets from them."""
    doubts = []
    for column in columns:
        name = shown(column.name)
        if column.type == UNREADABLE:
            doubts.append(f"Not learning from {name}, which {why_not_numbers(sample_of(cells[column.name]))}.")
        elif units := mixed_units(column.levels[:200]):
            doubts.append(
                f"{name} is read as categories, since it mixes the units {quoted(units, 4)}. Convert it to one."
            )
        elif may_be_prose(column.levels):
            doubts.append(
                f"{name} is read as {len(column.levels):,} categories, so its words count for nothing. "
                f"If it is text, use {option('--text', column.name)}."
            )
    for doubt in doubts[:10]:
        notify(doubt)


def report_identifiers(columns: Sequence[Column], told: Sequence[str | None], notify: Notify) -> None:
    names = [column.name for column in columns if column.type == IDENTIFIER and column.name not in told]
    if names:
        notify(
            f"Not learning from the identifier{'s' * (len(names) > 1)} {quoted(names)}, which predictions will carry. "
            f"If rows that share one belong together, use {option('--groups', names[0])}; for prose, use --text."
        )


def describe(
    columns: Sequence[Column], inputs: Sequence[Input], values: Mapping[str, Values], cells: Mapping[str, Cells]
) -> list[str]:
    """A line for each way in which columns were read."""
    lines, pixels = [], set()
    for part in inputs:
        if part.kind == IMAGES:
            pixels = {column.name for column in part.columns}
            lines.append(f"image of {part.shape[0]}x{part.shape[1]}: {part.columns[0].name} to {part.columns[-1].name}")
    by_title = defaultdict(list)
    for column in columns:
        if column.name not in pixels and column.type != TARGET:
            details = _details(column, values[column.name].data, cells[column.name]) if column.type in _ORDINARY else ""
            by_title[_TITLES.get(column.type, column.type)].append(column.name + (f" ({details})" if details else ""))
    return lines + [f"{title}: {listing(names, 20 if len(names) <= 20 else 8)}" for title, names in by_title.items()]


def _details(column: Column, data: Array, cells: Cells) -> str:
    missing = int((np.equal(data, np.array(None)) if column.type == CATEGORY else np.isnan(data)).sum())
    details = (
        counted(len(column.levels), "level") if column.levels else "",
        notation(cells, column.decimal),
        f"in {column.unit}" if column.unit else "",
        f"{column.date_order} first" if column.date_order else "",
        f"{missing:,} missing" if missing else "",
    )
    return ", ".join(filter(None, details))
