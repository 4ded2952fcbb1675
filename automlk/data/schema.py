"""What a model remembers of its training data, in order to read new rows the same way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Final, Self

import numpy as np

from automlk.data.records import Block, Notify
from automlk.errors import InputError
from automlk.plugin.examples import (
    CLASSIFICATION,
    COUNTS,
    IMAGES,
    MOLECULES,
    NOVELTY,
    REGRESSION,
    SEQUENCES,
    TABLE,
    TEXT,
    VECTORS,
    Examples,
    View,
)

TASKS: Final = (CLASSIFICATION, REGRESSION, NOVELTY)

NUMBER: Final = "number"
BOOLEAN: Final = "boolean"
DATE: Final = "date"
CATEGORY: Final = "category"
#: Kinds of view that come from one column, whose type has the same name.
STRING_KINDS: Final = (MOLECULES, TEXT, SEQUENCES)
#: Kinds of view that are blocks of finite numbers.
MATRIX_KINDS: Final = (VECTORS, COUNTS, IMAGES)


def numbered(count: int) -> tuple[str, ...]:
    """Names for columns that have none."""
    return tuple(f"column {place + 1}" for place in range(count))


def length_span(kind: str, strings: Any) -> tuple[float, ...]:
    lengths = [len(text) for text in strings if len(text)] if kind == SEQUENCES else []
    return (min(lengths), max(lengths)) if lengths else ()


@dataclass(frozen=True)
class Column:
    """How to read the cells of one column."""

    name: str
    type: str = NUMBER
    #: Settles whether 1,234 and 1.234 are about one or about a thousand; "" if nothing does.
    decimal: str = "."
    #: What the numbers are written with, such as "mg", "%" or "$".
    unit: str = ""
    #: Settles whether 01/02/2024 is in February ("day" first) or January ("month"); "" if nothing does.
    date_order: str = ""
    #: The spellings of the categories.
    levels: tuple[str, ...] = ()
    #: Whether cells that cannot be read count as missing, as some did in training.
    lenient: bool = False
    #: The least and the greatest in training: the lengths of sequences, or the sizes of numbers in a unit such as %.
    span: tuple[float, ...] = ()


@dataclass(frozen=True)
class Input:
    """One view, and the columns that it is made of."""

    view: str
    kind: str
    #: Empty for an anonymous matrix, and for a kind that a plugin has brought.
    columns: tuple[Column, ...] = ()
    #: Of one row of a matrix or a stack of images.
    shape: tuple[int, ...] = ()

    @classmethod
    def of(cls, name: str, view: View) -> Self:
        if view.kind == TABLE:
            types = {str(key): NUMBER if dtype.kind in "biuf" else CATEGORY for key, dtype in view.data.dtypes.items()}
            return cls(name, TABLE, tuple(Column(*pair) for pair in types.items()))
        if view.kind in STRING_KINDS:
            return cls(name, view.kind, (Column(name, view.kind, span=length_span(view.kind, view.data)),))
        if view.kind in MATRIX_KINDS:
            columns = tuple(Column(str(column)) for column in view.columns or ())
            return cls(name, view.kind, columns, tuple(int(size) for size in view.data.shape[1:]))
        return cls(name, view.kind)


@dataclass(frozen=True)
class Schema:
    task: str
    #: Labels as the user wrote them; a label's position is its class number. For novelty: the usual, the novel.
    classes: tuple[Any, ...]
    target: str | None
    inputs: tuple[Input, ...]
    #: Every column of the training table in order, used or not. Empty if there was no table.
    layout: tuple[str, ...] = ()
    #: Whether the columns have names of their own, rather than numbers.
    named: bool = False
    #: Columns that name the rows, and are copied to the predictions.
    identifiers: tuple[str, ...] = ()
    #: The number of the first column in libsvm files.
    first_index: int = 1
    #: As for a column, so that the targets of a test file are read on the same scale.
    target_unit: str = ""
    target_span: tuple[float, ...] = ()

    @classmethod
    def of(cls, examples: Examples, classes: Sequence[Any] = ()) -> Self:
        """The schema of examples that are ready made, such as those of a named data set."""
        inputs = tuple(Input.of(name, view) for name, view in examples.views.items())
        if examples.task == CLASSIFICATION and not len(classes):
            classes = range(examples.n_classes)
        labels = tuple(label.item() if isinstance(label, np.generic) else label for label in classes)
        names = tuple(column.name for part in inputs for column in part.columns)
        return cls(examples.task, labels, None, inputs, named=bool(names) and names != numbered(len(names)))

    @property
    def columns(self) -> list[Column]:
        """The columns that the model needs."""
        return [column for part in self.inputs for column in part.columns]

    def blocks(self, source: Any, notify: Notify) -> Iterator[Block]:
        """The rows of a file, DataFrame, matrix, list or Examples, a limited number at a time."""
        from automlk.data.new_rows import read_blocks

        return read_blocks(self, source, notify)

    def to_dict(self) -> dict[str, Any]:
        saved: dict[str, Any] = _with_lists(asdict(self))
        return saved

    @classmethod
    def from_dict(cls, saved: Any) -> Self:
        try:
            inputs = tuple(
                _checked(Input, part, columns=tuple(_checked(Column, column) for column in part["columns"]))
                for part in saved["inputs"]
            )
            schema: Self = _checked(cls, saved, inputs=inputs)
            _check_sense(schema)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"The model's description of its columns is damaged ({error}). Train it again.") from None
        return schema


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [_with_lists(item) for item in value] if isinstance(value, tuple) else value


_ITEM_TYPES: Final = {
    tuple[str, ...]: str,
    tuple[int, ...]: int,
    tuple[float, ...]: int | float,
    tuple[Any, ...]: str | int | float,
}
# A saved model may lack these.
_OPTIONAL: Final = ("span", "target_unit", "target_span")


def _checked(record: Any, saved: Mapping[str, Any], **built: Any) -> Any:
    """A dataclass from JSON values of the declared types, and from fields that are already built."""
    for field in fields(record):
        if field.name in built or (field.name in _OPTIONAL and field.name not in saved):
            continue
        value, item_type = saved[field.name], _ITEM_TYPES.get(field.type)  # type: ignore[arg-type]
        expected: Any = list if item_type else field.type
        if not isinstance(value, expected) or (item_type and not all(isinstance(item, item_type) for item in value)):
            raise TypeError(f"{field.name} has the wrong type")
        built[field.name] = tuple(value) if item_type else value
    return record(**built)


def _check_sense(schema: Schema) -> None:
    if schema.task not in TASKS or (schema.task == CLASSIFICATION and len(schema.classes) < 2):
        raise ValueError("the task or its classes")
    if not schema.inputs or any(c.type not in (NUMBER, BOOLEAN, DATE, CATEGORY, *STRING_KINDS) for c in schema.columns):
        raise ValueError("the types of the columns")
    for span in (schema.target_span, *(column.span for column in schema.columns)):
        if span and not (len(span) == 2 and 0 < span[0] <= span[1]):
            raise ValueError("the span of a column")
    for part in schema.inputs:
        if part.kind in MATRIX_KINDS:
            fits = len(part.shape) == 1 + (part.kind == IMAGES) and min(part.shape) > 0
            fits = fits and len(part.columns) in (0, np.prod(part.shape))
        else:
            fits = bool(part.columns) or part.kind not in (TABLE, *STRING_KINDS)
        if not fits:
            raise ValueError(f"the shape of {part.view!r}")
