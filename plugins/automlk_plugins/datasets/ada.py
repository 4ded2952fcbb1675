"""ADA: whether a person in the 1994 US census earned more than $50,000 a year."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Examples, SourceFile, Split
from automlk_plugins.datasets._challenge import ORGANISERS
from automlk_plugins.datasets._draws import stratified_draw
from automlk_plugins.datasets._patterns import ARFF_MIRROR, anonymous, named, read_arff, thousand_levels

_ADULT = (
    "https://raw.githubusercontent.com/ChavinduDulaj/Income-Prediction-Project/"
    "93e5582fa4402f33d98bd700e111b7014df832ad/adult"
)
_TRAINING_ROWS = 4147
_CLASSES = ("<=50K", ">50K")
_COLUMNS = [
    *("age", "workclass", "fnlwgt", "education", "education-num", "marital-status", "occupation", "relationship"),
    *("race", "sex", "capital-gain", "capital-loss", "hours-per-week", "native-country"),
]
#: The greatest value of each numeric column in the whole census extract.
_MAXIMA = {
    "age": 90,
    "fnlwgt": 1_490_400,
    "education-num": 16,
    "capital-gain": 99_999,
    "capital-loss": 4356,
    "hours-per-week": 99,
}
_ONE_HOT = ["workclass", "marital-status", "occupation", "relationship", "race"]


def _agnostic_matrix(people: Any) -> Array:
    """The organisers' 48 columns."""
    import pandas as pd

    return np.column_stack(
        [
            thousand_levels(people[list(_MAXIMA)].to_numpy() / list(_MAXIMA.values())),
            pd.get_dummies(people[_ONE_HOT]),
            np.zeros(len(people), bool),  # The workclass Never-worked, whose people have no occupation and are gone.
            people["sex"] == "Male",
            people["native-country"] != "United-States",
        ]
    )


def _examples(people: Any, y: Array, split: int, track: str) -> Examples:
    views = anonymous(_agnostic_matrix(people), split) if track == plugin.AGNOSTIC else named(people)
    return Examples(views, y, n_classes=2)


class Ada(plugin.Dataset):
    name = "ada"
    title = "High income from census answers, rebuilt by the 2007 challenge's recipe"
    size = "4,147 training and 41,886 test people; 14 columns, or 48 on the agnostic track"
    source = "UCI Adult (archive.ics.uci.edu/dataset/2/adult)"
    credit = "B. Becker and R. Kohavi, from 1994 US Census data"
    metric = "ber"
    files = (
        SourceFile(
            "ada/adult.data", "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d", f"{_ADULT}/adult.data"
        ),
        SourceFile(
            "ada/adult.test", "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05", f"{_ADULT}/adult.test"
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        import pandas as pd

        names = [*_COLUMNS, "income"]
        parts = [pd.read_csv(path, names=names, skipinitialspace=True, comment="|", na_values="?") for path in paths]
        people = pd.concat(parts).dropna(subset=["workclass", "occupation"], ignore_index=True)
        y = people.pop("income").str.startswith(">").to_numpy(np.int64)
        examples = _examples(people, y, split, track)
        train, test = stratified_draw(y, _TRAINING_ROWS, split)
        return Split(examples[train], examples[test], _CLASSES)


class OriginalAda(plugin.Dataset):
    """The original agnostic file lists the same people in another order, so it is recomputed from the prior one."""

    name = "ada-2007"
    title = "The 2007 challenge's own ADA, tested on its validation part"
    size = "4,147 training and 415 test people; 14 columns, or 48 on the agnostic track"
    source = "IJCNN 2007 Agnostic Learning vs. Prior Knowledge challenge"
    credit = f"{ORGANISERS}; {Ada.credit}"
    metric = "ber"
    files = (
        SourceFile(
            "ada/ada_prior.arff",
            "b09ec4cef3beaa40f4be7196eea7cd1ef2490e280cae964ea062182fe84d6716",
            f"{ARFF_MIRROR}/ada_prior.arff",
        ),
    )

    def load(self, paths: Sequence[Path], split: int, track: str) -> Split:
        people, y = read_arff(paths[0])
        examples = _examples(people.set_axis(_COLUMNS, axis=1), y, 0, track)
        notices = ("ada-2007 has one split, the challenge's, which every --split gives.",) if split else ()
        return Split(examples[:_TRAINING_ROWS], examples[_TRAINING_ROWS:], _CLASSES, notices)


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return [Ada(), OriginalAda()]
