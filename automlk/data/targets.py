"""The target: which task it implies, its classes, and which rows have no usable label."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np
import pandas as pd

from automlk.data import limits
from automlk.data.cells import Cells, distinct, has_no_value, is_missing, speller, text_at, usual_spellings, value_key
from automlk.data.columns import Values, number_span, read_column
from automlk.data.guessing import sample_of
from automlk.data.measurements import why_not_numbers
from automlk.data.numerals import Numbers, are_numbers, parse_number, read_numbers, scale_of
from automlk.data.records import Notify
from automlk.data.schema import Column, Schema
from automlk.data.unusable import NO_LABEL, Unusable
from automlk.data.wording import counted, listing, quoted, shown
from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin.examples import CLASSIFICATION, NOVELTY, REGRESSION

_POSITIVE: Final = frozenset(
    {"+", "yes", "y", "true", "t", "active", "positive", "pos", "case", "hit", "present", "spam", "toxic", "malignant"}
    | {"ja", "oui", "si", "sí", "sì", "sim", "wahr", "vrai", "waar", "verdadero", "verdadeiro", "vero"}
    | {"positiv", "positif", "positivo", "aktiv"}
)
_NEGATIVE: Final = frozenset(
    {"-", "no", "false", "inactive", "negative", "neg", "control", "absent", "none", "normal", "healthy", "benign"}
    | {"nein", "nee", "nej", "nei", "non", "não", "nao", "falsch", "faux", "falso"}
)
#: Stands for the novel class where it has no single label of its own.
_NOVEL: Final = "novel"


@dataclass(frozen=True, eq=False)
class Labels:
    """The target's column."""

    name: str
    cells: Cells
    decimal: str = "."
    #: Whether the format declares them to be categories.
    nominal: bool = False
    #: Labels from memory, which are taken exactly as they are.
    native: Array | None = None

    def take(self, rows: Array) -> "Labels":
        return replace(self, cells=self.cells.take(rows), native=None if self.native is None else self.native[rows])


@dataclass(frozen=True, eq=False)
class Target:
    task: str
    #: A line that gives the task and its reason.
    summary: str
    #: Positions of the rows that have a usable label, and their labels.
    rows: Array
    y: Array | None
    classes: tuple[Any, ...] = ()
    #: For regression, as in a Column.
    unit: str = ""
    span: tuple[float, ...] = ()


