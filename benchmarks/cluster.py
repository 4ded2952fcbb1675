"""`automlk evaluate` on a loopback Dask cluster: one one-thread worker beside two. Needs two idle cores.

python benchmarks/cluster.py [--rows 1200] [--folds 10] [--trials N]

Each time is that of the whole command, with its start, tracking and report, on workers that have just been started.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from _results import markdown_table
from distributed import LocalCluster
from sklearn.datasets import make_friedman1

TARGET = 1.7
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def evaluate(table, workers, words):
    """The seconds taken, and all that must not depend on the workers."""
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(n_workers=workers, threads_per_worker=1, **LOOPBACK) as c,
    ):
        table.to_csv(Path(folder, "table.csv"), index=False)
        command = [sys.executable, "-m", "automlk", "evaluate", "--dataset", "table.csv", "--target", "y", *words]
        command += ["--scheduler", c.scheduler_address, "--jobs", "1", "--json"]
        started = time.monotonic()
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, check=True)
        seconds = time.monotonic() - started
    result = json.loads(done.stdout)
    return seconds, {name: result[name] for name in ("trials", "selection_score", "estimate", "evaluation")}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=1200, help="of Friedman's first regression problem")
    parser.add_argument("--folds", default="10")
    parser.add_argument("--trials", help="in place of the default number")
    asked = parser.parse_args()

    X, y = make_friedman1(asked.rows, noise=1, random_state=0)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y)
    words = ["--folds", asked.folds, *(["--trials", asked.trials] if asked.trials else [])]
    (one, first), (two, second) = (evaluate(table, workers, words) for workers in (1, 2))
    header = ["one worker", "two workers", f"ratio (target {TARGET})", "same result"]
    print(markdown_table(header, [[f"{one:.0f} s", f"{two:.0f} s", f"{one / two:.2f}", str(first == second)]]))
    sys.exit(first != second or one / two < TARGET)


if __name__ == "__main__":
    main()
