"""Data beyond one kernel matrix, given to the command as a user's files. Resumable; needs an idle machine.

python benchmarks/large.py [hiv] [covertype] [growth]

A random fifth of each file is its test part.
"""

import argparse
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context

import numpy as np
from _command import measured_search
from _results import Results, markdown_table
from _sources import covertype, hiv_screen
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler

from automlk import plugin
from automlk.model.fitting import fit_candidate
from automlk.numerics.machine import available_cores, row_blocks, using_cores
from automlk.plugin.registry import Registry

RESULTS = Results("large")
#: For the peer's features. scikit-learn copies them, so it takes more than the 8 GB that automlk is allowed.
PEER_FEATURE_BYTES = 6.5e9


def parts(table):
    return train_test_split(table, test_size=0.2, random_state=0, stratify=table.y)


def search(table, metric):
    with tempfile.TemporaryDirectory() as folder:
        for name, part in zip(("train", "test"), parts(table), strict=True):
            part.to_csv(f"{folder}/{name}.csv", index=False)
        words = ("--dataset", "train.csv", "--test", "test.csv", "--target", "y", "--metric", metric)
        result, seconds, peak = measured_search(*words, folder=folder, cache=f"{folder}/cache")
    return {"rows": result["rows"]["train"], "score": result["test"][metric], "seconds": seconds, "bytes": peak}


def _nystroem_ridge(X, y, components, gamma, alpha):
    features = Nystroem(gamma=gamma, n_components=components, random_state=0).fit(X)
    Z = np.empty((len(X), components), np.float32)
    for rows in row_blocks(len(X), 8192):
        Z[rows] = features.transform(X[rows])
    model = RidgeClassifier(alpha, copy_X=False).fit(Z, y)
    return lambda new: np.concatenate([model.predict(features.transform(new[r])) for r in row_blocks(len(new), 8192)])


def nystroem(seconds):
    """As many components as those bytes hold. γ and the ridge are chosen on a sample, in up to half of the seconds."""
    train, test = parts(covertype())
    started, scaler = time.monotonic(), StandardScaler().fit(train.drop(columns="y"))
    X, X_test = (scaler.transform(part.drop(columns="y")).astype(np.float32) for part in (train, test))
    y, errors = train.y.to_numpy(), {}
    for alpha, gamma in product((0.1, 1.0), (0.1, 0.03, 0.3, 0.01)):
        if not errors or time.monotonic() - started < seconds / 2:
            predict = _nystroem_ridge(X[:30_000], y[:30_000], 2000, gamma, alpha)
            errors[gamma, alpha] = np.mean(predict(X[-20_000:]) != y[-20_000:])
    predict = _nystroem_ridge(X, y, int(PEER_FEATURE_BYTES / 4 / len(X)), *min(errors, key=errors.get))
    error, peak = np.mean(predict(X_test) != test.y), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return {"rows": len(X), "score": float(error), "seconds": time.monotonic() - started, "bytes": peak}


def growth():
    """The seconds of the low-rank fit on a tenth of the rows and on all, at the same values and rank."""
    train, registry = parts(covertype())[0], Registry.discover()
    view = plugin.View(plugin.VECTORS, train.drop(columns="y").to_numpy(float))
    rows = plugin.Examples({"x": view}, train.y.to_numpy(), n_classes=2)
    branch = plugin.Branch("x", (plugin.Spec("standardize"),), plugin.Spec("laplace"))
    candidate = plugin.Candidate((branch,), plugin.Spec("krr"))
    with using_cores(available_cores()):
        values = fit_candidate(candidate, rows[:2000], registry).values
        sizes = (len(rows) // 10, len(rows))
        seconds = [fit_candidate(candidate, rows[:size], registry, values=values).fit_seconds for size in sizes]
    return {"sizes": sizes, "seconds": seconds}


def measure(case):
    if case == "HIV, AUC":
        return search(hiv_screen(), "auc")
    if case == "Covertype, error":
        return search(covertype(), "error")
    if case == "growth":
        return growth()
    # In a process of its own, so that its peak memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(nystroem, RESULTS.rows(case="Covertype, error")[0]["seconds"]).result()


def main():
    cases = {"hiv": ["HIV, AUC"], "covertype": ["Covertype, error", "the same by `Nystroem`"], "growth": []}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", choices=[*cases, []], metavar="PART")
    asked = parser.parse_args().parts or cases
    rows = RESULTS.fill(({"case": case} for part in asked for case in cases[part]), measure)
    lines = [
        [row["case"], f"{row['rows']:,}", f"{row['score']:.4f}", f"{row['seconds']:.0f}", f"{row['bytes'] / 1e9:.1f}"]
        for row in rows
    ]
    print(markdown_table(["", "training rows", "test score", "seconds", "GB"], lines))
    if "growth" in asked:
        (row,) = RESULTS.fill([{"case": "growth"}], measure)
        (few, many), (short, long) = row["sizes"], row["seconds"]
        print(f"\nOne fit takes {short:.1f} s on {few:,} rows and {long:.0f} s on {many:,}: {long / short:.1f} times.")


if __name__ == "__main__":
    main()
