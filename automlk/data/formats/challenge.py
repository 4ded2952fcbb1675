"""The folders of the NIPS 2003 and IJCNN 2007 challenges: NAME_train.data, NAME_train.labels, NAME.param."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

import numpy as np

from automlk.data import limits
from automlk.data.cells import Cells, text_cells
from automlk.data.formats.libsvm import read_pairs
from automlk.data.formats.text import format_suffix, lines, uncompressed
from automlk.data.records import Notify
from automlk.data.sources import Matrix, no_rows
from automlk.data.wording import counted, shown
from automlk.errors import InputError

_PART: Final = re.compile(r"(.+)_(train|valid|test)", re.IGNORECASE)


@dataclass(frozen=True)
class _Parameters:
    is_sparse: bool
    columns: int
    #: The number of rows and the sum of all entries, for each part that states them.
    totals: dict[str, tuple[int, float]]


def _beside(path: Path, name: str) -> Path | None:
    return next((file for end in ("", ".gz") if (file := path.with_name(name + end)).is_file()), None)


def _labels_file(path: Path) -> Path | None:
    return _beside(path, uncompressed(path).stem + ".labels")


def _name_and_part(path: Path) -> tuple[str, str]:
    stem = uncompressed(path).stem
    match = _PART.fullmatch(stem)
    return (match[1], match[2].lower()) if match else (stem, "")


def _parameters_file(path: Path) -> Path | None:
    return _beside(path, _name_and_part(path)[0] + ".param")


def is_part(path: Path) -> bool:
    if format_suffix(path) != ".data":
        return False
    name, part = _name_and_part(path)
    return bool(_labels_file(path) or _parameters_file(path) or (part and _beside(path, f"{name}_train.labels")))


def read_folder(folder: Path, notify: Notify, training: bool) -> Matrix:
    """For training, the training part with a labelled part to test on; otherwise the test part."""
    files = [file for file in sorted(folder.iterdir()) if is_part(file) and _name_and_part(file)[1]]
    names = sorted({_name_and_part(file)[0] for file in files})
    if len(names) != 1:
        found = f"several data sets ({', '.join(names)})" if names else "no NAME_train.data with NAME_train.labels"
        raise InputError(f"{folder} is a folder with {found}. Give the path of one file.")
    parts = {_name_and_part(file)[1]: file for file in reversed(files)}
    if not training:
        chosen = next(parts[part] for part in ("test", "valid", "train") if part in parts)
        notify(f"Reading {chosen}.")
        return read_part(chosen, notify, training)
    labelled = [parts[part] for part in ("train", "test", "valid") if part in parts and _labels_file(parts[part])]
    train = read_part(parts.get("train") or (labelled or files)[0], notify, training)
    if "train" not in parts or len(labelled) < 2:
        return train
    notify(f"{labelled[1]} is the test part.")
    return replace(train, test=read_part(labelled[1], notify, training))


def read_part(path: Path, notify: Notify, training: bool) -> Matrix:
    rows, size = [], 0
    for number, line in lines(path):
        rows.append(line.strip())
        size += len(line)
        limits.check_size(str(path), number, size=size)
    if not any(rows):
        raise no_rows(str(path))
    labels_file, parameters_file = _labels_file(path), _parameters_file(path)
    labels = _read_labels(labels_file) if labels_file else None
    parameters = _read_parameters(parameters_file) if parameters_file else None
    stated_rows, stated_sum = (parameters.totals if parameters else {}).get(_name_and_part(path)[1], (0, 0.0))
    is_sparse = parameters.is_sparse if parameters else _looks_sparse(rows)
    # In a sparse file a blank line is a row of zeros, so those at the end count if they are expected.
    expected = (stated_rows if labels is None else len(labels)) if is_sparse else 0
    while not rows[-1] and len(rows) > expected:
        rows.pop()
    columns = parameters.columns if parameters else 0
    data = _sparse(path, rows, columns) if is_sparse else _dense(path, rows, columns or len(rows[0].split()))
    if labels is not None and len(labels) != len(rows):
        if training:
            raise InputError(
                f"{path} has {counted(len(rows), 'row')}, but {labels_file} has {counted(len(labels), 'label')}. "
                "Check that both are whole and belong together."
            )
        labels = None
    if stated_rows and (stated_rows != len(rows) or not np.isclose(data.sum(), stated_sum, rtol=1e-9, atol=0.01)):
        notify(f"{path} does not have the number of rows and the check-sum in {parameters_file}; it may be damaged.")
    first_index = 1 if is_sparse and not columns else None
    return Matrix(str(path), data, labels, lines=np.arange(1, len(rows) + 1), first_index=first_index)


def _read_labels(path: Path) -> Cells:
    labels = []
    for number, line in lines(path):
        limits.check_size(str(path), number)
        if len(line.split()) > 1 or not line.strip().isprintable():
            raise InputError(f"Line {number} of {path} should hold one label, not {shown(line.strip())}. Mend it.")
        labels += line.split()
    return text_cells(labels)


def _read_parameters(path: Path) -> _Parameters:
    text = "".join(line for _, line in zip(range(100), (line for _, line in lines(path)), strict=False)).lower()
    kind = re.search(r"data type:\s*(non-sparse|dense|sparse)", text)
    columns = re.search(r"number of features:\s*([1-9]\d{0,17})\s", text + "\n")
    if not kind or not columns:
        raise InputError(f"{path} should state 'Data type:' and 'Number of features:'. Mend or remove it.")
    limits.check_columns(str(path), int(columns[1]), sparse=kind[1] == "sparse")
    totals = re.findall(r"^(train|valid|test)\s+\d+\s+\d+\s+(\d{1,18})\s+(-?\d+(?:\.\d+)?)\s*$", text, re.MULTILINE)
    return _Parameters(
        kind[1] == "sparse", int(columns[1]), {part: (int(n), float(total)) for part, n, total in totals}
    )


def _looks_sparse(rows: list[str]) -> bool:
    """Whether the rows hold column:value pairs, or rising column numbers of which there are now more, now fewer."""
    head = [row.split() for row in rows[:200] if row]
    if any(":" in cells[0] for cells in head):
        return True
    whole = [[int(cell) for cell in cells] for cells in head if all(c.isdecimal() and len(c) < 10 for c in cells)]
    rising = sum(numbers == sorted(set(numbers)) and numbers[0] > 0 for numbers in whole)
    return rising > 0.9 * len(head) and len({len(cells) for cells in head}) > 1


def _sparse(path: Path, rows: list[str], columns: int) -> Any:
    pairs = [row if ":" in row or not row else ":1 ".join(row.split()) + ":1" for row in rows]
    data = read_pairs(path, pairs, range(1, len(rows) + 1))
    outside = np.flatnonzero((data.indices == 0) | (data.indices > (columns or data.shape[1])))
    if len(outside):
        line = np.searchsorted(data.indptr, outside[0], side="right")
        raise InputError(
            f"Line {line} of {path} names column {data.indices[outside[0]]}, but columns run from 1"
            + (f" to {columns:,}. Mend it." if columns else ". Mend it.")
        )
    data.resize((len(rows), (columns or data.shape[1] - 1) + 1))
    return data[:, 1:]


def _dense(path: Path, rows: list[str], columns: int) -> Any:
    limits.check_columns(str(path), columns)
    limits.check_size(str(path), cells=len(rows) * columns)
    data = np.empty((len(rows), columns))
    for position, row in enumerate(rows):
        cells = row.split()
        where = f"Line {position + 1} of {path}"
        if len(cells) != columns or not cells:
            raise InputError(f"{where} has {counted(len(cells), 'number')} instead of {columns}. Mend or remove it.")
        try:
            data[position] = [cell.replace("_", "?") for cell in cells] if "_" in row else cells
        except ValueError:
            raise InputError(f"{where} holds something that is not a number. Mend or remove it.") from None
    return data
