"""The report of one run."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from automlk.errors import InputError
from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import METRICS
from automlk.model.archive import load
from automlk.model.predictor import Predictor
from automlk.plugin import NOVELTY, REGRESSION
from automlk.report.answer import Answer
from automlk.report.diagnostics import Confusion, class_charts, regression_charts
from automlk.report.learned import members_of, relevances_of
from automlk.report.pages import write_page
from automlk.report.trials import families, progress_chart, score_axis
from automlk.run.comparison import scored_rows
from automlk.run.folder import REPORT_NAME
from automlk.run.result import Result

_LEADERS = 8


def ensure_report(result: Result, predictor: Predictor | None = None, plugins: Iterable[Any] = ()) -> Path:
    """The path of the run's report. It is written for a new `predictor`, and from the saved model if it is missing."""
    path = Path(result.folder) / REPORT_NAME
    if predictor is None and path.is_file():
        return path
    # A folder that has lost a file still has most of a report in it.
    scored, gaps = None, []
    try:
        predictor = predictor or load(result.model, plugins).predictor
    except InputError as error:
        gaps.append(f"What the machine learned is left out of this page. {error}")
    try:
        scored = scored_rows(result) if result.estimate else None
    except InputError as error:
        gaps.append(f"The pictures of the predictions are left out of this page. {error}")

    # Without labels, detectors are ranked by how well they tell real rows from decoys.
    ranking = replace(METRICS["auc"], title="AUC on decoys") if result.task == NOVELTY else METRICS[result.metric]
    complete = [entry for entry in result.leaderboard if entry["score"] is not None]
    ranked = list(enumerate(complete, 1))
    return write_page(
        path,
        "report.html",
        result=result,
        metric=METRICS[result.metric],
        ranking=ranking,
        answer=Answer.of(result, scored),
        notices=result.notices + gaps,
        leaders=[row for row in ranked if _leads(*row)],
        others=[row for row in ranked if not _leads(*row)],
        score_axis=score_axis(complete, ranking),
        progress=progress_chart(result.leaderboard, ranking),
        families=families(complete),
        members=members_of(result, predictor),
        relevances=relevances_of(predictor) if predictor else [],
        **_predictions(result, scored),
    )


def _leads(rank: int, entry: dict[str, Any]) -> bool:
    return rank <= _LEADERS or entry["weight"] > 0


def _predictions(result: Result, scored: Scored | None) -> dict[str, Any]:
    classes = [str(label) for label in result.classes]
    if result.task == NOVELTY:
        classes = ["normal", "novel"]
    if scored is None:
        return {"classes": classes, "charts": [], "confusion": None}
    if result.task == REGRESSION:
        return {"classes": classes, "charts": regression_charts(scored), "confusion": None}
    return {
        "classes": classes,
        "charts": class_charts(scored, classes),
        "confusion": Confusion.of(scored, len(classes)),
    }
