"""HIVA: which compounds protect human cells from HIV."""

import csv
from collections.abc import Sequence
from pathlib import Path

from scipy import sparse

from automlk import plugin
from automlk.plugin import Examples, SourceFile, Split, View
from automlk_plugins.datasets._challenge import MIRROR, ORGANISERS, read_data, read_labels
from automlk_plugins.datasets._molecules import CLASSES, draw_molecules

_SCREEN = "National Cancer Institute, Developmental Therapeutics Program"


class Hiva(plugin.Dataset):
    name = "hiva"
    title = "Activity of molecules against HIV, from their structures"
    size = "3,845 training and about 37,000 test molecules, 3.5% active"
    source = "NCI AIDS antiviral screen, as MoleculeNet's table of SMILES"
    credit = f"{_SCREEN}; Wu et al. (2018)"
    metric = "ber"
    files = (
        SourceFile(
            "hiva/HIV.csv",
            "d0e985c9c1191c77958ac52a278338c241858394fd3b299f56113329e1fc935c",
            "https://raw.githubusercontent.com/deepchem/deepchem/"
            "fbe3b911a94a6eb8c84c1a9e7ac67a472c49ea80/examples/hiv/HIV.csv",
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        with paths[0].open(newline="", encoding="utf-8") as stream:
            records = [(row["smiles"], row["HIV_active"] == "1") for row in csv.DictReader(stream)]
        return draw_molecules(records, n_train=3845, seed=split)


class Hiva2007(plugin.Dataset):
    name = "hiva-2007"
    title = "The challenge's own HIVA training file, with anonymous features"
    size = "3,845 rows of 1,617 bits, 3.5% active; no test part"
    source = "IJCNN 2007 Agnostic Learning vs. Prior Knowledge challenge"
    credit = f"{ORGANISERS}; {_SCREEN}"
    metric = "ber"
    files = (
        SourceFile(
            "hiva/hiva_train.data",
            "b3e5feb2cb7f1e2891e185f2f2a57c31287b2107a630fe104c47c3390f1a46bf",
            f"{MIRROR}/hiva/hiva_train.data",
            alternatives=(
                SourceFile(
                    "hiva/hiva_train.data.gz", "ac27982a4f77210a3d7f9e9bd15d2f192e7285078ea0c7efe0ca8576adf9a971"
                ),
            ),
        ),
        SourceFile(
            "hiva/hiva_train.labels",
            "82a9313751c5212596f0a3651dc2c4aa59d278739eb1b4216a12ac18a42252e9",
            f"{MIRROR}/hiva/hiva_train.labels",
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        bits = View(plugin.COUNTS, sparse.csr_array(read_data(paths[0])))
        return Split(Examples({"bits": bits}, read_labels(paths[1]), n_classes=2), classes=CLASSES)


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Hiva(), Hiva2007()]
