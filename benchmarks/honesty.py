"""Whether the estimate and its interval hold, on simulated problems whose true error is known. Resumable.

python benchmarks/honesty.py [--problems 100] [--trials N]

The truth is the saved model's error on 20,000 fresh rows.
"""

import argparse
import tempfile

import numpy as np
import pandas as pd
from _results import Results, markdown_table
from sklearn.metrics import balanced_accuracy_score, root_mean_squared_error

import automlk

#: (columns, signal, copies of each row)
KINDS = {
    "pure noise, 200 columns": (200, lambda X: 0 * X[:, 0], 1),
    "noise with copied rows": (5, lambda X: 0 * X[:, 0], 2),
    "signal with copied rows": (5, lambda X: 2 * np.sin(2 * X[:, 0]), 2),
    "linear": (8, lambda X: X[:, :3].sum(axis=1), 1),
    "interaction": (4, lambda X: 2 * X[:, 0] * X[:, 1], 1),
}


def draw(kind, rows, is_classification, rng):
    columns, signal, _ = KINDS[kind]
    X = rng.normal(size=(rows, columns))
    y = signal(X) + rng.normal(size=rows)
    return pd.DataFrame(X).add_prefix("x").assign(y=np.where(y > 0.3, "yes", "no") if is_classification else y)


def measure(problem, trials):
    rng, kind = np.random.default_rng(problem), list(KINDS)[problem % len(KINDS)]
    is_classification = problem // len(KINDS) % 2 == 0
    table = pd.concat([draw(kind, rng.integers(50, 120), is_classification, rng)] * KINDS[kind][2], ignore_index=True)
    with tempfile.TemporaryDirectory() as out:
        result = automlk.search(table, target="y", trials=trials, out=out, tracking=False)
        fresh = draw(kind, 20_000, is_classification, rng)
        predicted = automlk.load(out).predict(fresh)
    if is_classification:
        truth = 1 - balanced_accuracy_score(fresh.y, predicted)
    else:
        truth = root_mean_squared_error(fresh.y, predicted)
    return {"kind": kind, "truth": truth, "selection": result.selection_score, **result.estimate}


def summary(title, rows):
    truth, value, low, high, selection = (
        np.array([row[name] for row in rows]) for name in ("truth", "value", "low", "high", "selection")
    )
    optimism = [1 - claimed / truth for claimed in (value, selection)]
    shown = [f"{gap.mean():+.1%} ± {gap.std(ddof=1) / np.sqrt(len(rows)):.1%}" for gap in optimism]
    return [title, len(rows), f"{((low <= truth) & (truth <= high)).mean():.0%}", *shown]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--problems", type=int, default=100)
    parser.add_argument("--trials", type=int, help="in place of the default number")
    asked = parser.parse_args()
    rows = Results("honesty").fill(({"problem": n, "trials": asked.trials} for n in range(asked.problems)), measure)
    lines = [summary(kind, [row for row in rows if row["kind"] == kind]) for kind in KINDS] + [summary("**all**", rows)]
    print(markdown_table(["problems", "count", "covered", "optimism of the estimate", "of the selection score"], lines))


if __name__ == "__main__":
    main()
