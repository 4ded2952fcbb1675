"""Draws, and the data sets of molecules."""

import numpy as np
import pytest

from automlk.data.downloads import is_present, locate
from automlk_plugins.datasets._draws import stratified_draw
from automlk_plugins.datasets._molecules import draw_molecules
from automlk_plugins.datasets.chembl import Chembl
from automlk_plugins.datasets.hiva import Hiva, Hiva2007


def smiles(examples):
    return list(examples.views["smiles"].data)


@pytest.mark.parametrize("seed", range(5))
def test_a_draw_is_a_stratified_partition(seed):
    rng = np.random.default_rng(seed)
    y, n_train = rng.choice([3, 5, 9], 200, p=[0.1, 0.3, 0.6]), int(rng.integers(1, 200))
    train, test = stratified_draw(y, n_train, seed)
    assert len(train) == n_train
    assert sorted([*train, *test]) == list(range(200))
    for label in (3, 5, 9):
        assert abs(np.sum(y[train] == label) - n_train * np.mean(y == label)) < 1
    assert list(train) == list(stratified_draw(y, n_train, seed)[0])
    assert set(train) != set(stratified_draw(y, n_train, seed + 1)[0])


def test_repeats_are_kept_once_and_conflicts_dropped():
    records = [("CCO", True), ("OCC", True), ("CCN", False), ("NCC", True), ("C(", True), ("C1=CC=CC=C1", False)]
    split = draw_molecules(records, n_train=1, seed=0)
    labels = dict(zip(smiles(split.train) + smiles(split.test), [*split.train.y, *split.test.y], strict=True))
    assert labels == {"CCO": 1, "c1ccccc1": 0}
    assert split.notices[0].startswith("Kept 2 of 6 records: 1 are unreadable, 2 belong")


def test_hiva_counts_moderately_active_compounds_and_draws_3845(tmp_path):
    chains = ["C" * a + "N" + "C" * b + "O" + "C" * c + "F" for a in range(16) for b in range(16) for c in range(16)]
    rows = [f"{chain},{'CM,1' if index % 16 == 0 else 'CI,0'}" for index, chain in enumerate(chains)]
    (tmp_path / "HIV.csv").write_text("\n".join(["smiles,activity,HIV_active", *rows]))
    split = Hiva().load([tmp_path / "HIV.csv"], 0, "prior")
    assert (len(split.train), len(split.test)) == (3845, 251)
    assert (split.train.y.sum(), split.test.y.sum()) == (240, 16)


def test_chembl_is_the_same_on_both_tracks():
    prior, agnostic = (Chembl().load([], 1, track) for track in ("prior", "agnostic"))
    assert (len(prior.train), len(prior.test)) == (678, 339)
    assert prior.train.y.mean() == pytest.approx(0.35, abs=0.01)
    assert smiles(prior.test) == smiles(agnostic.test)
    assert not set(smiles(prior.train)) & set(smiles(prior.test))


def test_hiva_2007_matches_the_organisers_check_sum():
    if not all(map(is_present, Hiva2007.files)):
        pytest.skip("AUTOMLK_DATA lacks the challenge's HIVA files")
    train = Hiva2007().load([locate(file, print) for file in Hiva2007.files], 0, "agnostic").train
    bits = train.views["bits"].data
    assert (bits.shape, bits.sum(), train.y.sum()) == ((3845, 1617), 569450, 135)
