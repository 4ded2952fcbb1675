import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import automlk

QUICK = ("--kernel", "rbf", "--learner", "krr", "--trials", 2, "--no-tracking")
FAULTY = """
from automlk import plugin

class Faulty(plugin.Kernel):
    name = "faulty"

    def matrix(self, p, A, B):
        raise ZeroDivisionError("no luck")

@plugin.hookimpl
def automlk_kernels():
    return [Faulty()]
"""


def doses(n, seed=0):
    rng = np.random.default_rng(seed)
    dose = rng.normal(size=n)
    return pd.DataFrame({"dose": dose, "age": rng.normal(size=n), "effect": np.sin(dose) + 0.1 * rng.normal(size=n)})


def quick_search(dataset, out, **options):
    options = {"target": "effect", "kernels": "rbf", "learners": "krr", "trials": 1, "tracking": False} | options
    return automlk.search(dataset, out=out, **options)


def test_both_tracks_give_the_documented_json_and_folders(automlk_command, tmp_path):
    words = (
        "search",
        "--dataset",
        "chembl",
        "--track",
        "both",
        "--trials",
        1,
        "--no-tracking",
        "--json",
        "--out",
        "run",
    )
    agnostic, prior = json.loads(automlk_command(tmp_path, *words).stdout)
    assert [agnostic["track"], prior["track"]] == ["agnostic", "prior"]
    assert agnostic["pairing"] == prior["pairing"]
    for result in (agnostic, prior):
        assert (result["dataset"], result["task"], result["metric"]) == ("chembl", "classification", "ber")
        assert result["rows"] == {"train": 678, "test": 339}
        assert (result["trials"]["complete"], result["trials"]["failed"]) == (1, 0)
        assert (
            result["estimate"]["low"]
            < result["estimate"]["value"]
            == result["test"]["ber"]
            < result["estimate"]["high"]
        )
        assert result["test"]["auc"] > 0.9
        assert 0 < result["selection_score"] < 0.25
        folder = tmp_path / "run" / result["track"]
        assert json.loads((folder / "result.json").read_text()) == result
        predictions = pd.read_csv(folder / "predictions.csv")
        assert (predictions.actual != predictions.prediction).mean() == pytest.approx(result["test"]["error"])
        assert automlk.load(result["model"]).predict(["c1ccccc1O"])[0] in ("active", "inactive")


def test_the_terminal_shows_progress_the_result_and_what_to_type_next(automlk_command, tmp_path):
    doses(60).to_csv(tmp_path / "doses.csv", index=False)
    done = automlk_command(tmp_path, "search", "--dataset", "doses.csv", "--target", "effect", *QUICK)
    assert "1/2  RMSE" in done.stderr
    for expected in ("optimistic", "95% interval", "Model: automlk-runs/doses-prior-", "automlk predict "):
        assert expected in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--dataset", "hvia"], "Did you mean 'hiva'?"),
        (["--dataset", "chembl", "--track", "prio"], "Did you mean 'prior'?"),
        (["--dataset", "chembl", "--trials", "0"], "--trials takes a whole number from 1"),
        (["--dataset", "chembl", "--target", "y"], "are for files"),
        (["--dataset", "chembl", "--kernel", "minimax"], "Did you mean 'minmax'?"),
        (["--dataset", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_usage_is_one_message_and_leaves_nothing_behind(automlk_command, tmp_path, words, message):
    assert message in automlk_command(tmp_path, "search", *words, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_if_every_trial_fails_the_causes_are_counted_and_no_model_is_written(automlk_command, tmp_path):
    """Pitfall 23."""
    doses(30).to_csv(tmp_path / "doses.csv", index=False)
    (tmp_path / "faulty.py").write_text(FAULTY)
    words = ("search", "--dataset", "doses.csv", "--target", "effect", "--out", "run", "--plugin", "faulty.py")
    done = automlk_command(tmp_path, *words, "--kernel", "faulty", "--trials", 2, "--no-tracking", status=1)
    assert "2 × ZeroDivisionError: no luck" in done.stderr
    assert not (tmp_path / "run" / "model.zip").exists()
    automlk_command(tmp_path, *words, *QUICK)


def test_help_imports_nothing_heavy():
    script = "import sys, automlk.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "scipy", "pandas", "sklearn", "optuna", "mlflow", "rdkit"} & set(loaded)


@pytest.mark.parametrize(("rows", "method"), [(80, "each of 5 folds"), (2100, "420 rows held out from the search")])
def test_without_a_test_part_rows_are_held_out_and_then_all_are_fitted(tmp_path, rows, method):
    result = quick_search(doses(rows), tmp_path)
    assert result.estimate["method"].endswith(method)
    fresh = doses(5000, seed=1)
    truth = np.sqrt(np.mean((automlk.load(result.model).predict(fresh) - fresh.effect) ** 2))
    assert result.estimate["low"] < truth < result.estimate["high"]
    assert result.test is None
    assert result.rows == {"train": rows, "test": 0}
    assert len(automlk.load(result.model).predictor.members[0].support) == rows


def test_doubled_noise_does_not_look_like_signal(tmp_path):
    """Pitfall 1."""
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 5)), columns=[*"abcd", "effect"])
    result = quick_search(pd.concat([noise, noise], ignore_index=True), tmp_path, metric="r2")
    assert result.selection_score < 0.2
    assert result.estimate["value"] < 0.2
    assert any("100 training rows repeat" in notice for notice in result.notices)


