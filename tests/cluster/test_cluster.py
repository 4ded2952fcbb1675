import json
import os
import signal
import socket
import sys
import threading
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk import plugin
from automlk.api import run
from automlk.errors import ClusterError
from automlk.numerics.processes import in_processes
from automlk.plugin.registry import Registry
from automlk.run import cluster as driver
from automlk.run.listeners import RunListener
from automlk.run.options import Options
from automlk.tuning.deadline import Deadline

QUICK = {"target": "y", "learners": "krr", "kernels": ["rbf", "laplace"], "trials": 2, "jobs": 1, "tracking": False}
# Notes which process computes how many rows. The first to find the file `doom` dies.
WITNESS = """
import os, pathlib, signal
from automlk import plugin

class Witness(plugin.Kernel):
    name = "witness"

    def matrix(self, p, A, B):
        folder = pathlib.Path({folder!r})
        (folder / f"seen-{{os.getpid()}}-{{len(A)}}").touch()
        try:
            (folder / "doom").unlink()
        except FileNotFoundError:
            return (1 + A @ B.T) ** 3
        os.kill(os.getpid(), signal.SIGKILL)

@plugin.hookimpl
def automlk_kernels():
    return [Witness()]
"""


def table(rows=60):
    X = np.random.default_rng(0).normal(size=(rows, 3))
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": np.sin(X[:, 0]) + X[:, 2] / 9})


def witnessed(folder):
    (folder / "witness.py").write_text(WITNESS.format(folder=str(folder)))
    return QUICK | {"plugins": folder / "witness.py", "kernels": ["rbf", "witness"]}


def processes_seen(folder, rows="*"):
    return {int(path.name.split("-")[1]) for path in folder.glob(f"seen-*-{rows}")}


def evaluate(out, **options):
    options = Options.checked(dataset=table(), folds=3, out=out, **options)
    return run(options, RunListener, time.monotonic())[0]


def outcome(result):
    trials = [(entry["name"], entry["score"], entry["weight"]) for entry in result.leaderboard]
    return trials, result.trials, result.selection_score, result.estimate, result.evaluation, result.options


def journalled(folder):
    return {path.parent.name: path.read_text().count('"candidate"') for path in folder.rglob("journal.log")}


@pytest.fixture(autouse=True)
def no_report(monkeypatch):
    monkeypatch.setattr("automlk.api.ensure_report", lambda *_, **__: None)


def test_a_scheduler_without_workers_is_named(scheduler, tmp_path, monkeypatch):
    scheduler.resize(0)
    monkeypatch.setattr(driver, "_SECONDS_FOR_FIRST_WORKER", 0.3)
    with pytest.raises(ClusterError, match=f"{scheduler.address} has no workers"):
        automlk.search(table(), scheduler=scheduler.address, out=tmp_path / "run", **QUICK)
    assert not (tmp_path / "run").exists()


def test_folds_give_the_local_result_and_are_journalled_by_the_driver(cluster, tmp_path):
    options = witnessed(tmp_path)
    remote = evaluate(tmp_path / "remote", scheduler=cluster.address, **options)
    assert processes_seen(tmp_path) - {os.getpid()}
    assert outcome(remote) == outcome(evaluate(tmp_path / "local", **options))
    assert journalled(tmp_path / "remote") == {"remote": 2, "0": 2, "1": 2, "2": 2}


def test_a_local_run_is_resumed_on_a_cluster(cluster, tmp_path):
    first = evaluate(tmp_path, **QUICK)
    (tmp_path / "result.json").unlink()
    journal = next(tmp_path.glob("*/1/journal.log"))
    journal.write_text("".join(journal.read_text().splitlines(True)[:-1]))
    assert journalled(tmp_path)["1"] == 1
    assert outcome(evaluate(tmp_path, scheduler=cluster.address, **QUICK)) == outcome(first)
    assert set(journalled(tmp_path).values()) == {2}


def test_the_command_keeps_a_time_budget_on_a_cluster(cluster, automlk_command, tmp_path):
    table().to_csv(tmp_path / "train.csv", index=False)
    words = ("--dataset", "train.csv", "--test", "train.csv", "--target", "y", "--trials", 2, "--time", 300)
    done = automlk_command(tmp_path, "search", *words, "--scheduler", cluster.address, "--no-tracking", "--json")
    assert json.loads(done.stdout)["trials"]["complete"] == 2


