import time

import numpy as np
import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from automlk import plugin
from automlk.errors import AutomlkError, InputError
from automlk.evaluation.metrics import METRICS
from automlk.numerics.machine import using_cores
from automlk.plugin.registry import Registry
from automlk.study import search as search_module
from automlk.study.blending import blend_weights
from automlk.study.plan import Plan
from automlk.study.search import Search
from automlk.study.space import derive_space
from automlk.tuning.deadline import Deadline

CHEAP = ("rbf", "laplace", "linear", "matern", "polynomial")


def table(n=60, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 3))
    y = np.sin(X[:, 0]) + 0.1 * rng.normal(size=n)
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, plugin.REGRESSION)


def plan(**changes):
    return Plan(METRICS["rmse"], **{"learners": ("krr",), **changes})


def summary(found):
    return [(str(trial.candidate), trial.state, trial.score) for trial in found.trials]


class Gauss(plugin.Kernel):
    name = "gauss"

    def matrix(self, p, A, B):
        return np.exp(-plugin.squared_distances(A, B) / 4)


class NotANumber(Gauss):
    name = "not-a-number"

    def matrix(self, p, A, B):
        return super().matrix(p, A, B) * np.nan


def test_no_candidate_runs_twice_and_a_small_space_is_exhausted(registry):
    found = Search(
        table(), plan(kernels=("rbf", "linear"), preprocessors=("rank", "standardize"), trials=30), registry
    ).run()
    assert len({str(trial.candidate) for trial in found.trials}) == len(found.trials) == 4


def test_one_seed_gives_one_result_however_many_restarts(registry, tmp_path):
    whole = Search(table(), plan(kernels=CHEAP, trials=15), registry).run()
    for trials in (3, 10, 15):
        resumed = Search(table(), plan(kernels=CHEAP, trials=trials), registry).run(folder=tmp_path)
        with (tmp_path / "journal.log").open("a") as journal:
            journal.write('{"op_code": 4, "half a li')
    assert summary(resumed) == summary(whole)
    new = table(seed=1)
    assert np.array_equal(resumed.predictor.predict(new).value, whole.predictor.predict(new).value)


def test_one_seed_gives_one_result_however_many_workers():
    registry, results = Registry.discover(), []
    for cores in (1, 2):
        with using_cores(cores):
            results.append(summary(Search(table(320), plan(kernels=CHEAP, trials=4), registry).run()))
    assert results[0] == results[1]


def test_optuna_opens_the_journal(registry, tmp_path):
    found = Search(table(), plan(kernels=CHEAP, trials=3), registry).run(folder=tmp_path)
    study = optuna.load_study(
        study_name=None, storage=JournalStorage(JournalFileBackend(str(tmp_path / "journal.log")))
    )
    assert study.best_value == found.leaderboard[0].score
    assert study.best_params["kernel"] == str(found.leaderboard[0].candidate.branches[0].kernel)


def test_two_plugins_may_share_an_option_name_and_a_study_reopens_with_a_new_plugin(registry, tmp_path):
    """Pitfall 22."""

    class Power(Gauss):
        name = "power"
        degree = plugin.Choice(7, 9)

    Search(table(), plan(trials=1), registry).run(folder=tmp_path)
    extended = Registry.discover([Power()])
    found = Search(table(), plan(trials=5), extended).run(folder=tmp_path)
    assert "power" in {trial.candidate.branches[0].kernel.name for trial in found.leaderboard}
    kernels = derive_space(table(), 60, plan(), extended).choices()["kernel"]
    assert {"power:degree=9", "polynomial:degree=3"} <= set(kernels)
    assert kernels == sorted(kernels)


def test_a_failed_candidate_is_recorded_and_the_search_goes_on():
    """Pitfall 23."""
    found = Search(table(), plan(kernels=("not-a-number", "rbf"), trials=2), Registry.discover([NotANumber()])).run()
    assert [trial.candidate.branches[0].kernel.name for trial in found.leaderboard] == ["rbf"]
    assert "not-a-number gave values that are not finite" in next(trial.cause for trial in found.trials if trial.cause)


