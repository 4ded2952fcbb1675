"""Tuning an RBF machine on hiva-2007, beside GridSearchCV of a class-balanced SVC. Resumable; needs an idle machine.

Both are timed on the first of five outer folds. The BER is that of all five. On the other four the same grid runs on
precomputed kernels, which gives the same machines in less time.
"""

import time

import numpy as np
from _results import Results, markdown_table
from sklearn.metrics import balanced_accuracy_score
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.model_selection import GridSearchCV
from sklearn.svm import SVC

from automlk import AutoKernelClassifier, plugin
from automlk.data.catalogue import load_dataset
from automlk.data.copies import group_copies
from automlk.plugin.registry import Registry

COSTS, GAMMAS = np.geomspace(0.1, 100, 7), np.geomspace(1e-4, 1e-2, 5)


def grid_of(kernel, **grid):
    return GridSearchCV(SVC(kernel=kernel, class_weight="balanced"), grid, scoring="balanced_accuracy", cv=5, n_jobs=-1)


def precomputed_grid(X, y, new):
    D = euclidean_distances(X, squared=True)
    searches = {gamma: grid_of("precomputed", C=COSTS).fit(np.exp(-gamma * D), y) for gamma in GAMMAS}
    # GridSearchCV breaks ties by the least C, then the least γ.
    gamma = min(GAMMAS, key=lambda gamma: (-searches[gamma].best_score_, searches[gamma].best_params_["C"]))
    return searches[gamma].predict(np.exp(-gamma * euclidean_distances(new, X, squared=True)))


def measure(system, fold):
    registry = Registry.discover()
    rows, _ = group_copies(
        load_dataset(registry.get("dataset", "hiva-2007"), 0, plugin.PRIOR, registry, print)[0].train
    )
    X, y, (train, held) = rows.views["bits"].data.toarray().astype(float), rows.y, rows.folds(5)[fold]
    if system == "automlk":
        model = AutoKernelClassifier(metric="ber", kernels="rbf", learners="krr", max_trials=1)
    elif fold == 0:
        model = grid_of("rbf", C=COSTS, gamma=GAMMAS)
    else:
        return {"ber": 1 - balanced_accuracy_score(y[held], precomputed_grid(X[train], y[train], X[held]))}
    started = time.monotonic()
    model.fit(X[train], y[train])
    seconds = time.monotonic() - started
    return {"ber": 1 - balanced_accuracy_score(y[held], model.predict(X[held])), "seconds": seconds}


def main():
    lines, seconds = [], []
    for system in ("automlk", "GridSearchCV"):
        rows = Results("grid-search").fill(({"system": system, "fold": fold} for fold in range(5)), measure)
        seconds.append(rows[0]["seconds"])
        errors = [row["ber"] for row in rows]
        lines.append([system, f"{seconds[-1]:.1f}", f"{np.mean(errors):.4f}", " ".join(f"{e:.3f}" for e in errors)])
    print(markdown_table(["", "seconds", "held-out BER", "by fold"], lines))
    print(f"\nautomlk is {seconds[1] / seconds[0]:.0f} times faster.")


if __name__ == "__main__":
    main()
