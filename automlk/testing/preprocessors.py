"""The checks for preprocessors."""

import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np

from automlk import plugin
from automlk.model.fitting import FitContext
from automlk.model.pipeline import shielded
from automlk.plugin import Examples, Preprocessor
from automlk.plugin.examples import stack_examples
from automlk.plugin.registry import Registry
from automlk.testing.cases import Case, promise, variants
from automlk.testing.comparing import require, require_same, saved_and_loaded, unchanged
from automlk.testing.kinds import require_kind
from automlk.testing.samples import VIEW, posed, samples_for
from automlk.tuning.deadline import NEVER


def cases(preprocessor: Preprocessor, registry: Registry) -> list[Case]:
    """The defaults on every sample and for every task, and the other variants on the last sample."""
    default, *others = variants(preprocessor, registry)
    samples = [posed(sample, preprocessor) for sample in samples_for(preprocessor, registry)]
    pairs = [(default, tasks[0]) for tasks in samples] + [(default, sample) for sample in samples[-1][1:]]
    pairs += [(spec, samples[-1][0]) for spec in others]
    return [Case(registry, "preprocessor", spec, sample) for spec, sample in pairs]


def _parts(case: Case) -> tuple[Examples, Examples]:
    """Training rows, and new rows with their labels still on."""
    examples = case.examples()
    cut = len(examples) * 3 // 4
    return replace(examples[:cut], origin=np.arange(cut)), examples[cut:]


class _Trained:
    def __init__(self, case: Case, rows: Examples) -> None:
        self.step = case.build()
        self.state, self.rows = self.step.train(rows, VIEW, FitContext(case.registry, 0, NEVER))

    def apply(self, rows: Examples) -> Examples:
        return self.step.apply(self.state, copy.deepcopy(rows), VIEW).unlabelled()


@lru_cache(maxsize=32)
def _trained(case: Case) -> _Trained:
    return _Trained(case, _parts(case)[0])


def shape_and_finiteness(case: Case) -> None:
    trained, (train, new) = _trained(case), _parts(case)
    step, applied = trained.step, trained.apply(new.unlabelled())
    for rows, what in ((trained.rows, "its output for training rows"), (applied, "its output for new rows")):
        view = rows.views[VIEW]
        require(view.kind == step.gives, f"{what} is of the kind {view.kind!r}, but `gives` is {step.gives!r}.")
        require_kind(view, what)
    require(len(applied) == len(new), f"it turned {len(new)} new rows into {len(applied)}. Give one for each.")
    widths = [rows.views[VIEW].data.shape[1:] for rows in (trained.rows, applied)]
    require(widths[0] == widths[1], f"training rows have the shape {widths[0]}, new ones {widths[1]}. Fix it in fit().")
    if not step.changes_rows:
        kept = len(trained.rows) == len(train) and trained.rows.decided is None and applied.decided is None
        require(kept, "it adds, drops or decides rows. Declare `changes_rows = True`.")
    if step.plain:
        is_matrix = step.gives in (plugin.VECTORS, plugin.COUNTS)
        require(is_matrix and not step.uses_labels, "a plain encoding gives vectors or counts and uses no labels.")


def added_rows(case: Case) -> None:
    rows, train = _trained(case).rows, _parts(case)[0]
    origin = rows.origin
    require(origin is not None and len(origin) == len(rows), "each training row needs its `origin`.")
    missing = np.setdiff1d(np.arange(len(train)), np.asarray(origin))
    require(not len(missing), f"{len(missing)} training rows are gone. Mark them `decided` in place of dropping them.")
    if len(rows) > len(train):
        together = rows.groups is not None and len(set(zip(np.asarray(origin), rows.groups, strict=True))) == len(train)
        require(together, "added rows must share a group with their original, or held-out scores are optimistic.")


def no_use_of_test_rows(case: Case) -> None:
    trained, new = _trained(case), _parts(case)[1].unlabelled()
    together = trained.apply(new)
    pieced = stack_examples(trained.apply(new[:1]), trained.apply(new[1:]))
    cause = "Each output row must depend on its input row alone: learn means, scales and vocabularies in fit()."
    require_same(together, pieced, "its outputs for new rows all at once and in two parts", cause)
    backwards = trained.apply(new[::-1])[::-1]
    require_same(together, backwards, "its outputs for new rows forwards and backwards", cause)


def no_use_of_labels(case: Case) -> str | None:
    trained, (train, new) = _trained(case), _parts(case)
    blind = trained.apply(new.unlabelled())
    require_same(blind, trained.apply(new), "its outputs for new rows with and without labels", "apply() gets none.")
    if trained.step.uses_labels:
        return "it declares uses_labels, so it is refitted on folds"
    if train.y is not None:
        order = np.random.default_rng(0).permutation(len(train))
        other = _Trained(case, replace(train, y=train.y[order], side={k: v[order] for k, v in train.side.items()}))
        what = "its outputs under true and under shuffled training labels"
        cause = "If it reads labels, declare `uses_labels = True`, or its scores will be optimistic."
        require_same(trained.rows.views, other.rows.views, what, cause)
        require_same(blind, other.apply(new.unlabelled()), what, cause)
    return None


def inputs_untouched(case: Case) -> None:
    train, new = _parts(case)
    new = new.unlabelled()
    with unchanged(examples=train, X=new):
        trained = _Trained(case, train)
        trained.step.apply(trained.state, new, VIEW)
    trained.step.apply(trained.state, shielded(new, VIEW), VIEW)


def save_and_load(case: Case) -> None:
    trained, new = _trained(case), _parts(case)[1].unlabelled()
    before, state = trained.apply(new), saved_and_loaded(trained.state, case.registry)
    cause = "Only what fit() returns is saved. Keep nothing on `self`."
    try:
        after = case.build().apply(state, new, VIEW)
    except AttributeError as error:
        raise AssertionError(f"after loading, {error}. {cause}") from error
    require_same(before, after, "its outputs before saving and after loading", cause)


def repeatability(case: Case) -> None:
    train, new = _parts(case)
    first, second = _trained(case), _Trained(case, train)
    what, cause = "two fits with one seed", "Draw every random number from context.seed."
    require_same(first.rows, second.rows, what, cause)
    require_same(first.apply(new.unlabelled()), second.apply(new.unlabelled()), what, cause)


CHECKS = (
    shape_and_finiteness,
    added_rows,
    no_use_of_test_rows,
    no_use_of_labels,
    inputs_untouched,
    save_and_load,
    repeatability,
    promise,
)
