"""Saved views of the MLflow UI, and the links that open them.

Left to itself, the UI shows no scores, cuts names short and folds the trials away under their search.
"""

import json
import time
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

from automlk.tracking.record import KIND, SEARCH
from automlk.tracking.searches import TrackedSearch

_SEARCHES, _TRIALS = "searches", "latest-trials"
_MOST_DATASETS = 3


def saved_views(run_id: str, scores: Sequence[str], selection: str, higher_is_better: bool) -> dict[str, str]:
    """The experiment's tags for two views: its searches with these scores, and the trials of this one, best first."""
    searches = _view("Searches", f"tags.`{KIND}` = 'search'", [*scores, selection], ["split"])
    trials = _view(
        "Trials of the latest search",
        f"tags.`{SEARCH}` = '{run_id}'",
        [selection, "seconds"],
        ["preprocessors", "kernel", "learner"],
        orderByKey=f"metrics.`{selection}`",
        orderByAsc=not higher_is_better,
    )
    return {f"mlflow.sharedViewState.{key}": view for key, view in ((_SEARCHES, searches), (_TRIALS, trials))}


def _view(name: str, where: str, metrics: Sequence[str], params: Sequence[str], **order: Any) -> str:
    columns = [*(f"metrics.`{key}`" for key in metrics), *(f"params.`{key}`" for key in params)]
    widths = {"attributes.`Run Name`": 380, **{column: max(150, 7 * len(column)) for column in columns}}
    state = {
        "searchFilter": where,
        "selectedColumns": columns,
        "columnOrder": [*widths],
        "columnWidths": widths,
        **order,
    }
    return json.dumps({"name": name, "createdAt": round(1000 * time.time()), "state": json.dumps(state)})


def links(address: str, searches: Sequence[TrackedSearch]) -> dict[str, dict[str, str]]:
    """For each of the latest data sets, links by their titles. `searches` are the newest first."""
    datasets = list(dict.fromkeys(search.dataset for search in searches))[:_MOST_DATASETS]
    return {name: _links(address, [search for search in searches if search.dataset == name]) for name in datasets}


def _links(address: str, searches: Sequence[TrackedSearch]) -> dict[str, str]:
    latest = searches[0]
    experiments = dict(sorted((search.track, search.experiment_id) for search in searches))
    routes = {
        f"Searches on the {track} track": f"experiments/{experiment}/runs?viewStateShareKey={_SEARCHES}"
        for track, experiment in experiments.items()
    }
    routes[f"Trials of the latest search ({latest.track})"] = (
        f"experiments/{latest.experiment_id}/runs?viewStateShareKey={_TRIALS}"
    )
    if len(experiments) > 1:
        both = quote(json.dumps([*experiments.values()], separators=(",", ":")))
        routes["Both tracks together"] = f"compare-experiments/s?experiments={both}&viewStateShareKey={_SEARCHES}"
    return {title: f"{address}/#/{route}&workflowType=machine_learning" for title, route in routes.items()}
