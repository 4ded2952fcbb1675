"""Stacked experts against brute-force refits."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from automlk import plugin
from automlk.model.fitting import FitContext
from automlk.plugin import Examples, View
from automlk.tuning.deadline import NEVER
from automlk_plugins.preprocessors.experts import Experts, MrfExperts, _contests


@pytest.fixture
def context(registry):
    return FitContext(registry, 0, NEVER)


def clusters(count, rows_each, **known):
    """Sub-class k lies around the k-th axis, and its class is its parity."""
    digit = np.tile(np.arange(count), rows_each)
    X = np.abs(2 * np.eye(count)[digit] + np.random.default_rng(0).normal(0, 0.7, (len(digit), count)))
    return Examples({"x": View(plugin.VECTORS, X)}, digit % 2, n_classes=2, side={"digit": digit}, **known)


def test_an_expert_gives_held_out_outputs_to_its_own_rows_and_ordinary_ones_to_the_rest(context):
    examples = clusters(4, 8, groups=np.arange(32) % 16)
    state, stacked = Experts().train(examples, "x", context)
    column = stacked.views["x"].columns.index("3 against 0")
    X, digit, values = examples.views["x"].data, examples.side["digit"], state["experts"][column].values
    K = np.exp(-cdist(X, X, "sqeuclidean") / values["kernel.width"] ** 2)

    def refit_and_predict(row, usable):
        rows = np.flatnonzero(np.isin(digit, (0, 3)) & usable)
        system = np.pad(K[np.ix_(rows, rows)] + values["learner.ridge"] * np.eye(len(rows)), (0, 1), constant_values=1)
        system[-1, -1] = 0
        return np.append(K[row, rows], 1) @ np.linalg.solve(system, np.append(np.where(digit[rows] == 3, 1, -1), 0))

    held_out = [refit_and_predict(row, examples.groups != examples.groups[row]) for row in range(32)]
    np.testing.assert_allclose(stacked.views["x"].data[:, column], held_out, atol=1e-6)
    as_new = [refit_and_predict(row, True) for row in range(32)]
    np.testing.assert_allclose(Experts().transform(state, X)[:, column], as_new, atol=1e-6)


def test_ten_digits_give_the_25_odd_against_even_experts():
    names = {name for name, _, _ in _contests(clusters(10, 3))}
    assert names == {f"{odd} against {even}" for odd in range(1, 10, 2) for even in range(0, 10, 2)}


def test_a_hierarchy_is_paired_from_the_top_without_repeats_and_within_a_bound():
    examples = clusters(40, 3)
    top = np.array(["comp", "talk", "sci", "alt"])[examples.side["digit"] % 4]
    contests = _contests(
        Examples(examples.views, examples.y, n_classes=2, side={**examples.side, "top": top, "too": top})
    )
    assert [len(low) for _, low, _ in contests] == [30] * 4 + [3] * 124


@pytest.mark.parametrize(
    ("step", "kind", "convert"),
    [(Experts(), plugin.COUNTS, sparse.csr_array), (MrfExperts(), plugin.IMAGES, lambda X: X.reshape(-1, 2, 2))],
)
def test_experts_tell_their_pair_apart_on_counts_and_images(context, step, kind, convert):
    examples = clusters(4, 15)
    examples = examples.with_view("x", View(kind, convert(examples.views["x"].data)))
    stacked, digit = step.train(examples, "x", context)[1].views["x"], examples.side["digit"]
    outputs = stacked.data[:, stacked.columns.index("1 against 2")]
    assert outputs[digit == 1].mean() > 0.4 > -0.4 > outputs[digit == 2].mean()


def test_without_side_labels_experts_promise_nothing_and_say_why(context):
    examples = clusters(4, 5)
    bare = Examples(examples.views, examples.y, n_classes=2)
    assert Experts().promise(bare, bare.views["x"]) == 0 < Experts().promise(examples, examples.views["x"])
    with pytest.raises(plugin.InputError, match="needs side labels"):
        Experts().train(bare, "x", context)
