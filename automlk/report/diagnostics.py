"""Pictures of how the predictions fared on the rows that the estimate rests on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from automlk.evaluation.intervals import Scored
from automlk.numerics.products import Array
from automlk.report.charts import Axis, Chart

_MOST_DOTS = 1000
_CURVE_POINTS = 400
# The style sheet has this many colours.
_MOST_CURVES = 10
_MOST_MATRIX_CLASSES = 20


def roc_curve(is_positive: Array, scores: Array, weights: Array) -> tuple[Array, Array]:
    """The false and true positive rates as the threshold falls. Tied scores make one diagonal step."""
    rank = np.unique(-scores, return_inverse=True)[1]
    false, true = (np.append(0, np.bincount(rank, weights * side).cumsum()) for side in (~is_positive, is_positive))
    false, true = false / false[-1], true / true[-1]
    # Thinned along its length, so that a steep start keeps its shape.
    kept = np.unique(np.searchsorted(false + true, np.linspace(0, 2, _CURVE_POINTS)))
    return false[kept], true[kept]


def roc_chart(caption: str, curves: Sequence[tuple[str, Scored, int]]) -> Chart:
    """One curve for each (name, rows, the class that counts as positive), with a dot where the model decides."""
    chart = Chart("ROC curve", caption, Axis("False positive rate", 0, 1, 0.2), Axis("True positive rate", 0, 1, 0.2))
    chart.line("guide", [0, 1], [0, 1])
    for colour, (name, scored, label) in enumerate(curves):
        predictions, is_positive = scored.predictions, scored.y == label
        if is_positive.all() or not is_positive.any():
            continue
        scores = predictions.outputs[:, 0] if predictions.probabilities is None else predictions.probabilities[:, label]
        chart.line(f"c{colour}", *roc_curve(is_positive, scores, scored.weights))
        false, true = (
            np.average(predictions.value[side] == label, weights=scored.weights[side])
            for side in (~is_positive, is_positive)
        )
        chart.dots(f"c{colour}", [false], [true], [f"{name}: {true:.1%} found, at {false:.1%} false positives"])
        if len(curves) > 1:
            chart.legend.append((f"c{colour}", name))
    return chart


def class_charts(scored: Scored, classes: Sequence[str]) -> list[Chart]:
    present = np.unique(scored.y)
    charts = []
    if len(present) > 1 and len(classes) == 2:
        caption = (
            f"Finding “{classes[1]}” as the threshold falls. The dot is the threshold in use; the diagonal is chance."
        )
        charts.append(roc_chart(caption, [(classes[1], scored, 1)]))
    elif len(present) > 1:
        shown = np.sort(present[np.argsort(-np.bincount(scored.y)[present], kind="stable")[:_MOST_CURVES]])
        which = "Each class" if len(shown) == len(present) else f"Each of the {len(shown)} largest classes"
        caption = f"{which} against the rest. The dots are the model's decisions; the diagonal is chance."
        charts.append(roc_chart(caption, [(classes[label], scored, label) for label in shown]))
    probabilities = scored.predictions.probabilities
    return [*charts, _novelty_scores(scored, classes) if probabilities is None else _calibration(scored, classes)]


def calibration_bins(stated: Array, happened: Array, weights: Array) -> tuple[Array, Array, Array]:
    """For each occupied bin of probabilities: their mean, how often the event happened, and the number of rows."""
    count = 10 if len(stated) >= 1000 else 5
    bins = np.unique(np.minimum((stated * count).astype(int), count - 1), return_inverse=True)[1]
    total = np.bincount(bins, weights)
    return np.bincount(bins, weights * stated) / total, np.bincount(bins, weights * happened) / total, np.bincount(bins)


def _calibration(scored: Scored, classes: Sequence[str]) -> Chart:
    probabilities = scored.predictions.probabilities
    assert probabilities is not None
    label = np.ones(len(scored.y), int) if len(classes) == 2 else probabilities.argmax(axis=1)
    mean, seen, rows = calibration_bins(probabilities[np.arange(len(label)), label], scored.y == label, scored.weights)
    event = f"“{classes[1]}”" if len(classes) == 2 else "the likeliest class"
    chart = Chart(
        "Calibration",
        f"The stated probability of {event} against how often it was the truth, with 95% intervals. "
        "On the diagonal, probabilities can be taken at their word.",
        Axis("Stated probability", 0, 1, 0.2),
        Axis("Observed frequency", 0, 1, 0.2),
    )
    chart.line("guide", [0, 1], [0, 1])
    # Wilson's interval, with z = 2.
    middle, half = (rows * seen + 2) / (rows + 4), 2 * np.sqrt(rows * seen * (1 - seen) + 1) / (rows + 4)
    for x, low, high in zip(mean, middle - half, middle + half, strict=True):
        chart.line("c0 faint", [x, x], [low, high])
    tips = [f"{n:,} rows: stated {p:.0%}, observed {f:.0%}" for p, f, n in zip(mean, seen, rows, strict=True)]
    chart.dots("c0", mean, seen, tips)
    return chart


def _novelty_scores(scored: Scored, classes: Sequence[str]) -> Chart:
    scores = scored.predictions.outputs[:, 0]
    x = Axis.over("Novelty score", [*np.quantile(scores, [0.005, 0.995]), 0])
    edges = np.linspace(x.low, x.high, 31)
    shares = {
        int(label): np.histogram(scores[scored.y == label].clip(x.low, x.high), edges)[0] / np.sum(scored.y == label)
        for label in np.unique(scored.y)
    }
    y = Axis.over("Share of the class", [0, np.max(list(shares.values()))])
    chart = Chart("Scores", "Rows to the right of the dashed line are called novel.", x, y)
    chart.line("guide", [0, 0], [0, y.high])
    for label, heights in shares.items():
        chart.line(f"c{label} area", np.repeat(edges, 2), np.pad(np.repeat(heights, 2), 1))
        chart.legend.append((f"c{label}", classes[label]))
    return chart


def regression_charts(scored: Scored) -> list[Chart]:
    predictions = scored.predictions
    residuals = scored.y - predictions.value
    rows = np.arange(len(residuals))
    sampled = ""
    if len(rows) > _MOST_DOTS:
        worst = np.argsort(-np.abs(residuals))[:20]
        rows = np.union1d(np.random.default_rng(0).choice(rows, _MOST_DOTS, replace=False), worst)
        sampled = f" Drawn are {_MOST_DOTS:,} random rows and the {len(worst)} worst."
    truth, value = scored.y[rows], predictions.value[rows]

    both = np.append(truth, value)
    caption = f"A perfect model would put every row on the diagonal.{sampled}"
    fit = Chart("Predicted and true values", caption, Axis.over("Predicted", both), Axis.over("True", both))
    fit.line("guide", [fit.x.low, fit.x.high], [fit.x.low, fit.x.high])
    fit.dots("c0 cloud", value, truth)

    assert predictions.low is not None and predictions.high is not None
    radius = float(np.mean(predictions.high - predictions.value))
    caption = "A bend or a funnel shows where the model is less reliable."
    if np.isfinite(radius):
        held = np.average((predictions.low <= scored.y) & (scored.y <= predictions.high), weights=scored.weights)
        caption += f" The dashed lines are the 90% prediction interval, which held {held:.0%} of the true values."
    y = Axis.over("True − predicted", np.append(residuals, [radius, -radius]))
    errors = Chart("Residuals", caption, Axis.over("Predicted", value), y)
    for level in filter(np.isfinite, (0, radius, -radius)):
        errors.line("guide" if level else "zero", [errors.x.low, errors.x.high], [level, level])
    errors.dots("c0 cloud", value, residuals[rows])
    return [fit, errors]


@dataclass(frozen=True)
class Confusion:
    #: Rows are true classes and columns predicted ones. Empty where there are too many classes to draw.
    counts: list[list[int]]
    #: (true class, predicted class, rows), the commonest first.
    mistakes: list[tuple[int, int, int]]

    @staticmethod
    def of(scored: Scored, classes: int) -> "Confusion":
        counts = np.zeros((classes, classes), int)
        np.add.at(counts, (scored.y, scored.predictions.value), 1)
        mistakes = [(int(i), int(j), int(counts[i, j])) for i, j in np.argwhere(counts) if i != j]
        mistakes.sort(key=lambda mistake: -mistake[2])
        return Confusion(counts.tolist() if classes <= _MOST_MATRIX_CLASSES else [], mistakes[:10])
