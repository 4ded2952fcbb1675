"""The estimators as scikit-learn and their users meet them."""

import pickle
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.datasets import load_iris, make_classification, make_moons
from sklearn.decomposition import PCA
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import automlk
from automlk import AutoKernelClassifier, AutoKernelOutlierDetector, AutoKernelRegressor, InputError
from automlk.plugin import CLASSIFICATION
from automlk.plugin.registry import Registry

KRR = {"learners": "krr", "kernels": "rbf"}
GRAM = {"learners": "krr", "kernels": "precomputed"}
CLASSIFIERS = [learner.name for learner in Registry.discover().all("learner") if CLASSIFICATION in learner.tasks]
_discover, _installed = Registry.discover, cache(Registry.discover)


@pytest.fixture(autouse=True)
def quick_discovery(monkeypatch):
    """Looking for installed plugins takes longer than these small fits."""
    monkeypatch.setattr(Registry, "discover", lambda extra=(): _discover(extra) if extra else _installed())


def expected_failures(estimator):
    if estimator.kernels == "precomputed":
        return {"check_decision_proba_consistency": "The check does not give a pairwise estimator a kernel matrix."}
    reason = "Scaling, start values and calibration count rows, so a weight of 2 is not quite a repeated row."
    return {f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")}


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        AutoKernelClassifier(**KRR),
        AutoKernelRegressor(**KRR),
        AutoKernelOutlierDetector(learners="one-class-svm", kernels="rbf"),
        AutoKernelClassifier(**GRAM),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 2))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] + 0.2 * rng.normal(size=n)


def assay(n=90):
    """The outcome depends on a number with gaps, a category and the molecule."""
    rng = np.random.default_rng(0)
    is_acid, lengths = rng.random(n) < 0.5, rng.integers(2, 12, n)
    table = pd.DataFrame(
        {
            "dose": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
            "site": pd.Categorical(rng.choice(["north", "south"], n)),
            "smiles": ["C" * k + ("C(=O)O" if acid else "c1ccncc1") for k, acid in zip(lengths, is_acid, strict=True)],
        }
    )
    return table, table["dose"].fillna(0) + 2 * (table["site"] == "north") + 2 * is_acid + 0.2 * rng.normal(size=n)


