"""SMILES: telling them from other text, their canonical form, and their scaffolds."""

import re
from collections.abc import Sequence
from typing import Any, Final

import numpy as np

from automlk.data import limits
from automlk.numerics.processes import parallel_map
from automlk.numerics.products import Array

_SHAPE: Final = re.compile(r"(?:Cl|Br|[BCNOPSFI*]|[bcnops]|\[[^\]\s]{1,20}\]|(?<=.)[-=#$:/\\.()%\d<>~])+")
# The extension block of a CXSMILES is the one thing that may follow a space.
_EXTENSION: Final = re.compile(r" \|[^|]*\|$")


def has_smiles_shape(text: str) -> bool:
    """A quick test, without RDKit, that ordinary words fail."""
    return len(text) <= limits.SMILES_LENGTH and bool(_SHAPE.fullmatch(_EXTENSION.sub("", text)))


def _parsed(smiles: str) -> Any:
    from rdkit import Chem, rdBase

    with rdBase.BlockLogs():
        return Chem.MolFromSmiles(smiles)


def canonical(text: str) -> tuple[str, str]:
    """(the canonical SMILES, ""), or ("", why the text is not a molecule)."""
    from rdkit import Chem

    if len(text) > limits.SMILES_LENGTH:
        return "", f"is over the limit of {limits.SMILES_LENGTH:,} characters for a SMILES"
    # RDKit would read the part before a space or a foreign letter, and so some other molecule.
    if len(_EXTENSION.sub("", text).split()) > 1:
        return "", "has a space inside"
    molecule = _parsed(text) if text.isascii() and text.isprintable() else None
    if molecule is not None and molecule.GetNumAtoms():
        smiles = Chem.MolToSmiles(molecule)
        if smiles == text or _parsed(smiles) is not None:
            return smiles, ""
    return "", "is not a valid SMILES"


def _scaffold(smiles: str) -> str:
    from rdkit import Chem
    from rdkit.Chem.Scaffolds import MurckoScaffold

    return Chem.MolToSmiles(MurckoScaffold.GetScaffoldForMol(_parsed(smiles)), isomericSmiles=False) or smiles


def scaffold_groups(molecules: Sequence[str] | Array) -> Array:
    """A group number for each Bemis-Murcko scaffold. A molecule without a ring is a group of its own."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(scaffold, len(numbers)) for scaffold in parallel_map(_scaffold, molecules)])
