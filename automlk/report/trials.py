"""Pictures of the search: its progress, and what each kind of part achieved."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from automlk.evaluation.metrics import Metric
from automlk.plugin import Candidate, Spec
from automlk.report.charts import Axis, Chart
from automlk.run.figures import number

#: Rows of a Result's leaderboard.
Entries = Sequence[dict[str, Any]]


def score_axis(complete: Entries, metric: Metric) -> Axis:
    return Axis.over(f"{metric.title} (optimistic)", [entry["score"] for entry in complete])


def progress_chart(leaderboard: Entries, metric: Metric) -> Chart:
    in_order = sorted(leaderboard, key=lambda entry: entry["number"])
    spent = np.cumsum([entry["seconds"] for entry in in_order])
    complete = [entry for entry in in_order if entry["score"] is not None]
    ends = spent[[entry["score"] is not None for entry in in_order]]
    scores = np.array([entry["score"] for entry in complete])
    chart = Chart(
        "Best score against time",
        "Each dot is a trial, and the line is the best so far. If it still moves near the end, more trials may help.",
        Axis.over("Seconds in trials, summed over cores", [0, spent[-1]]),
        score_axis(complete, metric),
    )
    best = (np.maximum if metric.higher_is_better else np.minimum).accumulate(scores)
    chart.line("c0", np.append(np.repeat(ends, 2)[1:], spent[-1]), np.repeat(best, 2))
    chart.dots("c7", ends, scores, [f"{entry['name']}: {number(entry['score'])}" for entry in complete])
    return chart


def families(complete: Entries) -> dict[str, dict[str, list[dict[str, Any]]]]:
    """For each role, the trials that used each plugin. They stay in the given order, which is best first."""
    used: dict[str, dict[str, list[dict[str, Any]]]] = defaultdict(lambda: defaultdict(list))
    for entry in complete:
        candidate = Candidate.from_dict(entry["candidate"])
        steps = dict.fromkeys(step.name for branch in candidate.branches for step in branch.steps)
        kernels = [branch.kernel for branch in candidate.branches] + ([candidate.join] if candidate.join else [])
        for kernel in dict.fromkeys(map(_family, kernels)):
            used["Kernel"][kernel].append(entry)
        for step in steps or ["none"]:
            used["Preprocessing"][step].append(entry)
        used["Learner"][candidate.learner.name].append(entry)
    return used


def _family(kernel: Spec) -> str:
    return f"{kernel.name}-{kernel.inner.name}" if kernel.inner else kernel.name
