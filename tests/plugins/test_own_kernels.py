"""A stranger's kernel joins the search and is tuned as well as any."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_diabetes

from automlk import plugin
from automlk.evaluation.metrics import choose_metric
from automlk.model.fitting import fit_candidate
from automlk.plugin import Branch, Candidate, Spec
from automlk.plugin.registry import Registry
from automlk.study.plan import Plan
from automlk.study.proposals import next_batch
from automlk.study.space import derive_space

EXAMPLE = Path(__file__).parents[2] / "plugins/example/automlk_example.py"


class Cauchy(plugin.Kernel):
    name = "cauchy"
    accepts = plugin.VECTORS

    def parameters(self, X):
        return {"width": plugin.Positive(start=X.var(axis=0).sum())}

    def matrix(self, p, A, B):
        return 1 / (1 + cdist(A, B, "sqeuclidean") / p["width"])


class AnalyticCauchy(Cauchy):
    name = "analytic"

    def prepare(self, X):
        D = cdist(X, X, "sqeuclidean")

        def at(p):
            K = 1 / (1 + D / p["width"])
            return K, lambda G: {"width": np.sum(G * K * K * D) / p["width"] ** 2}

        return at


@pytest.mark.parametrize("seed", range(3))
def test_without_a_gradient_it_reaches_the_optimum_of_its_twin(seed):
    assert len(inspect.getsource(Cauchy).splitlines()) <= 20
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(80, 2))
    y = np.sin(3 * X[:, 0]) + rng.normal(0, 0.2, 80)
    rows = plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, plugin.REGRESSION)
    registry = Registry.discover([Cauchy(), AnalyticCauchy()])
    plain, analytic = (
        fit_candidate(Candidate((Branch("x", (), Spec(name)),), Spec("krr")), rows, registry)
        for name in ("cauchy", "analytic")
    )
    assert plain.values == pytest.approx(analytic.values, rel=1e-4)
    assert plain.curve[-1] < plain.curve[0]
    assert plain.values["kernel.width"] != pytest.approx(X.var(axis=0).sum(), rel=0.05)


def test_a_default_search_tries_it_in_its_first_batch():
    registry = Registry.discover([Cauchy(), EXAMPLE])
    X, y = load_diabetes(return_X_y=True, as_frame=True, scaled=False)
    table = plugin.Examples({"table": plugin.View(plugin.TABLE, X, tuple(X))}, y.to_numpy(), plugin.REGRESSION)
    chembl = registry.get("dataset", "chembl").load([], 0, plugin.PRIOR).train
    for rows, due in ((table, {"cauchy"}), (chembl, {"cauchy", "weisfeiler-lehman"})):
        metric = choose_metric(None, rows.task)
        batch = next_batch(derive_space(rows, len(rows), Plan(metric), registry), [], metric, 0)
        assert due <= {branch.kernel.name for candidate in batch for branch in candidate.branches}


def test_the_example_keeps_the_contract(faults):
    assert faults(EXAMPLE) == {}


def test_the_example_against_a_count_by_hand():
    kernel = Registry.discover([EXAMPLE]).get("kernel", "weisfeiler-lehman").with_options(depth=2)
    # Ethanol and propanol pair 3 atoms as they are, 3 with their neighbours, and only O at two bonds.
    due = (3 + 3 * 0.5 + 1 * 0.25) / 1.75 / np.sqrt(3 * 4)
    K = kernel.matrix({"decay": 0.5}, np.array(["CCO", "OCC"]), np.array(["CCCO", "CCO"]))
    np.testing.assert_allclose(K, [[due, 1], [due, 1]])
