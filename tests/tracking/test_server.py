"""`automlk ui`, and tracking over HTTP to the real MLflow server that it starts."""

import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

import pytest

import automlk
from automlk.tracking.searches import TrackedSearch
from automlk.tracking.tracker import Tracker
from automlk.tracking.views import links
from automlk.tuning.deadline import NEVER


@contextmanager
def held_port():
    """A port that refuses connections."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_a_server_that_is_down_then_up_then_dies(first, client, toy, monkeypatch, open_store, runs, wait_until):
    with held_port() as port, monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        with pytest.warns(UserWarning, match="failed: Connection refused") as caught:
            result = automlk.search(**toy, out="out")
    assert len(caught) == 1

    command = [sys.executable, "-m", "automlk", "ui", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as ui:
        try:
            address = f"http://127.0.0.1:{port}"
            assert address in "".join(takewhile(lambda line: "Ctrl-C" not in line, ui.stdout))
            monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
            assert automlk.search(**toy, out="out").finished == result.finished
            remote = open_store(address)
            (run,) = runs(remote, "search")
            assert run.info.status == "FINISHED" and len(runs(remote, "trial")) == 3
            assert run.info.artifact_uri.startswith("mlflow-artifacts:")
            assert "result.json" in [artifact.path for artifact in remote.list_artifacts(run.info.run_id)]

            second = replace(result, run_id="second")
            with pytest.warns(UserWarning, match="failed: Connection refused") as caught, Tracker(NEVER) as tracker:
                tracker.started(second)
                tracker.trial(first.trials[0])
                wait_until(lambda: sum(run.info.status != "RUNNING" for run in runs(client, "trial")) == 4)
                ui.send_signal(signal.SIGINT)
                assert ui.wait(60) == 0
                tracker.trial(first.trials[1])
                tracker.finished(second)
            assert len(caught) == 1
        finally:
            ui.terminate()


def test_a_missing_store_is_named(tmp_path, automlk_command):
    assert "There is no mlflow.db" in automlk_command(tmp_path, "ui", status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_a_busy_port_is_named(client, tmp_path, automlk_command):
    with held_port() as port:
        assert f"Cannot use port {port}" in automlk_command(tmp_path, "ui", "--port", port, status=2).stderr


def test_links_pair_the_tracks_of_one_data_set():
    found = [("a", "prior", "7"), ("b", "agnostic", "3"), ("a", "agnostic", "5")]
    shown = links("UI", [TrackedSearch(dataset, track, "", number) for dataset, track, number in found])
    assert shown["a"]["Trials of the latest search (prior)"].startswith("UI/#/experiments/7/runs?")
    assert "experiments=%5B%225%22%2C%227%22%5D" in shown["a"]["Both tracks together"]
    assert list(shown["b"]) == ["Searches on the agnostic track", "Trials of the latest search (agnostic)"]
