"""Small, awkward data of every kind. Even and odd rows differ, and are the two classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.data.catalogue import is_ready, load_dataset
from automlk.model.fitting import FitContext
from automlk.plugin import Array, Examples, View
from automlk.plugin.component import Component, kinds
from automlk.plugin.registry import Registry
from automlk.tuning.deadline import NEVER

VIEW = "sample"
ROWS = 40
_CLASS = np.arange(ROWS) % 2


@dataclass(frozen=True, eq=False)
class Sample:
    title: str
    #: With the one view VIEW.
    examples: Examples


def _with_twins(X: Array, nudge: float = 1e-9) -> Array:
    """Row 2 repeats row 0, and row 6 all but repeats row 4."""
    X[2], X[6] = X[0], X[4] * (1 + nudge)
    return X


def _vectors(rng: np.random.Generator) -> dict[str, Any]:
    points = {d: _with_twins(rng.normal(size=(ROWS, d)) + _CLASS[:, None]) for d in (1, 2, 10)}
    return {f"vectors of {d} column{'s' * (d > 1)}": X for d, X in points.items()}


def _counts(rng: np.random.Generator) -> dict[str, Any]:
    whole = rng.poisson(rng.uniform(0, 1, (2, 30))[_CLASS]).astype(np.float64)
    whole[[8, ROWS - 1]] = 0
    fractions = _with_twins(whole * rng.uniform(0.1, 1, whole.shape))
    return {
        "counts with two empty rows": sparse.csr_array(_with_twins(whole, 0)),
        "fractional counts with two empty rows": sparse.csr_array(fractions),
    }


def _images(rng: np.random.Generator) -> dict[str, Any]:
    images = 0.3 * rng.random((ROWS, 8, 10))
    images[::2, 2:4, 1:-1] += 0.7
    images[1::2, 1:-1, 4:6] += 0.7
    images[8] = 0
    return {"images of 8 × 10 pixels, one of them blank": _with_twins(images)}


def _table(rng: np.random.Generator) -> dict[str, Any]:
    import pandas as pd

    colour = rng.choice(np.array(["red", "green", None]), ROWS)
    colour[1:17:2], colour[-1] = "blue", "unseen"
    columns = {
        "length": np.where(np.arange(ROWS) % 9 == 5, np.nan, rng.normal(size=ROWS) + _CLASS),
        "price": np.exp(rng.normal(8, 2, ROWS)),
        "constant": np.ones(ROWS),
        "colour": colour,
    }
    return {"a table with categories, missing values and a constant column": pd.DataFrame(columns)}


def _molecules(rng: np.random.Generator) -> dict[str, Any]:
    from rdkit import Chem

    groups = ["C", "CC", "CCO", "N", "O", "Cl", "C(=O)O", "C#N", "OC", "C(F)(F)F", "S(N)(=O)=O", "[N+](=O)[O-]"]
    groups += ["C=C", "[C@H](C)N", "c2ccncc2", "Br", "C(=O)[O-].[Na+]", "N2CCOCC2"]
    smiles = [ring + group for group in groups for ring in ("c1ccccc1", "C1CCCCC1")]
    smiles = [*smiles[:2], smiles[0], "C", *smiles[2:], "O", "[Na+]"]
    return {"molecules, among them salts and lone atoms": np.array([Chem.CanonSmiles(s) for s in smiles], object)}


def _text(rng: np.random.Generator) -> dict[str, Any]:
    topics = ["The rockets orbit a moon, launching 3 satelites!", "The players scored a goal; the café cheered twice."]
    texts = np.array([" ".join(rng.choice(topics[label].split(), rng.integers(3, 12))) for label in _CLASS], object)
    texts[2], texts[8], texts[-1] = texts[0], "", "Wholly novel vocabulary"
    return {"texts, one of them empty": texts}


def _sequences(rng: np.random.Generator) -> dict[str, Any]:
    letters = rng.choice(list("ACGTN"), (ROWS, 30), p=[0.24] * 4 + [0.04])
    letters[1::2, 12:15], letters[2] = list("ATG"), letters[0]
    even = np.array(["".join(row) for row in letters], object)
    uneven = np.array([sequence[: 15 + row * 7 % 16] for row, sequence in enumerate(even)], object)
    return {"DNA of one length": even, "DNA of several lengths": uneven}


_MAKERS: dict[str, Callable[[np.random.Generator], dict[str, Any]]] = {
    plugin.VECTORS: _vectors,
    plugin.COUNTS: _counts,
    plugin.IMAGES: _images,
    plugin.TABLE: _table,
    plugin.MOLECULES: _molecules,
    plugin.TEXT: _text,
    plugin.SEQUENCES: _sequences,
}


@cache
def stock_samples(kind: str) -> list[Sample]:
    side = {"sub-class": np.where(_CLASS, 1 + np.arange(ROWS) // 2 % 2, 0)}
    return [
        Sample(title, Examples({VIEW: View(kind, data, columns)}, _CLASS, n_classes=2, side=side))
        for title, data in _MAKERS[kind](np.random.default_rng(0)).items()
        for columns in [tuple(data.columns) if kind == plugin.TABLE else None]
    ]


def samples_for(component: Component, registry: Registry, through: tuple[str, ...] = ()) -> list[Sample]:
    """The plugin's own sample, or else those of each kind that it accepts."""
    if (own := component.sample_examples()) is not None:
        return [Sample("its sample_examples()", replace(own, views={VIEW: next(iter(own.views.values()))}))]
    return [
        sample
        for kind in kinds(getattr(component, "accepts", plugin.VECTORS))
        for sample in (stock_samples(kind) if kind in _MAKERS else _derived(kind, component, registry, through))
    ]


