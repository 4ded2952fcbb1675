"""Real processes, stopped in the middle of a search."""

import json
import os
import signal
import subprocess
import sys
import time

import joblib
import numpy as np
import pandas as pd
import pytest

import automlk

# Holds its process in the first trial that reaches it, for as long as the file `hold` exists.
HOLDING = """
import os, time
from automlk import plugin

class Holding(plugin.Kernel):
    name = "holding"

    def matrix(self, p, A, B):
        while os.path.exists("hold"):
            open(f"held-{os.getpid()}", "w").close()
            time.sleep(0.05)
        return A @ B.T

@plugin.hookimpl
def automlk_kernels():
    return [Holding()]
"""
SEARCH = ["search", "--dataset", "train.csv", "--target", "y", "--out", "run", "--json"]
HELD = [
    *SEARCH,
    "--test",
    "train.csv",
    "--plugin",
    "holding.py",
    "--kernel",
    "rbf",
    "--kernel",
    "holding",
    "--trials",
    "2",
]
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("MLFLOW_", "OMP_"))}


@pytest.fixture(autouse=True)
def release(tmp_path):
    """A failed test must not leave its search held for ever."""
    yield
    (tmp_path / "hold").unlink(missing_ok=True)


def write_inputs(folder, rows=60):
    folder.mkdir(exist_ok=True)
    X = np.random.default_rng(0).normal(size=(rows, 3))
    pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": np.sin(X[:, 0]) + X[:, 2] / 9}).to_csv(
        folder / "train.csv", index=False
    )
    (folder / "holding.py").write_text(HOLDING)


def start(folder, words, **options):
    command, pipe = [sys.executable, "-m", "automlk", *words], subprocess.PIPE
    return subprocess.Popen(
        command, cwd=folder, env=ENVIRONMENT, stdout=pipe, stderr=pipe, text=True, start_new_session=True, **options
    )


def wait_for(condition, process):
    give_up = time.monotonic() + 300
    while not condition():
        assert process.poll() is None or condition(), process.communicate()[1]
        assert time.monotonic() < give_up
        time.sleep(0.002)


def start_held(folder, words):
    (folder / "hold").touch()
    process = start(folder, words)
    wait_for(lambda: any(folder.glob("held-*")) and journalled(folder), process)
    return process


def journalled(folder):
    """The complete lines of all journals that record a trial."""
    lines = [line for path in sorted(folder.rglob("journal.log")) for line in path.read_text().splitlines(True)]
    return [line for line in lines if '"candidate"' in line and line.endswith("\n")]


def tracked_states(folder):
    from mlflow import MlflowClient

    client = MlflowClient(f"sqlite:///{folder / 'mlflow.db'}")
    runs = client.search_runs([experiment.experiment_id for experiment in client.search_experiments()])
    return sorted(run.info.status for run in runs)


def outcome(result):
    trials = [(entry["name"], entry["score"], entry["weight"]) for entry in result["leaderboard"]]
    return trials, result["selection_score"], result["estimate"]


@pytest.mark.parametrize("rows", [60, 320], ids=["alone", "with workers"])
def test_ctrl_c_saves_the_best_model_so_far_and_the_command_resumes(automlk_command, tmp_path, rows):
    write_inputs(tmp_path, rows)
    process = start_held(tmp_path, [*HELD, "--no-tracking"])
    os.killpg(process.pid, signal.SIGINT)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "The best model so far is" in stderr
    assert "Traceback" not in stderr
    assert np.isfinite(automlk.load(tmp_path / "run").predict(tmp_path / "train.csv")).all()

    (tmp_path / "hold").unlink()
    assert json.loads(automlk_command(tmp_path, *HELD, "--no-tracking").stdout)["trials"]["complete"] == 2


def test_a_second_search_on_one_folder_is_refused_and_a_kill_leaves_no_worker(automlk_command, tmp_path):
    write_inputs(tmp_path, 320)
    process = start_held(tmp_path, [*HELD, "--no-tracking"])
    try:
        assert "Another search is running" in automlk_command(tmp_path, *HELD, "--no-tracking", status=2).stderr
    finally:
        process.kill()
    process.communicate(timeout=60)  # The pipes close only when every worker has gone.


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="one core runs no workers")
def test_a_worker_that_dies_is_named(tmp_path):
    write_inputs(tmp_path, 320)
    process = start_held(tmp_path, [*HELD, "--no-tracking"])
    os.kill(int(next(tmp_path.glob("held-*")).name.removeprefix("held-")), signal.SIGKILL)
    _, stderr = process.communicate(timeout=60)
    assert process.returncode == 1
    assert "A worker process died" in stderr
    assert "Traceback" not in stderr


def test_twenty_kills_lose_and_repeat_nothing(automlk_command, tmp_path):
    words = [*SEARCH, "--trials", "4", "--learner", "krr", "--kernel", "rbf", "--kernel", "laplace"]
    calm, rough = tmp_path / "calm", tmp_path / "rough"
    for folder in (calm, rough):
        write_inputs(folder)
    expected = json.loads(automlk_command(calm, *words, "--no-tracking").stdout)

    rng, seen = np.random.default_rng(0), []
    for kill in range(20):
        process = start(rough, words)
        if kill < 2:  # While the MLflow database is being created.
            wait_for(lambda: any(path.stat().st_size for path in rough.glob("*mlflow.db*")), process)
        elif kill < 17:  # Among the 24 trials of the six searches.
            target = min(len(seen) + 1, 24)
            wait_for(lambda target=target: len(journalled(rough)) >= target, process)
        else:  # While the result is written and tracked.
            wait_for(lambda: (rough / "run" / "model.zip").exists(), process)
        time.sleep(rng.uniform(0, 0.02 if 2 <= kill < 17 else 1.5))
        process.kill()
        process.communicate(timeout=60)
        assert set(seen) <= set(journalled(rough))
        seen = journalled(rough)

    assert outcome(json.loads(automlk_command(rough, *words).stdout)) == outcome(expected)
    assert len(journalled(rough)) == len(journalled(calm)) == 24
    assert tracked_states(rough) == ["FINISHED"] * 5
    assert not list((rough / "run").rglob("*.part"))


def test_a_folder_that_cannot_be_written_is_named(automlk_command, tmp_path):
    write_inputs(tmp_path)
    words = ("search", "--dataset", "train.csv", "--target", "y", "--no-tracking", "--out", "train.csv/run")
    assert "Cannot write train.csv/run" in automlk_command(tmp_path, *words, status=1).stderr


def test_a_full_disk_is_named_and_leaves_no_half_written_model(automlk_command, tmp_path):
    resource = pytest.importorskip("resource")
    X = np.random.default_rng(0).normal(size=(100, 200))
    pd.DataFrame(X).add_prefix("x").assign(y=X[:, 0] + X[:, 1]).to_csv(tmp_path / "train.csv", index=False)
    words = [*SEARCH, "--test", "train.csv", "--kernel", "rbf", "--trials", "1", "--no-tracking"]
    process = start(tmp_path, words, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000,) * 2))
    _, stderr = process.communicate(timeout=300)
    assert process.returncode == 1
    assert "Cannot write" in stderr
    assert "model.zip" in stderr
    assert not list((tmp_path / "run").glob("*model*"))
    automlk_command(tmp_path, *words)
