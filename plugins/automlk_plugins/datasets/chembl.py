"""A series of molecules from ChEMBL that RDKit ships, so that it needs no download."""

import csv
from collections.abc import Sequence
from pathlib import Path

from automlk import plugin
from automlk_plugins.datasets._molecules import draw_molecules

_ACTIVE_FROM = 7.0


class Chembl(plugin.Dataset):
    name = "chembl"
    title = "Potency within one series of molecules, from their structures"
    size = "678 training and 339 test molecules, 35% active"
    source = "ChEMBL assay CHEMBL2321810, as shipped with RDKit"
    credit = "ChEMBL, EMBL-EBI"
    metric = "ber"

    def load(self, paths: Sequence[Path], split: int, track: str) -> plugin.Split:
        from rdkit import RDConfig

        folder = Path(RDConfig.RDContribDir, "FreeWilson", "data")
        try:
            structures = (folder / "CHEMBL2321810.smi").read_text(encoding="utf-8").splitlines()
            activities = (folder / "CHEMBL2321810_act.csv").read_text(encoding="utf-8").splitlines()
        except OSError as error:
            raise plugin.InputError(
                f"This build of RDKit lacks {error.filename}. Install RDKit with pip, or try --dataset digits."
            ) from error
        activity = {row["Name"]: float(row["Act"]) for row in csv.DictReader(activities)}
        records = [(smiles, activity[name] >= _ACTIVE_FROM) for smiles, name in map(str.split, structures)]
        return draw_molecules(records, n_train=len(records) * 2 // 3, seed=split)


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Chembl()]
