"""Tuning the weights of four molecule kernels and a ridge, beside himalaya. Needs an idle machine.

All get the same precomputed MinMax matrices of `chembl`, over three splits, with ±1 as the target. himalaya has five
folds, and otherwise its defaults.
"""

import time

import numpy as np
from _results import markdown_table
from himalaya.kernel_ridge import MultipleKernelRidgeCV
from sklearn.metrics import roc_auc_score, root_mean_squared_error

from automlk import plugin
from automlk.data.catalogue import load_dataset
from automlk.model.fitting import fit_candidate
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin.registry import Registry

FEATURES = ("morgan-counts", "morgan-bits", "path-counts", "atom-pairs")


class Given(plugin.Kernel):
    """Its data are row numbers of one of the matrices."""

    name = "given"
    part = plugin.Choice(*range(len(FEATURES)))

    def __init__(self, matrices):
        self.matrices = matrices

    def matrix(self, p, A, B):
        return self.matrices[self.part][np.ix_(A[:, 0], B[:, 0])]

    def prepare(self, X):
        K = self.matrix({}, X, X)
        return lambda p: (K, lambda G: {})


def kernels_and_targets(split):
    """The matrices (4, all rows, training rows), and the targets of the training and the test rows."""
    registry, matrices = Registry.discover(), []
    drawn, _ = load_dataset(registry.get("dataset", "chembl"), split, plugin.PRIOR, registry, print)
    smiles = np.concatenate([part.views["smiles"].data for part in (drawn.train, drawn.test)])
    for name in FEATURES:
        step, known = registry.get("preprocessor", name), len(drawn.train)
        X = step.transform(step.fit(smiles[:known], drawn.train, plugin.Context()), smiles)
        matrices.append(registry.get("kernel", "minmax").matrix({}, X, X[:known]))
    return np.array(matrices), drawn.train.targets, drawn.test.targets


def automlk(matrices, Y):
    numbers = plugin.Examples({"rows": plugin.View(plugin.VECTORS, np.arange(matrices.shape[1])[:, None])})
    rows = plugin.Examples(numbers[: len(Y)].views, Y[:, 0], plugin.REGRESSION)
    branches = tuple(plugin.Branch("rows", (), plugin.Spec("given", {"part": part})) for part in range(len(matrices)))
    candidate = plugin.Candidate(branches, plugin.Spec("krr"), plugin.Spec("sum"))
    with using_cores(available_cores()):
        fitted = fit_candidate(candidate, rows, Registry.discover([Given(matrices)]), rank=False)
    return fitted.pipeline.outputs(numbers[len(Y) :])


def himalaya(solver):
    def fit_and_predict(matrices, Y):
        options = {"progress_bar": False} | ({"alphas": np.logspace(-3, 2, 11)} if solver == "random_search" else {})
        model = MultipleKernelRidgeCV("precomputed", solver=solver, solver_params=options, random_state=0)
        return model.fit(matrices[:, : len(Y)], Y - Y.mean()).predict(matrices[:, len(Y) :]) + Y.mean()

    return fit_and_predict


def main():
    systems = {"automlk": automlk} | {
        f"himalaya, `{name}`": himalaya(name) for name in ("random_search", "hyper_gradient")
    }
    measured = {name: [] for name in systems}
    for split in range(3):
        matrices, Y, Y_test = kernels_and_targets(split)
        for name, system in systems.items():
            started = time.monotonic()
            outputs = system(matrices, Y)
            seconds = time.monotonic() - started
            measured[name].append((seconds, root_mean_squared_error(Y_test, outputs), roc_auc_score(Y_test, outputs)))
    lines = [[name, *(f"{mean:.3f}" for mean in np.mean(rows, axis=0))] for name, rows in measured.items()]
    print(markdown_table(["", "seconds", "test RMSE", "test AUC"], lines))


if __name__ == "__main__":
    main()
