"""One table, saved in many ways, reads the same for training and for prediction."""

import bz2
import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pytest

from automlk.data import digest
from automlk.errors import InputError


def text(frame, **options):
    return frame.to_csv(index=False, **options)


def below_header(frame, line):
    return text(frame).replace("\n", f"\n{line}\n", 1)


def workbook(*sheets, **options):
    with pd.ExcelWriter(content := io.BytesIO()) as writer:
        for number, sheet in enumerate(sheets):
            sheet.to_excel(writer, sheet_name=f"sheet {number}", index=False, **options)
    return content.getvalue()


def with_units(frame):
    return pd.concat([pd.DataFrame([{"age": "-", "income": "-"}], columns=frame.columns), frame.astype(object)])


def german(frame):
    income = [f"{value:,.2f}".translate(str.maketrans(",.", ".,")) for value in frame.income]
    return text(frame.assign(income=income), sep=";", date_format="%d.%m.%Y")


SAVED = {
    "tabs": lambda f: text(f, sep="\t"),
    "semicolons": lambda f: text(f, sep=";"),
    "bars": lambda f: text(f, sep="|"),
    "spaces": lambda f: text(f, sep=" "),
    "quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "crlf": lambda f: text(f, lineterminator="\r\n"),
    "cr": lambda f: text(f, lineterminator="\r"),
    "bom": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, sep="\t").encode("utf-16"),
    "utf-16 without a mark": lambda f: text(f).encode("utf-16-le"),
    "windows-1252": lambda f: text(f).encode("cp1252"),
    "separate accents": lambda f: unicodedata.normalize("NFD", text(f)),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "bzip2": lambda f: bz2.compress(text(f).encode()),
    "sep line": lambda f: "sep=;\n" + text(f, sep=";"),
    "title": lambda f: "Report,,,,,,,\n,,,,,,,\n" + text(f),
    "comments": lambda f: "# Exported: 2024-01-01\n# Source: lab, room 2\n" + text(f),
    "group names": lambda f: "Details,Values,,,,,,\n" + text(f),
    "units": lambda f: below_header(f, ",years,EUR,,,,,"),
    "blank lines": lambda f: below_header(f, "  ") + "\n\n,,,,,,,\n",
    "totals": lambda f: text(f) + "Total,2000,9000.5,,,,,\n",
    "code fence": lambda f: f"```csv\n{text(f)}```\n",
    "trailing separators": lambda f: text(f).replace("\n", ",\n"),
    "row numbers": lambda f: f.to_csv(),
    "row names of R": lambda f: f.to_csv(sep="\t", index_label=False),
    "decimal commas": lambda f: text(f, sep=";", decimal=","),
    "german": german,
    "thousands": lambda f: text(f.assign(income=[f"${value:,.2f}" for value in f.income])),
    "day first": lambda f: text(f, date_format="%d/%m/%Y"),
    "month first": lambda f: text(f, date_format="%m/%d/%y"),
    "month names": lambda f: text(f, date_format="%b %d, %Y"),
    "capitals": lambda f: text(f.assign(smoker=f.smoker.str.upper())),
    "one odd label": lambda f: text(f).replace(",active\n", ", Active. \n", 1),
    "parquet": lambda f: f.to_parquet(),
    "workbook": workbook,
    "workbook with an offset": lambda f: workbook(f, startrow=2, startcol=1),
    "workbook with notes first": lambda f: workbook(pd.DataFrame({"notes": ["y is the outcome"]}), f),
    "workbook with units": lambda f: workbook(with_units(f)),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_reads_the_same(reader, mixed, way):
    plain = reader.train(mixed)
    assert digest(reader.train(SAVED[way](mixed)).train.examples) == digest(plain.train.examples)
    block = reader.block(plain, SAVED[way](mixed))
    assert block.usable.tolist() == [True] * len(mixed)
    assert digest(block.examples) == digest(plain.train.examples.unlabelled())
    assert block.identifiers["sample_id"].tolist() == mixed.sample_id.tolist()


def test_the_plain_reading_is_right(reader, mixed):
    training = reader.train(mixed)
    views = training.train.examples.views
    table = views["table"].data
    assert list(table) == ["age", "income", "city", "smoker", "visit"]
    assert table.income.tolist() == mixed.income.tolist()
    assert table.city.tolist() == mixed.city.tolist()
    assert table.smoker.tolist() == (mixed.smoker == "yes").tolist()
    assert table.visit.tolist() == (mixed.visit - pd.Timestamp("1970-01-01")).dt.days.tolist()
    assert (views["note"].kind, views["note"].data.tolist()) == ("text", mixed.note.tolist())
    assert np.array(training.schema.classes)[training.train.examples.y].tolist() == mixed.y.tolist()
    assert training.train.names.tolist() == mixed.sample_id.tolist()
    assert {"number: age, income", "category: city (3 levels)", "date: visit"} <= set(training.reading)
    assert "identifier 'sample_id'" in reader.said


@pytest.mark.parametrize("separator", [",", "\t", ";", " ", "   "])
@pytest.mark.parametrize(
    ("header", "target"), [("", "last"), ("", "3"), ("a b y", "last"), ("# a b y", "y"), ("0 1 2", "3")]
)
def test_headers_are_told_from_data(reader, separator, header, target):
    rows = [f"{row * 7 % 11}.5 {row * 3 % 7} {row % 2}" for row in range(12)]
    content = "\n".join([header, *rows]).replace(" ", separator).replace("#" + separator, "# ")
    examples = reader.train(content, target).train.examples
    assert examples.views["table"].data.iloc[:, 0].tolist() == [row * 7 % 11 + 0.5 for row in range(12)]


