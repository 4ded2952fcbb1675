"""What each column is taken to hold, and the values read from it."""

import numpy as np
import pandas as pd
import pytest

from automlk.data.dates import read_date
from automlk.data.numerals import parse_number
from automlk.errors import InputError

NUMBERS = [str(row * 1.5 + 0.25) for row in range(30)]


def values(training, name="x"):
    return training.train.examples.views["table"].data[name]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,234.5", 1234.5), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("1'234.5", 1234.5), ("12,34,567", 1234567),
        ("0,123", 0.123), ("1.234", 1.234), ("−2.5", -2.5), ("(2.5)", -2.5), ("2.5-", -2.5), ("１２．５", 12.5),
        ("-$3", -3), ("40%", 40), ("90+", 90), ("1,5E-3", 0.0015), (".5", 0.5), ("5.", 5), ("> 100", 100), ("+7", 7),
    ],
)  # fmt: skip
def test_numbers_as_people_write_them(text, value):
    assert parse_number(text).value("") == value


@pytest.mark.parametrize("text", ["1_000", "0x1F", "10²", "1-2", "1.2.3", "1,23,4", "(5", "1 2", "3/4", "12:30", "-"])
def test_what_is_not_a_number(text):
    assert parse_number(text) is None


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("1970-01-11", 10), ("1970/1/11", 10), ("11.01.1970", 10), ("11 Jan 1970", 10), ("11-JAN-70", 10),
        ("January 11, 1970", 10), ("1970-01-11T12:00:00Z", 10.5), ("1970-01-11 14:00+02:00", 10.5),
        ("1/13/1970 6:00 PM", 12.75), ("1/13/1970 12:00 AM", 12), ("25579", 10),
    ],
)  # fmt: skip
def test_dates_as_people_write_them(text, days):
    assert read_date(text, "") == days


def test_missing_values_in_their_usual_spellings(reader):
    gaps = ["", " ", "NA", "n/a", "NaN", "?", "-", "null", "None", "#DIV/0!", "."]
    read = values(reader.column(NUMBERS + gaps))
    assert read[:30].tolist() == list(map(float, NUMBERS))
    assert read[30:].isna().all()
    assert not reader.notices


def test_strays_and_infinities_among_numbers_are_reported(reader):
    read = values(reader.column([*NUMBERS, "broken", "inf", "1e999"]))
    assert read.isna().tolist() == [False] * 30 + [True] * 3
    assert "line 32 ('broken' in x is not a number), line 33 ('inf' in x is infinite" in reader.said


def test_a_shared_unit_is_read_and_another_is_not(reader):
    read = values(reader.column([f"{number} mg" for number in NUMBERS] + ["2 g"]))
    assert read[:30].tolist() == list(map(float, NUMBERS))
    assert np.isnan(read[30])
    assert "'2 g' in x has another unit" in reader.said


def test_a_column_settles_its_own_doubtful_numbers(reader):
    assert values(reader.column(["1,234", "2,000.5", "3", "4"])).tolist() == [1234, 2000.5, 3, 4]
    assert values(reader.column(["1,234", "2,5", "1.000", "4"], separator=";")).tolist() == [1.234, 2.5, 1000, 4]


@pytest.mark.parametrize(
    ("name", "cells", "title"),
    [
        ("x", ["1", "2", "3", "X"] * 8, "category"),
        ("x", ["1st", "2nd", "3rd"] * 10, "category"),
        ("x", ["<30", "30-40", ">40"] * 10, "category"),
        ("x", ["CO", "NO", "SO", "CS", "CN", "BB"] * 5, "category"),
        ("x", ["A", "C", "G", "T"] * 8, "category"),
        ("x", ["F", "N"] * 15, "category"),
        ("x", [f"town {row % 300}" for row in range(900)], "category"),
        ("x", ["TRUE", "false", ""] * 10, "boolean"),
        ("x", ["7"] * 30, "constant"),
        ("x", ["same"] * 30, "constant"),
        ("x", [""] * 30, "empty"),
        ("x", [f"AB{row}" for row in range(30)], "identifier"),
        ("PatientID", [row * 37 for row in range(30)], "identifier"),
        ("lipid", [row * 37 for row in range(30)], "number"),
        ("x", ["C" * row + "N" for row in range(8, 38)], "SMILES"),
        ("x", ["acgtacgu" + "a" * row for row in range(30)], "DNA"),
        ("x", [f"这个产品非常好用我很喜欢{row}" for row in range(30)], "text"),
        ("Standard Relation", ["'='", "'>'"] * 15, "signs"),
    ],
)
def test_what_a_column_holds(reader, name, cells, title):
    (line,) = [line for line in reader.column(cells, name).reading[:-1] if name in line.partition(": ")[2]]
    assert line.startswith(title)


def test_spellings_of_a_category_are_joined_but_genotypes_are_not(reader):
    assert set(values(reader.column(["Oslo", "Oslo", "OSLO", "None"] * 5))) == {"Oslo", "None"}
    assert set(values(reader.column(["AA", "Aa", "aa"] * 5))) == {"AA", "Aa", "aa"}


def test_declared_roles_win(reader, mixed):
    examples = reader.train(mixed, text=("City",), drop=("2", "note"), groups="smoker").train.examples
    assert {name: view.kind for name, view in examples.views.items()} == {"table": "table", "city": "text"}
    assert list(examples.views["table"].data) == ["income", "visit"]
    assert pd.Series(examples.groups).groupby(mixed.smoker).nunique().tolist() == [1, 1]
    with pytest.raises(InputError, match="two roles"):
        reader.train(mixed, drop=("y",))


def test_images_keep_their_constant_pixels(reader):
    pixels = np.random.default_rng(0).integers(0, 255, (10, 6)) * [0, 1, 1, 1, 1, 1]
    frame = pd.DataFrame(pixels).add_prefix("p").assign(y=np.arange(10) % 2)
    assert np.array_equal(
        reader.train(frame, image=(2, 3)).train.examples.views["image"].data, pixels.reshape(10, 2, 3)
    )
    with pytest.raises(InputError, match=r"9 pixels, but .* 6 columns"):
        reader.train(frame, image=(3, 3))


@pytest.mark.parametrize("leak", ["threshold", "category", "presence", "curve"])
def test_a_leaking_column_is_named_and_honest_ones_are_not(reader, leak):
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(2, 300))
    score = x + 0.5 * noise
    y = score if leak == "curve" else score > 0
    column = {
        "threshold": score + 0.01 * rng.normal(size=300),
        "category": np.where(y, rng.choice(list("abc"), 300), rng.choice(list("def"), 300)),
        "presence": np.where(y, rng.random(300), np.nan),
        "curve": np.exp(score),
    }[leak]
    frame = pd.DataFrame({"x": x, "paid out": column, "z": rng.random(300), "y": y})
    reader.train(pd.concat([frame] * 8))
    assert "from 'paid out' alone" in reader.said
    assert "--drop 'paid out'" in reader.said