def read_target(
    labels: Labels | None, task: str | None, places: Array, unusable: Unusable, total: int, notify: Notify
) -> Target:
    """Read the labels of the rows at `places`, which are what is left of `total` rows, and report all left out."""
    if labels is None:
        unusable.report(total, notify)
        return Target(NOVELTY, "task: novelty, with no labels", np.arange(len(places)), None)
    numbers = read_numbers(labels.cells, labels.decimal)
    numeric = are_numbers(labels.cells, numbers)
    guess, reason = _guess_task(labels, numbers if numeric else None)
    other = CLASSIFICATION if guess == REGRESSION else REGRESSION
    why = "as asked" if task else f"because {labels.name} {reason} (--task {other} overrides this)"
    if not numeric and (task == REGRESSION or not (task or labels.nominal)):
        _refuse_measurements(labels, always=bool(task))
    task = task or guess
    if task == REGRESSION:
        if not np.isfinite(numbers.values).any() and not numbers.ambiguous.any() and numbers.unreadable.any():
            example = shown(text_at(labels.cells, int(np.argmax(numbers.unreadable))))
            raise InputError(
                f"Regression needs numbers, but {labels.name} holds {example}. "
                "Choose another --target, or --task classification."
            )
        column = Column(labels.name, decimal=labels.decimal, unit=numbers.unit)
        y, problems = regression_values(labels, column, places, unusable.unit, notify)
        rows = unusable.leave_out(places, problems)
        if len(problems) > len(unusable.reasons) / 2:
            unusable.check(total, _way_out(labels, numbers))
        unusable.report(total, notify)
        _check_spread(labels.name, y[rows], notify)
        summary = f"task: regression, {why}" + (f"; {labels.name} is in {numbers.unit}" if numbers.unit else "")
        return Target(task, summary, rows, y[rows], unit=numbers.unit, span=number_span(numbers.unit, y[rows]))
    found, codes = _found_classes(labels, numeric, notify)
    problems = dict.fromkeys(np.flatnonzero(codes < 0).tolist(), NO_LABEL)
    counts = np.bincount(codes[codes >= 0], minlength=len(found))
    if task == CLASSIFICATION:
        _check_number_of_classes(labels, counts, numeric)
        if labels.native is None and (counts > 1).sum() > 1:
            for row in np.flatnonzero((codes >= 0) & (counts[codes] == 1)).tolist():
                problems[row] = f"the only row of the class {shown(found[codes[row]])}"
                counts[codes[row]] = 0
    rows = unusable.leave_out(places, problems)
    unusable.report(total, notify)
    sizes = {code: int(count) for code, count in enumerate(counts) if count}
    if task == NOVELTY:
        return _novelty_target(found, sizes, rows, codes[rows], notify)
    _check_class_sizes(labels, {found[code]: size for code, size in sizes.items()})
    order = _class_order(found, list(sizes))
    number_of = np.zeros(len(found), int)
    number_of[order] = np.arange(len(order))
    shares = listing([f"{shown(found[code])} ({sizes[code]:,})" for code in order], 10)
    classes = tuple(found[code] for code in order)
    return Target(task, f"task: classification, {why}; classes {shares}", rows, number_of[codes[rows]], classes)


def _refuse_measurements(labels: Labels, always: bool) -> None:
    """A few values such as 1/2 or 10-20 may well be classes, but not a great many."""
    sample = sample_of(labels.cells)
    if (always or len(set(sample)) > max(10, 0.25 * len(sample))) and (why := why_not_numbers(sample)):
        raise InputError(f"The target {labels.name} {why}. If these are classes, use --task classification.")


def _way_out(labels: Labels, numbers: Numbers) -> str:
    """For a regression in which too many rows have no number."""
    if not numbers.unreadable.any():
        return f"Most rows have no {labels.name}. Check --target, or remove those rows."
    return (
        f"{labels.name} mixes numbers with other cells. Where a word stands for a result beyond a limit, write the "
        f"limit, as in >{np.nanmax(numbers.values):g}. Or give a column of classes instead, or remove those rows."
    )


def _guess_task(labels: Labels, numbers: Numbers | None) -> tuple[str, str]:
    """Bounds and stray words never turn numbers into classes."""
    if labels.nominal:
        return CLASSIFICATION, "is declared to hold categories"
    if numbers is None:
        return CLASSIFICATION, "holds names"
    values, counts = np.unique(numbers.values[np.isfinite(numbers.values) & ~numbers.censored], return_counts=True)
    if numbers.ambiguous.any():
        return REGRESSION, "holds numbers"
    if len(values) == 2 or (len(values) == 1 and values[0] == np.round(values[0])):
        return CLASSIFICATION, "has two values"
    if (values != np.round(values)).any():
        return REGRESSION, "holds numbers that are not whole"
    if scale_of(numbers.unit) == "%":
        return REGRESSION, "holds percentages"
    if numbers.censored.any():
        return REGRESSION, "holds measurements, some of them censored"
    few = len(values) <= 10 and counts.sum() >= 3 * len(values) and not _tails_off(counts)
    codes = len(values) <= 100 and values[0] in (0, 1) and (np.diff(values) == 1).all()
    if few or (codes and counts.min() >= max(10, counts.max() / 1.5)):
        return CLASSIFICATION, f"has only {len(values)} different whole numbers"
    return REGRESSION, f"has {len(values):,} different numbers"


