"""Warm starts, pruning, and the best single machine beside the blend."""

import numpy as np
import pandas as pd
import pytest

import automlk
from automlk import plugin
from automlk.evaluation.metrics import METRICS
from automlk.model.features import FeatureCache
from automlk.plugin import Branch, Candidate, Spec
from automlk.run.result import Result
from automlk.study import loop, proposals
from automlk.study.plan import Plan
from automlk.study.search import Search
from automlk.study.trial import COMPLETE, PRUNED, Bench, Task, Trial
from automlk.study.warm_starts import inherited_moves
from automlk.tuning.deadline import NEVER


def candidate(kernel, learner="krr", *steps):
    return Candidate((Branch("x", tuple(map(Spec, steps)), kernel),), Spec(learner))


RBF, LINEAR = candidate(Spec("rbf")), candidate(Spec("linear"))


def wave(rows, signal=1.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 2))
    y = signal * np.sin(3 * X[:, 0]) + 0.1 * rng.normal(size=rows)
    return plugin.Examples({"x": plugin.View(plugin.VECTORS, X)}, y, plugin.REGRESSION)


def bench(examples, registry):
    return Bench(examples, METRICS["rmse"], registry, 0, FeatureCache())


def test_a_warm_start_begins_lower_and_ends_as_low(registry):
    run = bench(wave(150), registry).run
    relative = run(Task(0, RBF, NEVER))
    follower = candidate(Spec("rbf"), "krr", "standardize")
    cold, warm = (run(Task(1, follower, NEVER, moves)) for moves in ({}, inherited_moves(follower, [relative])))
    assert warm.curve[0] < cold.curve[0] - 0.5
    assert warm.curve[-1] == pytest.approx(cold.curve[-1], abs=1e-3)


def test_moves_pass_to_relatives_only():
    earlier = [Trial(0, RBF, COMPLETE, 0, moves={"kernel.width": 1.0, "learner.ridge": 2.0})]
    assert inherited_moves(candidate(Spec("ard", inner=Spec("rbf"))), earlier) == earlier[0].moves
    assert inherited_moves(candidate(Spec("rbf"), "klr"), earlier) == {"kernel.width": 1.0}
    assert inherited_moves(candidate(Spec("laplace")), earlier) == {}


@pytest.mark.parametrize("seed", range(3))
def test_only_a_candidate_far_behind_is_pruned(registry, seed):
    clear, noise = (bench(wave(400, signal, seed), registry) for signal in (1, 0))
    hopeless = clear.run(Task(1, LINEAR, NEVER, leader=RBF))
    assert (hopeless.state, hopeless.score) == (PRUNED, None) and "times the leader's" in hopeless.cause
    assert clear.run(Task(1, RBF, NEVER, leader=LINEAR)).state == COMPLETE
    assert noise.run(Task(1, LINEAR, NEVER, leader=RBF)).state == COMPLETE


def test_a_search_prunes_alike_after_a_restart_and_never_what_was_named(registry, monkeypatch, tmp_path):
    monkeypatch.setattr(loop, "FEWEST_ROWS", 200)
    monkeypatch.setattr(proposals, "FIRST_BATCH", 2)

    def states(trials, folder=None, **named):
        found = Search(wave(240), Plan(METRICS["rmse"], trials=trials, **named), registry).run(folder=folder)
        return [(trial.state, trial.score) for trial in found.trials]

    whole = states(10)
    assert (PRUNED, None) in whole
    states(7, tmp_path)
    assert states(10, tmp_path) == whole
    named = states(3, kernels=("rbf", "laplace", "linear"), learners=("krr",))
    assert [state for state, _ in named] == [COMPLETE] * 3


@pytest.mark.parametrize("has_test", [True, False])
def test_the_single_estimate_is_that_of_a_search_without_a_blend(has_test, tmp_path):
    rows = wave(90, signal=0.2)
    table = pd.DataFrame(rows.views["x"].data, columns=["a", "b"]).assign(y=rows.y)
    table[60:].to_csv(tmp_path / "test.csv", index=False)
    options = {"target": "y", "kernels": ["rbf", "laplace"], "learners": "krr", "trials": 2, "tracking": False}
    options["test"] = tmp_path / "test.csv" if has_test else None
    blend, single = (automlk.search(table[:60], blend=on, out=tmp_path / str(on), **options) for on in (True, False))
    assert blend.single_estimate == pytest.approx(single.estimate["value"], rel=1e-9)
    assert blend.single_estimate != pytest.approx(blend.estimate["value"], rel=1e-4)
    assert Result.load(tmp_path / "True").single_estimate == blend.single_estimate
    assert "best single machine" in (tmp_path / "True" / "report.html").read_text(encoding="utf-8")


def test_tuning_in_single_precision_makes_the_same_choices(registry, monkeypatch):
    rows, plan = wave(420, signal=0.15), Plan(METRICS["rmse"], trials=4)
    single = Search(rows, plan, registry).run()
    monkeypatch.setattr("automlk_plugins.learners.krr._SINGLE_PRECISION_ROWS", np.inf)
    double = Search(rows, plan, registry).run()
    assert [trial.curve for trial in single.trials] != [trial.curve for trial in double.trials]
    assert [trial.number for trial in single.leaderboard] == [trial.number for trial in double.leaderboard]
    assert [weight for _, weight in single.members] == pytest.approx([weight for _, weight in double.members], abs=0.01)
