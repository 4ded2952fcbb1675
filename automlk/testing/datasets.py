"""The checks for named data sets. They download nothing."""

import re
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any
from unittest import SkipTest

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.data.catalogue import is_ready, load_dataset
from automlk.errors import InputError
from automlk.evaluation.metrics import choose_metric
from automlk.plugin import AGNOSTIC, PRIOR, Dataset, Examples, Split
from automlk.plugin.registry import Registry
from automlk.testing.comparing import require, require_same
from automlk.testing.kinds import require_kind


@dataclass(frozen=True, eq=False)
class _Case:
    dataset: Dataset
    registry: Registry

    def __str__(self) -> str:
        return f"data set {self.dataset.name}"

    def load(self, track: str) -> Split:
        if not is_ready(self.dataset):
            raise SkipTest(f"its files are not present; run `automlk datasets fetch {self.dataset.name}`")
        try:
            return load_dataset(self.dataset, 0, track, self.registry, lambda notice: None)[0]
        except InputError as error:
            raise AssertionError(f"it does not load. {error}") from error


def cases(dataset: Dataset, registry: Registry) -> list[_Case]:
    return [_Case(dataset, registry)]


@lru_cache(maxsize=1)
def _loaded(case: _Case) -> Split:
    return case.load(PRIOR)


def _require_sound(split: Split) -> None:
    require(isinstance(split, Split), f"load() returned a {type(split).__name__}. Return plugin.Split(train, test).")
    train = split.train
    require(train.task in plugin.Kernel.tasks, f"its task is {train.task!r}, not one of {plugin.Kernel.tasks}.")
    require(train.y is not None or train.task == plugin.NOVELTY, "its training rows have no `y`.")
    _require_sound_rows(train, "training")
    if train.task == plugin.CLASSIFICATION:
        named = len(split.classes)
        require(named in (0, train.n_classes), f"it names {named} classes, but n_classes is {train.n_classes}.")
    if (test := split.test) is not None:
        require(test.y is not None, "its test rows have no `y`. Leave `test` out to have the search hold rows out.")
        _require_sound_rows(test, "test")
        forms = [
            (part.task, part.n_classes, {name: (view.kind, view.data.shape[1:]) for name, view in part.views.items()})
            for part in (train, test)
        ]
        require(forms[0] == forms[1], f"training rows have the task and views {forms[0]}, test rows {forms[1]}.")


def _require_sound_rows(rows: Examples, part: str) -> None:
    for name, view in rows.views.items():
        require_kind(view, f"the view {name!r} of its {part} rows")
    columns = {name: view.data for name, view in rows.views.items()} | dict(rows.side)
    for name, data in (columns | {"y": rows.y, "weights": rows.weights, "groups": rows.groups}).items():
        if data is not None:
            require(hasattr(data, "shape"), f"{name!r} of its {part} rows is a {type(data).__name__}, not an array.")
            require(data.shape[0] == len(rows), f"it has {len(rows)} {part} rows, but {data.shape[0]} of {name!r}.")
    if (y := rows.y) is None:
        return
    require(y.ndim == 1 and y.dtype.kind in "iuf" and np.isfinite(y).all(), f"its {part} `y` is not n finite numbers.")
    if rows.task == plugin.CLASSIFICATION:
        require(
            y.dtype.kind != "f" and y.min() >= 0 and y.max() < rows.n_classes,
            f"its {part} labels are {y.dtype} from {y.min()} to {y.max()}, and n_classes is {rows.n_classes}. Number "
            "the classes from 0, or set task=plugin.REGRESSION.",
        )


def rows_and_labels(case: _Case) -> str:
    split = _loaded(case)
    _require_sound(split)
    return f"{len(split.train):,} training and {len(split.test or ()):,} test rows"


def description(case: _Case) -> None:
    dataset = case.dataset
    for name in ("title", "source"):
        require(getattr(dataset, name), f"it has no `{name}`, which `automlk datasets` shows.")
    for file in dataset.files:
        require(re.fullmatch("[0-9a-f]{64}", file.sha256), f"the sha256 of {file.path} is not 64 hexadecimal digits.")
    if is_ready(dataset):
        try:
            choose_metric(dataset.metric, _loaded(case).train.task)
        except InputError as error:
            raise AssertionError(f"its `metric` does not suit it. {error}") from None


def _row_keys(data: Any) -> list[Hashable]:
    if sparse.issparse(data):
        return [hash((data.indices[a:b].tobytes(), data.data[a:b].tobytes())) for a, b in pairwise(data.indptr)]
    if hasattr(data, "iloc"):
        from pandas.util import hash_pandas_object

        return hash_pandas_object(data, index=False).tolist()
    return [hash(str(row) if data.dtype == object else row.tobytes()) for row in data]


def unseen_test_rows(case: _Case) -> None:
    """Where training rows repeat each other by chance, test rows will repeat them about as often."""
    split = _loaded(case)
    if split.test is None:
        return
    train, test = (
        list(zip(*(_row_keys(part.views[name].data) for name in split.train.views), strict=True))
        for part in (split.train, split.test)
    )
    counts = Counter(train)
    chance, seen = np.mean([counts[row] > 1 for row in train]), np.mean([row in counts for row in test])
    require(
        seen <= 0.05 + 2 * chance,
        f"{seen:.0%} of its test rows are training rows too, where {chance:.0%} would be by chance. Draw them apart.",
    )


def paired_tracks(case: _Case) -> str | None:
    prior, agnostic = _loaded(case), case.load(AGNOSTIC)
    _require_sound(agnostic)
    if not case.dataset.paired:
        return "declared unpaired"
    labels = [{"train": split.train.y, "test": split.test and split.test.y} for split in (prior, agnostic)]
    cause = "Both must get the same examples in the same order: seed the draw with `split` alone."
    require_same(labels[0], labels[1], "the labels of the two tracks", cause)
    return None


def repeatability(case: _Case) -> None:
    first, second = _loaded(case), case.load(PRIOR)
    parts = [{"train": split.train, "test": split.test} for split in (first, second)]
    require_same(parts[0], parts[1], "two loads of split 0", "Seed every random choice with `split`.", tolerance=0)


CHECKS = (rows_and_labels, description, unseen_test_rows, paired_tracks, repeatability)
