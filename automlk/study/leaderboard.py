"""The trials of a search in plain values, as results and estimators show them."""

import json
from dataclasses import asdict
from typing import Any

from automlk.study.search import Found
from automlk.study.trial import COMPLETE


def leaderboard_rows(found: Found) -> list[dict[str, Any]]:
    weights = {trial.number: weight for trial, weight in found.members}
    shown = ("state", "score", "seconds", "criterion", "values", "curve", "notices", "cause")
    return [
        {
            "number": trial.number,
            "name": str(trial.candidate),
            "weight": weights.get(trial.number, 0.0),
            **{name: getattr(trial, name) for name in shown},
            "candidate": json.loads(json.dumps(asdict(trial.candidate))),
        }
        for trial in found.leaderboard + [trial for trial in found.trials if trial.state != COMPLETE]
    ]
