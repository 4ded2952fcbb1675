"""Settling the easy rows by rule, so that the machine is trained on the difficult rest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.tables.encoder import columns_of, need_of_scaling
from automlk_plugins.preprocessors.tables.scaling import Standardize

# The chance of finding any rule at all where the columns say nothing of the class.
_FALSE_ALARM = 0.01
# The learner must be left enough of each class to tell them apart.
_FEWEST_LEFT = 10
_RULES_NAMED = 3


def _levels(X: Any, examples: Examples) -> Iterator[tuple[int, Any, Array]]:
    """(column, value, rows in each class) for each level of a category or of a column with two values."""
    for column, x in enumerate(columns_of(X)):
        x = x.astype(str) if x.dtype == object else x
        values, level_of = np.unique(x, return_inverse=True)
        if x.dtype.kind == "U" or np.isfinite(values).sum() == 2:
            counts = np.zeros((len(values), examples.n_classes), int)
            np.add.at(counts, (level_of, examples.labels), 1)
            # Rows that lack a value are left to the learner.
            known = values != "" if x.dtype.kind == "U" else np.isfinite(values)
            yield from ((column, value, row) for value, row in zip(values[known].tolist(), counts[known], strict=True))


def find_rules(X: Any, examples: Examples) -> list[State]:
    """The levels that hold one class more purely than chance allows, the widest first.

    If a class has the share s of all rows, m unrelated rows all belong to it with probability s^m. A rule needs this
    to stay below the false-alarm rate divided by the number of levels. Rows of one group count once.
    """
    columns, levels = list(columns_of(X)), list(_levels(X, examples))
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    left = np.bincount(examples.labels, minlength=examples.n_classes)
    shares, limit = left / len(examples), _FALSE_ALARM / max(1, len(levels))
    pure = [(column, value, counts) for column, value, counts in levels if np.count_nonzero(counts) == 1]

    rules, settled = [], np.zeros(len(examples), bool)
    for column, value, counts in sorted(pure, key=lambda level: -level[2].sum()):
        label = int(counts.argmax())
        if shares[label] ** counts.sum() >= limit:
            continue
        rows = columns[column] == value
        new = int(np.sum(rows & ~settled))
        if new and left[label] - new >= _FEWEST_LEFT and shares[label] ** len(np.unique(groups[rows])) < limit:
            rules.append({"column": column, "value": value, "class": label})
            settled |= rows
            left[label] -= new
    return rules


def decide(rules: list[State], X: Any) -> Array:
    """The class of the first rule that each row meets, or −1."""
    columns, decided = list(columns_of(X)), np.full(len(X), -1)
    for rule in reversed(rules):
        decided[columns[rule["column"]] == rule["value"]] = rule["class"]
    return decided


def announce(rules: list[State], names: tuple[str, ...] | None, context: Context) -> None:
    def condition(column: int, value: Any) -> str:
        name = names[column] if names else f"column {column + 1}"
        return f"{name} = {value}" if isinstance(value, str) else f"{name} = {value:g}"

    if rules:
        named = ", ".join(condition(rule["column"], rule["value"]) for rule in rules[:_RULES_NAMED])
        more = f" and {len(rules) - _RULES_NAMED} more" if len(rules) > _RULES_NAMED else ""
        context.notify(f"Only one class occurs where {named}{more}. Such rows are decided by rule.")


class Exclusion(Standardize):
    """Decides rows by the levels under which only one class occurs, and standardises for the rows that remain."""

    name = "exclusion"
    tasks = (plugin.CLASSIFICATION,)
    uses_labels = True
    changes_rows = True
    plain = False

    def promise(self, examples: Examples, view: View) -> float:
        if not (need := need_of_scaling(view)) or examples.task != plugin.CLASSIFICATION:
            return 0.0
        settled = np.mean(decide(find_rules(view.data, examples), view.data) >= 0)
        # The cost of a trial falls with the cube of the rows that are left.
        return need * (0.0 if settled < 0.25 else 0.8 if settled < 0.5 else 3.0)

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        rules = find_rules(X, examples)
        rest = np.flatnonzero(decide(rules, X) < 0)
        return super().fit(X.take(rest, axis=0), examples[rest], context) | {"rules": rules}

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        state, marked = super().train(examples, view, context)
        announce(state["rules"], examples.views[view].columns, context)
        return state, marked

    def apply(self, state: State, examples: Examples, view: str) -> Examples:
        decided = decide(state["rules"], examples.views[view].data)
        if examples.decided is not None:
            decided = np.where(examples.decided >= 0, examples.decided, decided)
        return replace(super().apply(state, examples, view), decided=decided)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Exclusion()]
