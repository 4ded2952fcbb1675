"""Anonymous numbers as a view."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from automlk.data import limits
from automlk.data.numerals import LARGEST
from automlk.data.schema import Input, numbered
from automlk.data.sources import Matrix, no_rows
from automlk.data.wording import counted
from automlk.errors import InputError
from automlk.numerics.products import Array
from automlk.plugin.examples import COUNTS, IMAGES, TABLE, VECTORS, View


def _entries(data: Any) -> Array:
    return np.asarray(data.data if sparse.issparse(data) else data)


def _as_floats(data: Any) -> Any:
    if not sparse.issparse(data):
        return np.asarray(data, np.float64)
    data = sparse.csr_array(data, dtype=np.float64, copy=True)
    data.sum_duplicates()
    data.eliminate_zeros()
    return data


def _rows_with(data: Any, flagged: Array) -> list[int]:
    """The rows that have any of the flagged entries."""
    if sparse.issparse(data):
        return list(np.unique(np.searchsorted(data.indptr, np.flatnonzero(flagged), side="right") - 1).tolist())
    return list(np.flatnonzero(flagged.any(axis=tuple(range(1, flagged.ndim)))).tolist())


def _dense(origin: str, data: Any) -> Array:
    if not sparse.issparse(data):
        return np.asarray(data)
    remedy = "Sparse data stays sparse only if it has no negative or missing values"
    limits.check(origin, math.prod(data.shape), limits.CELLS, "cells", remedy)
    limits.check_columns(origin, data.shape[1])
    return np.asarray(data.toarray())


def check_pixels(origin: str, image: tuple[int, int], columns: int) -> None:
    if math.prod(image) != columns:
        raise InputError(
            f"Images of {image[0]}x{image[1]} have {math.prod(image):,} pixels, but {origin} has "
            f"{counted(columns, 'column')} of numbers for them. Correct --image, or --drop the other columns."
        )


def training_view(matrix: Matrix, image: tuple[int, int] | None) -> View:
    origin, data = matrix.origin, matrix.data
    rows, columns, is_sparse = data.shape[0], math.prod(data.shape[1:]), sparse.issparse(data)
    if not rows:
        raise no_rows(origin)
    if not columns:
        raise InputError(f"{origin} has no columns to learn from.")
    limits.check_columns(origin, columns, is_sparse)
    limits.check_size(origin, rows, data.nnz if is_sparse else rows * columns)
    data = _as_floats(data)
    if infinite := _rows_with(data, np.abs(_entries(data)) > LARGEST):
        raise InputError(
            f"{origin} contains infinity or a value too large to square, first in {matrix.unit} "
            f"{matrix.places[infinite[0]]}. Replace such values, or make them NaN to have them filled in."
        )
    gaps = _rows_with(data, np.isnan(_entries(data)))
    if image or data.ndim == 3:
        if gaps:
            raise InputError(f"The image in {matrix.unit} {matrix.places[gaps[0]]} of {origin} has NaN. Fill it in.")
        check_pixels(origin, image or data.shape[1:], columns)
        return View(IMAGES, _dense(origin, data).reshape(rows, *(image or data.shape[1:])))
    if gaps:
        return View(TABLE, pd.DataFrame(_dense(origin, data), columns=numbered(columns)))
    return View(COUNTS, data) if is_sparse and (data.data >= 0).all() else View(VECTORS, _dense(origin, data))


def new_view(origin: str, part: Input, data: Any) -> tuple[View, dict[int, str]]:
    """The usable ones among some rows of the right width, and by position why the others are not."""
    data = _as_floats(data)
    entries = _entries(data)
    problems = dict.fromkeys(_rows_with(data, np.abs(entries) > LARGEST), "a value is infinite or too large")
    if part.kind != TABLE:
        problems |= dict.fromkeys(_rows_with(data, np.isnan(entries)), "a value is NaN, and training had none missing")
    if part.kind == COUNTS:
        problems |= dict.fromkeys(_rows_with(data, entries < 0), "a value is negative, and training had only counts")
    data = data[np.delete(np.arange(data.shape[0]), list(problems))] if problems else data
    names = tuple(column.name for column in part.columns)
    if part.kind == TABLE:
        return View(TABLE, pd.DataFrame(_dense(origin, data).reshape(-1, len(names)), columns=names)), problems
    data = sparse.csr_array(data) if part.kind == COUNTS else _dense(origin, data).reshape(-1, *part.shape)
    return View(part.kind, data, names if names and part.kind != IMAGES else None), problems
