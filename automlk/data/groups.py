"""Rows that belong together: the groups that the user names, and columns that should perhaps be named."""

import re
from collections.abc import Mapping, Sequence
from typing import Final

import numpy as np
import pandas as pd

from automlk.data.cells import Cells, each, is_missing, name_key, value_key
from automlk.data.copies import group_copies
from automlk.data.features import DROPPED
from automlk.data.guessing import IDENTIFIER, is_key_name, name_words, sample_of
from automlk.data.molecules import scaffold_groups
from automlk.data.records import Grouping, Notify
from automlk.data.schema import CATEGORY, NUMBER, Column
from automlk.data.wording import counted, option, shown
from automlk.numerics.products import Array
from automlk.plugin.examples import MOLECULES, Examples

_SUBJECT: Final = re.compile(
    r"(subj(ect)?|pat(ient)?|participant|proband|person|individual|donor|animal|mouse|rat|litter|family|household"
    r"|speaker|user|customer|specimen|sample|batch|lot|plate|run|session|experiment)(id|no|nr|num|number|code|name)?"
)
_CODE: Final = re.compile(r"[A-Za-z]{1,10}[-_ ]?\d{2,}")
_FEWEST_TEST_GROUPS: Final = 5


def group_numbers(cells: Cells) -> Array:
    return _numbered(each(cells, lambda text: None if is_missing(text) else text))


def _numbered(keys: Array) -> Array:
    """A row with no group stands alone."""
    codes = pd.factorize(keys)[0]
    return np.unique(np.where(codes < 0, -1 - np.arange(len(codes)), codes), return_inverse=True)[1]


def molecules_of(examples: Examples) -> Array | None:
    return next((view.data for view in examples.views.values() if view.kind == MOLECULES), None)


def report_subjects(
    columns: Sequence[Column],
    cells: Mapping[str, Cells],
    rows: Array,
    examples: Examples,
    leaks: Sequence[str],
    notify: Notify,
) -> list[str]:
    """Tell of the columns that seem to name subjects or batches with several rows each, and return them."""
    found = {}
    for column in columns:
        named = is_key_name(column.name) or bool(_SUBJECT.fullmatch("".join(name_words(column.name))))
        levels = sample_of(cells[column.name]) if column.type == DROPPED else column.levels[:200]
        coded = bool(levels) and all(map(_CODE.fullmatch, levels))
        if not (named or coded or column.type == IDENTIFIER or (column.type == CATEGORY and column.name in leaks)):
            continue
        own = cells[column.name].take(rows)
        groups = group_numbers(own)
        sizes = np.bincount(groups)
        many = (sizes > 1).sum() >= (5 if named else 15) and (named or np.median(sizes) <= 20)
        if many and sizes[sizes > 1].sum() >= len(rows) / 2 and not _is_measured(column, own):
            found[column.name] = groups
    copies = group_copies(examples)[0].groups if found else None
    if copies is not None:
        found = {name: own for name, own in found.items() if pd.Series(copies).groupby(own).nunique().max() > 1}
    for name, groups in list(found.items())[:2]:
        notify(
            f"Warning: {shown(name)} has {counted(groups.max() + 1, 'value')} in {counted(len(rows), 'row')}, so the "
            "rows are probably not independent, and the score will be too good for new ones. "
            f"To hold out together the rows that share a value, use {option('--groups', name)}."
        )
    return list(found)


def _is_measured(column: Column, cells: Cells) -> bool:
    return column.type == NUMBER and any(re.search(r"[.,]\d*[1-9]", text) for text in each(cells[:200]))


def group_test_rows(
    grouping: Grouping, train: Examples, test: Examples, identifiers: pd.DataFrame, origin: str, notify: Notify
) -> Array | None:
    """The groups of the test rows, whose identifier columns are given. Says how many are in a group of training too."""
    name = grouping.column or "scaffold"
    if grouping.column is None:
        numbers = scaffold_groups(np.concatenate([molecules_of(train), molecules_of(test)]))
        keys, known = numbers[len(train) :], numbers[: len(train)]
    elif name in train.views and train.views[name].data.ndim == 1:
        keys, known = test.views[name].data, train.views[name].data
    elif own := [column for column in identifiers if name_key(column) == name_key(name)]:
        keys = np.array([None if is_missing(text) else value_key(text) for text in identifiers[own[0]]], object)
        known = np.array([value_key(text) for text in grouping.values if not is_missing(text)], object)
    else:
        notify(
            f"{origin} has no column {shown(name)}, so its rows count as independent, "
            "and whether it shares groups with training is not checked."
        )
        return None
    if shared := int(pd.Series(keys).isin(known).sum()):
        notify(
            f"Warning: {shared:,} of the {counted(len(test), 'test row')} share their {name} with training rows, which "
            f"flatters the test score. To score new groups, keep each {name} in one file."
        )
    groups = _numbered(keys)
    if groups.max() + 1 < _FEWEST_TEST_GROUPS:
        notify(f"{origin} has too few groups to tell how they vary, so the interval holds only for more of their rows.")
        return None
    return groups
