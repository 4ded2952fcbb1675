"""automlk predict, on models that a search has saved."""

import csv
import io

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk.cli.predict import predict
from automlk.errors import InputError
from automlk.model.writing import write_csv


def search(folder, frame, target):
    frame.to_csv(folder / "train.csv", index=False)
    options = {"learners": ["krr"], "kernels": ["rbf"], "trials": 1, "tracking": False}
    automlk.search(
        dataset=folder / "train.csv", test=folder / "train.csv", target=target, out=folder / "run", **options
    )
    return folder / "run"


@pytest.fixture(scope="module")
def rows():
    x, z = np.random.default_rng(0).normal(size=(2, 60))
    return pd.DataFrame(
        {"id": [f"{row:03}" for row in range(60)], "x": x, "z": z, "y": np.where(x + z > 0, "+1", "-1")}
    )


@pytest.fixture(scope="module")
def run(tmp_path_factory, rows):
    return search(tmp_path_factory.mktemp("classes"), rows, "y")


def output(capsys, run, path, **options):
    predict(run, path, **options)
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_one_row_for_each_row_in_a_new_process(run, reader, automlk_command):
    reader.write('z,id,x\n1,007,1\n-1,=1+1,-1\n0,bad,abc\n90,"far, away",90\n')
    done = automlk_command(reader.folder, "predict", run, "data.csv", "--neighbours", 1)
    table = pd.read_csv(io.StringIO(done.stdout), dtype=str, keep_default_na=False)
    assert list(table)[:5] == ["id", "prediction", "probability_-1", "probability_+1", "far_from_training"]
    assert table.id.tolist() == ["007", "'=1+1", "bad", "far, away"]
    assert table.prediction.tolist()[:3] == ["+1", "-1", ""]
    assert table.far_from_training.tolist() == ["False", "False", "", "True"]
    assert table.problem.tolist() == ["", "", "'abc' in x is not a number", ""]
    assert [len(name) for name in table.neighbour_1[:3]] == [3, 3, 0]
    assert "no prediction: 1 of 4" in done.stderr


def test_shuffled_columns_and_other_rows_change_nothing(run, rows, reader, capsys):
    whole = output(capsys, run, reader.write(rows))
    assert output(capsys, run, reader.write(rows[["z", "y", "x", "id"]])) == whole
    (alone,) = output(capsys, run, reader.write(rows[7:8]))
    assert float(alone["probability_+1"]) == pytest.approx(float(whole[7]["probability_+1"]), abs=1e-9)
    assert [row["prediction"] for row in output(capsys, run, reader.write("x,z\nno,1\n"))] == [""]


def test_regression_gives_an_interval(rows, reader, capsys):
    run = search(reader.folder, rows.drop(columns="y").assign(sum=rows.x + rows.z + 100), "sum")
    (row,) = output(capsys, run, reader.write("x,z\n0.5,0.5\n"))
    assert float(row["low"]) < float(row["prediction"]) < float(row["high"])
    assert float(row["prediction"]) == pytest.approx(101, abs=0.1)
    with pytest.raises(InputError, match="two classes"):
        predict(run, reader.folder / "data.csv", reader.folder / "out.resu")


def test_the_challenges_files_rank_rows_as_the_probabilities_do(run, rows, reader, capsys):
    table = output(capsys, run, path := reader.write(rows))
    predict(run, path, reader.folder / "toy_test.resu")
    signs, confidences = (np.loadtxt(reader.folder / f"toy_test.{ending}") for ending in ("resu", "conf"))
    assert signs.tolist() == [int(row["prediction"]) for row in table]
    assert np.ptp(signs * confidences - [float(row["probability_+1"]) for row in table]) < 1e-12


def test_nothing_is_lost_to_out(run, rows, reader):
    path, out = reader.write(rows), reader.write("earlier", "out.csv")
    for precious in (path, run / "model.zip"):
        with pytest.raises(InputError, match="destroy"):
            predict(run, path, precious)
    with pytest.raises(InputError, match="lacks the column 'z'"):
        predict(run, reader.write(rows[["x"]]), out)
    assert out.read_text() == "earlier"
    assert sorted(file.name for file in reader.folder.iterdir()) == ["data.csv", "out.csv"]


def test_formulas_stay_text_and_labels_stay_whole():
    formulas, labels = ["=A1", "+A1", "-2+3", "@SUM(1)", " =1", "\tx"], ["-1", "+1", "-", "+ve", "-1e-5", "a=b"]
    write_csv([pd.DataFrame({"=name": formulas + labels})], out := io.StringIO())
    assert out.getvalue().splitlines() == ["'" + cell for cell in ["=name", *formulas]] + labels
