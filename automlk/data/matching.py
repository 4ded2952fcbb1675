"""Finding, in a new table, the columns that a model was trained on."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from automlk.data.cells import each, is_missing, name_key
from automlk.data.guessing import is_key_name, string_kind
from automlk.data.records import Notify
from automlk.data.schema import MATRIX_KINDS, STRING_KINDS, Column, Input, Schema, numbered
from automlk.data.sources import Chunk, Table
from automlk.data.wording import counted, listing, quoted, shown
from automlk.errors import InputError
from automlk.plugin.examples import MOLECULES


@dataclass(frozen=True)
class Match:
    #: The schema's inputs, with columns even for anonymous matrices.
    inputs: tuple[Input, ...]
    #: The place in the new table of each training column that it has.
    places: dict[str, int]
    #: The places of the columns that name the rows.
    identifiers: list[int]


def match_columns(schema: Schema, table: Table, first: Chunk, notify: Notify, in_memory: bool) -> Match:
    inputs = tuple(_with_columns(part, len(schema.inputs)) for part in schema.inputs)
    needed = [column for part in inputs for column in part.columns]
    if schema.named and table.named:
        places = _by_name(schema, table, first, needed)
    elif schema.named and len(needed) == 1 and len(table.names) == 1:
        places = {needed[0].name: 0}
    elif schema.named and not in_memory:
        places = _by_content(schema, table, first, needed, {})
        if len(places) < len(needed):
            raise InputError(
                f"{table.origin} has no header, and columns are matched by name. "
                f"Add a first row with the names: {listing([column.name for column in needed], 20)}."
            )
    else:
        places = _by_position(schema, table, first, needed)
        if schema.named:
            notify(f"{table.origin} has no column names, so its columns are taken to be in the training order.")
    used = {places[column.name] for column in needed} | {places.get(schema.target or "")}
    carried = {places.get(name) for name in schema.identifiers}
    identifiers = [
        place
        for place, name in enumerate(table.names)
        if place in carried or (place not in used and (name == table.identifier or is_key_name(name)))
    ]
    molecules = [places[column.name] for column in needed if column.type == MOLECULES]
    return Match(inputs, places, identifiers or molecules[:1])


def _with_columns(part: Input, views: int) -> Input:
    if part.columns:
        return part
    if part.kind not in MATRIX_KINDS or views > 1:
        raise InputError(
            f"This model's input {part.view!r} is of the kind {part.kind!r}, which cannot be read from this source. "
            "Give the rows in Python, as an array of objects or as Examples."
        )
    return replace(part, columns=tuple(map(Column, numbered(math.prod(part.shape)))))


def _by_name(schema: Schema, table: Table, first: Chunk, needed: Sequence[Column]) -> dict[str, int]:
    known = dict.fromkeys([*schema.layout, *(column.name for column in needed), *filter(None, [schema.target])])
    places = {name: place for place, name in enumerate(table.names) if name in known}
    alike = defaultdict(list)
    for place, name in enumerate(table.names):
        if name not in known:
            alike[name_key(name)].append(place)
    for name in known:
        if name not in places and len(alike.get(name_key(name), ())) == 1:
            places[name] = alike.pop(name_key(name))[0]
    for column in needed:
        if f"{column.name} (2)" in table.names and f"{column.name} (2)" not in known:
            raise InputError(f"{table.origin} has two columns called {shown(column.name)}. Rename or remove one.")
    places = _by_content(schema, table, first, needed, places)
    if missing := [column.name for column in needed if column.name not in places]:
        near = get_close_matches(missing[0], [name for name in table.names if name not in known][:1000], n=1)
        way_out = f"If {shown(near[0])} is {shown(missing[0])}, rename it" if near else "Add what is missing"
        raise InputError(
            f"{table.origin} lacks the column{'s' * (len(missing) > 1)} {quoted(missing)}, which the model needs. "
            f"{way_out}."
        )
    return places


def _by_content(
    schema: Schema, table: Table, first: Chunk, needed: Sequence[Column], places: dict[str, int]
) -> dict[str, int]:
    """`places`, and the model's one column of molecules, sequences or text, where only one column can be meant."""
    places, used = dict(places), set(places.values())
    for column in needed:
        if column.name in places or column.type not in STRING_KINDS or sum(c.type == column.type for c in needed) > 1:
            continue
        free = {place: name for place, name in enumerate(table.names) if place not in used}
        fitting = [place for place, name in free.items() if table.types.get(name) == column.type]
        # Where the file or the model's training came with no header, the user had no name to match.
        if not fitting and not (schema.layout and table.named and schema.named):
            for place, name in list(free.items())[:1000]:
                sample = [text for text in each(first.columns[place][:100]) if not is_missing(text)]
                if sample and string_kind(name, sample) == column.type:
                    fitting.append(place)
        if len(fitting) == 1 or (len(needed) == 1 == len(table.names) and not schema.layout):
            places[column.name] = fitting[0] if fitting else 0
    return places


def _by_position(schema: Schema, table: Table, first: Chunk, needed: Sequence[Column]) -> dict[str, int]:
    """The table has all the training columns, or all but the target, or just those that the model uses."""
    names = {column.name for column in needed}
    everything = list(schema.layout) or [column.name for column in needed]
    unlabelled = [name for name in everything if name != schema.target]
    layouts = {len(layout): layout for layout in ([n for n in everything if n in names], unlabelled, everything)}
    places = list(range(len(table.names)))
    if len(places) not in layouts and table.named:
        places = [
            place for place in places if not is_key_name(table.names[place]) and table.names[place] != table.target
        ]
    # Blank columns at the end are missing values, or the work of a separator that ends every line.
    least = len(places)
    while table.separator and least and first.columns[places[least - 1]].null_count == len(first):
        least -= 1
    fitting = [layouts[width] for width in range(len(places), least - 1, -1) if width in layouts]
    if any(layout != fitting[0][: len(layout)] for layout in fitting):
        raise InputError(
            f"The last column of {table.origin} is empty, so it is unclear which columns are there. "
            "Remove the separator at the end of each line, or write NA in that column."
        )
    if fitting:
        return dict(zip(fitting[0], places, strict=False))
    if len(found := _by_content(schema, table, first, needed, {})) == len(needed):
        return found
    raise InputError(
        f"{table.origin} has {counted(len(table.names), 'column')}, but the model needs {len(unlabelled):,}"
        + (f", or {len(everything):,} with the target" if len(everything) > len(unlabelled) else "")
        + ". Give the columns of the training data, in the same order."
    )