def test_a_search_shows_its_trials_writes_nothing_and_repeats_itself(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = make_moons(300, noise=0.2, random_state=0)
    model, again = (AutoKernelClassifier(max_trials=4, n_jobs=jobs).fit(X[:80], y[:80]) for jobs in (1, None))
    scores = [row["score"] for row in model.leaderboard_]
    assert model.score(X[80:], y[80:]) > 0.9
    assert len(scores) == 4
    assert scores == sorted(scores)
    assert sum(row["weight"] for row in model.leaderboard_) == pytest.approx(1)
    assert model.tuned_values_ == max(model.leaderboard_, key=lambda row: row["weight"])["values"]
    np.testing.assert_allclose(again.predict_proba(X), model.predict_proba(X), atol=1e-6)
    assert not list(tmp_path.iterdir())


def test_one_learner_and_one_kernel_make_one_self_tuning_machine():
    model = AutoKernelRegressor(criterion="evidence", **KRR).fit(*wave(80))
    (row,) = model.leaderboard_
    assert row["name"].endswith("rbf · krr")
    assert row["criterion"] == "evidence"
    assert set(model.tuned_values_) == {"kernel.width", "learner.ridge"}


def test_intervals_hold_their_share_of_new_targets():
    X, y = wave(1500, seed=1)
    low, high = AutoKernelRegressor(**KRR).fit(*wave(300)).predict_interval(X, level=0.8).T
    assert np.mean((low <= y) & (y <= high)) == pytest.approx(0.8, abs=0.06)


def test_pipeline_and_cross_validation_on_dense_and_sparse_rows():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(make_pipeline(PCA(3), AutoKernelClassifier(**KRR)), X, y, cv=3).mean() > 0.93
    assert cross_val_score(AutoKernelClassifier(**KRR), sparse.coo_matrix(X), y, cv=3).mean() > 0.9


def test_mixed_table_is_matched_by_name_and_survives_pickle_and_save(tmp_path):
    """Pitfall 20: shuffled columns change nothing, and a missing one is named."""
    table, y = assay()
    model, new = AutoKernelRegressor(max_trials=1).fit(table[:70], y[:70]), table[70:]
    expected = model.predict(new)
    assert model.score(new, y[70:]) > 0.8
    assert list(model.feature_names_in_) == ["dose", "site", "smiles"]
    np.testing.assert_array_equal(model.predict(new[["smiles", "site", "dose"]].assign(extra=1)), expected)
    with pytest.raises(InputError, match="lacks the column 'site'"):
        model.predict(new.drop(columns="site"))

    model.save(tmp_path / "model.zip")
    np.testing.assert_allclose(automlk.load(tmp_path / "model.zip").predict(new), expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(new), expected)


def test_numeric_columns_are_matched_by_name_too():
    X, y = wave(40)
    table = pd.DataFrame(X, columns=["a", "b"])
    model = AutoKernelRegressor(**KRR).fit(table, y)
    np.testing.assert_array_equal(model.predict(table[["b", "a"]]), model.predict(table))
    with pytest.warns(UserWarning, match="no column names"):
        np.testing.assert_array_equal(model.predict(X), model.predict(table))


def test_a_list_of_smiles_with_one_that_does_not_parse():
    smiles = list(assay()[0]["smiles"])
    y = ["active" if "O" in text else "inactive" for text in smiles]
    with pytest.warns(UserWarning) as caught:
        model = AutoKernelClassifier(max_trials=1).fit([*smiles, "C1CC"], [*y, "active"])
    assert any("row 91" in str(warning.message) for warning in caught)
    with pytest.warns(UserWarning, match="no prediction"):
        assert list(model.predict(["CCC(C)C(=O)O", "C1CC", "Cc1ccncc1"])) == ["active", None, "inactive"]


def test_rdkit_molecules_and_censored_targets():
    from rdkit import Chem

    smiles = list(assay()[0]["smiles"])
    y = np.array([max(5.0, len(text) / 2) for text in smiles])
    molecules = [Chem.MolFromSmiles(text) for text in smiles]
    with pytest.warns(UserWarning, match="censored"):
        model = AutoKernelRegressor(max_trials=1).fit(molecules, ["<5" if value == 5 else str(value) for value in y])
    expected = AutoKernelRegressor(max_trials=1).fit(smiles, y).predict(smiles[:9])
    np.testing.assert_allclose(model.predict(molecules[:9]), expected)


def test_warnings_say_what_to_do_without_the_command():
    X, y = wave(60)
    table = pd.DataFrame(X, columns=["a", "b"]).assign(patient=np.arange(60) // 3)
    with pytest.warns(UserWarning, match="--groups patient.*give it to fit as groups="):
        AutoKernelRegressor(**KRR).fit(table, y)


@pytest.mark.parametrize("labels", [("active", "inactive"), ("10", "2"), (False, True), (-1.0, 1.0)])
def test_classes_are_sorted_whatever_they_are_called(labels):
    X, y = make_moons(60, noise=0.1, random_state=0)
    named = np.array(labels)[y]
    model = AutoKernelClassifier(**KRR).fit(X, named)
    np.testing.assert_array_equal(model.classes_, np.array(labels), strict=True)
    np.testing.assert_array_equal(model.predict(X), named, strict=True)
    assert roc_auc_score(named, model.predict_proba(X)[:, 1]) == 1


@pytest.mark.parametrize("learner", CLASSIFIERS)
@pytest.mark.parametrize(("rows", "classes"), [(6, 2), (45, 3)])
def test_predict_is_the_most_probable_class(learner, rows, classes):
    """Pitfall 17."""
    rng = np.random.default_rng(0)
    y = np.arange(rows) % classes
    model = AutoKernelClassifier(learners=learner, kernels="rbf").fit(rng.normal(size=(rows, 3)) + 2 * np.eye(3)[y], y)
    new = 2 * rng.normal(size=(300, 3))
    np.testing.assert_array_equal(model.predict(new), model.predict_proba(new).argmax(axis=1))
    np.testing.assert_array_equal(model.predict(new), model.model_.predict(new))
    assert len(set(model.predict(new))) == classes


@pytest.mark.parametrize("labels", [("common", "rare"), ("yes", "no"), ("no", "yes"), ("a", "b", "c")])
def test_under_ber_predict_follows_the_saved_decision(labels):
    shares = [0.8, 0.2] if len(labels) == 2 else [0.7, 0.2, 0.1]
    X, y = make_classification(150, 5, n_informative=3, n_classes=len(labels), weights=shares, random_state=0)
    model = AutoKernelClassifier(metric="ber", **KRR).fit(X, np.array(labels)[y])
    new = np.random.default_rng(0).normal(size=(300, 5))
    probabilities = model.predict_proba(new)
    np.testing.assert_array_equal(model.predict(new), model.model_.predict(new))
    assert (model.predict(new) != model.classes_[probabilities.argmax(axis=1)]).any()
    if len(labels) == 2:
        np.testing.assert_array_equal(model.predict(new) == model.classes_[1], probabilities[:, 1] > model.threshold_)


def test_held_out_predictions_are_in_the_users_units():
    """Pitfall 2: with uneven weights and a mean of 100, the score is that of 30 explicit refits."""
    (X, y), w = wave(30), np.random.default_rng(1).uniform(0.2, 5, 30)
    K, y = rbf_kernel(X), y + 100
    model = AutoKernelRegressor(**GRAM).fit(K, y, sample_weight=w)
    bordered = np.pad(K + np.diag(model.tuned_values_["learner.ridge"] / w), (0, 1), constant_values=1)
    bordered[-1, -1] = 0
    errors = []
    for row in range(30):
        rest = np.delete(np.arange(31), row)
        errors.append(
            y[row] - bordered[row, rest] @ np.linalg.solve(bordered[np.ix_(rest, rest)], np.append(y, 0)[rest])
        )
    assert model.selection_score_ == pytest.approx(np.sqrt(np.average(np.square(errors), weights=w)), abs=1e-8)


@pytest.mark.parametrize("options", [KRR, {**KRR, "criterion": "evidence"}, {"max_trials": 3}])
def test_shifting_the_target_shifts_only_the_predictions(options):
    """Pitfall 3."""
    (X, y), new = wave(50), 3 * wave(20, seed=1)[0]
    near, far = (AutoKernelRegressor(**options).fit(X, y + shift) for shift in (0, 1000))
    np.testing.assert_allclose(far.predict(new) - 1000, near.predict(new), atol=1e-5)
    assert far.selection_score_ == pytest.approx(near.selection_score_, rel=1e-6)
    for name, value in near.tuned_values_.items():
        np.testing.assert_allclose(far.tuned_values_[name], value, rtol=1e-4)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, lambda X: sparse.csr_array(np.abs(X))])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_the_units_of_the_inputs_do_not_matter(unit, form):
    """Pitfall 9."""
    (X, y), new = wave(50), wave(20, seed=1)[0]
    expected = AutoKernelRegressor(**KRR).fit(form(X), y).predict(form(new))
    found = AutoKernelRegressor(**KRR).fit(form(X * unit), y).predict(form(new * unit))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_kernel_matrix_near_the_identity_is_flagged():
    X, y = wave(40)
    notices = AutoKernelRegressor(**GRAM).fit(rbf_kernel(X, gamma=1e6), y).notices_
    assert any("nearly the identity" in notice for notice in notices)


