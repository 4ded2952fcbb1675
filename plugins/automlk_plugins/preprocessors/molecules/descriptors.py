"""Physico-chemical descriptors of the whole molecule that are cheap to compute."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View
from automlk_plugins.preprocessors.molecules._structures import kept_on_disk, parse

_NAMES = (
    *(f"MQN{number}" for number in range(1, 43)),
    *(f"SlogP_VSA{number}" for number in range(1, 13)),
    *(f"SMR_VSA{number}" for number in range(1, 11)),
    "TPSA",
    "weight",
)


def _describe(smiles: str) -> list[float]:
    from rdkit.Chem import rdMolDescriptors as rd

    molecule = parse(smiles)
    return [
        *rd.MQNs_(molecule),
        *rd.SlogP_VSA_(molecule),
        *rd.SMR_VSA_(molecule),
        rd.CalcTPSA(molecule),
        rd.CalcExactMolWt(molecule),
    ]


@kept_on_disk
def _logarithms(smiles: Array) -> Array:
    """log(1 + x), since counts and areas have long tails. An undefined one is taken as 0."""
    values = np.array(plugin.parallel_map(_describe, smiles), np.float64).reshape(len(smiles), len(_NAMES))
    return np.log1p(np.where(np.isfinite(values) & (values > 0), values, 0))


def _scaling(values: Array) -> State:
    spread = values.std(axis=0)
    return {"centre": values.mean(axis=0), "spread": np.where(spread > 1e-9, spread, 1.0)}


def _scaled(state: State, values: Array) -> Array:
    return np.clip((values - state["centre"]) / state["spread"], -4, 4)


class Descriptors(plugin.Preprocessor):
    """Quantum numbers, surface areas by logP and by refractivity, polar surface area and weight."""

    name = "descriptors"
    accepts = plugin.MOLECULES
    gives = plugin.VECTORS
    prior = True

    def fit(self, X: Array, examples: Examples, context: Context) -> State:
        return _scaling(_logarithms(X))

    def transform(self, state: State, X: Array) -> Array:
        return _scaled(state, _logarithms(X))

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...]:
        return _NAMES

    def train(self, examples: Examples, view: str, context: Context) -> tuple[State, Examples]:
        values = _logarithms(examples.views[view].data)
        state = _scaling(values)
        return state, examples.with_view(view, View(self.gives, _scaled(state, values), _NAMES))


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return [Descriptors()]
