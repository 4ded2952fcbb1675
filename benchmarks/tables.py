"""The default search on small tables, beside peers in the same process and on the same splits. Resumable.

python benchmarks/tables.py [--seeds 3 4 5] [--tables pima airfoil] [--peers "SVM grid" FLAML] [--trials N]

Seeds 0 to 2 are for development, and 3 to 5 for reporting.
"""

import argparse
import time

import numpy as np
from _peers import PEERS
from _results import Results, markdown_table
from _tables import CLASSIFICATION, REGRESSION, split_table
from scipy.stats import gmean, rankdata
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from automlk import AutoKernelClassifier, AutoKernelRegressor

RESULTS = Results("tables")


def automlk(X, y, is_classification, trials):
    if is_classification:
        return AutoKernelClassifier(metric="auc", max_trials=trials).fit(X, y).decision_function
    return AutoKernelRegressor(max_trials=trials).fit(X, y).predict


def measure(table, seed, system, trials=None):
    """The error is 1 − AUC or the RMSE."""
    X, X_test, y, y_test = split_table(table, seed)
    is_classification, started = table in CLASSIFICATION, time.monotonic()
    if system == "automlk":
        predict = automlk(X, y, is_classification, trials)
    else:
        ours = RESULTS.rows(table=table, seed=seed, system="automlk", trials=None)
        predict = PEERS[system](X, y, is_classification, ours[0]["seconds"] if ours else None)
    seconds, scores = time.monotonic() - started, predict(X_test)
    error = 1 - roc_auc_score(y_test, scores) if is_classification else root_mean_squared_error(y_test, scores)
    return {"error": float(error), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[3, 4, 5])
    parser.add_argument("--tables", nargs="+", choices=CLASSIFICATION + REGRESSION, default=CLASSIFICATION + REGRESSION)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--trials", type=int, help="in place of the default number")
    asked = parser.parse_args()

    systems = list(dict.fromkeys(["automlk", "SVM grid", *asked.peers]))
    errors, longest = {}, 0.0
    for system in systems:
        extra = {"trials": asked.trials} if system == "automlk" else {}
        cases = [
            {"table": table, "seed": seed, "system": system, **extra} for table in asked.tables for seed in asked.seeds
        ]
        rows = RESULTS.fill(cases, measure)
        errors[system] = np.reshape([row["error"] for row in rows], (len(asked.tables), -1)).mean(axis=1)
        longest = max(row["seconds"] for row in rows) if system == "automlk" else longest

    ratios = np.column_stack([errors[system] / errors["SVM grid"] for system in systems])
    lines = [[table, *(f"{ratio:.2f}" for ratio in row)] for table, row in zip(asked.tables, ratios, strict=True)]
    for title, members in (("classification", CLASSIFICATION), ("regression", REGRESSION)):
        if (chosen := np.isin(asked.tables, members)).any():
            lines.append([f"**{title}**, geometric mean", *(f"{mean:.3f}" for mean in gmean(ratios[chosen]))])
    lines.append(["**mean rank**", *(f"{rank:.2f}" for rank in rankdata(ratios, axis=1).mean(axis=0))])
    print(markdown_table(["error relative to the SVM grid", *systems], lines))
    print(f"\nThe longest search took {longest:.0f} s.")


if __name__ == "__main__":
    main()