def test_groups_keep_near_twins_from_flattering_the_score():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 2)
    X, y = rng.normal(size=(40, 3))[groups] + 1e-3 * rng.normal(size=(80, 3)), rng.normal(size=40)[groups]
    assert AutoKernelRegressor(metric="r2", **KRR).fit(X, y).selection_score_ > 0.9
    with config_context(enable_metadata_routing=True):
        model = AutoKernelRegressor(metric="r2", **KRR).set_fit_request(groups=True)
        folds = cross_validate(model, X, y, cv=GroupKFold(3), params={"groups": groups}, return_estimator=True)
    assert max(fitted.selection_score_ for fitted in folds["estimator"]) < 0.3


@pytest.mark.parametrize("options", [KRR, GRAM])
def test_weight_zero_is_deleting_the_row(options):
    (X, y), kept = wave(40), np.arange(40) % 3 > 0
    whole, part = (rbf_kernel(X), rbf_kernel(X, X[kept])) if options is GRAM else (X, X)
    weighted = AutoKernelRegressor(**options).fit(whole, y, sample_weight=kept.astype(float))
    expected = AutoKernelRegressor(**options).fit(part[kept], y[kept]).predict(part)
    np.testing.assert_allclose(weighted.predict(whole), expected, atol=1e-8)


