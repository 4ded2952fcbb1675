import os
from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import automlk
from automlk import plugin
from automlk.numerics import disk_cache
from automlk.numerics.disk_cache import using_disk_cache
from automlk.numerics.machine import using_cores
from automlk.numerics.processes import in_processes
from automlk_plugins.datasets._molecules import draw_molecules
from automlk_plugins.preprocessors.molecules import _structures

SMILES = np.array([f"{head}{'C' * length}O" for head in ("c1ccccc1", "N", "Cl") for length in range(1, 11)], object)


@pytest.fixture(autouse=True)
def few_suffice(monkeypatch):
    monkeypatch.setattr(disk_cache, "_FEWEST_STRINGS", 10)


def lengths(strings):
    return np.array([len(string) for string in strings])


def never(*_):
    raise AssertionError("computed again")


def features(registry, name, **options):
    step = registry.get("preprocessor", name).with_options(**options)
    rows = plugin.Examples({"x": plugin.View(plugin.MOLECULES, SMILES)})
    data = step.train(rows, "x", plugin.Context())[1].views["x"].data
    return data.toarray() if sparse.issparse(data) else data


@pytest.mark.parametrize("name", ["morgan-counts", "path-counts", "molecule-bits", "atom-pairs", "descriptors"])
def test_cached_features_equal_fresh_ones(name, registry, tmp_path, monkeypatch):
    fresh = features(registry, name)
    with using_disk_cache(tmp_path):
        features(registry, name)
        monkeypatch.setattr(plugin, "parallel_map", never)
        np.testing.assert_array_equal(features(registry, name), fresh)


def test_a_named_set_caches_its_canonical_forms(tmp_path, monkeypatch):
    records = [(smiles, number % 2 == 0) for number, smiles in enumerate([*SMILES, "not one"])]
    with using_disk_cache(tmp_path):
        fresh = draw_molecules(records, 20, 0)
        monkeypatch.setattr(plugin, "parallel_map", never)
        cached = draw_molecules(records, 20, 0)
    assert list(cached.train.views["smiles"].data) == list(fresh.train.views["smiles"].data)


def test_options_rdkit_and_content_each_have_their_own_entry(registry, tmp_path, monkeypatch):
    with using_disk_cache(tmp_path):
        features(registry, "morgan-counts")
        features(registry, "morgan-counts", radius=1)
        monkeypatch.setattr("rdkit.__version__", "2099.1")
        monkeypatch.setattr(_structures, "_version", _structures._version.__wrapped__)
        features(registry, "morgan-counts")
        assert len(list(tmp_path.iterdir())) == 3
        for strings in (["ab", "c"] * 5, ["a", "bc"] * 5):
            np.testing.assert_array_equal(plugin.cached_on_disk(lengths, strings, "1"), lengths(strings))


@pytest.mark.parametrize("damage", [lambda b: b[: len(b) // 2], lambda b: b[:250] + b"\xff" + b[251:], lambda b: b""])
def test_a_damaged_entry_is_replaced(damage, tmp_path):
    with using_disk_cache(tmp_path):
        plugin.cached_on_disk(lengths, SMILES, "1")
        [entry] = tmp_path.iterdir()
        entry.write_bytes(damage(entry.read_bytes()))
        for function in (lengths, never):
            np.testing.assert_array_equal(plugin.cached_on_disk(function, SMILES, "1"), lengths(SMILES))


def test_an_unusable_or_full_folder_costs_nothing(tmp_path, monkeypatch):
    def fill_up(file, **_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "file").touch()
    monkeypatch.setattr(np, "savez", fill_up)
    for folder in (tmp_path / "file" / "features", tmp_path):
        with using_disk_cache(folder):
            np.testing.assert_array_equal(plugin.cached_on_disk(lengths, SMILES, "1"), lengths(SMILES))
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_the_entry_used_longest_ago_goes_first(tmp_path, monkeypatch):
    with using_disk_cache(tmp_path):
        for version in "ab":
            plugin.cached_on_disk(lengths, SMILES, version)
            for path in tmp_path.iterdir():
                os.utime(path, (0, path.stat().st_mtime - 100))
        monkeypatch.setattr(disk_cache, "_MOST_BYTES", 2 * path.stat().st_size)
        for function, version in ((never, "a"), (lengths, "c"), (never, "a"), (never, "c")):
            plugin.cached_on_disk(function, SMILES, version)
    assert len(list(tmp_path.iterdir())) == 2


def test_worker_processes_use_the_cache_only_while_their_parent_does(tmp_path):
    work = partial(plugin.cached_on_disk, lambda strings: np.zeros(len(strings)), ["C"] * 500)
    with using_cores(2):
        with using_disk_cache(tmp_path):
            list(in_processes(work, "ab"))
        list(in_processes(work, "cd"))
    assert len(list(tmp_path.iterdir())) == 2


def test_a_search_fills_the_cache_and_prediction_does_not(tmp_path, monkeypatch):
    monkeypatch.setattr("automlk.api.ensure_report", lambda *_, **__: None)
    monkeypatch.setenv("AUTOMLK_CACHE", str(tmp_path / "cache"))
    table = pd.DataFrame({"smiles": SMILES, "y": np.sqrt(lengths(SMILES))})
    result = automlk.search(table, target="y", smiles="smiles", trials=1, tracking=False, out=tmp_path / "run")
    entries = set((tmp_path / "cache" / "features").iterdir())
    assert entries
    automlk.load(result.model).predict(table[::-2])
    assert set((tmp_path / "cache" / "features").iterdir()) == entries
