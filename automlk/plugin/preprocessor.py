"""The contract for preprocessors."""

from typing import Any

from automlk.plugin.component import Component, State
from automlk.plugin.context import Context
from automlk.plugin.examples import VECTORS, Examples, View


class Preprocessor(Component):
    """Maps one view to another.

    Most need only `transform`, and `fit` if they learn something. One that treats training rows differently
    from new ones overrides `train`; one that settles rows by a rule overrides `apply` too.
    """

    #: The kind, or kinds, of data that it takes.
    accepts: str | tuple[str, ...] = VECTORS
    gives: str = VECTORS
    #: True if fitting reads `y` or `side`. The search then refits it on folds to score the candidate.
    uses_labels: bool = False
    #: True if it adds, drops or decides rows. It is then used only in candidates with a single branch.
    changes_rows: bool = False
    #: True for a kind's one fixed encoding as anonymous vectors or counts, which the agnostic track sees.
    plain: bool = False

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        """Learn from the training data X, which is one view of `examples`."""
        return {}

    def transform(self, state: State, X: Any) -> Any:
        """Data of the kind `gives`. Each output row depends on its input row alone."""
        raise NotImplementedError(f"the preprocessor {self.name!r} has no method transform(state, X)")

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        """The names of the output columns, given those of the input, for reports. None if they have none."""
        return None

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        """Fit, and return the training rows with `view` replaced.

        Rows may be added, with their original's `origin` and group. Rows marked `decided` are kept from the
        learner. `examples.origin` is always set here.
        """
        state = self.fit(examples.views[view].data, examples, context)
        return state, self.apply(state, examples, view)

    def apply(self, state: State, examples: Examples, view: str) -> Examples:
        """New rows with `view` replaced: the same rows, in the same order. May set `decided`."""
        before = examples.views[view]
        names = before.columns or tuple(map(str, getattr(before.data, "columns", ()))) or None
        after = View(self.gives, self.transform(state, before.data), self.columns(state, names))
        return examples.with_view(view, after)
