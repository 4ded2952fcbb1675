"""Morgan's circular substructures (ECFP): each atom with its surroundings out to a radius, unfolded."""

from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, View
from automlk_plugins.preprocessors._vocabulary import Counter, count_lists, presence
from automlk_plugins.preprocessors.molecules._structures import CACHED_MOLECULES, kept_on_disk, parse


@cache
def _generator(radius: int) -> Any:
    from rdkit.Chem import rdFingerprintGenerator

    return rdFingerprintGenerator.GetMorganGenerator(radius=radius)


@lru_cache(CACHED_MOLECULES)
def _substructures(radius: int, smiles: str) -> tuple[Array, Array]:
    """Their ids, and the count of each."""
    counts = _generator(radius).GetSparseCountFingerprint(parse(smiles)).GetNonzeroElements()
    return np.fromiter(counts, np.int64), np.fromiter(counts.values(), np.int32)


@kept_on_disk
def _bags(smiles: Array, radius: int) -> sparse.csr_array:
    ids, counts = zip(*plugin.parallel_map(partial(_substructures, radius), smiles), strict=True)
    return count_lists(ids, counts)


class MorganCounts(Counter):
    """How often each circular substructure occurs."""

    name = "morgan-counts"
    accepts = plugin.MOLECULES
    prior = True
    radius = plugin.Choice(2, 3, 1)

    def promise(self, examples: Examples, view: View) -> float:
        # The best single description of molecules, so a search of one trial should get it.
        return 1.05

    def bags(self, X: Array) -> sparse.csr_array:
        return _bags(X, self.radius)


class MorganBits(MorganCounts):
    """Whether each circular substructure occurs."""

    name = "morgan-bits"

    def promise(self, examples: Examples, view: View) -> float:
        return 1.0

    def bags(self, X: Array) -> sparse.csr_array:
        return presence(super().bags(X))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [MorganCounts(), MorganBits()]
