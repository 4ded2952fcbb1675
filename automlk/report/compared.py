"""The page of a comparison."""

from pathlib import Path

from automlk.evaluation.metrics import METRICS
from automlk.plugin import REGRESSION
from automlk.report.charts import Axis
from automlk.report.diagnostics import roc_chart
from automlk.report.pages import write_page
from automlk.run.comparison import Comparison, paired_rows

COMPARISON_NAME = "comparison.html"


def write_comparison(comparison: Comparison) -> Path:
    """Into the folder of the second run, which is the prior track's."""
    results, change = (comparison.first, comparison.second), comparison.difference
    pair = paired_rows(*results)
    metric = METRICS[comparison.first.metric]
    outcomes = roc = None
    if comparison.first.task != REGRESSION:
        first, second = (scored.predictions.value == scored.y for scored in pair)
        outcomes = [[int(((first == a) & (second == b)).sum()) for b in (True, False)] for a in (True, False)]
        if len(comparison.first.classes) <= 2:
            curves = [(name, scored, 1) for name, scored in zip(comparison.names, pair, strict=True)]
            roc = roc_chart("The dots are the thresholds in use; the diagonal is chance.", curves)
    ends = [result.estimate[end] for result in results if result.estimate for end in ("low", "high")]
    reach = max(abs(change.low), abs(change.high)) or 0.1
    return write_page(
        Path(comparison.second.folder) / COMPARISON_NAME,
        "comparison.html",
        comparison=comparison,
        runs=comparison.runs,
        metric=metric,
        score_axis=Axis.over(metric.title, ends),
        difference_axis=Axis.over(metric.title, [-reach, reach]),
        outcomes=outcomes,
        roc=roc,
    )
