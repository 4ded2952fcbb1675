"""The report of real, small searches."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk import plugin
from automlk.report import ensure_report
from automlk.report.learned import relevances_of

COLUMN, LABEL, FILE = "<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "<iframe>{{ 7 * 7 }}"


class Drawn(plugin.Dataset):
    name = "drawn"

    def __init__(self, views, y, test=True, **task):
        rows = plugin.Examples(views, y, **task)
        classes = tuple(f"kind {number}" for number in range(rows.n_classes))
        self.split = plugin.Split(rows[::2], rows[1::2], classes) if test else plugin.Split(rows)

    def load(self, paths, split, track):
        return self.split


def vectors(X):
    return {"x": plugin.View(plugin.VECTORS, X)}


def search(dataset, out, **options):
    result = automlk.search(dataset, out=out, tracking=False, jobs=1, **{"trials": 1, **options})
    assert not any("report" in notice for notice in result.notices), result.notices
    return result


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    """Two classes and no test part, from a file whose names all look like markup."""
    folder, rng = tmp_path_factory.mktemp("report"), np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 3)), columns=["noise", COLUMN, "more noise"])
    table["y"] = np.where(table[COLUMN] > 0, LABEL, "plain")
    pd.concat([table, table[:3]]).to_csv(folder / f"{FILE}.csv", index=False)
    return search(folder / f"{FILE}.csv", folder / "run", target="y", kernels="ard-rbf", learners="krr", trials=2)


@pytest.fixture
def copied(marked_up, tmp_path):
    shutil.copytree(marked_up.folder, tmp_path / "run", ignore=shutil.ignore_patterns("report.html"))
    return automlk.Result.load(tmp_path / "run")


def test_the_answer_comes_first_and_nothing_is_left_out(marked_up, read_page):
    text, estimate = read_page(marked_up.folder).text, marked_up.estimate
    in_order = [
        "The search chose",
        f"Estimated BER {estimate['value']:.4f}",
        f"{estimate['low']:.4f} to {estimate['high']:.4f}",
        "BER (optimistic)",
        "Best score against time",
        "What each part achieved",
        "ROC curve",
        "Calibration",
        "Confusion matrix",
        "Column relevances",
        marked_up.command,
    ]
    assert sorted(in_order, key=text.index) == in_order
    assert marked_up.notices
    for line in [*marked_up.notices, *marked_up.reading, *(entry["name"] for entry in marked_up.leaderboard)]:
        assert " ".join(line.split()) in text


def test_names_that_look_like_markup_stay_text(marked_up, read_page):
    page = read_page(marked_up.folder)
    page.assert_inert()
    for name in (COLUMN, LABEL, FILE):
        assert name in page.text


def test_the_column_that_decides_is_named_first(marked_up, read_page):
    assert f"Column relevances {COLUMN} 1.00" in read_page(marked_up.folder).text


def test_the_command_rebuilds_the_same_page(marked_up, copied, automlk_command, read_page):
    done = automlk_command(copied.folder, "report", ".", "--no-open")
    assert done.stdout.strip() == str(Path(copied.folder, "report.html"))
    assert read_page(copied.folder).source == read_page(marked_up.folder).source


def test_the_command_opens_a_browser_only_where_there_is_one(marked_up, monkeypatch):
    from automlk.cli.report import report

    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    monkeypatch.setattr("sys.platform", "linux")
    for name in ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    report(Path(marked_up.folder))
    assert opened == []
    monkeypatch.setenv("DISPLAY", ":0")
    report(Path(marked_up.model))
    assert opened == [Path(marked_up.folder, "report.html").as_uri()]
    with pytest.raises(automlk.InputError, match="no finished run"):
        report(Path(marked_up.folder, "mistyped"))


def test_a_folder_that_lost_files_gets_the_rest_of_its_report(copied, read_page):
    Path(copied.model).unlink()
    Path(copied.folder, "scored.npz").write_text("damaged")
    ensure_report(copied)
    text = read_page(copied.folder).text
    assert "Leaderboard" in text
    assert text.count("left out of this page") == 2


def test_failed_trials_are_listed_and_a_useless_model_is_called_so(copied, read_page):
    failed = {**copied.leaderboard[0], "number": 9, "state": "failed", "score": None, "weight": 0, "cause": COLUMN * 2}
    warning = "do not show that the model is better than a constant guess"
    assert warning not in ensure_report(copied).read_text(encoding="utf-8")
    Path(copied.folder, "report.html").unlink()
    ensure_report(
        replace(copied, leaderboard=[*copied.leaderboard, failed], estimate={**copied.estimate, "high": 0.51})
    )
    page = read_page(copied.folder)
    page.assert_inert()
    assert f"failed {COLUMN * 2}" in page.text
    assert warning in page.text


def test_a_fault_in_the_report_does_not_cost_the_result(tmp_path, monkeypatch):
    monkeypatch.setattr("automlk.report.single.families", lambda entries: 1 / 0)
    X = np.random.default_rng(0).normal(size=(40, 2))
    result = automlk.search(Drawn(vectors(X), X[:, 0], task="regression"), trials=1, out=tmp_path, tracking=False)
    assert "The report could not be written (ZeroDivisionError" in result.notices[-1]
    assert automlk.Result.load(tmp_path).estimate == result.estimate
    assert not (tmp_path / "report.html").exists()


def test_regression_with_a_join_shows_residuals_and_kernel_weights(tmp_path, read_page):
    X = np.random.default_rng(0).normal(size=(120, 4))
    views = {"signal": plugin.View(plugin.VECTORS, X[:, :2]), "noise": plugin.View(plugin.VECTORS, X[:, 2:])}
    result = search(Drawn(views, np.sin(2 * X[:, 0]), task="regression"), tmp_path, metric="r2")
    text = read_page(tmp_path).text
    weights = np.array(result.leaderboard[0]["values"]["kernel.weights"])
    shown = re.findall(r"([\d.]+)% (?:signal|noise):", text)
    assert np.array(shown, float) == pytest.approx(100 * weights / weights.sum(), abs=0.5)
    assert "Residuals" in text
    assert "Confusion matrix" not in text


def test_receptive_fields_are_drawn_where_the_signal_lies(tmp_path, read_page):
    images, y = np.random.default_rng(0).normal(size=(120, 6, 8)), np.arange(120) % 3
    images[:, :2, 6:] += 3 * y[:, None, None]
    result = search(Drawn({"x": plugin.View(plugin.IMAGES, images)}, y, n_classes=3), tmp_path, kernels="mrf-rbf")
    (drawn,) = relevances_of(automlk.load(result.model).predictor)
    row, column = np.unravel_index(np.argmax(drawn.pixels), (6, 8))
    assert row < 3 < column
    text = read_page(tmp_path).text
    assert "Where it looks" in text
    assert "Each class against the rest" in text


def test_too_many_classes_for_a_matrix_get_a_list(tmp_path, read_page):
    y = np.arange(250) // 10
    search(Drawn(vectors(y[:, None] + np.random.default_rng(0).normal(size=(250, 2))), y, n_classes=25), tmp_path)
    assert "The commonest confusions True Predicted Rows kind" in read_page(tmp_path).text


@pytest.mark.parametrize("test", [True, False])
def test_novelty_with_and_without_labels(tmp_path, read_page, test):
    X, y = np.random.default_rng(0).normal(size=(80, 2)), (np.arange(80) % 8 == 1).astype(int)
    search(Drawn(vectors(X + 4 * y[:, None]), y if test else None, test, task="novelty"), tmp_path)
    text = read_page(tmp_path).text
    assert "AUC on decoys" in text
    assert ("called novel" in text) == test
    assert ("is not known" in text) != test


@pytest.mark.parametrize("answer", [lambda: 1 / 0, lambda: np.ones(7), lambda: np.array([np.nan, 1])])
def test_a_kernel_with_senseless_relevances_costs_only_those(tmp_path, read_page, answer):
    class Careless(plugin.Kernel):
        name = "careless"

        def matrix(self, p, A, B):
            return A @ B.T

        def relevance(self, p, X):
            return answer()

    class Plugin:
        @plugin.hookimpl
        def automlk_kernels(self):
            return [Careless()]

    X = np.random.default_rng(0).normal(size=(40, 2))
    search(Drawn(vectors(X), X[:, 0], task="regression"), tmp_path, kernels="careless", plugins=[Plugin()])
    assert "Column relevances" not in read_page(tmp_path).text
