"""Stacking: small machines that tell sub-classes apart, whose outputs feed the learner."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Spec, State, View

_MOST_EXPERTS = 128
# Fewer groups than this cannot train an expert and leave one out.
_FEWEST_GROUPS = 3
# Only the sub-classes with the most rows are paired, which bounds the work under a label of many values.
_MOST_SUB_CLASSES = 64
_VIEW = "input"


def _sub_classes(labels: Array, examples: Examples) -> list[tuple[str, Array]]:
    """(name, rows) for each value of a side label within one class, the largest first."""
    values, value_of = np.unique(np.asarray(labels).astype(str), return_inverse=True)
    cell_of = value_of * examples.n_classes + examples.labels
    cells, sizes = np.unique(cell_of, return_counts=True)
    groups = np.arange(len(examples)) if examples.groups is None else examples.groups
    largest = cells[np.argsort(-sizes, kind="stable")[:_MOST_SUB_CLASSES]]
    found = [(str(values[cell // examples.n_classes]), np.flatnonzero(cell_of == cell)) for cell in largest]
    return [(name, rows) for name, rows in found if len(np.unique(groups[rows])) >= _FEWEST_GROUPS]


def _contests(examples: Examples) -> list[tuple[str, Array, Array]]:
    """(name, rows of the lower class, rows of the higher) for pairs of sub-classes that differ in class.

    Coarse side labels come first, and within each the pairs of large sub-classes. No pair of row sets repeats.
    """
    y, contests = examples.labels, {}
    for sub_classes in sorted((_sub_classes(labels, examples) for labels in examples.side.values()), key=len):
        for pair in sorted(combinations(sub_classes, 2), key=lambda pair: -len(pair[1][1])):
            (low_name, low), (high_name, high) = sorted(pair, key=lambda sub_class: y[sub_class[1][0]])
            if y[low[0]] != y[high[0]]:
                contests[low.tobytes(), high.tobytes()] = (f"{high_name} against {low_name}", low, high)
    return list(contests.values())[:_MOST_EXPERTS]


class Experts(plugin.Preprocessor):
    """One column for each pair of sub-classes in different classes: the output of a `krr` tuned on that pair alone.

    An expert's own training rows get its leave-one-out outputs, so that the learner above sees in training what it
    will see later.
    """

    name = "experts"
    accepts: str | tuple[str, ...] = (plugin.VECTORS, plugin.COUNTS)
    tasks = (plugin.CLASSIFICATION,)
    prior = True
    uses_labels = True
    kernel = plugin.Choice("rbf", "linear")

    def promise(self, examples: Examples, view: View) -> float:
        # On text, each of many experts costs a sparse product with every row to predict.
        return (0.2 if view.kind == plugin.TEXT else 0.6) if examples.side else 0.0

    def expert_kernel(self) -> Spec:
        return Spec(self.kernel)

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        contests = _contests(examples)
        if not contests:
            raise plugin.InputError(
                f"{self.name} needs side labels that divide the classes into sub-classes of at least "
                f"{_FEWEST_GROUPS} rows, and these data have none."
            )
        candidate = plugin.Candidate((plugin.Branch(_VIEW, (), self.expert_kernel()),), Spec("krr"))
        inputs = Examples({_VIEW: examples.views[view]}, weights=examples.weights, groups=examples.groups)
        experts, outputs = [], np.empty((len(examples), len(contests)))
        for column, (_, low, high) in enumerate(contests):
            context.check_deadline()
            own = np.concatenate([low, high])
            sides = np.repeat([0, 1], [len(low), len(high)])
            expert, held_out = context.fit(candidate, replace(inputs[own], y=sides, n_classes=2))
            outputs[:, column] = expert.outputs(inputs.unlabelled())[:, 0]
            outputs[own, column] = held_out[:, 0]
            experts.append(expert)
        state = {"experts": experts, "names": [name for name, _, _ in contests], "kind": examples.views[view].kind}
        return state, examples.with_view(view, View(self.gives, outputs, self.columns(state, None)))

    def transform(self, state: State, X: Any) -> Array:
        inputs = Examples({_VIEW: View(state["kind"], X)})
        return np.hstack([expert.outputs(inputs) for expert in state["experts"]])

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return tuple(state["names"])


class MrfExperts(Experts):
    """Experts on images, each with receptive fields of its own around its kernel."""

    name = "mrf-experts"
    accepts = plugin.IMAGES
    kernel = plugin.Choice("rbf")

    def promise(self, examples: Examples, view: View) -> float:
        return 0.15 * super().promise(examples, view)

    def expert_kernel(self) -> Spec:
        return Spec("mrf", inner=Spec(self.kernel))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Experts(), MrfExperts()]
