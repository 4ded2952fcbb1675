"""What the agnostic track sees: every view in its plain encoding, side by side as one anonymous matrix."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from automlk.errors import InputError
from automlk.model.pipeline import Step
from automlk.plugin import COUNTS, VECTORS, Context, Examples, View
from automlk.plugin.component import kinds
from automlk.plugin.registry import Registry

_MOST_DENSE_COLUMNS = 4096


@dataclass(frozen=True, eq=False)
class Encoding:
    #: By view. None for a view that is a matrix already.
    steps: Mapping[str, Step | None]
    #: For each view that is merged with a dense one, the columns of counts that are kept.
    kept: Mapping[str, np.ndarray]

    def apply(self, examples: Examples) -> Examples:
        for name, step in self.steps.items():
            examples = step.apply(examples, name) if step else examples
        return self.merge(examples)

    def merge(self, encoded: Examples) -> Examples:
        parts = [
            encoded.views[name].data[:, self.kept[name]].toarray() if name in self.kept else encoded.views[name].data
            for name in self.steps
        ]
        if sparse.issparse(parts[0]):
            view = View(COUNTS, parts[0] if len(parts) == 1 else sparse.hstack(parts, format="csr"))
        else:
            view = View(VECTORS, parts[0] if len(parts) == 1 else np.hstack(parts, dtype=np.float64))
        return replace(encoded, views={"matrix": view}, side={})


def fit_encoding(examples: Examples, registry: Registry, seed: int) -> tuple[Encoding, Examples]:
    steps: dict[str, Step | None] = {}
    encoded = replace(examples, origin=np.arange(len(examples)))
    for name, view in examples.views.items():
        steps[name] = None
        if view.kind not in (VECTORS, COUNTS):
            plain = [item for item in registry.all("preprocessor") if item.plain and view.kind in kinds(item.accepts)]
            if not plain:
                raise InputError(f"Data of the kind {view.kind!r} has no plain encoding. Use the prior track.")
            state, encoded = plain[0].train(encoded, name, Context(seed))
            steps[name] = Step(plain[0], state)
    kept = {}
    if any(view.kind == VECTORS for view in encoded.views.values()):
        for name, view in encoded.views.items():
            if view.kind == COUNTS:
                uses = np.bincount(view.data.indices, minlength=view.data.shape[1])
                kept[name] = np.sort(np.argsort(-uses, kind="stable")[:_MOST_DENSE_COLUMNS])
    encoding = Encoding(steps, kept)
    return encoding, encoding.merge(encoded)
