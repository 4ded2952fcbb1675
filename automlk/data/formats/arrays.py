"""NumPy's npz and npy, and MATLAB's mat."""

import math
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Final

import numpy as np
from scipy import sparse

from automlk.data import limits
from automlk.data.cells import name_key
from automlk.data.memory import as_cells
from automlk.data.sources import Matrix
from automlk.data.wording import quoted
from automlk.errors import InputError, unknown_name

_FEATURES: Final = ("x", "xtrain", "trainx", "data", "features", "fea", "images")
_LABELS: Final = ("y", "ytrain", "trainy", "t", "target", "targets", "label", "labels", "gnd", "class")

Shapes = Mapping[str, tuple[int, ...]]


def read_npy(path: Path) -> Matrix:
    return Matrix(str(path), _checked(path, np.load(path, mmap_mode="r", allow_pickle=False)))


def read_npz(path: Path, target: str | None) -> Matrix:
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        limits.check_size(str(path), size=sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                old = np.lib.format.read_magic(member) == (1, 0)
                read_header = np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0
                shapes[name.removesuffix(".npy")] = read_header(member)[0]
            limits.check_size(str(path), cells=math.prod(shapes[name.removesuffix(".npy")]))
    if {"format", "shape", "data"} <= shapes.keys():
        return Matrix(str(path), _checked(path, sparse.load_npz(path)))

    def load(name: str) -> Any:
        with np.load(path, allow_pickle=False) as arrays:
            try:
                return arrays[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):
                    raise
                raise InputError(
                    f"The array {name!r} in {path} holds Python objects, which are unsafe to load. "
                    "Save it as numbers, or with .astype(str)."
                ) from None

    return _matrix(path, shapes, load, target)


def read_mat(path: Path, target: str | None) -> Matrix:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] == 2:
        raise InputError(f"{path} is a MATLAB 7.3 file, which is not read. Save it with the option '-v7'.")
    variables = whosmat(path)
    for _, shape, kind in variables:
        limits.check_size(str(path), cells=0 if kind == "sparse" else math.prod(shape))

    def load(name: str) -> Any:
        return loadmat(path, variable_names=[name], spmatrix=False)[name]

    return _matrix(path, {name: shape for name, shape, kind in variables if kind != "struct"}, load, target)


def _checked(path: Path, data: Any) -> Any:
    if data.ndim == 1:
        data = data.reshape(-1, 1)
    if data.dtype.kind not in "biuf" or data.ndim not in (2, 3):
        raise InputError(f"The data in {path} must be a matrix of real numbers. Save a table with text as CSV.")
    if not sparse.issparse(data):
        return data
    limits.check_size(str(path), data.shape[0])
    if hasattr(data, "check_format"):
        data.check_format()
    return sparse.csr_array(data)


def _matrix(path: Path, shapes: Shapes, load: Callable[[str], Any], target: str | None) -> Matrix:
    by_key = {name_key(name): name for name in shapes}

    def called(keys: Sequence[str]) -> str | None:
        return next((by_key[key] for key in keys if key in by_key), None)

    def only(names: list[str]) -> str | None:
        return names[0] if len(names) == 1 else None

    vectors = [name for name, shape in shapes.items() if shape and max(shape) == math.prod(shape) > 1]
    matrices = [name for name, shape in shapes.items() if len(shape) > 1 and name not in vectors]
    features = called(_FEATURES) or only(matrices) or only(list(shapes))
    if features is None:
        raise InputError(f"{path} holds the arrays {quoted(list(shapes))}. Call the matrix X and the labels y.")
    labels = called([name_key(target)]) if target else None
    if labels is None and target and not target.isdecimal() and target != "last":
        raise unknown_name("array", target, shapes)
    labels = labels or called(_LABELS) or only([name for name in vectors if name != features])

    def part(features: str, labels: str | None, test: Matrix | None = None) -> Matrix:
        data = _checked(path, load(features))
        if labels is None:
            return Matrix(str(path), data, test=test)
        y = load(labels)
        y = (y.toarray() if sparse.issparse(y) else y).squeeze()
        if y.dtype.kind == "O":
            y = np.array([np.asarray(item).item() for item in y.ravel()])
        # MATLAB users often keep one example in each column.
        data = _checked(path, data.T) if data.shape[0] != y.size and data.shape[1:] == (y.size,) else data
        if y.ndim > 1 or y.size != data.shape[0]:
            raise InputError(
                f"In {path}, {labels!r} has the shape {y.shape}, but {features!r} has "
                f"{data.shape[0]:,} rows. Give one label for each row."
            )
        return Matrix(str(path), data, as_cells(y.ravel()), test, target=labels)

    test_features, test_labels = called(("xtest", "testx")), called(("ytest", "testy"))
    return part(features, labels, part(test_features, test_labels) if test_features and test_labels else None)
