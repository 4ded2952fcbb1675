"""Unbranched paths through a molecule, such as C-C=O: counted in full, or folded into bits."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.plugin import Array, Examples, State, View
from automlk_plugins.preprocessors._vocabulary import Counter, count_ids, presence, scramble
from automlk_plugins.preprocessors.molecules._structures import Graph, graph, kept_on_disk

_MOST_BONDS = 6
# Molecules whose paths are grown together: enough to hide NumPy's overhead, few enough to stay in cache.
_BATCH = 64
_BASE = 0xD6E8FEB86659FD93


@kept_on_disk
def path_bags(smiles: Array) -> sparse.csr_array:
    """For each molecule, how often each sequence of atoms and bonds occurs on a path that repeats no atom."""
    graphs = plugin.parallel_map(graph, smiles)
    batches = (graphs[start : start + _BATCH] for start in range(0, len(graphs), _BATCH))
    return sparse.vstack([_count_paths(batch) for batch in batches], format="csr")


def _count_paths(graphs: Sequence[Graph]) -> sparse.csr_array:
    """The molecules are walked as the pieces of one graph."""
    sizes = [len(piece.atoms) for piece in graphs]
    atoms, starts, ends, orders = (np.concatenate(field) for field in zip(*graphs, strict=True))
    offsets = np.repeat(np.cumsum(sizes) - sizes, [len(piece.starts) for piece in graphs])
    levels = _paths(Graph(atoms, starts + offsets, ends + offsets, orders))
    last_atoms, hashes = (np.concatenate(field) for field in zip(*levels, strict=True))
    molecule_of = np.repeat(np.arange(len(graphs)), sizes)
    return count_ids(molecule_of[last_atoms], scramble(hashes), len(graphs))


def _paths(whole: Graph) -> Iterator[tuple[Array, Array]]:
    """For 0, 1, 2... bonds: one end atom and the hash of each path.

    All paths grow by one bond at a time, from both ends. A path's labels l₀…lₖ (atom, bond, atom...) are hashed
    as Σ lᵢ Bᵏ⁻ⁱ and as Σ lᵢ Bⁱ, modulo 2⁶⁴, and the smaller is the same whichever way the path is read.
    """
    atom_labels, bond_labels = scramble(whole.atoms), scramble(-whole.orders.astype(np.int64))
    base = np.uint64(_BASE)
    forward_steps = bond_labels * base + atom_labels[whole.ends]
    backward_steps = bond_labels + atom_labels[whole.ends] * base
    degrees = np.bincount(whole.starts, minlength=len(whole.atoms))
    first_bonds = np.cumsum(degrees) - degrees

    visited, forward, backward = [np.arange(len(whole.atoms))], atom_labels, atom_labels
    yield visited[0], forward
    for length in range(1, _MOST_BONDS + 1):
        branches = degrees[visited[-1]]
        parents = np.repeat(np.arange(len(branches)), branches)
        bonds = np.arange(len(parents)) + (first_bonds[visited[-1]] - np.cumsum(branches) + branches)[parents]
        reached = whole.ends[bonds]
        is_new = np.ones(len(parents), bool)
        for earlier in visited[:-1]:
            is_new &= earlier[parents] != reached
        kept = np.flatnonzero(is_new)
        parents, bonds = parents[kept], bonds[kept]

        visited = [earlier[parents] for earlier in visited] + [reached[kept]]
        forward = forward[parents] * _base_to(2) + forward_steps[bonds]
        backward = backward[parents] + backward_steps[bonds] * _base_to(2 * length - 1)
        once = np.flatnonzero(visited[0] < visited[-1])
        yield visited[-1][once], np.minimum(forward[once], backward[once])


def _base_to(power: int) -> np.uint64:
    return np.uint64(pow(_BASE, power, 1 << 64))


class PathCounts(Counter):
    """The histogram of paths of up to six bonds. Under the linear kernel it gives Cawley and Talbot's kernel."""

    name = "path-counts"
    accepts = plugin.MOLECULES
    prior = True

    def bags(self, X: Array) -> sparse.csr_array:
        return path_bags(X)


class _FoldedPaths(plugin.Preprocessor):
    """Each path sets the bit numbered by its hash, modulo `width`."""

    accepts = plugin.MOLECULES
    gives = plugin.COUNTS
    width: int

    def promise(self, examples: Examples, view: View) -> float:
        return 0.2

    def transform(self, state: State, X: Array) -> sparse.csr_array:
        bags = path_bags(X)
        parts = (bags.data, (bags.indices % self.width).astype(np.int32), bags.indptr.astype(np.int32))
        folded = sparse.csr_array(parts, shape=(len(X), self.width))
        folded.sum_duplicates()
        return presence(folded)


class PathFingerprint(_FoldedPaths):
    """A 1,024-bit hashed fingerprint, of the sort that Cawley and Talbot took from ChemAxon."""

    name = "path-fingerprint"
    prior = True
    width = 1024


class MoleculeBits(_FoldedPaths):
    """The anonymous bits that the agnostic track sees in place of a molecule."""

    name = "molecule-bits"
    plain = True
    width = 2048


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [PathCounts(), PathFingerprint(), MoleculeBits()]
