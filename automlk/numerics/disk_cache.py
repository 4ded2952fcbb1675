"""Features kept on disk between runs. A cache that is damaged, full or read-only costs time and nothing else."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from automlk.errors import AutomlkError
from automlk.files import atomic
from automlk.numerics.products import Array

_MOST_BYTES = 2_000_000_000
# Fewer are quick to compute. The small samples from which the time of a prediction is foreseen must miss the cache.
_FEWEST_STRINGS = 500

_folder: ContextVar[Path | None] = ContextVar("disk_cache", default=None)


@contextmanager
def using_disk_cache(folder: Path | None) -> Iterator[None]:
    token = _folder.set(folder)
    try:
        yield
    finally:
        _folder.reset(token)


def disk_cache_folder() -> Path | None:
    return _folder.get()


def cached_on_disk(function: Callable[[Any], Any], strings: Sequence[str] | Array, version: str) -> Any:
    """`function(strings)`, an array or a csr_array, which a search keeps in the user's cache for later ones.

    `version` must name the function, and change with all else that its result depends on.
    """
    folder = _folder.get()
    if folder is None or len(strings) < _FEWEST_STRINGS:
        return function(strings)
    path = folder / f"{hashlib.sha256(json.dumps([version, *strings]).encode()).hexdigest()}.npz"
    if (features := _read(path)) is None:
        features = function(strings)
        with suppress(AutomlkError, OSError):
            _write(path, features)
            _trim(folder)
    return features


def _read(path: Path) -> Any:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
            if "dense" in stored:
                features = stored["dense"]
            else:
                parts = stored["data"], stored["indices"], stored["indptr"]
                features = sparse.csr_array(parts, shape=tuple(stored["shape"]))
    except Exception:  # Absent, or damaged in any way: the archive has checksums.
        return None
    with suppress(OSError):
        path.touch()
    return features


def _write(path: Path, features: Any) -> None:
    if isinstance(features, sparse.csr_array):
        arrays = {name: getattr(features, name) for name in ("data", "indices", "indptr", "shape")}
    else:
        arrays = {"dense": features}
    with atomic(path) as temporary, temporary.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def _trim(folder: Path) -> None:
    """Remove the entries used longest ago. What a killed writer left behind ages like any other."""
    files = [(path.stat(), path) for path in folder.glob("*.npz*")]
    total = 0
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime_ns):
        total += status.st_size
        if total > _MOST_BYTES:
            path.unlink(missing_ok=True)
