"""The formats other than delimited text."""

import gzip
import os
from pathlib import Path

import numpy as np
import pytest
from rdkit import Chem
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

from automlk.data import read_test
from automlk.errors import InputError

X = np.random.default_rng(0).integers(0, 4, (12, 5)) * np.array([1, 1, 0.5, 1, 1])
Y = np.array([-1, 1] * 6)
ARFF = """% A comment
@RELATION trial
@attribute 'dose, mg' numeric
@attribute site {1, 2,'far away'}
@attribute class {no,yes} % the outcome
@data
1.5, 1, no
?,'far away',yes % remark
{0 2.5, 1 'far away', 2 yes}
{1 2}
"""


def only_view(examples):
    (view,) = examples.views.values()
    return view.kind, view.data.toarray() if sparse.issparse(view.data) else view.data


def challenge(folder, kind):
    """A folder of the challenge, and the matrix that both its parts hold."""
    matrix = {"non-sparse": X, "sparse-binary": X > 1, "sparse-integer": X}[kind] * np.r_[np.ones(11), 0][:, None]
    word = {"non-sparse": "{1:g}", "sparse-binary": "{0}", "sparse-integer": "{0}:{1:g}"}[kind]
    text = "".join(
        "".join(word.format(j, value) + " " for j, value in enumerate(row, 1) if value or kind == "non-sparse") + "\n"
        for row in matrix
    )
    for part in ("train", "valid"):
        (folder / f"toy_{part}.data").write_text(text)
        (folder / f"toy_{part}.labels").write_text("".join(f"{label}\n" for label in Y))
    totals = f"Train\t6\t6\t12\t{matrix.sum():.2f}\r\n"
    (folder / "toy.param").write_text(f"Data type: {kind}\r\nNumber of features: 5\r\n{totals}")
    return matrix


def test_an_old_workbook(reader):
    table = reader.train(Path(__file__).with_name("old_workbook.xls")).train.examples.views["table"].data
    assert table.to_numpy().tolist() == [[row + 0.5, row + 10, row < 2] for row in range(6)]


def test_arff_dense_and_sparse(reader):
    training = reader.train(ARFF, None, "trial.arff")
    table = training.train.examples.views["table"].data.fillna({"dose, mg": -1})
    assert table.to_dict("list") == {"dose, mg": [1.5, -1, 2.5, 0], "site": ["1", "far away", "far away", "2"]}
    assert training.train.examples.y.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_keeps_its_numbering_for_new_rows(reader, zero_based):
    dump_svmlight_file(X, Y, str(path := reader.folder / "rows.txt"), zero_based=zero_based)
    training = reader.train(path, None)
    assert only_view(training.train.examples)[0] == "counts"
    assert np.array_equal(only_view(training.train.examples)[1], X)
    block = reader.block(training, f"{2 - zero_based}:7 99:1\n", "new.svm")
    assert only_view(block.examples)[1].tolist() == [[0, 7, 0, 0, 0]]


def test_libsvm_names_a_bad_line_and_refuses_a_huge_width(reader):
    with pytest.raises(InputError, match="Line 3 of"):
        reader.train("1 1:2\n-1 2:1\n1 3:x\n-1 1:1\n", None, "a.svm")
    with pytest.raises(InputError, match="limit of 20,000,000 columns"):
        reader.train("1 1:2\n-1 2000000000:1\n", None, "a.svm")


@pytest.mark.parametrize(
    ("name", "arrays", "target"),
    [
        ("a.npz", {"X": X, "y": Y}, None),
        ("a.npz", {"spectra": X, "kind": Y.astype(str), "batch": Y * 0}, "kind"),
        ("a.npz", {"arr_0": np.c_[X, Y]}, "last"),
        ("a.mat", {"X": X, "Y": Y}, None),
        ("a.mat", {"fea": sparse.csc_array(X.T), "gnd": Y}, None),
    ],
)
def test_array_files(reader, name, arrays, target):
    path = reader.folder / name
    np.savez(path, **arrays) if name.endswith("npz") else io.savemat(path, arrays)
    training = reader.train(path, target)
    assert np.array_equal(only_view(training.train.examples)[1], X)
    assert training.train.examples.y.tolist() == [0, 1] * 6
    assert np.array_equal(only_view(reader.block(training, path).examples)[1], X)
    assert read_test(path, training.schema, print).examples.y.tolist() == [0, 1] * 6


def test_pickles_in_an_npz_are_not_loaded(reader):
    np.savez(path := reader.folder / "a.npz", X=X, y=Y.astype(object))
    with pytest.raises(InputError, match="Python objects"):
        reader.train(path, None)


def test_smiles_files_and_sdf_give_the_molecules_of_the_table(reader, assay):
    plain = reader.train(assay)
    molecules = only_view(plain.train.examples)[1].tolist()
    with Chem.SDWriter(sdf := reader.folder / "set.sdf") as writer:
        for name, smiles, y in assay.itertuples(index=False):
            molecule = Chem.MolFromSmiles(smiles)
            molecule.SetProp("_Name", name)
            molecule.SetProp("y", f">{y}" if name == "M3" else str(y))
            writer.write(molecule)
    reader.write(assay[["compound", "y"]][::-1], "named.labels.csv")
    columns = assay[["smiles", "compound", "y"]]
    for path, target in (
        (sdf, "y"),
        (reader.write(columns.to_csv(sep=" ", index=False), "header.smi"), "y"),
        (reader.write(columns.to_csv(sep="\t", index=False, header=False), "bare.smi"), "last"),
        (reader.write(columns.iloc[:, :2].to_csv(sep=" ", index=False, header=False), "named.smi"), None),
    ):
        training = reader.train(path, target)
        assert list(training.train.examples.views) == ["smiles"]
        assert only_view(training.train.examples)[1].tolist() == molecules
        assert training.train.examples.y.tolist() == assay.y.tolist()
        assert read_test(path, training.schema, print).examples.y.tolist() == assay.y.tolist()
        block = reader.block(plain, path)
        assert only_view(block.examples)[1].tolist() == molecules
        assert block.identifiers.iloc[:, 0].tolist() == assay.compound.tolist()