def test_a_year_can_name_the_target(reader):
    content = "2019,2020,2021\n" + "".join(f"{row * 0.7},{row % 5},{row % 2}\n" for row in range(12))
    assert list(reader.train(content, "2021").train.examples.views["table"].data) == ["2019", "2020"]


def test_wavelengths_are_a_header(reader):
    spectra = pd.DataFrame(np.random.default_rng(0).random((12, 8)), columns=range(400, 416, 2))
    assert len(reader.train(spectra.assign(fat=np.arange(12) / 3), "last").train.examples) == 12
    assert len(reader.train(spectra, "last").train.examples) == 12


@pytest.mark.parametrize("header", ["", "colour,size,kind\n"])
def test_a_table_of_words_with_or_without_a_header(reader, header):
    rows = "".join(f"{['red', 'blue', 'green'][row % 3]},{'SL'[row // 6]},{'ab'[row % 2]}\n" for row in range(12))
    assert len(reader.train(header + rows, "last").train.examples) == 12


def test_a_first_row_with_gaps_is_data(reader):
    rows = "".join(f"{row * 7 % 11},{row % 5},{row % 3},{row % 2}\n" for row in range(12))
    for start, target in (("?,?,?,1\n", "last"), (",,,1\n", "last"), ("a,b,c,y\nNA,NA,NA,1\n", "y")):
        assert len(reader.train(start + rows, target).train.examples) == 13


def test_a_last_row_called_total_is_data_if_others_are(reader):
    rows = "".join(f"{['partial', 'total'][row % 2]},{row * 7 % 11},{row // 6}\n" for row in range(12))
    assert len(reader.train("kind,x,y\n" + rows).train.examples) == 12


def test_ragged_rows_are_left_out_by_line(reader):
    lines = ["x,z,y"] + [f"{row * 7 % 11},{row % 3},{row % 2}" for row in range(20)]
    lines[4], lines[9] = "1,2", "1,5,2,0"
    training = reader.train("\n".join(lines))
    assert len(training.train.examples) == 18
    assert "line 5 (the row has 2 cells instead of 3); line 10 (the row has 4 cells instead of 3)" in reader.said
    assert np.flatnonzero(~reader.block(training, "\n".join(lines)).usable).tolist() == [3, 8]


def test_line_numbers_count_breaks_inside_cells_and_blank_lines(reader):
    reader.train('x,note,y\n1,"two\nlines",a\n\n2,n,\n3,n,a\n4,m,b\n5,m,b\n')
    assert "line 5 (no label)" in reader.said


@pytest.mark.parametrize("separator", [",", "\t"])
def test_a_stray_quote_swallows_no_rows(reader, separator):
    notes = [f"this is note number {row} here" for row in range(10)]
    notes[2], notes[7] = '"never closed at all', 'a 5" disk is here'
    content = "".join(f"{note}{separator}{row % 2}\n" for row, note in enumerate(notes))
    assert reader.train(f"note{separator}y\n{content}").train.examples.views["note"].data.tolist() == notes


@pytest.mark.parametrize(
    ("content", "target", "message"),
    [
        ("", "y", "is empty"),
        ("\n \n", "y", "is empty"),
        ("x,y\n", "y", "no rows"),
        (bytes(range(256)) * 9, "y", "not text"),
        (gzip.compress(b"x,y\n" + b"1,2\n" * 999, mtime=0)[:-12], "y", "damaged"),
        (b"PK\x03\x04 and no more", "y", "damaged"),
        ("x,outcome\n1,a\n2,b\n", "outcom", "Did you mean 'outcome'"),
        ("x,outcome\n1,a\n2,b\n", None, "--target .* x, outcome"),
        ("1,0\n2,1\n", "y", "no header"),
        ("a b,my y\n1,0\n2,1\n", "y", "no column 'y'"),
        ("a,b;c\n" + "u,v;w\n" * 5, "last", "';' or by ','"),
        ("x,y\n" + "1,2,3\n4,5,6\n" * 5, "y", "probably misread"),
        ("x,y\n1,\n2,\n3,\n4,a\n", "y", "probably misread"),
        ('x,y\n"1,234",a\n"2,500",b\n7,a\n8,b\n', "y", "line 2, '1,234' in x .* decimal comma"),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n05/06/2024,a\n01/01/2024,b\n", "y", "day or the month first"),
        ("x,y\n1,a\n1,b\n1,a\n1,b\n", "y", "no column to learn from"),
        (f"x,y\n{'a' * 1_000_001},1\n", "y", "limit of 1,000,000 characters"),
        (f'x,y\n"{"a" * 1_000_009}",1\n', "y", "limit of 1,000,000 characters"),
        ("1," * 200_001 + "1\n", "last", "limit of 200,000 columns"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_files_get_a_sentence(reader, content, target, message):
    with pytest.raises(InputError, match=message):
        reader.train(content, target)


def test_a_missing_file_is_named(reader):
    with pytest.raises(InputError, match=r"nowhere\.csv: No such file"):
        reader.train(reader.folder / "nowhere.csv")


def test_too_many_rows_are_refused_but_can_be_predicted(reader, mixed, monkeypatch):
    training = reader.train(mixed)
    monkeypatch.setattr("automlk.data.limits.ROWS", 30)
    with pytest.raises(InputError, match="limit of 30 rows"):
        reader.train(mixed)
    assert reader.block(training, mixed).usable.all()