def test_a_precomputed_matrix_works_in_cross_validation_with_any_learner(tmp_path):
    X, y = make_moons(90, noise=0.15, random_state=0)
    K, model = 50 * rbf_kernel(X, gamma=2), AutoKernelClassifier(kernels="precomputed", learners=["svm", "rvm"])
    assert cross_val_score(model.set_params(max_trials=2), K, y, cv=3).mean() > 0.9
    with pytest.raises(InputError, match="Pickle"):
        model.fit(K, y).save(tmp_path / "model.zip")


@pytest.mark.parametrize("learner", ["one-class-svm", "svdd"])
@pytest.mark.parametrize("kernel", ["rbf", "precomputed"])
def test_detector_flags_far_rows_and_few_usual_ones(learner, kernel):
    X, new = wave(150)[0], np.vstack([wave(200, seed=1)[0], wave(20, seed=2)[0] + 7])
    if kernel == "precomputed":
        X, new = rbf_kernel(X, gamma=0.1), rbf_kernel(new, X, gamma=0.1)
    flags = AutoKernelOutlierDetector(learners=learner, kernels=kernel).fit(X).predict(new)
    assert (flags[200:] == -1).all()
    assert (flags[:200] == -1).mean() < 0.25


def test_an_estimator_with_a_plugin_file_unpickles_in_another_process(tmp_path):
    path = tmp_path / "cauchy.py"
    path.write_text(
        "from automlk import plugin\n"
        "class Own(plugin.DistanceKernel):\n"
        "    name = 'own'\n"
        "    def profile(self, s): return 1 / (1 + s)\n"
        "@plugin.hookimpl\n"
        "def automlk_kernels(): return [Own()]\n"
    )
    model = AutoKernelRegressor(plugins=path, kernels="own", learners="krr").fit(*wave(40))
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer).predict([[0.5, 1]])[0])"
    printed = subprocess.run([sys.executable, "-c", script], input=pickle.dumps(model), capture_output=True, check=True)
    assert float(printed.stdout) == pytest.approx(model.predict([[0.5, 1]])[0])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_trials": 0}, "max_trials must be"),
        ({"time_budget": -1}, "time_budget must be"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"metric": "auc"}, "does not suit regression"),
        ({"metric": roc_auc_score}, "metric must be a name"),
        ({"kernels": "rbff"}, "Did you mean 'rbf'"),
        ({"kernels": rbf_kernel}, "kernels takes names"),
        ({"learners": "klr"}, "is for classification"),
        ({"learners": "krr", "criterion": "span"}, "press, evidence"),
        ({"kernels": ["precomputed", "rbf"]}, "cannot be combined"),
        ({"kernels": "precomputed"}, "must be square"),
    ],
)
def test_bad_parameters_are_refused_with_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        AutoKernelRegressor(**options).fit(*wave(20))


def test_unsuitable_precomputed_matrices_are_refused():
    X, y = wave(20)
    with pytest.raises(InputError, match="symmetric"):
        AutoKernelRegressor(**GRAM).fit(np.tril(X @ X.T), y)
    with pytest.raises(InputError, match="constant"):
        AutoKernelOutlierDetector(kernels="precomputed").fit(X @ X.T)
