"""The default search on small tables, beside peers in the same process and on the same splits. Resumable.

python benchmarks/tables.py [--seeds 3 4 5] [--tables pima airfoil] [--peers "SVM grid" FLAML]

The tables of 5,000 rows are adult, covertype and elevation. Seeds 0 to 2 are for development, and 3 to 5 for reporting.
"""

import argparse
import time

import numpy as np
from _peers import PEERS
from _results import Results, markdown_table
from _tables import CLASSIFICATION, MEDIUM, REGRESSION, error_of, has_classes, split_table
from scipy.stats import gmean, rankdata

from automlk import AutoKernelClassifier, AutoKernelRegressor

RESULTS = Results("tables")


def automlk(X, y, is_classification):
    if is_classification:
        return AutoKernelClassifier(metric="auc").fit(X, y).decision_function
    return AutoKernelRegressor().fit(X, y).predict


def measure(table, seed, system):
    X, X_test, y, y_test = split_table(table, seed)
    is_classification, started = has_classes(table), time.monotonic()
    if system == "automlk":
        predict = automlk(X, y, is_classification)
    else:
        ours = RESULTS.rows(table=table, seed=seed, system="automlk")
        predict = PEERS[system](X, y, is_classification, ours[0]["seconds"] if ours else None)
    seconds, scores = time.monotonic() - started, predict(X_test)
    return {"error": error_of(table, y_test, scores), "seconds": seconds}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", nargs="+", type=int, default=[3, 4, 5])
    parser.add_argument(
        "--tables", nargs="+", choices=CLASSIFICATION + REGRESSION + MEDIUM, default=CLASSIFICATION + REGRESSION
    )
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    asked = parser.parse_args()

    systems = list(dict.fromkeys(["automlk", "SVM grid", *asked.peers]))
    errors, longest = {}, 0.0
    for system in systems:
        cases = [{"table": table, "seed": seed, "system": system} for table in asked.tables for seed in asked.seeds]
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
