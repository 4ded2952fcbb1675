"""The sparse text of libsvm and SVMlight: a label, then column:value pairs."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
from scipy import sparse

from automlk.data import limits
from automlk.data.cells import text_cells
from automlk.data.formats.text import lines
from automlk.data.sources import Matrix, no_rows
from automlk.errors import InputError

SUFFIXES: Final = (".libsvm", ".svm", ".svmlight")
_LINE: Final = re.compile(r"\s*([^\s:,;]+\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+(\s+|$))++(#.*)?\s*")


def recognise(head: list[str]) -> bool:
    data = [line for line in head if not line.startswith("#")]
    matching = [line for line in data if _LINE.fullmatch(line)]
    # A column of times, such as 10:30, has one pair on each line.
    return bool(data) and len(matching) >= 0.7 * len(data) and any(line.count(":") > 1 for line in matching)


def read(path: Path) -> Matrix:
    numbers, labels, rows, size = [], [], [], 0
    for number, line in lines(path):
        if parts := line.partition("#")[0].split(None, 1):
            labelled = ":" not in parts[0]
            if labelled and "," in parts[0]:
                raise InputError(f"Line {number} of {path} has several labels. Keep one for each row.")
            numbers.append(number)
            labels.append(parts[0] if labelled else "")
            rows.append(" ".join(parts[labelled:]))
            size += len(line)
            limits.check_size(str(path), len(rows), size=size)
    if not rows:
        raise no_rows(str(path))
    data = read_pairs(path, rows, numbers)
    first = 0 if (data.indices == 0).any() else 1
    cells = text_cells(labels) if any(labels) else None
    return Matrix(str(path), data[:, first:], cells, lines=np.array(numbers), first_index=first)


def read_pairs(path: Path, rows: Sequence[str], numbers: Sequence[int]) -> sparse.csr_array:
    """A matrix from rows of column:value pairs, with the columns numbered as they are written."""
    data = _parsed(rows)
    if data is None:
        low, high = 0, len(rows)
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (low, middle) if _parsed(rows[low:middle]) is None else (middle, high)
        raise InputError(
            f"Line {numbers[low]} of {path} is not a list of columns in rising order, each with a finite value. "
            "Mend or remove it."
        )
    limits.check_columns(str(path), data.shape[1] - 1, sparse=True)
    return sparse.csr_array(data)


def _parsed(rows: Sequence[str]) -> Any:
    from sklearn.datasets import load_svmlight_file

    # The reader would take the rest of a line after "#" for a comment.
    text = "".join(f"0 {row.strip().replace('#', '?')}\n" for row in rows)
    try:
        data = load_svmlight_file(io.BytesIO(text.encode()), zero_based=True)[0]
    except (ValueError, OverflowError):
        return None
    return data if np.isfinite(data.data).all() else None
