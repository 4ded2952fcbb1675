"""Real processes that are interrupted, killed, refused or started all at once."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from contextlib import ExitStack
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import automlk
from automlk.tracking.tracker import Tracker
from automlk.tuning.deadline import NEVER, Deadline


class Refusing(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(500)

    do_POST = do_GET


def test_a_tracker_that_raises_on_every_call_costs_one_warning(tmp_path, monkeypatch, toy):
    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{server.server_port}")
        with pytest.warns(UserWarning) as caught:
            results = automlk.search(**{**toy, "kernels": "cauchy", "trials": 1}, track="both", out=tmp_path)
        server.shutdown()
    (warning,) = caught
    assert f"127.0.0.1:{server.server_port} failed" in str(warning.message) and "500" in str(warning.message)
    assert warning.filename == __file__
    assert automlk.load(results[1].model, [toy["plugins"]]).classes == ("no", "yes")


def test_ctrl_c_and_a_kill_close_the_runs_and_a_resume_completes_them(client, runs, toy, tmp_path, wait_until):
    words = ["--dataset", "toy", "--learner", "krr", "--kernel", "cauchy", "--kernel", "waiting", "--trials", "2"]
    command = [sys.executable, "-m", "automlk", "search", *words, "--plugin", toy["plugins"], "--out", "out"]

    def statuses(kind):
        return [run.info.status for run in runs(client, kind)]

    (tmp_path / "hold").touch()
    for stop in (signal.SIGINT, signal.SIGKILL):
        with subprocess.Popen(command, start_new_session=True) as search:
            try:
                wait_until(lambda: (statuses("search"), statuses("trial")) == (["RUNNING"], ["FINISHED"]))
            finally:
                os.killpg(search.pid, stop)
        wait_until(lambda: statuses("search") == ["KILLED"])
        assert (tmp_path / "out" / "model.zip").is_file()
        assert runs(client, "search")[0].data.tags.get("automlk.cause") == {signal.SIGINT: "Interrupted"}.get(stop)
    (tmp_path / "hold").unlink()
    automlk.search("toy", learners="krr", kernels=["cauchy", "waiting"], trials=2, plugins=toy["plugins"], out="out")
    assert (statuses("search"), statuses("trial")) == (["FINISHED"], ["FINISHED", "FINISHED"])
    assert "automlk.cause" not in runs(client, "search")[0].data.tags


def test_four_at_once_after_a_kill_during_the_first_creation(
    first, tmp_path, monkeypatch, open_store, runs, wait_until
):
    monkeypatch.chdir(tmp_path)
    with pytest.warns(UserWarning, match="status -9"), Tracker(NEVER) as tracker:
        tracker.started(first.results[1])
        wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".mlflow.db.*.part")), pause=0.01)
        tracker._worker.kill()
    assert not (tmp_path / "mlflow.db").exists()

    with warnings.catch_warnings(action="error"), ExitStack() as stack:
        for name in "abcd":
            (tmp_path / name).mkdir()
            result = replace(first.results[1], folder=str(tmp_path / name), run_id=name)
            tracker = stack.enter_context(Tracker(NEVER))
            tracker.started(result)
            tracker.trial(first.trials[0])
            tracker.finished(result)
    client = open_store(tmp_path)
    assert [run.info.status for run in runs(client, "search")] == ["FINISHED"] * 4
    assert len({run.data.tags["mlflow.parentRunId"] for run in runs(client, "trial")}) == 4
    assert not list(tmp_path.glob(".*.part*"))


def test_past_the_deadline_the_log_is_finished_in_the_background(first, client, runs, wait_until):
    long_ago = Deadline(0, clock=lambda: 100)
    with pytest.warns(UserWarning, match="in the background"), Tracker(long_ago) as tracker:
        tracker.started(first.results[1])
        tracker.finished(first.results[1])
    wait_until(lambda: [run.info.status for run in runs(client, "search")] == ["FINISHED"])