def test_the_row_blocks_of_a_large_fit_run_on_workers(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr("automlk.plugin.gram._MOST_EXACT_ROWS", 100)
    monkeypatch.setattr("automlk_plugins.learners.low_rank.CELL_ROWS", 17)
    options, rows = witnessed(tmp_path) | {"kernels": "witness", "trials": 1}, table(450)
    remote = automlk.search(rows, scheduler=cluster.address, out=tmp_path / "remote", **options)
    assert any("Nyström" in notice for notice in remote.notices)
    assert processes_seen(tmp_path, 17) == {worker.pid for worker in cluster.workers}
    local = automlk.search(rows, out=tmp_path / "local", **options)
    first, second = (automlk.load(result.model, [options["plugins"]]).predict(rows) for result in (remote, local))
    np.testing.assert_array_equal(first, second)


def test_an_array_is_sent_once_for_many_calls_and_successive_works(cluster, registry, monkeypatch):
    sizes, submit = [], driver._Cluster._submit

    def counting(self, function, *arguments, **options):
        pieces = arguments if function is bytes else arguments[1]
        sizes.append(sum(map(len, pieces)))
        return submit(self, function, *arguments, **options)

    monkeypatch.setattr(driver._Cluster, "_submit", counting)
    data = np.arange(100_000.0)
    with driver.connected(cluster.address, registry):
        assert list(in_processes(partial(np.take, data), range(6))) == list(range(6))
        assert list(in_processes(partial(np.searchsorted, data), range(6))) == list(range(6))
    assert data.nbytes <= sum(sizes) < 1.1 * data.nbytes


def test_a_deadline_arrives_as_seconds_left(cluster, registry):
    on_another_clock = Deadline(-950, clock=lambda: -1000)
    with driver.connected(cluster.address, registry):
        [(left, is_own)] = in_processes(lambda d: (d.left(), d.clock is time.monotonic), [on_another_clock])
    assert is_own
    assert 0 < left <= 50


def test_a_worker_that_lacks_an_installed_plugin_is_named_before_work_starts(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(WITNESS.format(folder=str(tmp_path)))
    (info := tmp_path / "only_here-1.2.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: only-here\nVersion: 1.2\n")
    (info / "entry_points.txt").write_text("[automlk]\nwitness = only_here\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(automlk.InputError, match=r"worker tcp://127\S+ lacks the kernel 'witness' from only-here 1\.2"):
        automlk.search(table(), scheduler=cluster.address, out=tmp_path / "run", **QUICK)
    assert not (tmp_path / "run").exists()


def test_a_plugin_object_that_workers_cannot_import_is_named(cluster, tmp_path, monkeypatch):
    (tmp_path / "beside_script.py").write_text(WITNESS.format(folder=str(tmp_path)))
    monkeypatch.syspath_prepend(tmp_path)
    kernel = __import__("beside_script").Witness()
    with pytest.raises(automlk.InputError, match=r"lacks the kernel 'witness'.*beside_script"):
        automlk.search(table(), scheduler=cluster.address, plugins=kernel, out=tmp_path / "run", **QUICK)


def test_a_plugin_that_cannot_be_sent_is_named(cluster):
    class Locked(plugin.Kernel):
        name, lock = "locked", threading.Lock()

        def matrix(self, p, A, B):
            return A @ B.T

    registry = Registry.discover([Locked()])
    with (
        pytest.raises(automlk.InputError, match="'locked' cannot be sent"),
        driver.connected(cluster.address, registry),
    ):
        pass


def test_a_worker_killed_in_a_trial_loses_none(cluster, tmp_path):
    options = witnessed(tmp_path)
    expected = evaluate(tmp_path / "calm", **options)
    (tmp_path / "doom").touch()
    assert outcome(evaluate(tmp_path / "rough", scheduler=cluster.address, **options)) == outcome(expected)
    assert {worker.poll() for worker in cluster.workers} == {None, -signal.SIGKILL}


def test_a_lost_scheduler_is_named(scheduler, registry):
    """Last of those that use the cluster, which it ends."""
    scheduler.resize(1)
    with pytest.raises(ClusterError, match="was lost"), driver.connected(scheduler.address, registry):
        for _ in in_processes(time.sleep, [0, 0.5, 0.5]):
            scheduler.processes[0].kill()


def test_an_unreachable_scheduler_is_an_error_within_seconds(automlk_command, tmp_path):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address, started = f"tcp://127.0.0.1:{held.getsockname()[1]}", time.monotonic()
        done = automlk_command(tmp_path, "evaluate", "--dataset", "digits", "--scheduler", address, status=1)
    assert done.stderr == f"Error: No Dask scheduler answers at {address}. Start one, or correct the address.\n"
    assert time.monotonic() - started < 30
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("address", ["", "8786", "tcp://:8786", "http://127.0.0.1:8787/status"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(automlk.InputError, match="takes an address"):
        automlk.search(table(), scheduler=address, **QUICK)


def test_without_dask_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with socket.socket() as held, pytest.raises(automlk.InputError, match=r"\.\[cluster\]"):
        held.bind(("127.0.0.1", 0))
        automlk.search(table(), scheduler=f"127.0.0.1:{held.getsockname()[1]}", **QUICK)


def test_local_workers_run_folds_together_with_the_same_result(tmp_path, monkeypatch):
    options = witnessed(tmp_path)
    expected = evaluate(tmp_path / "alone", **options)
    monkeypatch.setattr("automlk.api.available_cores", lambda: 2)
    monkeypatch.setattr("automlk.study.loop.WORTH_PROCESSES", 0)
    assert outcome(evaluate(tmp_path / "together", **options | {"jobs": 2})) == outcome(expected)
    assert processes_seen(tmp_path) - {os.getpid()}
    assert journalled(tmp_path / "together") == {"together": 2, "0": 2, "1": 2, "2": 2}
