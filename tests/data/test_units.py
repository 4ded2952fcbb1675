"""Percent signs, currencies and other units, and measurements that are not one number."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from automlk.data import Schema, read_test
from automlk.errors import InputError

AMOUNTS = list(range(7, 97, 3))
PERCENTAGES = [f"{amount}%" for amount in AMOUNTS]


def x_of(examples):
    return examples.views["table"].data.x.tolist()


def predicted(reader, training, cells):
    return reader.block(training, pd.DataFrame({"other": 0, "x": cells}))


def table(y):
    return pd.DataFrame({"x": np.sin(np.arange(len(y))), "y": y})


@pytest.mark.parametrize("marked", [2, 15, 28])
@pytest.mark.parametrize("divisor", [1, 100])
def test_bare_numbers_agree_with_percentages(reader, marked, divisor):
    order = np.random.default_rng(0).permutation(30)
    cells = [f"{a}%" if place < marked else f"{a / divisor:g}" for a, place in zip(AMOUNTS, order, strict=True)]
    training = reader.column(cells)
    assert x_of(training.train.examples) == AMOUNTS
    assert "x (in %)" in training.reading[0]
    assert ("is read as" in reader.said) == (divisor == 100)
    target = reader.train(table(cells))
    assert target.train.examples.y.tolist() == AMOUNTS
    assert target.reading[-1].endswith("y is in %")


def test_new_numbers_are_settled_by_the_training_range(reader):
    training = reader.column(PERCENTAGES)
    assert x_of(predicted(reader, training, ["80%", "80", "0.8", "0.8%", "0", "2"]).examples) == [80, 80, 80, 0.8, 0, 2]
    assert "'0.8' is read as 80%" in reader.said
    small = reader.column([f"{amount / 20}%" for amount in AMOUNTS])
    assert x_of(predicted(reader, small, [0.8, 0.02]).examples) == [0.8, 2]


def test_a_number_that_fits_both_scales_is_not_guessed(reader):
    wide = ["0.5%", *PERCENTAGES]
    assert "could be 0.8% or 80%" in predicted(reader, reader.column(wide), ["0.8"]).problems[0]
    for cells in ([*wide, "0.8"], [*PERCENTAGES, *map(str, AMOUNTS), "0.8"]):
        with pytest.raises(InputError, match=r"could be 0\.8% or 80%"):
            reader.column(cells)
    assert "has a unit" in predicted(reader, reader.column(AMOUNTS), ["80%"]).problems[0]


def test_percent_cells_of_a_workbook_are_read_as_shown(reader):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for row, amount in enumerate(AMOUNTS, 2):
        book.active.append([amount / 100 if row % 3 else amount, row % 2])
        book.active.cell(row, 1).number_format = "0.0%" if row % 3 else '0"%"'
    book.save(reader.folder / "book.xlsx")
    training = reader.train(reader.folder / "book.xlsx")
    assert (x_of(training.train.examples), training.schema.columns[0].unit) == (AMOUNTS, "%")


def test_currencies_thousands_and_spellings_of_a_unit(reader):
    dollars = reader.column([f"${amount}" for amount in AMOUNTS])
    block = predicted(reader, dollars, ["$5", "5", "€5", "$5k"])
    assert (x_of(block.examples), block.problems[2]) == ([5, 5], "'€5' in x has another unit than $")
    thousands = reader.column([f"${amount}k" for amount in AMOUNTS] + ["$45000"])
    assert x_of(thousands.train.examples) == [*AMOUNTS, 45]
    micromolar = reader.column([f"{amount} {'uµμ'[amount % 4 % 3]}M" for amount in AMOUNTS])
    assert x_of(micromolar.train.examples) == AMOUNTS


def test_points_that_may_mark_thousands_draw_a_notice(reader):
    reader.column(["2", "1.200", "3.125", "5"] * 5)
    assert "points" not in reader.said
    reader.column(["850", "1.200", "12.455", "990"] * 5)
    assert "If 1.200 means 1200" in reader.said


def test_only_columns_with_a_comma_are_said_to_have_one(reader):
    training = reader.train("a;b;c;y\n1,5;7;1.200;0\n2,5;9;3.400;1\n3,5;4;900;0\n4,5;5;1.100;1\n")
    assert training.reading[0] == "number: a (decimal comma), b, c (points mark thousands)"


def test_test_targets_are_read_on_the_training_scale(reader):
    schema = reader.train(table(PERCENTAGES)).schema
    assert read_test(reader.write(table([0.8, 0.25])), schema, print).examples.y.tolist() == [80, 25]
    schema = reader.train(table([f"{amount} nM" for amount in AMOUNTS])).schema
    with pytest.raises(InputError, match=r"another unit than nM.*as in the training data"):
        read_test(reader.write(table(["1.5 uM", "2 uM"])), schema, print)


def test_a_saved_schema_may_lack_spans_but_not_have_wrong_ones(reader):
    schema = reader.column(AMOUNTS).schema
    saved = schema.to_dict()
    del saved["target_unit"], saved["target_span"], saved["inputs"][0]["columns"][0]["span"]
    assert Schema.from_dict(saved) == schema
    with pytest.raises(InputError, match="damaged"):
        Schema.from_dict(saved | {"target_span": [1]})


@pytest.mark.parametrize(
    ("form", "advice"),
    [
        ("1{0:02}/{0}", "a column of its own"),
        ("5.{0} ± 0.08", "without its error"),
        ("{0}:15", "such as minutes"),
        ("1:{0:02}:30", "such as minutes"),
        ("2h {0}min", "such as minutes"),
        ("{0}-99", "middle of each range"),
        ("{0}.5 {1}", "mixes the units"),
    ],
)
def test_measurements_that_are_not_one_number_are_no_identifiers(reader, form, advice):
    cells = [form.format(amount, "min" if amount % 2 else "h") for amount in AMOUNTS]
    training = reader.column(cells)
    assert "unreadable, not used: x" in training.reading
    assert advice in reader.said
    assert "identifier" not in reader.said
    assert training.train.names[0] == "line 2"
    assert list(predicted(reader, training, cells).identifiers) == []


@pytest.mark.parametrize("form", ["{0}/2023", "2023-{0:04}", "{0}{1}"])
def test_serial_numbers_stay_identifiers(reader, form):
    assert reader.column([form.format(a, "ab"[a % 2]) for a in AMOUNTS]).schema.identifiers == ("x",)


def test_an_open_top_band_is_censored(reader):
    assert x_of(reader.column([*AMOUNTS, "90+"]).train.examples) == [*AMOUNTS, 90]
    assert "Censored" in reader.said


def test_refusals_of_a_target_name_the_cause(reader):
    with pytest.raises(InputError, match="mixes the units 'nM', 'uM'"):
        reader.train(table([f"{amount}.5 {'nM' if amount < 60 else 'uM'}" for amount in AMOUNTS]))
    with pytest.raises(InputError, match=r"'inactive' in y.* write the limit, as in >94") as caught:
        reader.train(table(AMOUNTS + ["inactive"] * 16))
    assert "separator" not in str(caught.value)
