"""Parsed molecules, shared by all the preprocessors that describe one block of rows."""

import hashlib
from collections.abc import Callable
from functools import cache, lru_cache, wraps
from pathlib import Path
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


def kept_on_disk(featurise: Callable[..., Any]) -> Callable[..., Any]:
    """Caches `featurise(smiles, *options)` between searches, until RDKit or the code that it may call changes."""

    @wraps(featurise)
    def kept(smiles: Any, *options: int) -> Any:
        version = f"{featurise.__module__}.{featurise.__name__}{options} {_version(featurise.__code__.co_filename)}"
        return plugin.cached_on_disk(lambda strings: featurise(strings, *options), smiles, version)

    return kept


@cache
def _version(file: str) -> str:
    import rdkit

    here = Path(__file__)
    sources = b"".join(path.read_bytes() for path in (Path(file), here, here.parents[1] / "_vocabulary.py"))
    return f"{rdkit.__version__} {hashlib.sha256(sources).hexdigest()}"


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
