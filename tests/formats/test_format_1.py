"""Run folders of format 1, as users stored them. Never regenerate these: they stand for every release since."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import automlk

STORED = Path(__file__).parent / "format-1"
RUNS = ["classes", "regression", "agnostic"]


@pytest.fixture
def copied(tmp_path):
    return Path(shutil.copytree(STORED, tmp_path, dirs_exist_ok=True))


def assert_predicts_as_then(model, run):
    expected = pd.read_csv(STORED / f"{run}-expected.csv")
    if model.task == "regression":
        np.testing.assert_allclose(model.predict(STORED / "assay.csv"), expected.prediction, atol=1e-6)
    else:
        assert model.predict(STORED / "assay.csv").tolist() == expected.prediction.tolist()
        np.testing.assert_allclose(
            model.predict_proba(STORED / "assay.csv"), expected.filter(like="probability"), atol=1e-5
        )


@pytest.mark.parametrize("run", RUNS)
def test_the_model_opens_and_predicts_the_same(run):
    assert_predicts_as_then(automlk.load(STORED / run), run)


@pytest.mark.parametrize("run", RUNS)
def test_the_folder_gives_its_report_and_resumes_from_its_journal(run, copied, command, monkeypatch):
    monkeypatch.setattr("webbrowser.open", lambda *args, **options: True)
    command("report", run)
    assert "Leaderboard" in (copied / run / "report.html").read_text(encoding="utf-8")

    then = json.loads((copied / run / "result.json").read_text())
    journal = (copied / run / "journal.log").read_text()
    for name in ("result.json", "model.zip"):
        (copied / run / name).unlink()
    command(*then["command"].split()[1:], "--out", run, "--no-tracking")
    now = json.loads((copied / run / "result.json").read_text())
    assert [(row["name"], row["score"]) for row in now["leaderboard"]] == [
        (row["name"], row["score"]) for row in then["leaderboard"]
    ]
    assert (copied / run / "journal.log").read_text().startswith(journal)
