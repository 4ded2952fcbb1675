"""Dropping counter-ions and solvent."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors.molecules._structures import parse


def _largest_fragment(smiles: str) -> str:
    from rdkit import Chem

    if "." not in smiles:
        return smiles
    fragments = Chem.GetMolFrags(parse(smiles), asMols=True, sanitizeFrags=False)
    # The SMILES breaks ties, so the order in which fragments were written does not matter.
    return str(max((fragment.GetNumHeavyAtoms(), Chem.MolToSmiles(fragment)) for fragment in fragments)[1])


class StripSalts(plugin.Preprocessor):
    """Keeps the fragment with the most heavy atoms."""

    name = "strip-salts"
    accepts = plugin.MOLECULES
    gives = plugin.MOLECULES
    prior = True

    def promise(self, examples: Examples, view: View) -> float:
        has_salts = view.kind == plugin.MOLECULES and any("." in smiles for smiles in view.data)
        return 0.3 if has_salts else 0.0

    def transform(self, state: State, X: Array) -> Array:
        return np.array(plugin.parallel_map(_largest_fragment, X), object)


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [StripSalts()]
