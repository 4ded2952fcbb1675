import gzip
import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from automlk import plugin
from automlk_plugins.datasets import ida
from automlk_plugins.datasets.usps import Usps

IDA = {dataset.name: dataset for dataset in ida.automlk_datasets()}


def data_of(examples):
    (view,) = examples.views.values()
    return view.data


def real_file(source):
    path = Path(os.environ.get("AUTOMLK_DATA", ""), source.path)
    if not path.is_file():
        pytest.skip(f"needs {source.path} under AUTOMLK_DATA")
    assert hashlib.sha256(path.read_bytes()).hexdigest() == source.sha256
    return path


@pytest.fixture
def mat_file(tmp_path):
    """Like benchmarks.mat: 100 distinct rows, which two splits, counted from 1, repeat to make 215."""
    rng = np.random.default_rng(0)
    every = np.concatenate([np.arange(100), rng.integers(0, 100, 115)]) + 1
    orders = np.array([rng.permutation(every) for _ in range(2)], np.uint8)
    x, t = np.arange(500.0).reshape(100, 5), np.where(np.arange(100) % 3, -1, 1)[:, None]
    thyroid = {"x": x, "t": t, "train": orders[:, :140], "test": orders[:, 140:]}
    savemat(tmp_path / "benchmarks.mat", {"banana": {"x": x[:, :2]}, "thyroid": thyroid}, do_compression=True)
    return tmp_path / "benchmarks.mat", thyroid


def test_the_matlab_file_gives_its_official_splits(mat_file):
    path, stored = mat_file
    split = IDA["ida-thyroid"].load([path], 1, plugin.PRIOR)
    for part, name in ((split.train, "train"), (split.test, "test")):
        rows = stored[name][1] - 1
        np.testing.assert_array_equal(data_of(part), stored["x"][rows])
        np.testing.assert_array_equal(np.array(split.classes)[part.y], stored["t"][rows, 0])
    assert "benchmarks.mat: official split 1" in split.notices[0]


def test_a_split_beyond_the_official_ones_is_a_seeded_draw_that_keeps_repeats(mat_file):
    path, stored = mat_file
    first, again, other = (IDA["ida-thyroid"].load([path], split, plugin.PRIOR) for split in (2, 2, 3))
    assert "random split" in first.notices[0]
    assert (len(first.train), len(first.test)) == (140, 75)
    np.testing.assert_array_equal(data_of(first.train), data_of(again.train))
    assert not np.array_equal(data_of(first.train), data_of(other.train))
    drawn = np.concatenate([data_of(first.train), data_of(first.test)])[:, 0] / 5 + 1
    assert sorted(drawn) == sorted([*stored["train"][0], *stored["test"][0]])


def test_a_single_file_without_splits_is_shuffled(tmp_path):
    np.savez(tmp_path / "heart.npz", X=np.arange(270.0)[:, None], y=np.repeat([1, -1], 135), n_train=170)
    split = IDA["ida-heart"].load([tmp_path / "heart.npz"], 0, plugin.PRIOR)
    assert "heart.npz" in split.notices[0]
    assert sorted([*data_of(split.train)[:, 0], *data_of(split.test)[:, 0]]) == list(range(270))
    assert set(split.test.y) == {0, 1}
    np.testing.assert_array_equal(split.train.y, data_of(split.train)[:, 0] < 135)


@pytest.mark.parametrize("name", IDA)
def test_real_ida_sets_have_their_stated_size(name):
    dataset = IDA[name]
    split = dataset.load([real_file(dataset.files[0].alternatives[0])], 0, plugin.PRIOR)
    rows, columns = data_of(split.train).shape
    assert dataset.size == f"{rows:,} training and {len(split.test):,} test rows, {columns} columns"


def test_usps_lines_become_images_of_ink(tmp_path):
    pixels = np.full((16, 16), -1.0)
    pixels[2, 5] = 1
    line = " ".join(map(str, pixels.ravel()))
    (tmp_path / "train.gz").write_bytes(gzip.compress(f"6.0000 {line} \n3.0000 {line} \n".encode()))
    (tmp_path / "test.gz").write_bytes(gzip.compress(f"9 {line}\n".encode()))
    split = Usps().load([tmp_path / "train.gz", tmp_path / "test.gz"], 0, plugin.PRIOR)
    assert (split.train.y.tolist(), split.test.y.tolist()) == ([6, 3], [9])
    assert data_of(split.test)[0, 2, 5] == data_of(split.test).sum() == 1


def test_real_usps_has_its_published_class_counts():
    split = Usps().load([real_file(source) for source in Usps.files], 0, plugin.PRIOR)
    assert data_of(split.train).shape == (7291, 16, 16)
    assert np.bincount(split.test.y).tolist() == [359, 264, 198, 166, 200, 160, 170, 147, 166, 177]
