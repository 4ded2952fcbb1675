"""The molecule preprocessors, against RDKit and brute force."""

from collections import Counter

import numpy as np
import pytest
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator
from scipy import sparse

from automlk import plugin
from automlk.plugin.registry import Registry
from automlk_plugins.preprocessors._vocabulary import count_lists, in_vocabulary, learn_vocabulary

MOLECULES = [
    "CC(=O)Oc1ccccc1C(=O)O",
    "CN1CCC[C@H]1c1cccnc1",
    "C12C3C4C1C5C2C3C45",
    "C1CC1C#N",
    "[Na+]",
    "CC(=O)[O-].[Na+]",
    "N->[Pt](<-N)(Cl)Cl",
    "O=S(=O)(O)c1ccc2ccccc2c1N=Nc1ccccc1",
    "CCCCCCCCCCCCCCCCO",
    "[2H]OC",
    "*CC",
    "[H][H]",
]
ENCODINGS = [
    "atom-pairs",
    "descriptors",
    "molecule-bits",
    "morgan-bits",
    "morgan-counts",
    "path-counts",
    "path-fingerprint",
]
REGISTRY = Registry.discover()


def examples_of(smiles):
    return plugin.Examples({"x": plugin.View(plugin.MOLECULES, np.array(smiles, object))})


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def trained(name, smiles, **options):
    """The training rows' features, and the function that gives those of new rows."""
    step = REGISTRY.get("preprocessor", name).with_options(**options)
    state, examples = step.train(examples_of(smiles), "x", plugin.Context())
    return dense(examples.views["x"].data), lambda new: dense(step.transform(state, np.array(new, object)))


def products(histograms):
    return np.array([[sum(a[key] * b.get(key, 0) for key in a) for b in histograms] for a in histograms])


def walk_paths(smiles):
    found = Counter()

    def extend(atom, seen, labels):
        labels = (*labels, f"{atom.GetSymbol()}{atom.GetIsAromatic()}")
        found[min(labels, labels[::-1])] += 0.5 if seen else 1
        for bond in atom.GetBonds() if len(seen) < 6 else ():
            if (other := bond.GetOtherAtom(atom)).GetIdx() not in seen:
                extend(other, {*seen, atom.GetIdx()}, (*labels, str(bond.GetBondTypeAsDouble())))

    for start in Chem.MolFromSmiles(smiles).GetAtoms():
        extend(start, set(), ())
    return found


def test_path_counts_give_the_histogram_kernel():
    # Enough copies to fill more than one batch.
    X, _ = trained("path-counts", MOLECULES * 7)
    assert np.array_equal(X @ X.T, np.tile(products([walk_paths(smiles) for smiles in MOLECULES]), (7, 7)))


@pytest.mark.parametrize(
    ("name", "options", "generator"),
    [
        ("atom-pairs", {}, rdFingerprintGenerator.GetAtomPairGenerator(maxDistance=10)),
        ("morgan-counts", {}, rdFingerprintGenerator.GetMorganGenerator(radius=2)),
        ("morgan-counts", {"radius": 3}, rdFingerprintGenerator.GetMorganGenerator(radius=3)),
    ],
)
def test_counts_equal_rdkits(name, options, generator):
    X, _ = trained(name, MOLECULES, **options)
    prints = [generator.GetSparseCountFingerprint(Chem.MolFromSmiles(smiles)) for smiles in MOLECULES]
    assert np.array_equal(X @ X.T, products([counts.GetNonzeroElements() for counts in prints]))


def test_unseen_substructures_count_against_a_new_molecule():
    X, transform = trained("morgan-bits", MOLECULES[:2])
    new = transform(MOLECULES[2:])
    shared = new @ X.T
    generator = rdFingerprintGenerator.GetMorganGenerator(radius=2)
    prints = [generator.GetSparseFingerprint(Chem.MolFromSmiles(smiles)) for smiles in MOLECULES]
    expected = [DataStructs.BulkTanimotoSimilarity(bits, prints[:2]) for bits in prints[2:]]
    assert shared / (new.sum(axis=1)[:, None] + X.sum(axis=1) - shared) == pytest.approx(np.array(expected))


def test_a_row_with_more_unseen_ids_than_spare_columns_keeps_its_total():
    state = learn_vocabulary(count_lists([np.array([5, 5, 9])]))
    row = in_vocabulary(state, count_lists([np.arange(1000)])).toarray()[0]
    assert (list(row[:2]), row.sum()) == ([1, 1], 1000)


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_row_depends_on_its_structure_alone(name):
    X, transform = trained(name, MOLECULES)
    assert np.isfinite(X).all()
    rewritten = [Chem.MolToRandomSmilesVect(Chem.MolFromSmiles(smiles), 1, randomSeed=1)[0] for smiles in MOLECULES]
    assert np.vstack([transform([smiles]) for smiles in rewritten]) == pytest.approx(X)


@pytest.mark.parametrize("name", ENCODINGS)
def test_training_on_a_lone_ion_still_encodes_new_molecules(name):
    X, transform = trained(name, ["[Na+]"])
    new = transform(MOLECULES)
    assert new.shape == (len(MOLECULES), X.shape[1])
    assert np.isfinite(new).all()
    assert new[0].any()


@pytest.mark.parametrize(("name", "width"), [("path-fingerprint", 1024), ("molecule-bits", 2048)])
def test_a_substructures_bits_are_among_the_molecules(name, width):
    (part, whole), _ = trained(name, ["c1ccccc1C(=O)O", MOLECULES[0]])
    assert (len(whole), set(whole)) == (width, {0, 1})
    assert (part <= whole).all()
    assert 0 < part.sum() < whole.sum()


def test_strip_salts_keeps_the_largest_fragment():
    stripped, _ = trained("strip-salts", ["CC(=O)[O-].[Na+]", "Cl.c1cc[nH]c1", "CCO", "CO.CN", "CN.CO"])
    assert list(stripped) == ["CC(=O)[O-]", "c1cc[nH]c1", "CCO", "CO", "CO"]


def test_strip_salts_is_searched_only_where_there_are_salts():
    step = REGISTRY.get("preprocessor", "strip-salts")
    pure, salted = examples_of(["CCO"]), examples_of(["CCO", "CN.Cl"])
    assert step.promise(pure, pure.views["x"]) == 0 < step.promise(salted, salted.views["x"]) < 1


def test_an_unreadable_smiles_is_named():
    with pytest.raises(plugin.InputError, match=r"'C1CC'"):
        trained("morgan-counts", ["C1CC"])