def test_a_broken_sdf_record_keeps_its_row(reader, assay):
    good = Chem.MolToMolBlock(Chem.MolFromSmiles("CCO")) + "$$$$\n"
    block = reader.block(reader.train(assay), good + "junk\n\n\nM  END\n$$$$\n" + good, "new.sdf")
    assert block.usable.tolist() == [True, False, True]


def test_fasta_with_a_label_table(reader):
    fasta = reader.write("".join(f">s{row} a gene\nacgu\n{'T' * row}\n" for row in range(7)), "genes.fasta")
    with pytest.raises(InputError, match="--labels"):
        reader.train(fasta, None)
    labels = reader.write("site,id\n" + "".join(f"{'ab'[row % 2]},s{row}\n" for row in range(5, -1, -1)), "any.csv")
    training = reader.train(fasta, None, labels=labels)
    assert only_view(training.train.examples)[1].tolist() == ["ACGT" + "T" * row for row in range(6)]
    assert training.train.examples.y.tolist() == [0, 1] * 3
    assert "line 19 (no label)" in reader.said
    assert reader.block(training, ">n1\nACGT\n>n2\nMEEPQ\n", "new.fa").usable.tolist() == [True, False]
    labels.rename(reader.folder / "genes.labels.csv")
    assert len(reader.train(fasta, "site").train.examples) == 6


@pytest.mark.parametrize("kind", ["non-sparse", "sparse-binary", "sparse-integer"])
def test_challenge_folders(reader, kind):
    matrix = challenge(reader.folder, kind)
    data = reader.folder / "toy_train.data"
    reader.write(gzip.compress(data.read_bytes()), "toy_train.data.gz")
    data.unlink()
    training = reader.train(reader.folder, None)
    for part in (training.train, training.test):
        assert only_view(part.examples)[0] == ("vectors" if kind == "non-sparse" else "counts")
        assert np.array_equal(only_view(part.examples)[1], matrix)
        assert part.examples.y.tolist() == [0, 1] * 6
    assert "damaged" not in reader.said


def damaged(content, rng):
    start = int(rng.integers(len(content)))
    junk = [b"", b"\n", b"-", b"9" * 30, b":", b"\xff\x00", b"e", b" 0 ", b"nan", b'"', b"#", rng.bytes(4)]
    rest = b"" if rng.random() < 0.15 else content[start + int(rng.integers(4)) :]
    return content[:start] + junk[rng.integers(len(junk))] + rest


@pytest.mark.parametrize("kind", ["non-sparse", "sparse-binary", "sparse-integer"])
def test_a_damaged_challenge_folder_is_refused_reported_or_harmless(reader, kind):
    rng, refusals = np.random.default_rng(0), 0
    for _ in range(120):
        matrix = challenge(reader.folder, kind)
        victim = reader.folder / rng.choice(["toy_train.data", "toy_train.labels", "toy.param"])
        victim.write_bytes(damaged(victim.read_bytes(), rng))
        reader.notices.clear()
        try:
            examples = reader.train(reader.folder / "toy_train.data", None).train.examples
        except InputError as error:
            assert "seems damaged" not in str(error)
            refusals += 1
        else:
            # The check-sum is all that the format offers, so it cannot show an entry that has changed column.
            assert reader.notices or np.nansum(only_view(examples)[1]) == matrix.sum()
    assert refusals > 30


@pytest.mark.parametrize("name", ["a.csv", "a.arff", "a.parquet", "a.smi"])
def test_other_damaged_files_never_end_in_a_traceback(reader, mixed, assay, name):
    content, target = {
        "a.csv": (mixed[:8].to_csv().encode(), "y"),
        "a.arff": (ARFF.encode(), None),
        "a.parquet": (mixed[:8].to_parquet(), "y"),
        "a.smi": (assay[["smiles", "y"]][:6].to_csv(sep=" ", index=False, header=False).encode(), "last"),
    }[name]
    training, rng, refusals = reader.train(content, target, name), np.random.default_rng(0), 0
    for _ in range(40):
        broken = damaged(damaged(content, rng) + b" ", rng)
        try:
            reader.block(training, broken, name)
            reader.train(broken, target, name)
        except InputError:
            refusals += 1
    assert refusals


@pytest.mark.parametrize(
    ("file", "target", "image", "view", "classes"),
    [
        ("ada/adult.data", "last", None, ("table", (32561, 14)), 2),
        ("ada/ada_prior.arff", None, None, ("table", (4562, 14)), 2),
        ("tis/splice.data", "1", None, ("sequences", (3190,)), 3),
        ("usps/zip.train.gz", "1", (16, 16), ("images", (7291, 16, 16)), 10),
        ("nova/dorothea_valid.data", None, None, ("counts", (350, 100_000)), 2),
    ],
)
def test_public_files_as_they_are(reader, file, target, image, view, classes):
    path = Path(os.environ.get("AUTOMLK_DATA", "absent"), file)
    if not path.exists():
        pytest.skip(f"AUTOMLK_DATA has no {file}")
    examples = reader.train(path, target, image=image).train.examples
    assert [(view.kind, view.data.shape) for view in examples.views.values()] == [view]
    assert examples.n_classes == classes
    assert "Left out" not in reader.said
