"""What a first tracked search in an empty folder leaves in MLflow."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk.tracking import tracked_folders


@pytest.fixture
def store(first, open_store):
    return open_store(first.folder)


def test_the_default_store_is_sqlite_and_needs_no_settings(first, store):
    assert [str(warning.message) for warning in first.warnings if "MLflow" in str(warning.message)] == []
    assert (first.folder / "mlflow.db").read_bytes().startswith(b"SQLite format 3")
    assert {experiment.name for experiment in store.search_experiments()} == {"Default", "toy/agnostic", "toy/prior"}
    assert not [name for name in first.changed if name.startswith(("MLFLOW", "OMP"))]


def test_a_search_is_a_parent_run(first, store, runs):
    for result in first.results:
        (run,) = runs(store, "search", result.track)
        assert run.info.status == "FINISHED"
        assert run.info.run_name.startswith(f"{result.track}: ") and " · krr" in run.info.run_name
        assert run.data.metrics["selection_ber_optimistic"] == result.selection_score
        assert run.data.metrics["estimate_ber_high"] == result.estimate["high"]
        assert run.data.metrics["test_auc"] == result.test["auc"]
        for name in ("folder", "source", "pairing", "run_id"):
            assert run.data.tags[f"automlk.{name}"] == getattr(result, name)
        assert [source.dataset.name for source in run.inputs.dataset_inputs] == ["toy"]
        expected = {"result.json", "predictions.csv"} | {path.name for path in Path(result.folder).glob("report.html")}
        assert {artifact.path for artifact in store.list_artifacts(run.info.run_id)} == expected


def test_both_tracks_have_the_same_keys(store, runs):
    (agnostic,), (prior,) = (runs(store, "search", track) for track in ("agnostic", "prior"))
    assert agnostic.data.metrics.keys() == prior.data.metrics.keys()
    assert agnostic.data.params.keys() == prior.data.params.keys() >= {"kernel", "learner", "track"}


def test_each_trial_is_a_child_with_its_curve_or_its_cause(first, store, runs):
    (parent,) = runs(store, "search")
    assert sorted(trial.state for trial in first.trials) == ["complete", "complete", "failed"]
    for trial, run in zip(first.trials, runs(store, "trial"), strict=True):
        assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert run.info.run_name == str(trial.candidate)
        assert run.data.metrics.get("selection_ber_optimistic") == trial.score
        if trial.state == "failed":
            assert run.info.status == "FAILED" and "out of order" in run.data.tags["automlk.cause"]
        else:
            curve = sorted(store.get_metric_history(run.info.run_id, "tuning_objective"), key=lambda point: point.step)
            assert run.info.status == "FINISHED" and [point.value for point in curve] == trial.curve != []


def test_long_vectors_are_artifacts_and_odd_names_are_made_safe(first, store, runs, tmp_path):
    by_kernel = {run.data.params["kernel"]: run for run in runs(store, "trial")}
    assert any("width__a_b_" in key for key in by_kernel["cauchy"].data.params)
    assert "12 values, in tuned.json" in by_kernel["ard-rbf"].data.params.values()
    stored = Path(store.download_artifacts(by_kernel["ard-rbf"].info.run_id, "tuned.json", str(tmp_path)))
    assert json.loads(stored.read_text()) == next(t.values for t in first.trials if "ard-rbf" in str(t.candidate))


def test_the_logged_model_predicts_like_the_saved_one(first, store, runs, toy, monkeypatch):
    import mlflow.pyfunc

    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.tracking_uri)
    (run,) = runs(store, "search")
    rows = pd.DataFrame(np.random.default_rng(1).normal(size=(6, 12)), index=list("abcdef"))
    rows.iloc[2, 0] = np.inf
    table = mlflow.pyfunc.load_model(run.data.tags["automlk.model_uri"]).predict(rows)

    saved, usable = automlk.load(first.results[1].model, [toy["plugins"]]), rows.drop("c")
    assert list(table.index) == list(rows.index)
    assert table["prediction"].drop("c").tolist() == saved.predict(usable).tolist()
    np.testing.assert_allclose(table["probability_yes"].drop("c"), saved.predict_proba(usable)[:, 1])
    assert pd.isna(table.loc["c", "prediction"]) and table.loc["c", "problem"]
    logged = {path.name for path in (first.folder / "mlruns" / "models").rglob("*.*")}
    assert {"model.zip", "toy_plugins.py"} <= logged and not [name for name in logged if name.endswith(".pkl")]


def test_tracked_folders_are_found_newest_first(first, monkeypatch):
    monkeypatch.chdir(first.folder)
    assert tracked_folders("toy") == [Path(result.folder) for result in reversed(first.results)]


def test_nothing_creates_a_store_without_a_tracked_run(tmp_path, monkeypatch, toy):
    monkeypatch.chdir(tmp_path)
    assert tracked_folders("toy") == []
    with pytest.raises(automlk.InputError):
        automlk.search(**{**toy, "kernels": "misspelt"})
    assert list(tmp_path.iterdir()) == []
    automlk.search(**{**toy, "kernels": "cauchy", "trials": 1}, tracking=False)
    assert [path.name for path in tmp_path.iterdir()] == ["automlk-runs"]
