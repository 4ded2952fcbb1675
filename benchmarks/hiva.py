"""The headline command from a cold cache, beside a random forest on the same draws. Resumable.

python benchmarks/hiva.py [--splits 0 1 2 3 4] [--no-forest] [--dataset chembl]
"""

import argparse
import tempfile

import numpy as np
from _command import measured_search
from _results import Results, markdown_table
from rdkit import Chem, rdBase
from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score, roc_auc_score, roc_curve

from automlk import plugin
from automlk.data.catalogue import load_dataset
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin.registry import Registry


def search(dataset, split):
    with tempfile.TemporaryDirectory() as cache:
        result, seconds, peak = measured_search("--dataset", dataset, "--track", "prior", "--split", split, cache=cache)
    return {"ber": result["test"]["ber"], "auc": result["test"]["auc"], "seconds": seconds, "bytes": peak}


def morgan_counts(smiles):
    with rdBase.BlockLogs():
        counts = GetMorganGenerator(radius=2, fpSize=2048).GetCountFingerprintAsNumPy(Chem.MolFromSmiles(smiles))
    return counts.astype(np.uint16)


def forest(dataset, split):
    """500 trees on Morgan counts folded to 2,048 columns, with the threshold set out of bag."""
    registry = Registry.discover()
    with using_cores(available_cores()):
        drawn, _ = load_dataset(registry.get("dataset", dataset), split, plugin.PRIOR, registry, print)
        X, X_test = (
            np.array(plugin.parallel_map(morgan_counts, part.views["smiles"].data), np.float32)
            for part in (drawn.train, drawn.test)
        )
    model = RandomForestClassifier(500, oob_score=True, n_jobs=available_cores(), random_state=0)
    model.fit(sparse.csr_array(X), drawn.train.y)
    false_rate, true_rate, thresholds = roc_curve(drawn.train.y, model.oob_decision_function_[:, 1])
    scores, threshold = model.predict_proba(X_test)[:, 1], thresholds[np.argmax(true_rate - false_rate)]
    y = drawn.test.y
    return {"ber": 1 - balanced_accuracy_score(y, scores >= threshold), "auc": roc_auc_score(y, scores)}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--splits", nargs="+", type=int, default=range(5))
    parser.add_argument("--no-forest", action="store_true")
    parser.add_argument("--dataset", choices=["hiva", "chembl"], default="hiva")
    asked = parser.parse_args()
    cases = [{"dataset": asked.dataset, "split": split} for split in asked.splits]
    ours = Results("hiva").fill(cases, search)
    columns = {name: [row[name.lower()] for row in ours] for name in ("BER", "AUC")}
    if not asked.no_forest:
        theirs = Results("hiva-forest").fill(cases, forest)
        columns |= {f"forest {name}": [row[name.lower()] for row in theirs] for name in ("BER", "AUC")}
    costs = [(f"{row['seconds']:.0f}", f"{row['bytes'] / 1e9:.1f}") for row in ours]
    lines = [
        [split, *(f"{column[index]:.4f}" for column in columns.values()), *costs[index]]
        for index, split in enumerate(asked.splits)
    ]
    lines.append(["mean", *(f"{np.mean(column):.4f}" for column in columns.values()), "", ""])
    print(markdown_table(["split", *columns, "seconds", "GB"], lines))


if __name__ == "__main__":
    main()
