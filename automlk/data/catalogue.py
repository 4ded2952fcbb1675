"""Loading named data sets."""

from collections.abc import Callable
from pathlib import Path

from automlk.data.downloads import Unavailable, is_present, locate
from automlk.errors import InputError
from automlk.plugin import Dataset, Split
from automlk.plugin.registry import Registry


def load_dataset(
    dataset: Dataset, split: int, track: str, registry: Registry, notify: Callable[[str], None]
) -> tuple[Split, list[Path]]:
    """The draw numbered `split`, and the files that it was built from."""
    if split < 0:
        raise InputError(f"There is no split {split}. Splits are numbered from 0.")
    paths = fetch_dataset(dataset, registry, notify)
    return dataset.load(paths, split, track), paths


def fetch_dataset(dataset: Dataset, registry: Registry, notify: Callable[[str], None]) -> list[Path]:
    """Verified copies of the set's files, downloaded where need be."""
    try:
        return [locate(file, notify) for file in dataset.files]
    except Unavailable as error:
        # Sets without files come first: they need no hashing to be found present.
        others = sorted(registry.all("dataset"), key=lambda other: len(other.files))
        if ready := next(filter(is_ready, others), None):
            raise Unavailable(f"{error} Or try --dataset {ready.name}, which needs no download.") from error
        raise


def is_ready(dataset: Dataset) -> bool:
    """Whether the set loads without a download."""
    return all(is_present(file) for file in dataset.files)
