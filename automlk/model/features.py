"""Training a candidate's preprocessors, with their results shared between candidates."""

import uuid
from collections import OrderedDict
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from scipy import sparse

from automlk.model.pipeline import Step, one_view, shielded, side_by_side
from automlk.numerics.products import Array
from automlk.numerics.sharing import Store
from automlk.plugin import COUNTS, VECTORS, Branch, Candidate, Context, Examples, Preprocessor
from automlk.plugin.registry import Registry

_MOST_ENTRIES = 16

Trained = tuple[tuple[Step, ...], Examples, list[str]]


class FeatureCache:
    """The latest trained chains of steps and their inner products, for one set of rows. Each process has its own."""

    def __init__(self, token: str | None = None) -> None:
        self._token = token or uuid.uuid4().hex
        self._entries: OrderedDict[str, Trained] = OrderedDict()
        self._parts: dict[str, FeatureCache] = {}
        self.products = Store()
        #: Held-out outputs by candidate, for those that others are measured against.
        self.outputs: dict[str, Array] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _cache_of_this_process, (self._token,)

    def of_part(self, name: str) -> "FeatureCache":
        """The cache for some of the rows, such as those outside one fold."""
        return self._parts.setdefault(name, FeatureCache())

    def get(self, key: str) -> Trained | None:
        if key in self._entries:
            self._entries.move_to_end(key)
        return self._entries.get(key)

    def put(self, key: str, trained: Trained) -> None:
        self._entries[key] = trained
        if len(self._entries) > _MOST_ENTRIES:
            self._entries.popitem(last=False)


@lru_cache(maxsize=1)
def _cache_of_this_process(token: str) -> FeatureCache:
    return FeatureCache(token)


def train_steps(
    candidate: Candidate, examples: Examples, registry: Registry, context: Context, cache: FeatureCache
) -> tuple[list[tuple[Step, ...]], Examples]:
    """The fitted steps of each branch, and the training rows with one view for each branch."""
    trained = [_train_branch(branch, examples, registry, context, cache) for branch in candidate.branches]
    return [steps for steps, _, _ in trained], side_by_side([rows for _, rows, _ in trained])


def _train_branch(
    branch: Branch, examples: Examples, registry: Registry, context: Context, cache: FeatureCache
) -> Trained:
    if not branch.steps:
        return (), one_view(examples, branch.view), []
    key = repr((branch.view, branch.steps))
    if (trained := cache.get(key)) is None:
        known = len(context.notices)
        steps, before, _ = _train_branch(replace(branch, steps=branch.steps[:-1]), examples, registry, context, cache)
        context.check_deadline()
        preprocessor = registry.build("preprocessor", branch.steps[-1])
        state, after = preprocessor.train(shielded(before, branch.view), branch.view, context)
        _require_sound(preprocessor, before, after, branch.view)
        trained = (*steps, Step(preprocessor, state)), after, context.notices[known:]
        cache.put(key, trained)
    for notice in trained[2]:
        context.notify(notice)
    return trained


def _require_sound(preprocessor: Preprocessor, before: Examples, after: Examples, view: str) -> None:
    data, name = after.views[view].data, preprocessor.name
    if not preprocessor.changes_rows and len(after) != len(before):
        raise ValueError(f"the preprocessor {name} turned {len(before)} rows into {len(after)}")
    if preprocessor.gives in (VECTORS, COUNTS):
        if sparse.issparse(data) != (preprocessor.gives == COUNTS) or data.ndim != 2:
            raise ValueError(f"the preprocessor {name} gave a {type(data).__name__}, not {preprocessor.gives}")
        if not np.isfinite(data.sum()):
            raise ValueError(f"the preprocessor {name} gave values that are not finite")
