"""What the saved machines learned, read through the plugin contract alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from automlk.model.binding import OnView, protected
from automlk.model.pipeline import Pipeline
from automlk.model.predictor import Predictor
from automlk.numerics.products import Array
from automlk.plugin import IMAGES, Join, Kernel, View
from automlk.plugin.parameters import under_prefix
from automlk.run.result import Result

_MOST_COLUMNS = 15
_MOST_PIXELS_A_SIDE = 32


@dataclass(frozen=True)
class Member:
    name: str
    weight: float
    criterion: str | None
    #: The tuned parameters that are single numbers.
    values: dict[str, float]
    #: For a join, each branch and its share of the weights.
    parts: list[tuple[str, float]]


@dataclass(frozen=True)
class Relevance:
    """One kernel's weights for the columns or pixels of its view, as shares of the largest."""

    branch: str
    count: int
    #: For columns: the heaviest, by name.
    columns: list[tuple[str, float]]
    #: For pixels: their weights and the mean training image, in rows, from 0 to 1.
    pixels: list[list[float]]
    mean_image: list[list[float]]


def members_of(result: Result, predictor: Predictor | None) -> list[Member]:
    pipelines = {str(member.candidate): member for member in predictor.members} if predictor else {}
    return [
        Member(
            entry["name"],
            entry["weight"],
            entry["criterion"],
            {name: value for name, value in entry["values"].items() if _is_shown(name, value)},
            _join_shares(pipelines[entry["name"]]) if entry["name"] in pipelines else [],
        )
        for entry in sorted(result.leaderboard, key=lambda entry: -entry["weight"])
        if entry["weight"]
    ]


def _is_shown(name: str, value: Any) -> bool:
    return isinstance(value, float) and "._" not in name


def _join_shares(pipeline: Pipeline) -> list[tuple[str, float]]:
    """A join's weights are its own parameter with one positive number for each branch."""
    shape = (len(pipeline.candidate.branches),)
    own = [value for name, value in under_prefix("kernel", pipeline.values).items() if "." not in name]
    weights = next((np.asarray(value) for value in own if np.shape(value) == shape), None)
    if pipeline.candidate.join is None or weights is None or weights.min() <= 0:
        return []
    return list(zip(_branch_names(pipeline), (weights / weights.sum()).tolist(), strict=True))


def _branch_names(pipeline: Pipeline) -> list[str]:
    branches = pipeline.candidate.branches
    several_views = len({branch.view for branch in branches}) > 1
    return [f"{branch.view}: {branch}" if several_views else str(branch) for branch in branches]


def relevances_of(predictor: Predictor) -> list[Relevance]:
    """For each raw view, the relevances of the heaviest machine that has any."""
    found: dict[tuple[str, bool], Relevance] = {}
    for pipeline in predictor.members:
        for raw_view, relevance in _of_pipeline(pipeline):
            found.setdefault((raw_view, bool(relevance.pixels)), relevance)
    return list(found.values())


def _of_pipeline(pipeline: Pipeline) -> Iterator[tuple[str, Relevance]]:
    kernel, values = pipeline.kernel, under_prefix("kernel", pipeline.values)
    parts = kernel.parts if isinstance(kernel, Join) else (kernel,)
    for part, branch, name in zip(parts, pipeline.candidate.branches, _branch_names(pipeline), strict=True):
        assert isinstance(part, OnView)
        view = pipeline.support.views[part.view]
        own = values if part is kernel else under_prefix(part.view, values)
        weights = _relevance(part.kernel, own, protected(view.data))
        if weights is not None and (relevance := _drawn(name, weights / weights.max(), view)):
            yield branch.view, relevance


def _relevance(kernel: Kernel, values: dict[str, Any], data: Any) -> Array | None:
    """A plugin's answer, if it gives one that can be drawn."""
    try:
        weights = np.asarray(kernel.relevance(values, data), np.float64)
    except Exception:  # A stranger's optional method must not cost the rest of the page.
        return None
    return weights if np.isfinite(weights).all() and weights.any() and weights.min() >= 0 else None


def _drawn(name: str, weights: Array, view: View) -> Relevance | None:
    if weights.shape != view.data.shape[1:]:
        return None
    if view.kind == IMAGES:
        mean = view.data.mean(axis=0)
        return Relevance(name, weights.size, [], _coarse(weights), _coarse((mean - mean.min()) / (np.ptp(mean) or 1)))
    if view.columns is None:
        return None
    heaviest = np.argsort(-weights, kind="stable")[:_MOST_COLUMNS]
    return Relevance(name, weights.size, [(view.columns[index], float(weights[index])) for index in heaviest], [], [])


def _coarse(image: Array) -> list[list[float]]:
    step = -(-max(image.shape) // _MOST_PIXELS_A_SIDE)
    return image[::step, ::step].round(2).tolist()
