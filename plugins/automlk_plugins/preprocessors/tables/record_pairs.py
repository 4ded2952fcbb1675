"""Rows that hold two records of one class, as SYLVA's hold two plots of forest."""

from dataclasses import replace
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Branch, Candidate, Context, Examples, Spec, State, View
from automlk_plugins.preprocessors.tables.exclusion import announce, decide, find_rules

_PREFIXES = ("first-", "second-")
_VIEW = "record"
_MACHINE = Candidate((Branch(_VIEW, (Spec("standardize"),), Spec("ard", inner=Spec("laplace"))),), Spec("krr"))


def _shared_names(table: Any) -> list[str]:
    """Each NAME if the columns are first-NAME and second-NAME and nothing else. Otherwise none."""
    names = [name.removeprefix(_PREFIXES[0]) for name in map(str, table.columns) if name.startswith(_PREFIXES[0])]
    return names if {prefix + name for prefix in _PREFIXES for name in names} == set(table.columns) else []


def _records(table: Any) -> Examples:
    """All first records, then all second ones."""
    import pandas as pd

    names = _shared_names(table)
    halves = [table[[prefix + name for name in names]].set_axis(names, axis=1) for prefix in _PREFIXES]
    return Examples({_VIEW: View(plugin.TABLE, pd.concat(halves, ignore_index=True), tuple(names))})


class RecordPairs(plugin.Preprocessor):
    """Scores each record of a pair with one machine, trained on the records of all pairs alike.

    Exclusion rules are learned from single records too, and one that is met by either record decides the pair.
    The learner sees the lower and the higher score, which for training rows are held out.
    """

    name = "record-pairs"
    accepts = plugin.TABLE
    tasks = (plugin.CLASSIFICATION,)
    prior = True
    uses_labels = True
    changes_rows = True

    def promise(self, examples: Examples, view: View) -> float:
        return 3.5 if view.kind == plugin.TABLE and examples.n_classes == 2 and _shared_names(view.data) else 0.0

    def sample_examples(self) -> Examples:
        import pandas as pd

        y = np.arange(40) % 2
        heights = np.random.default_rng(0).normal(y, 1, (2, len(y)))
        table = pd.DataFrame({f"{prefix}height": column for prefix, column in zip(_PREFIXES, heights, strict=True)})
        return Examples({"pairs": View(plugin.TABLE, table, tuple(table.columns))}, y, n_classes=2)

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        table = examples.views[view].data
        if examples.n_classes != 2 or not _shared_names(table):
            raise plugin.InputError("record-pairs needs two classes, and every column as first-NAME and second-NAME.")
        pairs = np.arange(len(examples)) if examples.groups is None else examples.groups
        twice = replace(examples, groups=pairs, side={}, decided=None)[np.tile(np.arange(len(examples)), 2)]
        records = replace(twice, views=_records(table).views)

        rules = find_rules(records.views[_VIEW].data, records)
        announce(rules, records.views[_VIEW].columns, context)
        decided, scores = decide(rules, records.views[_VIEW].data), np.zeros(len(records))
        machine, held_out = context.fit(_MACHINE, records[decided < 0])
        scores[decided < 0] = held_out[:, 0]
        return {"rules": rules, "machine": machine}, _by_pair(examples, view, scores, decided)

    def apply(self, state: State, examples: Examples, view: str) -> Examples:
        records = _records(examples.views[view].data)
        decided, scores = decide(state["rules"], records.views[_VIEW].data), np.zeros(len(records))
        needed = np.tile((decided.reshape(2, -1) < 0).all(axis=0), 2)
        if needed.any():
            scores[needed] = state["machine"].outputs(records[needed])[:, 0]
        return _by_pair(examples, view, scores, decided)


def _by_pair(examples: Examples, view: str, scores: Array, decided: Array) -> Examples:
    """The examples, given the score and the decided class (2n,) of each record."""
    decided = decided.reshape(2, -1).max(axis=0)
    ordered = np.where(decided < 0, np.sort(scores.reshape(2, -1), axis=0), 0).T
    scored = examples.with_view(
        view, View(plugin.VECTORS, np.ascontiguousarray(ordered), ("lower score", "higher score"))
    )
    return replace(scored, decided=decided)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [RecordPairs()]
