"""A Weisfeiler-Lehman kernel on molecules, in its optimal-assignment form."""

from collections import Counter
from functools import lru_cache

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Values


@lru_cache(maxsize=20_000)
def atom_labels(smiles: str, depth: int) -> Array:
    """(depth + 1, atoms): in row h, a hash of all that lies within h bonds of each atom.

    Equal labels are numbered apart, so two molecules share as many as the one with fewer has.
    """
    from rdkit import Chem  # Here, because every automlk command imports every plugin.

    molecule = Chem.MolFromSmiles(smiles)
    atoms = list(molecule.GetAtoms())
    bonds = [[(int(b.GetBondType()), b.GetOtherAtomIdx(atom.GetIdx())) for b in atom.GetBonds()] for atom in atoms]
    # Charges are shifted because Python hashes −1 as it does −2.
    labels = [hash((atom.GetAtomicNum(), atom.GetFormalCharge() + 8, atom.GetIsAromatic())) for atom in atoms]
    rounds = []
    for _ in range(depth + 1):
        rounds.append([hash((label, copy)) for label, count in Counter(labels).items() for copy in range(count)])
        labels = [
            hash((label, *sorted((order, labels[other]) for order, other in around)))
            for label, around in zip(labels, bonds, strict=True)
        ]
    return np.array(rounds, np.int64)


def overlaps(A: Array, B: Array, depth: int) -> Array:
    """C (depth + 1, m, n): the labels of round h that two molecules share, over √(the product of their sizes)."""
    labels = [atom_labels(smiles, depth) for smiles in (*A, *B)]
    sizes = np.array([molecule.shape[1] for molecule in labels])
    rows = np.repeat(np.arange(len(labels)), sizes)
    C = np.empty((depth + 1, len(A), len(B)))
    for h, of_round in enumerate(np.hstack(labels)):
        _, columns = np.unique(of_round, return_inverse=True)
        present = sparse.csr_array((1 / np.sqrt(sizes[rows]), (rows, columns)))
        C[h] = plugin.inner_products(present[: len(A)], present[len(A) :])
    return C


class WeisfeilerLehman(plugin.Kernel):
    """k = Σₕ wₕ Cₕ, with wₕ = decayʰ / Σ decayʰ."""

    name = "weisfeiler-lehman"
    accepts = plugin.MOLECULES
    prior = True
    depth = plugin.Choice(3, 5)

    def parameters(self, X: Array) -> dict[str, plugin.Parameter]:
        if not isinstance(self.depth, int) or not 0 <= self.depth <= 10:
            raise plugin.InputError(f"The depth of {self.name} is a whole number from 0 to 10, not {self.depth!r}.")
        return {"decay": plugin.Positive(1.0, low=0.05, high=20)}

    def _weights(self, p: Values) -> Array:
        powers = p["decay"] ** np.arange(self.depth + 1)
        return powers / powers.sum()

    def matrix(self, p: Values, A: Array, B: Array) -> Array:
        return np.tensordot(self._weights(p), overlaps(A, B, self.depth), 1)

    # The rest is optional, and only makes it faster.

    def diagonal(self, p: Values, A: Array) -> Array:
        return np.ones(len(A))

    def prepare(self, X: Array) -> plugin.Prepared:
        C, h = overlaps(X, X, self.depth), np.arange(self.depth + 1)

        def at(p: Values) -> tuple[Array, plugin.Pullback]:
            w = self._weights(p)
            d_w = w * (h - w @ h) / p["decay"]
            return np.tensordot(w, C, 1), lambda G: {"decay": d_w @ np.tensordot(C, G, 2)}

        return at


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return [WeisfeilerLehman()]