def test_test_labels_change_the_score_and_nothing_else(tmp_path):
    doses(60).to_csv(tmp_path / "train.csv", index=False)
    results = []
    for sign in (1, -1):
        test = doses(40, seed=1)
        test.assign(effect=sign * test.effect).to_csv(tmp_path / "test.csv", index=False)
        results.append(quick_search(tmp_path / "train.csv", tmp_path / str(sign), test=tmp_path / "test.csv", trials=3))
    assert results[0].test["r2"] > 0.9 > 0 > results[1].test["r2"]
    assert np.array_equal(*(automlk.load(result.model).predict(test) for result in results))


def test_a_resume_with_other_data_or_options_says_what_differs_and_overwrites_nothing(tmp_path):
    first = quick_search(doses(40), tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(automlk.InputError, match="seed was the default and is now 3"):
        quick_search(doses(40), tmp_path, seed=3)
    with pytest.raises(automlk.InputError, match="the data has changed"):
        quick_search(doses(41), tmp_path)
    assert {path: path.read_bytes() for path in before} == before
    assert quick_search(doses(40), tmp_path, jobs=1) == first


def test_a_run_is_not_resumed_with_an_edited_plugin_file(tmp_path):
    (tmp_path / "mine.py").write_text(FAULTY)
    quick_search(doses(40), tmp_path / "run", plugins=tmp_path / "mine.py")
    (tmp_path / "mine.py").write_text(FAULTY.replace("no luck", "none"))
    with pytest.raises(automlk.InputError, match=r"the digest of mine\.py was"):
        quick_search(doses(40), tmp_path / "run", plugins=tmp_path / "mine.py")


def test_a_folder_with_someone_elses_files_is_not_overwritten(tmp_path):
    (tmp_path / "predictions.csv").write_text("mine")
    with pytest.raises(automlk.InputError, match=r"predictions\.csv would be overwritten"):
        quick_search(doses(40), tmp_path)
    assert (tmp_path / "predictions.csv").read_text() == "mine"


@pytest.mark.parametrize(
    ("protocol", "method"), [("--folds", "each of 3 folds"), ("--repeats", "each of 3 random splits")]
)
def test_evaluate_repeats_the_search_in_each_fold_and_shows_its_optimism(automlk_command, tmp_path, protocol, method):
    doses(60).to_csv(tmp_path / "doses.csv", index=False)
    words = ("evaluate", "--dataset", "doses.csv", "--target", "effect", "--out", "run", protocol, 3, *QUICK)
    assert "an optimism of" in automlk_command(tmp_path, *words).stdout
    result = json.loads((tmp_path / "run" / "result.json").read_text())
    folds = result["evaluation"]
    assert result["estimate"]["method"].endswith(method)
    assert result["estimate"]["value"] == pytest.approx(np.sqrt(np.mean(np.square(folds["scores"]))))
    assert folds["optimism"] == pytest.approx(result["estimate"]["value"] - np.mean(folds["selection_scores"]))
    assert len(list((tmp_path / "run" / "folds").glob("*/journal.log"))) == 3
    assert result["command"].startswith("automlk evaluate ")


def test_test_rows_that_copy_training_rows_are_counted(tmp_path):
    pd.concat([doses(40)[:7], doses(20, seed=1)]).to_csv(tmp_path / "test.csv", index=False)
    doses(40).to_csv(tmp_path / "train.csv", index=False)
    result = quick_search(tmp_path / "train.csv", tmp_path / "run", test=tmp_path / "test.csv")
    assert any(notice.startswith("7 test rows are copies of training rows") for notice in result.notices)


def test_a_detector_trained_without_labels_is_scored_on_a_labelled_test_file(tmp_path):
    doses(80).to_csv(tmp_path / "train.csv", index=False)
    test = doses(50, seed=1).assign(state=["fault"] * 10 + ["fine"] * 40)
    test.loc[:9, "age"] += 8
    test.to_csv(tmp_path / "test.csv", index=False)
    options = {"task": "novelty", "target": "state", "learners": (), "test": tmp_path / "test.csv"}
    result = quick_search(tmp_path / "train.csv", tmp_path / "run", **options)
    assert result.test["auc"] > 0.95
    assert automlk.load(result.model).predict(test)[:10].all()
