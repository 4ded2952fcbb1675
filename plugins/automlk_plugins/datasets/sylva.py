"""SYLVA: whether a pair of forest plots in Colorado is covered by Ponderosa pine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, SourceFile, Split, View
from automlk_plugins.datasets._challenge import MIRROR, ORGANISERS, read_data, read_labels
from automlk_plugins.datasets._draws import stratified_draw
from automlk_plugins.datasets._patterns import ARFF_MIRROR, anonymous, named, read_arff, thousand_levels

_TRAINING_ROWS = 13_086
#: Negative and positive patterns in the challenge's three parts together.
_PATTERNS = (136_314, 8938)
_PONDEROSA = 3
_CLASSES = ("other", "ponderosa")
_MEASUREMENTS = (
    *("elevation", "aspect", "slope", "distance-to-water", "height-above-water", "distance-to-road"),
    *("shade-9am", "shade-noon", "shade-3pm", "distance-to-fire"),
)
_AREAS = ("rawah", "neota", "comanche-peak", "cache-la-poudre")
_PLOT = (*_MEASUREMENTS, *_AREAS, *(f"soil-{number}" for number in range(1, 41)))
_COLUMNS = [f"{plot}-{column}" for plot in ("first", "second") for column in _PLOT]


def _read_plots(path: Path) -> tuple[Array, Array]:
    """The 54 columns of every plot, with measurements on the organisers' scale, and whether it is Ponderosa."""
    table = np.loadtxt(path, np.int16, delimiter=",")
    measured = table[:, : len(_MEASUREMENTS)]
    measured[:] = thousand_levels((measured - measured.min(axis=0)) / np.ptp(measured, axis=0))
    return table[:, :-1], table[:, -1] == _PONDEROSA


def _draw_patterns(ponderosa: Array, seed: int) -> Array:
    """Plot numbers (patterns, 4), negatives first: two that share the class, then two distractors. None repeats."""
    rng = np.random.default_rng(seed)
    by_class = (np.flatnonzero(~ponderosa), np.flatnonzero(ponderosa))
    pairs = np.vstack(
        [rng.choice(plots, (count, 2), replace=False) for plots, count in zip(by_class, _PATTERNS, strict=True)]
    )
    unused = np.delete(np.arange(len(ponderosa)), pairs.ravel())
    return np.hstack([pairs, rng.choice(unused, pairs.shape, replace=False)])


class Sylva(plugin.Dataset):
    name = "sylva"
    title = "Ponderosa pine from terrain and soil, rebuilt by the 2007 challenge's recipe"
    size = "13,086 training and 132,166 test pairs of plots; 108 columns, or 216 on the agnostic track"
    source = "UCI Covertype (archive.ics.uci.edu/dataset/31/covertype)"
    credit = "J. Blackard, D. Dean and C. Anderson; copyright Jock A. Blackard and Colorado State University"
    metric = "ber"
    files = (
        SourceFile(
            "sylva/covtype.data",
            "0a9371cef7c964b5475d6053cc3e0894a5aa6f65ad1ed3ecb01c45aa96217945",
            "https://raw.githubusercontent.com/semnan-university-ai/Covertype/"
            "24c5cdae0457e479f5848ffce59e4facf3cb74fc/Covertype.csv",
            (SourceFile("sylva/covtype.data.gz", "d9ee0a9505e98890bdc1a4b458340bb5d059698ff98b721e87160a4b565db877"),),
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        import pandas as pd

        plots, ponderosa = _read_plots(paths[0])
        patterns = _draw_patterns(ponderosa, split)
        matrix, y = plots[patterns].reshape(len(patterns), -1), ponderosa[patterns[:, 0]].astype(np.int64)

        def part(rows: Array) -> Examples:
            if track == plugin.AGNOSTIC:
                return Examples(anonymous(matrix[rows], split), y[rows], n_classes=2)
            return Examples(named(pd.DataFrame(matrix[rows, : len(_COLUMNS)], columns=_COLUMNS)), y[rows], n_classes=2)

        train, test = stratified_draw(y, _TRAINING_ROWS, split)
        return Split(part(train), part(test), _CLASSES)


class OriginalSylva(plugin.Dataset):
    name = "sylva-2007"
    paired = False
    title = "The 2007 challenge's own SYLVA; only the prior track has its validation part"
    size = "13,086 training and 1,309 test pairs of plots; 108 columns, or 216 on the agnostic track"
    source = "IJCNN 2007 Agnostic Learning vs. Prior Knowledge challenge"
    credit = f"{ORGANISERS}; {Sylva.credit}"
    metric = "ber"
    files = (
        SourceFile(
            "sylva/sylva_prior.arff",
            "7ca6611d9dff1fbf526f39c9a9889072cd0d5787fe0e77aae82eb6dea031b935",
            f"{ARFF_MIRROR}/sylva_prior.arff",
        ),
        SourceFile(
            "sylva/sylva_train.data",
            "32aac71d8170cee804616ca722b56072e1e25cf5946362c1ddaa7bd3b5017a47",
            f"{MIRROR}/sylva/sylva_train.data",
            (
                SourceFile(
                    "sylva/sylva_train.data.gz", "fe85e067f6a7cd05a4b22cb130665780ba538fd16ad19fc4cb678fb044401761"
                ),
            ),
        ),
        SourceFile(
            "sylva/sylva_train.labels",
            "4095b07351e693973c8d6dd44b03df9102c63ac9e410e3f30c2581fe501056e4",
            f"{MIRROR}/sylva/sylva_train.labels",
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        notices = ("sylva-2007 has one split, the challenge's, which every --split gives.",) if split else ()
        if track == plugin.AGNOSTIC:
            train = Examples(
                {"features": View(plugin.VECTORS, read_data(paths[1]))}, read_labels(paths[2]), n_classes=2
            )
            unpaired = (
                "The agnostic files of sylva-2007 lack the validation part and list the training rows in another "
                "order, so its tracks cannot be compared. Those of sylva can."
            )
            return Split(train, None, _CLASSES, (*notices, unpaired))
        table, y = read_arff(paths[0])
        examples = Examples(named(table.set_axis(_COLUMNS, axis=1)), y, n_classes=2)
        return Split(examples[:_TRAINING_ROWS], examples[_TRAINING_ROWS:], _CLASSES, notices)


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Sylva(), OriginalSylva()]
