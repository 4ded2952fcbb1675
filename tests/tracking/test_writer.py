"""Logging again what was logged in part, with the worker's code in this process."""

from contextlib import closing
from dataclasses import replace

import pytest

from automlk.tracking import describing
from automlk.tracking.store import Store, brief


@pytest.fixture
def log(first, client):
    from automlk.tracking.writer import Writer

    def run(trials=first.trials, ends=True):
        result = first.results[1]
        with closing(Writer(Store(client.tracking_uri))) as writer:
            writer.begin(describing.begun(result))
            for trial in trials:
                writer.trial(describing.tried(result, trial))
            if ends:
                writer.end(describing.finished(result))

    return run


def test_logging_twice_adds_nothing(log, client, runs):
    log()
    before = [run.to_dictionary() for kind in ("search", "trial") for run in runs(client, kind)]
    log()
    log(ends=False)
    assert [run.to_dictionary() for kind in ("search", "trial") for run in runs(client, kind)] == before
    assert len(before) == 4


def test_runs_that_a_killed_worker_left_open_are_completed(first, log, client, runs):
    log(first.trials[:2], ends=False)
    for run in runs(client, "search") + runs(client, "trial"):
        client.update_run(run.info.run_id, "RUNNING")
    log()
    assert [run.info.status for run in runs(client, "search")] == ["FINISHED"]
    for trial, run in zip(first.trials, runs(client, "trial"), strict=True):
        assert run.info.status == {"complete": "FINISHED", "failed": "FAILED"}[trial.state]
        assert len(client.get_metric_history(run.info.run_id, "tuning_objective")) == len(trial.curve)


def test_a_trial_that_was_run_again_replaces_its_first_attempt(first, log, client, runs):
    trial = next(trial for trial in first.trials if trial.score is not None)
    log([replace(trial, state="cut short", score=None, values={}, curve=[float("inf")])], ends=False)
    assert [run.info.status for run in runs(client, "trial")] == ["KILLED"]
    log([trial], ends=False)
    assert [run.data.metrics["selection_ber_optimistic"] for run in runs(client, "trial")] == [trial.score]


def test_refused_artifacts_cost_nothing_else_and_follow_later(first, log, client, runs, tmp_path):
    (tmp_path / "mlruns").write_text("a file in the folder's place")
    with pytest.raises(OSError, match="mlruns"):
        log()
    (run,) = runs(client, "search")
    assert run.info.status == "FINISHED" and run.data.metrics["test_ber"] == first.results[1].test["ber"]
    assert len(runs(client, "trial")) == 3
    (tmp_path / "mlruns").unlink()
    log()
    assert "result.json" in [artifact.path for artifact in client.list_artifacts(run.info.run_id)]
    assert [str(model.status) for model in client.search_logged_models([run.info.experiment_id])] == ["READY"]


def test_a_deleted_experiment_stays_deleted_and_a_new_one_begins(log, client, runs):
    deleted = client.create_experiment("toy/prior")
    client.delete_experiment(deleted)
    log([], ends=False)
    assert client.get_experiment(deleted).lifecycle_stage == "deleted"
    assert len(runs(client, "search")) == 1


def test_messages_show_no_password():
    uri = "postgresql://ann:s3cr@t@db.invalid/runs"
    assert str(Store(uri)) == "postgresql://db.invalid/runs"
    assert brief(ValueError(f"no {uri}.\nmore")) == "no postgresql://db.invalid/runs"
