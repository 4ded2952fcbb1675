import tracemalloc

import numpy as np
import pandas as pd
import pytest

from automlk import plugin
from automlk.errors import InputError
from automlk.model.fitting import fit_candidate
from automlk.plugin import Branch, Candidate, Spec
from automlk.plugin.registry import Registry
from automlk.tuning import optimiser

ARD = Spec("ard", {"spread": 1.2}, Spec("rbf"))


def rows(X, y=None):
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, plugin.REGRESSION)


def candidate(kernel, *steps, learner="krr"):
    return Candidate((Branch("x", tuple(map(Spec, steps)), kernel),), Spec(learner))


def sine(seed, n, d, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, np.sin(2 * X[:, 0]) + noise * rng.normal(size=n)


def test_tuning_does_as_well_as_a_fine_grid(registry):
    X, y = sine(0, 60, 2)
    D = plugin.squared_distances(X, X)
    grid = min(
        (plugin.LeastSquares(np.exp(-D / width**2), np.full(60, ridge), y[:, None]).residuals ** 2).mean()
        for width in np.geomspace(0.3, 10, 25)
        for ridge in np.geomspace(1e-5, 10, 25)
    )
    fitted = fit_candidate(candidate(Spec("rbf")), rows(X, y), registry)
    assert ((fitted.held_out[:, 0] - y) ** 2).mean() < 1.01 * grid
    assert fitted.curve == sorted(fitted.curve, reverse=True)


def test_per_column_scales_find_the_one_column_that_matters(registry):
    relevance = fit_candidate(candidate(ARD), rows(*sine(0, 150, 8)), registry).values["kernel.relevance"]
    assert relevance[0] > 10 * relevance[1:].max()


def test_many_parameters_do_not_flatter_a_candidate_on_noise(registry):
    X, y = np.random.default_rng(0).normal(size=(80, 60)), np.random.default_rng(1).normal(size=80)
    plain, blind = (
        fit_candidate(candidate(ARD), rows(X, y), registry, rank=rank).held_out[:, 0] for rank in (False, True)
    )
    assert ((plain - y) ** 2).mean() < 0.8 * y.var()
    assert ((blind - y) ** 2).mean() > y.var()


@pytest.mark.parametrize("seed", range(10))
def test_five_noiseless_points_are_always_fitted(registry, seed):
    """Pitfall 8."""
    X, y = sine(seed, 5, 3, noise=0)
    fitted = fit_candidate(candidate(ARD), rows(X, y), registry, seed=seed)
    assert np.isfinite(fitted.pipeline.outputs(rows(X + 0.1))).all()


def test_a_failed_factorisation_is_a_rejected_step():
    class Brittle(plugin.DistanceKernel):
        name = "brittle"

        def profile(self, s):
            return np.exp(-s)

        def prepare(self, X):
            at, start = super().prepare(X), self.parameters(X)["width"].start
            return lambda p: at(p) if p["width"] > 0.7 * start else (-1e6 * np.eye(len(X)), None)

    X, y = sine(0, 60, 1)
    y = np.sin(5 * X[:, 0])
    fitted = fit_candidate(candidate(Spec("brittle")), rows(X, y), Registry.discover([Brittle()]))
    assert fitted.curve[-1] < fitted.curve[0]
    assert fitted.values["kernel.width"] > 0.7 * Brittle().parameters(X)["width"].start


def test_an_indefinite_kernel_is_tuned_to_a_ridge_above_its_least_eigenvalue(registry):
    X, y = sine(0, 200, 3)
    fitted = fit_candidate(candidate(Spec("sigmoid")), rows(X, y), registry)
    pipeline = fitted.pipeline
    least = np.linalg.eigvalsh(pipeline.gram(pipeline.support).matrix())[0]
    assert -fitted.values["learner.ridge"] < least < 0

    moved = fit_candidate(
        candidate(Spec("sigmoid")), rows(X, y), registry, values=fitted.values | {"learner.ridge": -least / 2}
    )
    assert any("were moved" in notice for notice in moved.notices)


def test_memory_does_not_grow_with_the_number_of_scales(registry, monkeypatch):
    """Pitfall 10."""
    monkeypatch.setattr(optimiser, "THOROUGH", (0.02, 2))
    peaks = []
    for columns in (2, 200):
        examples = rows(*sine(0, 1000, columns))
        tracemalloc.start()
        fit_candidate(candidate(ARD), examples, registry, rank=False)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[0] < 4 * 8 * 1000**2
    assert peaks[1] < 2 * peaks[0]


def test_a_table_too_large_for_a_learner_is_refused_before_allocation(registry):
    """Pitfall 10."""
    with pytest.raises(InputError, match=r"200,000 rows takes 320.0 GB.*fewer rows"):
        fit_candidate(candidate(Spec("rbf"), learner="svm"), rows(*sine(0, 200_000, 1)), registry)


def test_a_result_on_a_bound_or_a_flat_kernel_is_flagged(registry):
    X, y = sine(0, 40, 2)
    on_bound = fit_candidate(candidate(Spec("linear")), rows(X, X[:, 0]), registry)
    assert any("learner.ridge" in notice and "bound" in notice for notice in on_bound.notices)
    flat = fit_candidate(
        candidate(Spec("rbf")), rows(X, y), registry, values={"kernel.width": 1e-3, "learner.ridge": 1.0}
    )
    assert any("identity" in notice for notice in flat.notices)


def test_rows_far_from_the_training_data_are_flagged_and_neighbours_named(registry):
    X, y = sine(0, 200, 2)
    pipeline = fit_candidate(candidate(Spec("laplace")), rows(X, y), registry).pipeline
    _, around = pipeline.look_at(rows(np.array([X[7] + 1e-3, [30, 30]])), neighbours=2)
    assert around.far.tolist() == [False, True]
    assert around.nearest[0, 0] == 7
    assert around.similarity[0, 0] > 0.99


def test_tables_are_encoded_with_their_categories_gaps_and_tails(registry):
    table = pd.DataFrame(
        {
            "colour": ["red", "blue", None, "red", "blue", None] * 10,
            "gappy": [1.0, 2, 3, 4, np.nan, 6] * 10,
            "constant": 5.0,
            "tail": [*np.linspace(0, 1, 59), 1e9],
        }
    )
    encoder = registry.get("preprocessor", "standardize")
    state = encoder.fit(table, None, plugin.Context())
    encoded = pd.DataFrame(encoder.transform(state, table), columns=encoder.columns(state, tuple(table)))
    assert list(encoded) == [
        *(f"colour = {level}" for level in ("(missing)", "blue", "red", "(other)")),
        *("gappy", "gappy is missing", "tail"),
    ]
    assert encoded["gappy"][4] == encoded["gappy"][2]
    assert encoded["tail"][58] - encoded["tail"][0] > 0.5
    assert encoder.transform(state, table[:1].assign(colour="green"))[0, :4].tolist() == [0, 0, 0, 1]