def _tails_off(counts: Array) -> bool:
    """Whether more than five values grow rarer on both sides of the commonest, as counts and ratings do."""
    peak = int(counts.argmax())
    # The square root of a count has a standard deviation of about ½.
    rises = np.diff(np.sqrt(counts)) * np.where(np.arange(len(counts) - 1) < peak, -1, 1)
    return bool(len(counts) > 5 and counts.max() > 5 * counts.min() and (rises < 1.2).all())


def column_for_scoring(labels: Labels, schema: Schema) -> Column:
    """How to read a test file's targets: in training's unit, or if that had none, in their own unless that is %."""
    own = read_numbers(labels.cells, labels.decimal).unit
    unit = schema.target_unit or ("" if own == "%" else own)
    return Column(labels.name, decimal=labels.decimal, unit=unit, span=schema.target_span)


def regression_values(
    labels: Labels, column: Column, places: Array, place_unit: str, notify: Notify
) -> tuple[Array, dict[int, str]]:
    """The targets, and by position why a row has none."""
    values = read_column(column, labels.cells)
    refuse_ambiguous(values, places, place_unit)
    if values.remark:
        notify(values.remark)
    if values.censored:
        first = values.censored[0]
        notify(
            f"{labels.name} has {counted(len(values.censored), 'censored value')}, such as "
            f"{shown(text_at(labels.cells, first))} on {place_unit} {places[first]}. Each is taken at its bound. "
            "To predict which side of a limit a row falls on, give a column of classes instead."
        )
    return values.data, dict.fromkeys(np.flatnonzero(np.isnan(values.data)).tolist(), NO_LABEL) | values.complaints


def refuse_ambiguous(values: Values, places: Array, unit: str) -> None:
    if values.ambiguous:
        row = values.ambiguous[0]
        raise InputError(
            f"On {unit} {places[row]}, {values.complaints[row]}, and the file does not settle which. "
            "Write numbers like 1234.5, all in one way, and dates like 2024-01-31."
        )


def _check_spread(name: str, y: Array, notify: Notify) -> None:
    if y.min() == y.max():
        raise InputError(f"{name} is constant: every row has {y[0]:g}, so there is nothing to learn. Check --target.")
    if y.min() >= 0:
        low, lower, middle, upper, high = np.quantile(y[y > 0], [0.02, 0.25, 0.5, 0.75, 0.98])
        # A pile of values at an assay's limit hides the long tail, but not the wide middle.
        if (high > 300 * low and y[y > 0].mean() > 2 * middle) or (high > 100 * low and upper > 8 * lower):
            notify(
                f"{name} spans {np.log10(y.max() / y[y > 0].min()):.0f} orders of magnitude, so its largest values "
                "will rule the fit and the score. Its logarithm (pIC50 rather than IC50) usually makes a better target."
            )


def _found_classes(labels: Labels, numeric: bool, notify: Notify) -> tuple[list[Any], Array]:
    """The different labels, and for each row the position of its own, or -1 if it has none."""
    if labels.native is not None:
        codes, found = pd.factorize(labels.native)
        plain = [label.item() if isinstance(label, np.generic) else label for label in found]
        if any(isinstance(label, float) and np.isinf(label) for label in plain):
            raise InputError(f"{labels.name} contains infinity, which cannot be a class. Remove those rows.")
        return [label if isinstance(label, str | int | float) else str(label) for label in plain], codes
    texts, codes = distinct(labels.cells)
    usual = usual_spellings(texts, codes)
    if merged := [f"{shown(text)} as {shown(same)}" for text, same in zip(texts, usual, strict=True) if text != same]:
        notify(f"Spellings of one class in {labels.name} are joined: {listing(merged, 5)}.")
    absent = has_no_value if numeric else is_missing
    if not numeric and (words := [text for text in texts if text and is_missing(text)]):
        notify(f"In {labels.name}, {quoted(words)} means no label. If it is a class, give it another name.")
    code_of, kept = pd.factorize(np.array([None if absent(text) else text for text in usual], object))
    whole = all(re.fullmatch(r"0|-?[1-9]\d{0,14}", text, re.ASCII) for text in kept)
    return [int(text) if whole else text for text in kept], code_of[codes]


