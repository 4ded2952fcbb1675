"""Short texts, lists of strings, and sequences."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from automlk.data import Roles, read_test, training_from_memory

PHRASES = [" ".join(pair) for pair in product(["great", "awful", "fine", "poor", "odd"], ["screen", "cable", "case"])]
PHRASES += [f"{phrase} too" for phrase in PHRASES]
SEQUENCES = ["".join(row) for row in np.random.default_rng(0).choice(list("ACGT"), (12, 40))]


def test_short_phrases_are_text_and_repeated_ones_draw_a_hint(reader):
    assert "text: x" in reader.column(PHRASES + PHRASES[:9]).reading
    assert not reader.notices
    assert "category: x (30 levels)" in reader.column(PHRASES * 5).reading
    assert "--text x" in reader.said


@pytest.mark.parametrize(
    ("strings", "kind"),
    [
        (PHRASES * 5, "text"),
        ([text[:6] for text in SEQUENCES], "sequences"),
        (["C", "N", "O", "CO", "CN", "OO", "S", "CS"], "molecules"),
        (["red", "green", "dark blue"] * 9, "table"),
    ],
)
def test_a_list_of_strings_is_a_category_only_if_few_recur(strings, kind):
    training = training_from_memory(strings, np.arange(len(strings)) % 2, Roles(), print)
    assert [view.kind for view in training.train.examples.views.values()] == [kind]


def test_sequences_unlike_any_in_training_are_problems(reader):
    training = reader.train(pd.DataFrame({"dna": SEQUENCES, "y": np.arange(12) % 2}))
    new = [SEQUENCES[0][:30], "NN" + SEQUENCES[1], "N" * 40, "ACGT", SEQUENCES[0] * 3]
    problems = reader.block(training, pd.DataFrame({"dna": new})).problems
    assert problems[:2] == ["", ""]
    assert "hardly any known bases" in problems[2]
    assert "length of 4, far from the 40 of training" in problems[3]
    assert "length of 120" in problems[4]


@pytest.mark.parametrize(("header", "name"), [("id,class\n", "class"), ("", "column 2")])
@pytest.mark.parametrize("test_header", ["id,class\n", ""])
def test_a_label_table_keeps_its_header(reader, header, name, test_header):
    records = "".join(f">s{row}\n{text}\n" for row, text in enumerate(SEQUENCES))
    labels = "".join(f"s{row},{'ab'[row % 2]}\n" for row in range(12))
    reader.write(header + labels, "train.csv")
    reader.write(test_header + labels, "test.csv")
    training = reader.train(records, None, "train.fasta")
    assert (training.schema.target, training.train.examples.y.tolist()) == (name, [0, 1] * 6)
    assert read_test(reader.write(records, "test.fasta"), training.schema, print).examples.y.tolist() == [0, 1] * 6


def test_advice_on_a_data_frame_names_the_keyword(mixed):
    notices = []
    training_from_memory(mixed, None, Roles("y"), notices.append)
    assert "--groups is the keyword groups=" in notices[0]
