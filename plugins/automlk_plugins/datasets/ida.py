"""The 13 two-class benchmarks of Rätsch, Onoda and Müller (2001), known as the IDA repository."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from automlk import plugin
from automlk.plugin import Array

_ADDRESS = (
    "https://raw.githubusercontent.com/tdiethe/gunnar_raetsch_benchmark_datasets/"
    "66aa4e766b60bf031dfd27b9cbe97307cdf7242e/benchmarks.mat"
)
_SHA256 = "47c19e4bc4716edc4077cfa5ea61edf4d02af4ec51a0ecfe035626ae8b561c75"


class Facts(NamedTuple):
    title: str
    train_rows: int
    test_rows: int
    columns: int
    credit: str


_FACTS = {
    "banana": Facts("Synthetic clusters in the plane", 400, 4900, 2, "G. Rätsch"),
    "breast_cancer": Facts("Recurrence of breast cancer", 200, 77, 9, "M. Zwitter and M. Soklic (UCI)"),
    "diabetis": Facts("Diabetes among the Pima", 468, 300, 8, "NIDDK (UCI)"),
    "flare_solar": Facts("Solar flares", 666, 400, 9, "G. Bradshaw (UCI)"),
    "german": Facts("Credit risk", 700, 300, 20, "H. Hofmann (Statlog)"),
    "heart": Facts("Heart disease", 170, 100, 13, "R. Detrano (Statlog)"),
    "image": Facts("Segments of outdoor images", 1300, 1010, 18, "UMass Vision Group (UCI)"),
    "ringnorm": Facts("One Gaussian inside another", 400, 7000, 20, "L. Breiman (DELVE)"),
    "splice": Facts("Splice junctions in DNA", 1000, 2175, 60, "G. Towell, M. Noordewier and J. Shavlik (UCI)"),
    "thyroid": Facts("Thyroid function", 140, 75, 5, "D. Coomans (UCI)"),
    "titanic": Facts("Survival on the Titanic", 150, 2051, 3, "R. Dawson (DELVE)"),
    "twonorm": Facts("Two Gaussians", 400, 7000, 20, "L. Breiman (DELVE)"),
    "waveform": Facts("Synthetic waves", 400, 4600, 21, "L. Breiman and others (UCI)"),
}
_NPZ_SHA256 = {
    "banana": "5bfb5195e8819d619af8043c80435b443488be957bb977dcdd7b5f33b1a96c7e",
    "breast_cancer": "7052f1c5fa261a9a2f5ce1bfe3f3e5b70270cc80bb7a7f2101646b57c6dfda20",
    "diabetis": "6174ea00aba8cff2b2dfd697196bdae819f1e2c754dac7b8c875699d13721542",
    "flare_solar": "8cd3c519e1a570de9157eae206a0a7ba32575f281f81bf834747523120b6bc86",
    "german": "6213fe175ca64ae50f20002cb4b117353072342a1e495185d4fab2ef562f3559",
    "heart": "3881ec363aaf38ec9dd820db426f24c30d0a39e93b0d193f71d5657b6ccaeb22",
    "image": "1f6b74e57a576c5d5933fa8e0eb495978f4caaacf3ba5ab85826a8ef82c10aa8",
    "ringnorm": "1f321ebe72cd0b2c843772c91508aa34d9efb8fc3baed10d02d218138a6eb68a",
    "splice": "48a8b99e28185d99396d71eb9670bd7bd9ee246d68ea561c30a7348b9b67a37f",
    "thyroid": "09544c559fc9690b1e7f810c297f618325d3efe485d46330bbe270d7feb00171",
    "titanic": "2b8ecc15439cfe74524f8229e63bd6cd98c463ddc565afc61d10ccfe3d9564d3",
    "twonorm": "4f0ba84c68b1810b8235b447d5e613075122da770999577449f17cf88b70e14a",
    "waveform": "1ba496d75f7f1ec3eb2d438ca03d5b1aa90e7faa1000aa475ff78772a717b80d",
}


class Benchmark(NamedTuple):
    X: Array
    #: (n,) of ±1.
    y: Array
    #: The (training rows, test rows) of each official split that the file holds, counted from 0.
    splits: list[tuple[Array, Array]]


def _read_mat(path: Path, key: str) -> Benchmark:
    """A MATLAB structure: the distinct rows `x`, their labels `t`, and `train` and `test`, a split a row."""
    from scipy.io import loadmat

    stored = loadmat(path, variable_names=[key])[key][0, 0]
    train, test = (stored[part].astype(np.int64) - 1 for part in ("train", "test"))
    return Benchmark(stored["x"], stored["t"].ravel(), list(zip(train, test, strict=True)))


def _read_npz(path: Path) -> Benchmark:
    with np.load(path) as stored:
        splits = list(zip(stored["train"], stored["test"], strict=True)) if "train" in stored else []
        return Benchmark(stored["X"], stored["y"], splits)


class Ida(plugin.Dataset):
    """`split` picks an official split where the file holds that many, and otherwise seeds a random one."""

    source = "IDA repository, repackaged by T. Diethe (doi:10.5281/zenodo.18110)"
    metric = "error"

    def __init__(self, key: str) -> None:
        self._key, facts = key, _FACTS[key]
        self.name = f"ida-{key.replace('_', '-')}"
        self.title = facts.title
        self.size = f"{facts.train_rows:,} training and {facts.test_rows:,} test rows, {facts.columns} columns"
        self.credit = f"{facts.credit}; prepared by G. Rätsch, T. Onoda and K.-R. Müller"
        single = plugin.SourceFile(f"ida/{key}.npz", _NPZ_SHA256[key])
        self.files = (plugin.SourceFile("ida/benchmarks.mat", _SHA256, _ADDRESS, alternatives=(single,)),)

    def load(self, paths: Sequence[Path], split: int, track: str) -> plugin.Split:
        (path,) = paths
        X, y, splits = _read_npz(path) if path.suffix == ".npz" else _read_mat(path, self._key)
        if split < len(splits):
            train, test = splits[split]
            which = f"official split {split} (of 0 to {len(splits) - 1})"
        else:
            # benchmarks.mat stores a repeated row once, so only a split tells how often each occurs.
            every = np.concatenate(splits[0]) if splits else np.arange(len(y))
            train, test = np.split(np.random.default_rng(split).permutation(every), [_FACTS[self._key].train_rows])
            which = f"a random split with seed {split}, as the file holds {len(splits) or 'no'} official ones"
        view = plugin.View(plugin.VECTORS, np.asarray(X, np.float64))
        examples = plugin.Examples({"columns": view}, (y > 0).astype(np.int64), n_classes=2)
        return plugin.Split(examples[train], examples[test], (-1, 1), (f"Read {path.name}: {which}.",))


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Ida(key) for key in _FACTS]
