"""Parsed molecules, shared by all the preprocessors that describe one block of rows."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from automlk import plugin
from automlk.plugin import Array

#: Molecules that each cache holds: a block of new rows, or a training set of modest size.
CACHED_MOLECULES = 4096


class Graph(NamedTuple):
    """A molecule without its hydrogens. Each bond is listed in both directions, in order of its first atom."""

    #: (atoms,) twice the atomic number, plus 1 if aromatic.
    atoms: Array
    #: (2 × bonds,) each: the first atom, the second, and twice the bond order (3 if aromatic).
    starts: Array
    ends: Array
    orders: Array


@lru_cache(CACHED_MOLECULES)
def parse(smiles: str) -> Any:
    """RDKit's molecule, which callers must not change."""
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        molecule = Chem.MolFromSmiles(smiles)
    if molecule is None:
        raise plugin.InputError(f"RDKit cannot read the SMILES {smiles!r}. Correct it, or remove its row.")
    return molecule


def atoms_of(molecule: Any) -> list[Any]:
    # Faster than iterating over GetAtoms(), which RDKit does in Python.
    return list(map(molecule.GetAtomWithIdx, range(molecule.GetNumAtoms())))


@lru_cache(CACHED_MOLECULES)
def graph(smiles: str) -> Graph:
    from rdkit import Chem

    molecule = parse(smiles)
    atoms = np.array([2 * atom.GetAtomicNum() + atom.GetIsAromatic() for atom in atoms_of(molecule)], np.int16)
    orders = Chem.GetAdjacencyMatrix(molecule, useBO=True)
    # A dative bond has an order in one direction only.
    orders = np.maximum(orders, orders.T)
    starts, ends = np.nonzero(orders)
    return Graph(atoms, starts, ends, (2 * orders[starts, ends]).astype(np.int8))
