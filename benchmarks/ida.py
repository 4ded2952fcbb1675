"""The IDA table of Müller and others (2001): the default search and each learner, beside an SVM grid.

    OMP_NUM_THREADS=1 python benchmarks/ida.py

Run it twice at once to use two cores. An interrupted run goes on where it stopped.
"""

import argparse
import sys
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from itertools import product
from typing import Any

import numpy as np
from _results import Results, Row, markdown_table
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from automlk import AutoKernelClassifier
from automlk.data.catalogue import load_dataset
from automlk.data.copies import group_copies
from automlk.evaluation.decision import fit_decision
from automlk.model.fitting import fit_candidate
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin import PRIOR, Array, Branch, Candidate, Examples, Spec, Split
from automlk.plugin.registry import Registry

GRID, SEARCH = "SVM grid", "default-search"
#: A learner, or a learner and its criterion.
MAIN_LEARNERS = [SEARCH, "krr", "svm", "svm/radius-margin", "nu-svm", "kfd", "klr"]
SLOW_LEARNERS = ["rbf-network", "adaboost", "adaboost-reg", "rvm", "lp-boost"]
PUBLISHED_LEARNERS = ["svm", "kfd", "rbf-network", "adaboost", "adaboost-reg"]
PUBLISHED = {
    "banana": (11.5, 10.8, 10.8, 12.3, 10.9),
    "breast-cancer": (26.0, 25.8, 27.6, 30.4, 26.5),
    "diabetis": (23.5, 23.2, 24.3, 26.5, 23.8),
    "flare-solar": (32.4, 33.2, 34.4, 35.7, 34.2),
    "german": (23.6, 23.7, 24.7, 27.5, 24.3),
    "heart": (16.0, 16.1, 17.6, 20.3, 16.5),
    "image": (3.0, 3.3, 3.3, 2.7, 2.7),
    "ringnorm": (1.7, 1.5, 1.7, 1.9, 1.6),
    "splice": (10.9, 10.5, 10.0, 10.1, 9.5),
    "thyroid": (4.8, 4.2, 4.5, 4.4, 4.6),
    "titanic": (22.4, 23.2, 23.3, 22.6, 22.6),
    "twonorm": (3.0, 2.6, 2.9, 3.0, 2.7),
    "waveform": (9.9, 9.9, 10.7, 10.8, 9.8),
}
FOOTNOTES = """\
In brackets: the published figures, over 100 splits (20 for image and splice). Their hyperparameters were chosen on
the first five splits, whose training rows are test rows of the others, which flatters them.

† Some or all of the splits are seeded random draws, as the file that was read holds too few official ones."""
REGISTRY = Registry.discover()

Predictor = Callable[[Examples], Array]


@cache
def load(name: str, split: int) -> Split:
    dataset = REGISTRY.get("dataset", f"ida-{name}")
    return load_dataset(dataset, split, PRIOR, REGISTRY, lambda message: print(message, file=sys.stderr))[0]


def tune_grid(train: Examples) -> Predictor:
    """35 points by five-fold accuracy, on standardised columns."""
    X = train.views["columns"].data
    scaler = StandardScaler().fit(X)
    grid = {"C": [0.1, 1, 10, 100, 1000], "gamma": np.array([0.01, 0.03, 0.1, 0.3, 1, 3, 10]) / X.shape[1]}
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        search = GridSearchCV(SVC(max_iter=100_000), grid, cv=5).fit(scaler.transform(X), train.y)
    return lambda test: search.predict(scaler.transform(test.views["columns"].data))


def search(train: Examples) -> Predictor:
    model = AutoKernelClassifier(metric="error").fit(train.views["columns"].data, train.y)
    return lambda test: model.predict(test.views["columns"].data)


def tune_learner(train: Examples, learner: str) -> Predictor:
    """What a search does for one trial, with the calibration of its outputs."""
    name, _, criterion = learner.partition("/")
    branch = Branch("columns", (Spec("standardize"),), Spec("rbf"))
    train, _ = group_copies(train)
    fitted = fit_candidate(Candidate((branch,), Spec(name), criterion=criterion or None), train, REGISTRY)
    decision = fit_decision(fitted.held_out, train, "error")
    return lambda test: decision(fitted.pipeline.outputs(test)).value


def measure(name: str, split: int, learner: str) -> Row:
    rows = load(name, split)
    started = time.perf_counter()
    predict = {GRID: tune_grid, SEARCH: search}.get(learner, partial(tune_learner, learner=learner))(rows.train)
    seconds = time.perf_counter() - started
    error = 100 * float(np.mean(predict(rows.test) != rows.test.y))
    print(f"{name} {split} {learner}: {error:.1f}% in {seconds:.1f} s", file=sys.stderr)
    return {"error": error, "seconds": seconds, "official": "official split" in rows.notices[0]}


def table(rows: list[Row], names: list[str], learners: list[str]) -> str:
    """Mean test errors, and tuning times, of the grid and of learners that ran on the same splits."""
    learners = [GRID, *learners]
    columns = [[row for row in rows if row["learner"] == learner] for learner in learners]
    errors = np.array([[np.mean([r["error"] for r in part if r["name"] == n]) for part in columns] for n in names])
    seconds = np.array([sum(row["seconds"] for row in part) for part in columns])
    drawn = {row["name"] for row in rows if not row["official"]}

    def cells(ours: Array, published: Any, digits: int) -> list[str]:
        theirs = {name: f" ({error:.{digits}f})" for name, error in zip(PUBLISHED_LEARNERS, published, strict=True)}
        return [f"{error:.{digits}f}{theirs.get(name, '')}" for name, error in zip(learners, ours, strict=True)]

    means = errors.mean(axis=0)
    lines = [[n + " †" * (n in drawn), *cells(line, PUBLISHED[n], 1)] for n, line in zip(names, errors, strict=True)]
    lines += [
        ["**mean**", *cells(means, np.mean([PUBLISHED[name] for name in names], axis=0), 2)],
        ["less the grid's", *(f"{mean - means[0]:+.2f}" for mean in means)],
        ["tuning, seconds", *(f"{total:.1f}" for total in seconds)],
        ["over the grid's", *(f"{total / seconds[0]:.2f}" for total in seconds)],
    ]
    return markdown_table(["set", *learners], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sets", nargs="+", choices=PUBLISHED, default=list(PUBLISHED), metavar="NAME")
    parser.add_argument("--learners", nargs="+", default=MAIN_LEARNERS + SLOW_LEARNERS, metavar="NAME[/CRITERION]")
    parser.add_argument("--splits", type=int, default=10, help="how many splits (default 10)")
    parser.add_argument("--slow-splits", type=int, default=2, help=f"the most for {', '.join(SLOW_LEARNERS)} (2)")
    parser.add_argument("--first-split", type=int, default=0)
    options = parser.parse_args()

    by_count: dict[int, list[str]] = {}
    for learner in options.learners:
        count = min(options.splits, options.slow_splits) if learner in SLOW_LEARNERS else options.splits
        by_count.setdefault(count, []).append(learner)
    results = Results("ida")
    for count, learners in by_count.items():
        splits = range(options.first_split, options.first_split + count)
        cases = product(splits, options.sets, [GRID, *learners])
        rows = results.fill(({"name": n, "split": s, "learner": learner} for s, n, learner in cases), measure)
        print(f"Test error in %, over splits {splits[0]} to {splits[-1]}, with selection inside each split:\n")
        print(table(rows, options.sets, learners), end="\n\n")
    print(FOOTNOTES)


if __name__ == "__main__":
    with using_cores(available_cores()):
        main()
