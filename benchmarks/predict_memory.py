"""The peak memory of `automlk predict` on 100,000 and on 1,000,000 rows, which should be about the same.

python benchmarks/predict_memory.py [csv | parquet]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from _results import markdown_table

SIZES = (100_000, 1_000_000)
MOST_GROWTH = 1.15


def write_rows(path, count):
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 5)).round(4)
    table = pd.DataFrame(X).add_prefix("x").assign(site=rng.choice(["north", "south"], count), y=X[:, 0] * X[:, 1] > 0)
    table.insert(0, "id", [f"S{row}" for row in range(count)])
    table.to_parquet(path) if path.endswith(".parquet") else table.to_csv(path, index=False)


def peak_megabytes(*words):
    """Of a new Python process. A child starts from its parent's peak, so this process itself does no work."""
    child = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {words}")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main(ending="csv"):
    with tempfile.TemporaryDirectory() as folder:
        rows, run, out = Path(folder, f"rows.{ending}"), Path(folder, "run"), Path(folder, "predictions.csv")
        peak_megabytes(__file__, "write", rows, 200)
        options = ("--target", "y", "--trials", 1, "--no-tracking", "--out", run)
        peak_megabytes("-m", "automlk", "search", "--dataset", rows, "--test", rows, *options)
        peaks = []
        for size in SIZES:
            peak_megabytes(__file__, "write", rows, size)
            peaks.append(peak_megabytes("-m", "automlk", "predict", run, rows, "--out", out))
            with out.open() as lines:
                if sum(1 for _ in lines) != size + 1:
                    sys.exit("The output does not have one row for each input row.")
    print(
        markdown_table(["rows", "peak MB"], [[f"{n:,}", f"{peak:.0f}"] for n, peak in zip(SIZES, peaks, strict=True)])
    )
    return peaks[1] <= MOST_GROWTH * peaks[0]


if __name__ == "__main__":
    if sys.argv[1:2] == ["write"]:
        write_rows(sys.argv[2], int(sys.argv[3]))
    else:
        sys.exit(0 if main(*sys.argv[1:]) else 1)
