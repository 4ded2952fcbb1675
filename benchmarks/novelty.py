"""Novelty detection on USPS: train on one digit with no labels, and rank all the test images.

    python benchmarks/novelty.py

An interrupted run goes on where it stopped.
"""

import argparse
import sys
import time
from functools import cache

import numpy as np
from _results import Results, Row, markdown_table
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score
from sklearn.svm import OneClassSVM

from automlk import AutoKernelOutlierDetector
from automlk.data.catalogue import load_dataset
from automlk.plugin import PRIOR, Array
from automlk.plugin.registry import Registry

DETECTORS = {
    "automlk": lambda: AutoKernelOutlierDetector(random_state=0),
    "one-class-svm, rbf": lambda: AutoKernelOutlierDetector(
        learners=["one-class-svm"], kernels=["rbf"], random_state=0
    ),
    "OneClassSVM": OneClassSVM,
    "IsolationForest": lambda: IsolationForest(random_state=0),
}


@cache
def usps() -> list[tuple[Array, Array]]:
    """The pixels and digits of the training part, and of the test part."""
    registry = Registry.discover()
    split, _ = load_dataset(
        registry.get("dataset", "usps"), 0, PRIOR, registry, lambda note: print(note, file=sys.stderr)
    )
    return [(part.views["image"].data.reshape(len(part), -1), part.labels) for part in (split.train, split.test)]


def measure(digit: int, detector: str) -> Row:
    (X, y), (test_X, test_y) = usps()
    started = time.perf_counter()
    model = DETECTORS[detector]().fit(X[y == digit])
    seconds = time.perf_counter() - started
    return {
        "auc": roc_auc_score(test_y == digit, model.decision_function(test_X)),
        "false_alarms": float(np.mean(model.predict(test_X[test_y == digit]) < 0)),
        "seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--digits", nargs="+", type=int, choices=range(10), default=list(range(10)))
    digits = parser.parse_args().digits
    rows = Results("novelty").fill(({"digit": d, "detector": name} for d in digits for name in DETECTORS), measure)
    auc, false_alarms, seconds = (
        np.reshape([row[key] for row in rows], (len(digits), -1)) for key in ("auc", "false_alarms", "seconds")
    )
    lines = [
        [f"AUC, digit {digit}", *(f"{value:.3f}" for value in line)] for digit, line in zip(digits, auc, strict=True)
    ]
    lines += [
        ["**mean AUC**", *(f"**{value:.3f}**" for value in auc.mean(axis=0))],
        ["the digit's own test images flagged", *(f"{value:.0%}" for value in false_alarms.mean(axis=0))],
        ["seconds in all", *(f"{value:.0f}" for value in seconds.sum(axis=0))],
    ]
    print(markdown_table(["", *DETECTORS], lines))


if __name__ == "__main__":
    main()
