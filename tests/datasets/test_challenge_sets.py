"""ADA, GINA, SYLVA and the small digits: the recipes on made-up sources, and on the real ones where present."""

import gzip

import numpy as np
import pytest

from automlk.data.downloads import is_present, locate
from automlk.plugin import Context
from automlk_plugins.datasets import sylva
from automlk_plugins.datasets._patterns import read_arff
from automlk_plugins.datasets.ada import Ada, OriginalAda
from automlk_plugins.datasets.digits import Digits
from automlk_plugins.datasets.gina import Gina
from automlk_plugins.preprocessors.tables.exclusion import Exclusion


def real_paths(dataset):
    if not all(map(is_present, dataset.files)):
        pytest.skip(f"AUTOMLK_DATA lacks the files of {dataset.name}")
    return [locate(file, print) for file in dataset.files]


def both_tracks(dataset, paths, split=5):
    agnostic, prior = (dataset.load(paths, split, track) for track in ("agnostic", "prior"))
    assert np.array_equal(agnostic.train.y, prior.train.y)
    assert np.array_equal(agnostic.test.y, prior.test.y)
    assert not agnostic.train.side
    assert not prior.test.side
    return agnostic, prior


def data(examples):
    (view,) = examples.views.values()
    return view.data


def columns(matrix):
    """Each column's values, in a form that a set can hold."""
    return {tuple(column) for column in np.asarray(matrix).T}


def test_ada_drops_people_without_a_job_and_encodes_the_same_people_on_both_tracks(tmp_path):
    line = "{}, {}, 1490400, HS-grad, 8, Divorced, Sales, Wife, White, Male, 0, 0, 99, ?, {}"
    people = [line.format(17 + n % 70, "Private" if n % 10 else "?", ">50K" if n % 3 else "<=50K") for n in range(5000)]
    (tmp_path / "first").write_text("\n".join(people[:3000]) + "\n\n")
    (tmp_path / "second").write_text("\n".join(["|1x3 Cross validator", *(f"{person}." for person in people[3000:])]))
    agnostic, prior = both_tracks(Ada(), [tmp_path / "first", tmp_path / "second"])
    assert (len(prior.train), len(prior.test), prior.train.y.sum() + prior.test.y.sum()) == (4147, 353, 3000)
    assert data(prior.test)["native-country"].isna().all()
    assert tuple(np.floor(data(prior.test)["age"] / 90 * 999 + 0.5)) in columns(data(agnostic.test))


def test_gina_uses_each_image_once_and_the_units_digit_decides(tmp_path):
    digits, paths = np.arange(6400) % 10, [tmp_path / name for name in "abcd"]
    pixels = np.zeros((6400, 784), np.uint8)
    pixels[:, 100:585] = 1
    pixels[:, 100], pixels[:, 101:103] = digits + 1, np.column_stack(np.divmod(np.arange(6400), 100)) + 1
    parts = [(16, pixels[:6000]), (16, pixels[6000:]), (8, digits[:6000]), (8, digits[6000:])]
    for path, (header, part) in zip(paths, parts, strict=True):
        path.write_bytes(gzip.compress(bytes(header) + part.astype(np.uint8).tobytes(), 1))
    agnostic, prior = both_tracks(Gina(), paths)
    shown = np.vstack([data(prior.train), data(prior.test)]).reshape(-1, 784) * 255
    assert len(np.unique(shown[:, 101:103], axis=0)) == 3200
    assert list(prior.train.side["digit"]) == list(shown[:3153, 100].round() - 1)
    assert list(prior.train.y) == list(prior.train.side["digit"] % 2)
    assert data(agnostic.test).shape == (47, 970)
    # Three columns vary in each of the two digits, and one is constant.
    assert len(columns(data(agnostic.test))) == 7
    assert columns(shown[3153:, 100:585].round()) < columns(data(agnostic.test))


def test_sylva_pairs_plots_of_one_class_and_hides_them_among_distractors(tmp_path, monkeypatch):
    monkeypatch.setattr(sylva, "_PATTERNS", (80, 20))
    monkeypatch.setattr(sylva, "_TRAINING_ROWS", 50)
    plots = np.random.default_rng(0).integers(0, 2, (401, 55))
    plots[:, 0], plots[:, 54] = np.arange(401) * 10 - 100, np.where(np.arange(401) < 80, 3, np.arange(401) % 2 + 1)
    np.savetxt(tmp_path / "plots", plots, "%d", ",")
    agnostic, prior = both_tracks(sylva.Sylva(), [tmp_path / "plots"])
    elevations = np.vstack([data(part)[["first-elevation", "second-elevation"]] for part in (prior.train, prior.test)])
    assert len(np.unique(elevations)) == 200
    assert (np.append(prior.train.y, prior.test.y) == (elevations < 199).T).all()
    assert data(agnostic.train).shape == (50, 216)
    assert columns(data(prior.test)) < columns(data(agnostic.test))


def test_digits_hold_out_a_third_that_depends_on_the_split():
    _, split = both_tracks(Digits(), [])
    assert (data(split.train).shape, data(split.test).shape) == ((1198, 8, 8), (599, 8, 8))
    assert not np.array_equal(data(split.test), data(Digits().load([], 6, "prior").test))


def test_the_real_ada_has_the_challenges_counts():
    split = Ada().load(real_paths(Ada()), 5, "agnostic")
    assert (data(split.train).shape, split.train.y.sum()) == ((4147, 48), 1029)
    assert (len(split.test), split.test.y.sum()) == (415 + 41_471, 103 + 10_290)


def test_the_agnostic_track_of_ada_2007_is_the_organisers_file_in_another_order():
    paths = real_paths(OriginalAda())
    if not (original := paths[0].with_name("ada_agnostic.arff")).exists():
        pytest.skip("AUTOMLK_DATA lacks ada_agnostic.arff")
    (theirs, their_y), (ours, _) = read_arff(original), both_tracks(OriginalAda(), paths)

    def unordered(X, y):
        """Each row's label, and its values with their columns' sums."""
        return sorted((label, sorted(zip(X.sum(axis=0), row, strict=True))) for label, row in zip(y, X, strict=True))

    assert unordered(data(ours.test), ours.test.y) == unordered(theirs.to_numpy()[4147:], their_y[4147:])
    assert sorted(data(ours.train).sum(axis=0)) == sorted(theirs[:4147].sum())


def test_exclusion_finds_the_papers_rule_on_sylva_2007():
    split = sylva.OriginalSylva().load(real_paths(sylva.OriginalSylva()), 0, "prior")
    with_ponderosa = {1, 2, 3, 4, 5, 6, 10, 11, 13, 14, 16, 17, 32}
    levels = ["rawah", "neota", *(f"soil-{soil}" for soil in set(range(1, 41)) - with_ponderosa)]
    paper = [f"{plot}-{level}" for plot in ("first", "second") for level in levels]
    by_paper = data(split.train)[paper].any(axis=1).to_numpy()

    state, marked = Exclusion().train(split.train, "table", Context())
    found = {(data(split.train).columns[rule["column"]], rule["value"], rule["class"]) for rule in state["rules"]}
    assert {(name, 1, 0) for name in paper if "soil" not in name} < found <= {(name, 1, 0) for name in paper}
    # The paper also excludes soils that are too rare for their purity to mean anything.
    assert (np.sum(~by_paper), np.sum(marked.decided < 0)) == (1335, 1418)
    assert not split.test.y[Exclusion().apply(state, split.test, "table").decided == 0].any()