def _derived(kind: str, component: Component, registry: Registry, through: tuple[str, ...]) -> list[Sample]:
    """What a preprocessor makes of its own samples, or else rows of a data set that came with the component.

    `through` are the kinds that wait for this one.
    """
    for step in registry.all("preprocessor"):
        if step.gives == kind and not {kind, *through} & set(kinds(step.accepts)):
            source = samples_for(step, registry, (*through, kind))[-1]
            rows = replace(source.examples, origin=np.arange(len(source.examples)))
            _, made = step.with_options().train(rows, VIEW, FitContext(registry, 0, NEVER))
            return [Sample(f"what {step.name} makes of {source.title}", made)]
    homes = {origin for (_, name), origin in registry.origins.items() if name == component.name}
    for dataset in registry.all("dataset"):
        if registry.origins["dataset", dataset.name] in homes and is_ready(dataset):
            rows = load_dataset(dataset, 0, plugin.PRIOR, registry, lambda notice: None)[0].train
            rows = rows[np.random.default_rng(0).permutation(len(rows))[:ROWS]]
            for view in rows.views.values():
                if view.kind == kind:
                    return [Sample(f"rows of {dataset.name}", replace(rows, views={VIEW: view}))]
    raise AssertionError(f"there is no sample of the kind {kind!r}. Override sample_examples() to give one.")


def for_task(sample: Sample, task: str) -> Sample:
    """The rows of a classification sample, posed as this task."""
    examples = sample.examples
    if task == examples.task:
        return sample
    noise = np.random.default_rng(0).normal(0, 0.1, len(examples))
    y = examples.labels + noise if task == plugin.REGRESSION else None
    return Sample(f"{sample.title}, for {task}", replace(examples, y=y, task=task, n_classes=0, side={}))


def posed(sample: Sample, component: Component) -> list[Sample]:
    """The sample for each task of the plugin that it can be made to pose."""
    if sample.examples.task != plugin.CLASSIFICATION or sample.examples.y is None:
        return [sample]
    return [for_task(sample, task) for task in component.tasks]
