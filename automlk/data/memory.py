"""DataFrames, arrays and lists as tables or matrices."""

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Final

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse

from automlk.data import limits
from automlk.data.cells import Cells, as_text, is_molecule, text_cells
from automlk.data.records import Notify
from automlk.data.schema import CATEGORY, numbered
from automlk.data.sources import Chunk, Matrix, Table, chunk_rows, unique_names
from automlk.errors import InputError

ORIGIN: Final = "X"


def as_cells(values: Any) -> Cells:
    """A Series or a one-dimensional array as a column."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "iuf":
        numbers = np.asarray(values, np.float64 if values.dtype.kind == "f" else values.dtype.newbyteorder("="))
        return pa.array(numbers, from_pandas=True)
    if values.dtype.kind == "m":
        return as_cells(pd.Series(values).dt.total_seconds())
    if values.dtype.kind == "c":
        raise InputError("Complex data not supported. Give the real and imaginary parts as separate columns.")
    items = pd.Series(values).astype(object)
    texts = [as_text(item) for item in items.where(items.notna(), None)]
    limits.check_cell(ORIGIN, max(map(len, texts), default=0))
    return text_cells(texts)


def frame_table(frame: pd.DataFrame, notify: Notify, origin: str = ORIGIN) -> Table:
    rows, width = frame.shape
    if not width:
        raise InputError(f"{origin} has no columns.")
    named = list(frame.columns) != list(range(width))
    names = unique_names(origin, [str(name) for name in frame.columns], notify) if named else numbered(width)

    def chunks() -> Iterator[Chunk]:
        step = chunk_rows(width)
        for start in range(0, rows, step):
            part = frame.iloc[start : start + step]
            yield Chunk([as_cells(column) for _, column in part.items()], start + 1 + np.arange(len(part)))

    types = {name: CATEGORY for name, dtype in zip(names, frame.dtypes, strict=True) if dtype == "category"}
    return Table(origin, names, chunks(), named, "row", types=types)


def matrix_table(matrix: Matrix, notify: Notify) -> Table:
    """The columns of a matrix, for work that treats them one by one."""
    data, shape = matrix.data, (matrix.data.shape[0], math.prod(matrix.data.shape[1:]))
    limits.check_columns(matrix.origin, shape[1])
    if sparse.issparse(data):
        limits.check_size(matrix.origin, cells=math.prod(shape))
        data = data.toarray()
    return frame_table(pd.DataFrame(data.reshape(shape), copy=False), notify, matrix.origin)


def is_written(item: Any) -> bool:
    """Whether it is a string, or is read as one."""
    return isinstance(item, str) or is_molecule(item)


def from_memory(source: Any, notify: Notify) -> Table | Matrix:
    if isinstance(source, pd.Series):
        source = source.to_frame()
    if isinstance(source, pd.DataFrame):
        return frame_table(source, notify)
    if sparse.issparse(source) and source.ndim == 2:
        return Matrix(ORIGIN, sparse.csr_array(source))
    if isinstance(source, list | tuple) and source and isinstance(source[0], dict):
        return frame_table(pd.DataFrame(list(source)), notify)
    # As objects, because NumPy would pad every string to the length of the longest.
    array = np.asarray(source, object if isinstance(source, list | tuple) else None)
    if array.ndim == 1 and (array.dtype.kind in "US" or any(map(is_written, array))):
        array = array[:, None]
    elif array.ndim not in (2, 3):
        raise InputError(
            f"{ORIGIN} must have a row of equal length for each example, but its shape is {array.shape}. "
            "Reshape your data with X.reshape(-1, 1) if it is one column, or X.reshape(1, -1) if it is one row."
        )
    elif array.dtype.kind == "O":
        with suppress(TypeError, ValueError, OverflowError):
            array = array.astype(np.float64)
    if array.dtype.kind in "biuf":
        return Matrix(ORIGIN, array)
    return matrix_table(Matrix(ORIGIN, array), notify)
