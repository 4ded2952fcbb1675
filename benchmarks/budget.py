"""The default search beside random proposals at equal cost, and beside four times the trials. Resumable.

    OMP_NUM_THREADS=1 python benchmarks/budget.py [--seeds 3 4 5]

Run it twice at once to use two cores. Random proposals are drawn evenly from the same space and blended in the same
way, until their trials have taken the seconds that the default's took.
"""

import argparse
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from _results import Results, markdown_table
from _tables import CLASSIFICATION, REGRESSION, error_of, split_table
from scipy.stats import gmean

from automlk import plugin
from automlk.data.copies import group_copies
from automlk.evaluation.metrics import METRICS
from automlk.plugin.registry import Registry
from automlk.study.plan import Plan
from automlk.study.search import Search


def random_proposals(seconds, seed):
    def next_batch(space, trials, *_):
        is_spent = sum(trial.seconds for trial in trials) >= seconds and any(trial.score for trial in trials)
        order = np.random.default_rng(seed).permutation(len(space.entries))
        return [] if is_spent else [space.entries[order[len(trials)]].candidate]

    return patch("automlk.study.loop.next_batch", next_batch)


def measure(table, seed):
    X, X_test, y, y_test = split_table(table, seed)
    task, classes, metric = (
        (plugin.CLASSIFICATION, 2, "auc") if table in CLASSIFICATION else (plugin.REGRESSION, 0, "rmse")
    )
    rows, _ = group_copies(plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, task, classes))
    new, registry = plugin.Examples({"x": plugin.View(plugin.VECTORS, X_test)}), Registry.discover()

    def search(trials, folder=None):
        found = Search(rows, Plan(METRICS[metric], trials=trials), registry).run(folder=folder)
        predicted = found.predictor.predict(new)
        error = error_of(table, y_test, predicted.outputs[:, 0] if classes else predicted.value)
        return {"error": error, "trials": len(found.trials), "seconds": sum(trial.seconds for trial in found.trials)}

    with tempfile.TemporaryDirectory() as folder:
        default = search(None, Path(folder))
        longer = search(4 * default["trials"], Path(folder))
    with random_proposals(default["seconds"], [seed, *table.encode()]):
        return {"default": default, "random proposals": search(400), "four times the trials": longer}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[3, 4, 5])
    cases = [
        {"table": table, "seed": seed} for seed in parser.parse_args().seeds for table in CLASSIFICATION + REGRESSION
    ]
    rows, lines = Results("budget").fill(cases, measure), []
    classified = np.array([row["table"] in CLASSIFICATION for row in rows])
    for name in ("default", "random proposals", "four times the trials"):
        ratios = np.array([row[name]["error"] / row["default"]["error"] for row in rows])
        spread = np.log(ratios).std(ddof=1) / np.sqrt(len(rows))
        costs = [f"{np.mean([row[name][cost] for row in rows]):.0f}" for cost in ("trials", "seconds")]
        means = [f"{gmean(part):.3f}" for part in (ratios[classified], ratios[~classified])]
        lines.append([name, *costs, *means, f"{gmean(ratios):.3f} ± {spread:.3f}"])
    print(
        markdown_table(
            ["error relative to the default", "trials", "seconds", "classification", "regression", "all"], lines
        )
    )


if __name__ == "__main__":
    main()
