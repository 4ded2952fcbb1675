"""One real scheduler for all the tests, and workers that share no folder with the driver. All on loopback."""

import json
import os
import subprocess
import sys
import time

import pytest

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes, self.workers = folder, [], []

    def open(self):
        from distributed import Client

        file = self.folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", file)
        self._wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)

    def resize(self, count):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) > count:
            self.workers.pop().kill()
        while len(self.workers) < count:
            options = ("--nthreads", "1", "--no-nanny", "--local-directory", self.folder)
            self.workers.append(self._start("worker", self.address, *options))
        self._wait_for(lambda: len(self.client.nthreads()) == count)

    def _start(self, *words):
        with (self.folder / "log").open("a") as log:
            command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
            environment = os.environ | {"OMP_NUM_THREADS": "1"}
            self.processes.append(subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log))
        return self.processes[-1]

    def _wait_for(self, condition):
        give_up = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < give_up, (self.folder / "log").read_text()
            time.sleep(0.05)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.open()
        with cluster.client:
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(scheduler):
    scheduler.resize(2)
    return scheduler
