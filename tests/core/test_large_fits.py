"""The primal form and the fit in cells, against refits on the kernel matrices that they stand for."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from automlk import plugin
from automlk.model import pipeline
from automlk.model.binding import OnView
from automlk.model.fitting import fit_candidate
from automlk_plugins.kernels.distance import Rbf
from automlk_plugins.kernels.dot_product import Linear
from automlk_plugins.learners import low_rank
from automlk_plugins.learners.cells import blocks_of_rows
from automlk_plugins.learners.krr import KernelRidge, Press

N = 60
GROUPS = {"none": None, "small": np.arange(N) // 3 * 7, "one huge": np.maximum(np.arange(N), 30)}


def examples(X, y=None, weights=None, groups=None, classes=0):
    task = plugin.CLASSIFICATION if classes else plugin.REGRESSION
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, task, classes, weights, groups)


def problem(groups, classes=0):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(N + 10, 3)), rng.integers(classes, size=N) if classes else 100 + rng.normal(size=N)
    return X, examples(X[:N], y, rng.uniform(0.2, 3, N), GROUPS[groups], classes), examples(X[N:])


def refits(K, rows, ridge):
    """Held-out outputs of the N rows and predictions for the rest, from K over all, by the bordered system."""

    def predict(train, new):
        ones = np.ones((len(train), 1))
        M = K[np.ix_(train, train)] + np.diag(ridge / rows.weights[train])
        Y = np.pad(rows.targets[train], ((0, 1), (0, 0)))
        solution = np.linalg.solve(np.block([[M, ones], [ones.T, np.zeros((1, 1))]]), Y)
        return K[np.ix_(new, train)] @ solution[:-1] + solution[-1]

    groups = np.arange(N) if rows.groups is None else rows.groups
    held_out = [predict(np.flatnonzero(groups != groups[row]), [row])[0] for row in range(N)]
    return np.array(held_out), predict(np.arange(N), np.arange(N, len(K)))


def grams(kernel, rows, new):
    bound = OnView(kernel, "x")
    p = {name: parameter.start for name, parameter in bound.parameters(rows).items()}
    return p, plugin.Gram(bound, p, rows, rows), plugin.Gram(bound, p, new, rows)


@pytest.fixture
def small_cells(monkeypatch):
    monkeypatch.setattr(low_rank, "CENTRES", 12)
    monkeypatch.setattr(low_rank, "CELL_ROWS", 15)


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("groups", GROUPS)
def test_the_fit_in_cells_is_the_exact_machine_of_its_kernel(groups, classes, small_cells):
    X, rows, new = problem(groups, classes)
    p, gram, to_new = grams(Rbf(), rows, new)
    fit = low_rank.fit_low_rank(0.1, gram, rows, plugin.Context())

    K, centres = np.exp(-cdist(X, X, "sqeuclidean") / p["width"] ** 2), fit.state["centres"]
    of_new = fit.state["cell_of_centre"][cdist(X[N:], X[centres]).argmin(axis=1)]
    cells = np.append(fit.state["cell_of_row"], of_new)
    assert len(set(cells) - {-1}) > 1 and (-1 in cells) == (groups == "one huge")
    is_exact = (cells[:, None] == cells) & (cells >= 0) | np.eye(len(X), dtype=bool)
    nystroem = K[:, centres] @ np.linalg.solve(K[np.ix_(centres, centres)], K[centres])
    held_out, predicted = refits(np.where(is_exact, K, nystroem), rows, 0.1)
    np.testing.assert_allclose(fit.held_out, held_out, atol=1e-7, rtol=0)
    np.testing.assert_allclose(KernelRidge().predict(fit.state, to_new), predicted, atol=1e-7, rtol=0)


@pytest.mark.parametrize("seed", range(10))
def test_blocks_hold_every_row_once_and_groups_in_one_stretch(seed):
    rng = np.random.default_rng(seed)
    groups = np.unique(rng.zipf(1.3, 300) % 150, return_inverse=True)[1]
    cells = rng.integers(3, size=300)[groups]
    blocks = blocks_of_rows(cells, groups, 20)
    assert sorted(np.concatenate([block.rows for block in blocks])) == list(range(300))
    stretches = sum(1 + np.count_nonzero(np.diff(groups[block.rows])) for block in blocks)
    assert stretches == groups.max() + 1
    assert all(len(b.rows) <= 30 and (cells[b.rows] == b.cell).all() for b in blocks if b.cell is not None)


def test_cells_recover_what_few_centres_lose_and_any_row_can_be_named_as_nearest(registry, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.uniform(-3, 3, size=(1300, 2))
    y = np.sin(3 * X[:, 0]) * np.sin(3 * X[:, 1])
    candidate = plugin.Candidate((plugin.Branch("x", (), plugin.Spec("rbf")),), plugin.Spec("krr"))
    monkeypatch.setattr("automlk.plugin.gram._MOST_EXACT_ROWS", 400)
    monkeypatch.setattr(pipeline, "_MOST_WHOLE_SUPPORT", 400)
    monkeypatch.setattr(pipeline, "_LANDMARKS", 100)
    monkeypatch.setattr(low_rank, "CENTRES", 20)
    monkeypatch.setattr(low_rank, "CELL_ROWS", 200)
    values = {"kernel.width": 0.7, "learner.ridge": 1e-4}
    fitted = fit_candidate(candidate, examples(X[:1200], y[:1200]), registry, values=values).pipeline
    outputs, around = fitted.look_at(examples(np.vstack([X[1200:], [[9, 9]]])), 3)
    assert np.mean((outputs[:-1, 0] - y[1200:]) ** 2) < 0.02 * y.var()
    assert np.array_equal(around.nearest[:-1], np.argsort(cdist(X[1200:], X[:1200]), axis=1)[:, :3])
    assert around.far[-1] and around.far.sum() < 10


@pytest.mark.parametrize("classes", [0, 3])
@pytest.mark.parametrize("groups", GROUPS)
def test_the_primal_form_equals_refits_of_the_dual(groups, classes):
    X, rows, new = problem(groups, classes)
    p, gram, to_new = grams(Linear(), rows, new)
    fit = KernelRidge().fit({"ridge": 0.1}, gram, rows, plugin.Context())
    held_out, predicted = refits((X - p["centre"]) @ (X - p["centre"]).T / p["size"], rows, 0.1)
    assert fit.state["weights"].shape == (3, classes or 1)
    np.testing.assert_allclose(fit.held_out, held_out, atol=1e-8, rtol=0)
    np.testing.assert_allclose(KernelRidge().predict(fit.state, to_new), predicted, atol=1e-8, rtol=0)


@pytest.mark.parametrize("kernel", [Linear(), Rbf()], ids=["primal", "dual"])
@pytest.mark.parametrize("groups", GROUPS)
def test_press_on_a_fixed_kernel_is_the_same_criterion(groups, kernel):
    _, rows, new = problem(groups, 3)
    _, gram, _ = grams(kernel, rows, new)
    quick = Press().for_fixed_kernel(gram, rows)({"ridge": 0.7})
    full = Press().evaluate(KernelRidge(), {"ridge": 0.7}, gram.matrix(), rows, plugin.Context())
    assert quick.value == pytest.approx(full.value, abs=1e-10)
    assert quick.d_parameters["ridge"] == pytest.approx(full.d_parameters["ridge"], rel=1e-6)