def test_a_trial_cut_short_after_an_easy_fold_cannot_win():
    """Pitfall 4."""
    now = [0.0]

    class Oracle(plugin.Learner):
        """Perfect on any fold, but its first fold uses up the time."""

        name = "oracle"

        def fit(self, p, gram, examples, context):
            now[0] += 1000 * (len(examples) < 60)
            return plugin.Fit({})

        def predict(self, state, gram):
            return table().y[gram.rows, None]

    asked = plan(kernels=("linear",), preprocessors=("standardize",), learners=("krr", "oracle"))
    found = Search(table(), asked, Registry.discover([Oracle()])).run(Deadline(100, lambda: now[0]))
    assert [(trial.candidate.learner.name, trial.state) for trial in found.trials] == [
        ("krr", "complete"),
        ("oracle", "cut short"),
    ]
    assert [trial.candidate.learner.name for trial, _ in found.members] == ["krr"]


@pytest.mark.parametrize(("budget", "ends_with_a_model"), [(3.0, True), (0.3, False)])
def test_the_deadline_reaches_the_inner_loop(budget, ends_with_a_model):
    """Pitfall 24, on a clock that only the kernel moves."""
    now = [0.0]

    class Slow(plugin.Kernel):
        name = "slow"

        def parameters(self, X):
            return {"width": plugin.Positive(100.0)}

        def matrix(self, p, A, B):
            now[0] += 0.2
            return np.exp(-plugin.squared_distances(A, B) / p["width"])

    search = Search(table(), plan(kernels=("slow",)), Registry.discover([Slow()]))
    if ends_with_a_model:
        assert search.run(Deadline(budget, lambda: now[0])).leaderboard
    else:
        with pytest.raises(AutomlkError, match="budget was too small"):
            search.run(Deadline(budget, lambda: now[0]))
    assert now[0] < budget + 1


def test_without_a_number_of_trials_a_long_budget_is_not_spent_in_vain(registry):
    found = Search(table(25), plan(kernels=CHEAP), registry).run(Deadline(time.monotonic() + 1e6))
    assert 16 < len(found.trials) < 120


def test_large_data_is_searched_on_a_sample_and_fitted_on_all(registry, monkeypatch):
    monkeypatch.setattr(search_module, "SEARCH_ROWS", 50)
    found = Search(table(200), plan(kernels=("rbf",), trials=1), registry).run()
    assert len(found.trials[0].held_out) == 50
    assert found.rows == len(found.predictor.members[0].support) == 200


def test_the_agnostic_track_offers_no_prior_knowledge(registry):
    molecules = np.array(["CCO", "CCN", "c1ccccc1", "CC(=O)O", "CCCC", "CCCl"], object)
    examples = plugin.Examples({"smiles": plugin.View(plugin.MOLECULES, molecules)}, np.arange(6.0), plugin.REGRESSION)
    found = Search(examples, plan(track="agnostic", trials=4), registry).run()
    steps = {step.name for trial in found.trials for branch in trial.candidate.branches for step in branch.steps}
    assert not any(registry.get("preprocessor", name).prior for name in steps)
    assert found.predictor.predict(examples).value.shape == (6,)
    with pytest.raises(InputError, match="prior track"):
        Search(examples, plan(track="agnostic", preprocessors=("morgan-counts",)), registry)


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"kernels": ("rfb",)}, "Did you mean 'rbf'.*laplace"),
        ({"kernels": ("polynomial:degre=3",)}, "Did you mean 'degree'"),
        ({"kernels": ("polynomial:degree",)}, "NAME:OPTION=VALUE"),
        ({"kernels": ("polynomial:degree=high",)}, "Choose from: 2, 3"),
        ({"kernels": ("minmax",)}, "takes counts"),
        ({"criterion": "span"}, "krr has no criterion 'span'.*press"),
        ({"learners": ("svdd",)}, "is for novelty"),
    ],
)
def test_a_mistaken_request_is_refused_with_the_way_out(registry, asked, message):
    with pytest.raises(InputError, match=message):
        Search(table(), plan(**asked), registry)


def test_blend_weights_are_even_under_noise_and_decisive_without_it():
    rng = np.random.default_rng(0)
    signal, errors = rng.normal(size=300), rng.normal(size=(3, 300, 1)) * np.array([0.1, 0.2, 0.3])[:, None, None]
    weights = [
        blend_weights(list(signal[:, None] + errors), plugin.Examples(table(300).views, y, plugin.REGRESSION), 6)
        for y in (signal + 3 * rng.normal(size=300), signal)
    ]
    assert weights[0] == pytest.approx(1 / 3, abs=0.07)
    assert weights[1][0] > 0.6
    assert [w.sum() for w in weights] == pytest.approx([1, 1])
