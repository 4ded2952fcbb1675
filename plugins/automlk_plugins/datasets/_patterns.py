"""What the sets of the 2007 challenge share: the form of their agnostic track, and their ARFF files."""

import io
from pathlib import Path
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, View

#: Holds ada_prior.arff and sylva_prior.arff.
ARFF_MIRROR = (
    "https://raw.githubusercontent.com/Undin/RecommenderSystem/e9d6f3233a47ebea93f1516f4cea35df856ab77a/datasets"
)


def anonymous(matrix: Array, seed: int) -> dict[str, View]:
    """The views of an agnostic track: the columns of `matrix` (n, d), unnamed and in a random order."""
    order = np.random.default_rng(seed).permutation(matrix.shape[1])
    return {"features": View(plugin.VECTORS, matrix.take(order, axis=1).astype(np.float64))}


def named(table: Any) -> dict[str, View]:
    """The views of a prior track whose data are a DataFrame."""
    table = table.astype(dict.fromkeys(table.select_dtypes("number"), np.float64))
    return {"table": View(plugin.TABLE, table, tuple(table.columns))}


def thousand_levels(shares: Array) -> Array:
    """Numbers from 0 to 1 as whole numbers from 0 to 999, with halves rounded up as the organisers did."""
    return np.floor(999 * shares + 0.5).astype(np.int16)


def read_arff(path: Path) -> tuple[Any, Array]:
    """The feature columns as a DataFrame, and the last column as class numbers: 0 for −1 and 1 for +1."""
    import pandas as pd

    header, _, rows = path.read_text(encoding="latin-1").partition("\n@data")
    names = [line.split()[1] for line in header.splitlines() if line.startswith("@attribute")]
    table = pd.read_csv(io.StringIO(rows), names=names, comment="%", na_values="?")
    return table[names[:-1]], (table[names[-1]] > 0).to_numpy(np.int64)
