"""Labels that are kept in a table of their own, beside a file of sequences or molecules."""

from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from automlk.data.cells import each, name_key, text_at
from automlk.data.formats import Expected, open_file
from automlk.data.formats.text import uncompressed
from automlk.data.records import Notify
from automlk.data.sources import Chunk, Table, find_column
from automlk.data.wording import quoted, shown
from automlk.errors import InputError
from automlk.numerics.products import Array

_ENDINGS = (".labels.csv", ".labels.tsv", "_labels.csv", "_labels.tsv", ".labels", ".csv", ".tsv")


def with_labels(
    table: Table,
    path: Path,
    labels: Path | None,
    target: str | None,
    groups: str | None,
    notify: Notify,
    lenient: bool = False,
) -> Table:
    """The table with its target and groups, joined by the rows' names from a label table if they are not in it.

    If `lenient`, the names are those of training, and the label table may lack the groups, or a header.
    """
    if labels is None:
        own = target and (name_key(target) in map(name_key, table.names) or target.isdecimal() or target == "last")
        if table.identifier is None or (own and "sequence" not in table.types):
            return table
        stem = uncompressed(path).stem
        beside = [path.with_name(stem + ending) for ending in _ENDINGS]
        if len(list(path.parent.glob(f"*{path.suffix}"))) == 1 or "sequence" in table.types:
            beside += [path.with_name("labels.csv"), path.with_name("labels.tsv")]
        labels = next((file for file in beside if file.is_file()), None)
        if labels is None:
            return table
    if table.identifier is None:
        raise InputError(f"--labels goes with a FASTA, SMILES or SDF file, and {path} is not one. Use --target alone.")
    rows = table.whole()
    names = each(rows.columns[table.names.index(table.identifier)])
    wanted = [name for name in (target, groups) if name]
    source = open_file(labels, Expected(wanted, header=not _starts_with_one_of(names, labels)), notify)
    if not isinstance(source, Table) or len(source.names) < 2:
        raise InputError(f"{labels} should be a table with a column of names from {path} and a column of labels.")
    notify(f"Taking the labels from {labels}.")
    if lenient:
        target = target if source.named or len(source.names) > 2 else None
        groups = groups if groups in source.names else None
    return _joined(table, rows, names, source, target, groups)


def _starts_with_one_of(names: Array, path: Path) -> bool:
    """Whether the first row of a label table, taken to have no header, is that of a record."""
    source = open_file(path, Expected(header=False), lambda notice: None)
    first = next(source.chunks, None) if isinstance(source, Table) and not source.named else None
    return first is not None and not set(names).isdisjoint(text_at(cells, 0) for cells in first.columns)


def _joined(table: Table, rows: Chunk, names: Array, source: Table, target: str | None, groups: str | None) -> Table:
    labels = source.whole()
    for position, fault in labels.faults.items():
        raise InputError(f"On {source.unit} {labels.places[position]} of {source.origin}, {fault}. Mend it.")
    known = set(names) - {""}
    keys = max((each(cells) for cells in labels.columns), key=lambda texts: len(known.intersection(texts)))
    if not known.intersection(keys):
        raise InputError(f"No column of {source.origin} holds the names in {table.origin}, such as {shown(names[0])}.")
    others = [name for name, cells in zip(source.names, labels.columns, strict=True) if (each(cells) != keys).any()]
    if target is None and len(others) != 1:
        raise InputError(f"Say with --target which column of {source.origin} holds the labels: {quoted(others)}.")
    wanted = [find_column(source, target) if target else others[0]]
    if groups and groups not in table.names and (groups != "scaffold" or groups in source.names):
        wanted.append(find_column(source, groups))
    columns = [labels.columns[source.names.index(name)] for name in wanted]
    position_of = _positions(source.origin, keys, each(columns[0]))
    positions = pa.array([position_of.get(name) for name in names], pa.int64())
    added = [f"{name} (labels)" if name in table.names else name for name in wanted]
    chunk = replace(rows, columns=[*rows.columns, *(cells.take(positions) for cells in columns)])
    return replace(table, names=(*table.names, *added), chunks=iter([chunk]), target=added[0], joined=True)


def _positions(origin: str, keys: Array, labels: Array) -> dict[str, int]:
    position_of: dict[str, int] = {}
    for position, key in enumerate(keys):
        if key and labels[position_of.setdefault(key, position)] != labels[position]:
            raise InputError(f"{origin} gives {shown(key)} two different labels. Keep one.")
    return position_of
