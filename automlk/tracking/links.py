"""Addresses in the MLflow UI that open what a user came for."""

import json
from collections.abc import Sequence
from urllib.parse import quote, urlencode

from automlk.tracking.record import KIND, PARENT
from automlk.tracking.searches import TrackedSearch

_MOST_DATASETS = 3
_ONLY_SEARCHES = f"tags.`{KIND}` = 'search'"


def links(address: str, searches: Sequence[TrackedSearch]) -> dict[str, dict[str, str]]:
    """For each of the latest data sets, links by their titles. `searches` are the newest first."""
    datasets = list(dict.fromkeys(search.dataset for search in searches))[:_MOST_DATASETS]
    return {
        name: {
            title: f"{address}/#/{route}"
            for title, route in _routes([search for search in searches if search.dataset == name]).items()
        }
        for name in datasets
    }


def _routes(searches: Sequence[TrackedSearch]) -> dict[str, str]:
    latest = searches[0]
    experiments = dict(sorted((search.track, search.experiment_id) for search in searches))
    routes = {
        f"Searches on the {track} track": _route(f"experiments/{experiment}/runs", searchFilter=_ONLY_SEARCHES)
        for track, experiment in experiments.items()
    }
    routes[f"Trials of the latest search ({latest.track})"] = _route(
        f"experiments/{latest.experiment_id}/runs", searchFilter=f"tags.`{PARENT}` = '{latest.run_id}'"
    )
    if len(experiments) > 1:
        routes["Both tracks together"] = _route(
            "compare-experiments/s", experiments=json.dumps([*experiments.values()]), searchFilter=_ONLY_SEARCHES
        )
    return routes


def _route(path: str, **query: str) -> str:
    return f"{path}?{urlencode({**query, 'workflowType': 'machine_learning'}, quote_via=quote)}"