def _check_number_of_classes(labels: Labels, counts: Array, numeric: bool) -> None:
    mostly_alone = labels.native is None and len(counts) > 5 and 2 * (counts == 1).sum() > counts.sum()
    if len(counts) > limits.CLASSES or mostly_alone:
        way_out = "Use --task regression" if numeric else "Choose another --target, or merge rare classes"
        raise InputError(
            f"{labels.name} has {len(counts):,} different values in {counted(counts.sum(), 'row')}, too many for "
            f"classes (the limit is {limits.CLASSES:,}, and each needs two rows). {way_out}."
        )


def _check_class_sizes(labels: Labels, sizes: Mapping[Any, int]) -> None:
    if len(sizes) < 2:
        raise InputError(
            f"{labels.name} is constant: it has only one class, {quoted(list(sizes))}. "
            "Add rows of another, check --target, or use --task novelty."
        )
    alone = [label for label, size in sizes.items() if size == 1]
    if alone and labels.native is None:
        raise InputError(f"The class {shown(alone[0])} of {labels.name} has only one row. Add more rows of it.")


def _class_order(found: Sequence[Any], codes: list[int]) -> list[int]:
    """Sorted, as numbers if they are; but of two classes, the one that people call positive comes second."""
    numbers = {code: number.value(".") for code in codes if (number := parse_number(str(found[code])))}
    order = sorted(codes, key=lambda code: (numbers[code] if len(numbers) == len(codes) else 0, str(found[code])))
    if len(order) != 2:
        return order
    first, second = (str(found[code]).lower() for code in order)
    negated = re.fullmatch(rf"(in|un|no[nt]?)[-_ ]?{re.escape(first)}", second)
    return order[::-1] if negated or first in _POSITIVE or second in _NEGATIVE else order


def _novelty_target(
    found: Sequence[Any], sizes: Mapping[int, int], rows: Array, codes: Array, notify: Notify
) -> Target:
    usual = max(_class_order(found, list(sizes)), key=sizes.__getitem__)
    others = [found[code] for code in sizes if code != usual]
    classes = (found[usual], others[0] if len(others) == 1 else _NOVEL)
    if novel := len(rows) - sizes[usual]:
        notify(
            f"The detector learns without labels, so it also trains on the {counted(novel, 'row')} "
            f"({100 * novel / len(rows):.2g}%) that count as novel, and may take them for normal. "
            f"To avoid that, train on the {shown(found[usual])} rows alone, and score a mixed file with --test."
        )
    summary = f"task: novelty, as asked; {shown(found[usual])}, the commonest label, is normal and any other is novel"
    return Target(NOVELTY, summary, rows, (codes != usual).astype(int), classes)


def known_classes(labels: Labels, schema: Schema) -> tuple[Array, dict[int, str]]:
    """The class numbers that training gave to these labels, and by position why a row has none."""
    written = [str(label) for label in schema.classes]
    texts, codes = distinct(labels.cells)
    spell, numeric = speller(written), all(map(parse_number, written))
    numbers, whys = [], []
    for text in texts:
        label = text if text in written else spell(text)
        # A model that was trained from memory may have the classes False and True.
        label = str(value_key(text) == "1.0") if written == ["False", "True"] and text in ("0", "1") else label
        numbers.append(written.index(label) if label in written else 1)
        if label not in written and (has_no_value if numeric else is_missing)(text):
            whys.append(NO_LABEL)
        else:
            unseen = label not in written and schema.task != NOVELTY
            whys.append(f"training had no class {shown(text)}, only {quoted(written, 5)}" if unseen else "")
    problems = {row: whys[codes[row]] for row in np.flatnonzero(np.array(whys, bool)[codes]).tolist()}
    return np.array(numbers)[codes], problems
