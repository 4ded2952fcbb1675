"""Searches and trials as MLflow runs: their names, tags, parameters and metrics."""

import json
import math
import re
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from automlk.evaluation.metrics import METRICS
from automlk.plugin import NOVELTY, Candidate
from automlk.run.folder import PREDICTIONS_NAME, REPORT_NAME
from automlk.run.result import RESULT_NAME, Heading, Result
from automlk.study.trial import COMPLETE, CUT_SHORT, PRUNED, Trial
from automlk.tracking.record import (
    DATASET,
    FAILED,
    FINISHED,
    FOLDER,
    KILLED,
    KIND,
    RUN_ID,
    RUNNING,
    SEARCH,
    TRACK,
    TRIAL,
    Record,
)
from automlk.tracking.views import saved_views

_TUNED_NAME = "tuned.json"
_LONGEST_LISTED_VECTOR = 8


def begun(heading: Heading) -> Record:
    options, now = heading.options, time.time()
    tags = {
        KIND: "search",
        RUN_ID: heading.run_id,
        DATASET: heading.dataset,
        TRACK: heading.track,
        FOLDER: heading.folder,
        "automlk.source": heading.source,
        "automlk.pairing": heading.pairing,
        "automlk.command": heading.command,
        "mlflow.source.name": "automlk",
    }
    params = {**_problem(heading), **{name: str(options.get(name, 0)) for name in ("split", "seed")}}
    scores = [f"estimate_{heading.metric}{end}" for end in ("", "_low", "_high")]
    views = saved_views(heading.run_id, scores, _selection_key(heading), METRICS[heading.metric].higher_is_better)
    name = f"{heading.track}: search"
    return Record(name, RUNNING, now, now, tags, params, experiment_tags=views, dataset=_dataset(heading))


def abandoned(heading: Heading, error: BaseException) -> Record:
    record, is_interrupt = begun(heading), isinstance(error, KeyboardInterrupt)
    cause = "Interrupted" if is_interrupt else str(error) or type(error).__name__
    return replace(record, status=KILLED if is_interrupt else FAILED, tags={**record.tags, "automlk.cause": cause})


def finished(result: Result) -> Record:
    record = begun(result)
    members = sorted((entry for entry in result.leaderboard if entry["weight"]), key=lambda entry: -entry["weight"])
    leader, others = members[0], len(members) - 1
    estimate = result.estimate or {}
    metrics = {
        f"estimate_{result.metric}": estimate.get("value"),
        **{f"estimate_{result.metric}_{end}": estimate.get(end) for end in ("low", "high")},
        f"best_single_{result.metric}": result.single_estimate,
        "selection_optimism": (result.evaluation or {}).get("optimism"),
        **{f"test_{name}": score for name, score in (result.test or {}).items()},
        _selection_key(result): result.selection_score,
        **{f"trials_{state}": result.trials[state] for state in ("complete", "failed")},
        **{f"rows_{part}": rows for part, rows in result.rows.items()},
        "seconds": round(result.seconds, 3),
    }
    blend = " + ".join(f"{entry['weight']:.2f} [{entry['name']}]" for entry in members)
    files = (Path(result.folder, name) for name in (REPORT_NAME, RESULT_NAME, PREDICTIONS_NAME))
    plugins = [str(Path(name).resolve()) for name in result.options.get("plugins", ()) if Path(name).is_file()]
    return replace(
        record,
        name=f"{result.track}: {leader['name']}" + (f" + {others} more" if others else ""),
        status=FINISHED,
        tags={**record.tags, "mlflow.note.content": _description(result)},
        params={
            **record.params,
            **_parts(Candidate.from_dict(leader["candidate"]), leader["criterion"]),
            "blend": blend,
        },
        metrics=_metrics({key: [value] for key, value in metrics.items()}),
        files=[str(path) for path in files if path.is_file()],
        model={"model": result.model, "plugins": plugins, "versions": result.versions},
        outcome=result.finished,
    )


def tried(heading: Heading, trial: Trial) -> Record:
    now = time.time()
    tags = {KIND: "trial", SEARCH: heading.run_id, TRIAL: str(trial.number + 1), "mlflow.source.name": "automlk"}
    if trial.cause:
        tags["automlk.cause"] = trial.cause
    if trial.notices:
        tags["automlk.notices"] = " ".join(trial.notices)
    tuned = {_key(f"tuned.{name}"): _listed(value) for name, value in trial.values.items()}
    has_long_vector = any(np.size(value) > _LONGEST_LISTED_VECTOR for value in trial.values.values())
    metrics: dict[str, list[Any]] = {
        _selection_key(heading): [trial.score],
        "seconds": [round(trial.seconds, 3)],
        "tuning_objective": trial.curve,
    }
    return Record(
        name=str(trial.candidate),
        status={COMPLETE: FINISHED, CUT_SHORT: KILLED, PRUNED: KILLED}.get(trial.state, FAILED),
        began=now - trial.seconds,
        ended=now,
        tags=tags,
        params={**_problem(heading), **_parts(trial.candidate, trial.criterion), **tuned},
        metrics=_metrics(metrics),
        dataset=_dataset(heading),
        documents={_TUNED_NAME: trial.values} if has_long_vector else {},
        outcome=f"{trial.state} after {trial.seconds:.6f} s",
    )


def _description(result: Result) -> str:
    """It heads the run's page. It is Markdown, so it holds none of the user's words."""
    where = "The report is under Artifacts."
    if not result.estimate:
        return where
    answer = "{value:.4g} (95% interval {low:.4g} to {high:.4g}) on {method}.".format(**result.estimate)
    return f"{METRICS[result.metric].title} {answer} {where}"


def _problem(heading: Heading) -> dict[str, str]:
    return {name: getattr(heading, name) for name in ("dataset", "track", "task", "metric")}


def _parts(candidate: Candidate, criterion: str | None) -> dict[str, str]:
    chains = [" · ".join(map(str, branch.steps)) or "none" for branch in candidate.branches]
    kernels = ", ".join(str(branch.kernel) for branch in candidate.branches)
    return {
        "preprocessors": ", ".join(chains),
        "kernel": f"{candidate.join}({kernels})" if candidate.join else kernels,
        "learner": str(candidate.learner),
        "criterion": criterion or candidate.criterion or "none",
    }


def _dataset(heading: Heading) -> dict[str, str]:
    return {
        "name": heading.dataset,
        "digest": heading.digest[:8],
        "source_type": "local",
        "source": json.dumps({"uri": heading.source}),
        "profile": json.dumps({"num_rows": heading.rows["train"] + heading.rows["test"]}),
    }


def _selection_key(heading: Heading) -> str:
    return f"selection_{'decoy_auc' if heading.task == NOVELTY else heading.metric}_optimistic"


def _listed(value: Any) -> str:
    numbers = np.ravel(value)
    if len(numbers) > _LONGEST_LISTED_VECTOR:
        return f"{len(numbers)} values, in {_TUNED_NAME}"
    return ", ".join(f"{number:.6g}" for number in numbers)


def _metrics(curves: Mapping[str, list[Any]]) -> dict[str, list[float]]:
    """MLflow refuses None, and turns an infinity into the largest float."""
    finite = {key: [float(v) for v in curve if v is not None and math.isfinite(v)] for key, curve in curves.items()}
    return {_key(key): curve for key, curve in finite.items() if curve}


def _key(name: str) -> str:
    """One key that MLflow does not allow would cost its whole batch."""
    return re.sub(r"[^\w.-]", "_", name)[:250]
