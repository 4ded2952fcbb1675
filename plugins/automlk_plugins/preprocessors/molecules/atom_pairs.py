"""Carhart's atom pairs: two atom types and the number of bonds between them."""

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array
from automlk_plugins.preprocessors._vocabulary import Counter, count_lists
from automlk_plugins.preprocessors.molecules._structures import atoms_of, kept_on_disk, parse

_FURTHEST = 10
# The layout of an id is RDKit's: the larger type, the smaller, the distance.
_TYPE_BITS, _DISTANCE_BITS = 9, 5


def _pairs(smiles: str) -> Array:
    """One id for each pair. This is several times faster than RDKit's generator, with the same counts."""
    from rdkit import Chem
    from rdkit.Chem import rdMolDescriptors

    molecule = parse(smiles)
    types = np.array([rdMolDescriptors.GetAtomPairAtomCode(atom) for atom in atoms_of(molecule)], np.int32)
    distances = Chem.GetDistanceMatrix(molecule)
    ranks = np.argsort(np.argsort(types))
    larger, smaller = np.nonzero((distances <= _FURTHEST) & (ranks[:, None] > ranks))
    both = types[larger] << _TYPE_BITS | types[smaller]
    return both << _DISTANCE_BITS | distances[larger, smaller].astype(np.int32)


@kept_on_disk
def _bags(smiles: Array) -> sparse.csr_array:
    return count_lists(plugin.parallel_map(_pairs, smiles))


class AtomPairs(Counter):
    """Counts of pairs at most ten bonds apart. A type is an element with its neighbours and π electrons."""

    name = "atom-pairs"
    accepts = plugin.MOLECULES
    prior = True

    def bags(self, X: Array) -> sparse.csr_array:
        return _bags(X)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [AtomPairs()]
