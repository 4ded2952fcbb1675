"""Tasks, labels, assay values and molecules that cannot be used."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes

from automlk.data import group_copies, read_test
from automlk.errors import InputError


def table(y):
    return pd.DataFrame({"x": np.sin(np.arange(len(y))), "y": y})


def test_whole_numbers_can_be_a_regression_target(reader):
    training = reader.train(load_diabetes(as_frame=True).frame, "target")
    assert training.schema.task == "regression"
    assert "214 different numbers (--task classification overrides this)" in training.reading[-1]


def test_counts_are_numbers_and_uneven_codes_are_classes(reader):
    assert reader.train(table(np.random.default_rng(0).poisson(3, 200))).schema.task == "regression"
    assert reader.train(table(np.repeat(range(7), [210, 280, 35, 3, 9, 17, 20]))).schema.task == "classification"
    assert reader.train(table(["1", "2", "4", ">8"] * 9)).schema.task == "regression"


def test_a_stated_task_wins(reader):
    assert reader.train(table([1, 2, 3] * 9)).schema.task == "classification"
    assert reader.train(table([1, 2, 3] * 9), task="regression").train.examples.y.tolist() == [1, 2, 3] * 9
    assert len(reader.train(table([0.5, 1.5, 2.5] * 9), task="classification").schema.classes) == 3


@pytest.mark.parametrize(
    "classes",
    [
        (0, 1), (-1, 1), ("-1", "+1"), ("007", "010"), (2, 10, 33), ("no", "yes"), ("inactive", "active"), ("-", "+"),
        ("False", "True"), ("non-binder", "binder"), ("<=50K", ">50K"), ("<10", ">10"), ("high", "low", "none"),
        ("nein", "ja"), ("non", "oui"), ("no", "sí"), ("não", "sim"), ("FALSCH", "WAHR"), ("faux", "vrai"),
    ],
)  # fmt: skip
def test_labels_stay_as_written_with_the_positive_second(reader, classes):
    training = reader.train(table(classes[::-1] * 6))
    assert training.schema.classes == classes
    assert training.train.examples.y.tolist() == list(range(len(classes)))[::-1] * 6


@pytest.mark.parametrize(
    ("y", "task", "message"),
    [
        (["a"] * 9, None, "only one class"),
        ([2.5] * 9, None, "is constant"),
        ([3] * 9, None, "is constant"),
        (["a"] * 9 + ["b"], None, "'b' of y has only one row"),
        ([f"word{row}" for row in range(30)], None, "too many for classes"),
        (np.arange(30) / 7, "classification", "--task regression"),
        (["a", "b"] * 9, "regression", "Regression needs numbers"),
        (["a", "b"] * 9, "regresion", "Did you mean 'regression'"),
    ],
)
def test_targets_that_cannot_be_learnt(reader, y, task, message):
    with pytest.raises(InputError, match=message):
        reader.train(table(y), task=task)


def test_a_class_of_one_row_among_others_is_left_out(reader):
    assert reader.train(table(["a", "b"] * 5 + ["c"])).schema.classes == ("a", "b")
    assert "line 12 (the only row of the class 'c')" in reader.said


@pytest.mark.parametrize("censored", [3, 40])
def test_censored_values_are_taken_at_their_bound_and_keep_the_task(reader, censored):
    exact = [0.5, 1, 2, 4, 8] * 4
    training = reader.train(table(exact + [">10000"] * censored + ["<0.1", "inf"]))
    assert training.schema.task == "regression"
    assert training.train.examples.y.tolist() == exact + [10000] * censored + [0.1]
    assert f"{censored + 1} censored values, such as '>10000' on line 22" in reader.said
    assert "'inf' in y is infinite" in reader.said


def test_a_target_over_orders_of_magnitude_draws_a_notice(reader):
    reader.train(table(np.linspace(0.001, 10, 50)))
    assert not reader.notices
    reader.train(table(np.logspace(-1, 4, 50)))
    assert "spans 5 orders of magnitude" in reader.said
    reader.train(table(np.minimum(10_000, 10 ** np.random.default_rng(0).normal(3.4, 1, 200))))
    assert len(reader.notices) == 2


def test_bad_smiles_are_reported_and_never_read_as_a_molecule(reader, assay):
    assay.loc[[1, 2, 3, 4], "smiles"] = ["CC O", "", "C1CC", "CCé"]
    training = reader.train(assay)
    assert training.train.names.tolist() == assay.compound.drop([1, 2, 3, 4]).tolist()
    reasons = ["'CC O' in smiles has a space inside", "smiles is empty", "'C1CC' in smiles is not a valid SMILES"]
    assert all(f"line {line} ({reason})" in reader.said for line, reason in enumerate(reasons, 3))
    assert reader.block(training, assay).problems[1:4] == reasons
    bare = "\n".join(assay.smiles)
    for source, name in ((assay, "a.csv"), (assay[["smiles"]], "a.csv"), (bare, "a.txt"), (bare, "a.smi")):
        block = reader.block(training, source, name)
        assert (np.flatnonzero(~block.usable).tolist(), len(block.examples)) == ([1, 2, 3, 4], 16)
        assert block.problems[1] == reasons[0]


def test_replicates_in_any_spelling_are_kept_and_held_out_together(reader, assay):
    assay.loc[[0, 7], "smiles"] = ["OCC", "C(O)C"]
    examples, repeats = group_copies(reader.train(assay).train.examples)
    assert (len(examples), repeats, examples.groups[0]) == (20, 1, examples.groups[7])
    assert "1 molecule measured more than once, 1 with different results" in reader.said


def test_scaffold_groups(reader, assay, mixed):
    assert reader.train(assay, groups="scaffold").train.examples.groups.tolist() == np.repeat(range(4), 5).tolist()
    with pytest.raises(InputError, match="needs molecules"):
        reader.train(mixed, groups="scaffold")


def test_a_test_file_uses_the_training_classes(reader):
    schema = reader.train(table(["low", "high"] * 5)).schema
    test = read_test(reader.write("y,x\nHIGH,1\nlow.,2\nmiddle,3\n,4\nlow,5\n"), schema, reader.notices.append)
    assert [schema.classes[number] for number in test.examples.y] == ["high", "low", "low"]
    assert test.examples.views["table"].data.x.tolist() == [1, 2, 5]
    assert "line 4 (training had no class 'middle'" in reader.said
    with pytest.raises(InputError, match="no column 'y'"):
        read_test(reader.write("x\n1\n2\n"), schema, print)


def test_novelty_needs_no_labels_and_calls_the_rarer_class_novel(reader):
    assert reader.train(table(range(9)), None, task="novelty").train.examples.y is None
    assert reader.train(table(["yes"] * 7 + ["no"]), task="novelty").train.examples.y.tolist() == [0] * 7 + [1]
    assert "also trains on the 1 row (12%)" in reader.said
    clean = reader.train(table(["fine"] * 8), task="novelty").schema
    assert read_test(reader.write(table(["fine", "cracked", "fine"])), clean, print).examples.y.tolist() == [0, 1, 0]
