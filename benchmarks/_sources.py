"""The whole public files behind the named data sets, as tables."""

import pandas as pd

from automlk.data.catalogue import fetch_dataset
from automlk.plugin.registry import Registry


def _path(name):
    registry = Registry.discover()
    return fetch_dataset(registry.get("dataset", name), registry, print)[0]


def covertype():
    """54 columns, and y for class 2 against the rest."""
    table = pd.read_csv(_path("sylva"), header=None).add_prefix("x")
    return table.drop(columns="x54").assign(y=(table.x54 == 2).astype(int))


def hiv_screen():
    table = pd.read_csv(_path("hiva"))
    return pd.DataFrame({"smiles": table.smiles, "y": table.HIV_active})


def adult():
    """14 columns, eight of them categories, and y for a high income."""
    table = pd.read_csv(_path("ada"), header=None, skipinitialspace=True).add_prefix("x")
    return table.drop(columns="x14").assign(y=(table.x14 == ">50K").astype(int))
