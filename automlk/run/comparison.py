"""Two runs on the same examples: how far their scores differ, and whether that is more than chance."""

import zipfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtrit

from automlk.errors import InputError
from automlk.evaluation.decision import Predictions
from automlk.evaluation.intervals import Scored
from automlk.evaluation.metrics import METRICS, Metric
from automlk.numerics.products import Array
from automlk.plugin import AGNOSTIC, PRIOR
from automlk.run.figures import number
from automlk.run.folder import RUNS, SCORED_NAME
from automlk.run.problem import name_of_file
from automlk.run.result import RESULT_NAME, Result

FIRST, SECOND = "first", "second"
_ROUNDING = 1e-6


@dataclass(frozen=True)
class Difference:
    """The second score minus the first, with a 95% interval."""

    value: float
    low: float
    high: float
    #: "first" or "second", or None where the interval holds zero.
    better: str | None
    #: The number of rows that both were scored on.
    rows: int


@dataclass(frozen=True)
class Comparison:
    first: Result
    second: Result
    difference: Difference

    @staticmethod
    def of(first: Result, second: Result) -> "Comparison":
        """Of two tracks, the agnostic one comes first."""
        if (first.track, second.track) == (PRIOR, AGNOSTIC):
            first, second = second, first
        return Comparison(first, second, paired_difference(first, second))

    @property
    def across_tracks(self) -> bool:
        return self.first.track != self.second.track

    @property
    def names(self) -> tuple[str, str]:
        return (AGNOSTIC, PRIOR) if self.across_tracks else (FIRST, SECOND)

    @property
    def runs(self) -> list[tuple[str, Result]]:
        return list(zip(self.names, (self.first, self.second), strict=True))

    @property
    def verdict(self) -> str:
        """What prior knowledge did or, on one track, what the second run's changes did."""
        return {SECOND: "helped", FIRST: "hurt", None: "cannot be told apart"}[self.difference.better]

    @property
    def headline(self) -> str:
        if self.difference.better is None:
            return f"The two {'tracks' if self.across_tracks else 'runs'} cannot be told apart"
        if self.across_tracks:
            return f"Prior knowledge {self.verdict}"
        return f"The {self.difference.better} run is better"

    @property
    def sentence(self) -> str:
        return f"{self.headline}: {self.evidence}"

    @property
    def evidence(self) -> str:
        change, title = self.difference, METRICS[self.first.metric].title
        subject = f"{title} {'on the prior track' if self.across_tracks else 'of the second run'}"
        size = (
            f"{number(abs(change.value))} {'lower' if change.value < 0 else 'higher'}" if change.value else "the same"
        )
        return (
            f"the {subject} is {size} (95% interval of the difference "
            f"{number(change.low)} to {number(change.high)}, on {change.rows:,} rows)."
        )

    @property
    def caveats(self) -> list[str]:
        """What else, besides the tracks, may lie behind the difference."""
        first, second = self.first.options, self.second.options
        differing = [
            f"{name} is {first.get(name, 'the default')} and {second.get(name, 'the default')}"
            for name in sorted((first.keys() | second.keys()) - {"dataset", "track", "test", "labels", "metric"})
            if first.get(name) != second.get(name)
        ]
        caveats = []
        if self.across_tracks and differing:
            caveats.append(f"The runs differ in more than their track: {'; '.join(differing)}.")
        if len({result.estimate["method"] for _, result in self.runs if result.estimate}) > 1:
            caveats.append("One run scored fewer folds than the other. The difference is taken on those they share.")
        return caveats

    def to_dict(self) -> dict[str, Any]:
        return {
            "dataset": self.first.dataset,
            "metric": self.first.metric,
            "verdict": self.verdict,
            "sentence": self.sentence,
            "difference": asdict(self.difference),
            "notices": self.caveats,
            "runs": [self.first.to_dict(), self.second.to_dict()],
        }


def paired_difference(first: Result, second: Result) -> Difference:
    """Second minus first, for any two runs on the same examples and metric. Others are refused."""
    return difference_of(METRICS[first.metric], *paired_rows(first, second))


def paired_rows(first: Result, second: Result) -> tuple[Scored, Scored]:
    """Both runs' predictions for the rows that both scored, under one grouping."""
    both = f"{first.folder} and {second.folder}"
    if first.pairing != second.pairing:
        raise InputError(
            f"The runs were made on different examples, so they cannot be paired: {both}. "
            "Give both the same data, --split and --seed, as `automlk search --track both` does."
        )
    if first.metric != second.metric:
        raise InputError(
            f"The runs were judged by different metrics, {first.metric} and {second.metric}: {both}. "
            "Repeat one with the other's --metric."
        )
    a, b = scored_rows(first), scored_rows(second)
    # A run that was short of time holds only the first of the folds.
    shorter = min(a, b, key=lambda scored: len(scored.y))
    n = len(shorter.y)
    if not np.array_equal(a.y[:n], b.y[:n]):
        raise InputError(f"The runs were scored on different rows: {both}. Repeat them with `--track both`.")
    groups = _merged(a.groups[:n], b.groups[:n])

    def shared(scored: Scored) -> Scored:
        predictions = Predictions(**{name: values[:n] for name, values in scored.predictions.arrays().items()})
        return replace(shorter, predictions=predictions, groups=groups)

    return shared(a), shared(b)


def scored_rows(result: Result) -> Scored:
    if result.estimate is None:
        raise InputError(f"{result.folder} has no estimate to compare. That takes labelled rows, such as --test.")
    path = Path(result.folder) / SCORED_NAME
    try:
        return Scored.load(path)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} is missing or damaged. Repeat the search in a new folder.") from error


def _merged(first: Array, second: Array) -> Array:
    """Groups (n,) that keep together the rows that either grouping does: each track finds copies in its own view."""
    a, b = (np.unique(groups, return_inverse=True)[1] for groups in (first, second))
    links = sparse.coo_array((np.ones(len(a)), (a, len(a) + b)), shape=(2 * len(a), 2 * len(a)))
    return connected_components(links, directed=False)[1][a]


def difference_of(metric: Metric, first: Scored, second: Scored) -> Difference:
    """d ± t·s, where s² is the variance of d over bootstrap samples of the groups, the same samples for both."""
    before, after = (metric.scorer(scored.y, scored.predictions) for scored in (first, second))
    value = after(first.weights) - before(first.weights)
    groups = len(np.unique(first.groups))
    if not np.isfinite(value) or groups < 2:
        raise InputError(f"The runs share too few scored rows to compare their {metric.title}. Test on more rows.")
    resampled = [after(weights) - before(weights) for weights in first.resampled_weights()]
    # Two tracks can find one model by different arithmetic, and its rounding errors must not become a verdict.
    if np.nanmax(np.abs(resampled)) < _ROUNDING * abs(before(first.weights)):
        value, resampled = 0.0, [0.0]
    variance = np.nanvar(resampled) * groups / (groups - 1) + _one_more_disagreement(metric, first.y)
    half = float(stdtrit(groups - 1, 0.975) * np.sqrt(variance * first.inflation))
    better = None if abs(value) <= half else SECOND if metric.as_loss(value) < 0 else FIRST
    return Difference(value, value - half, value + half, better, len(first.y))


def _one_more_disagreement(metric: Metric, y: Array) -> float:
    """The variance that one more row, right in only one run, would add to a count of mistakes (for BER, one a class).

    A bootstrap cannot draw what it has not seen: without this, four disagreements that fall one way would be a verdict.
    """
    if metric.name == "error":
        return 1 / len(y) ** 2
    if metric.name == "ber":
        counts = np.unique(y, return_counts=True)[1]
        return float(((1 / (len(counts) * counts)) ** 2).sum())
    return 0.0


def dataset_name(dataset: str) -> str:
    """What runs call the data set of this name or path."""
    path = Path(dataset)
    return name_of_file(path.resolve()) if path.exists() or path.suffix else dataset


def latest_of_each_track(dataset: str, more_folders: Iterable[Path] = ()) -> tuple[Result, Result]:
    """The last agnostic and prior runs on a name or path, among those under automlk-runs/ and in `more_folders`."""
    local = [path.parent for depth in ("*", "*/*") for path in RUNS.glob(f"{depth}/{RESULT_NAME}")]
    results = []
    for folder in [*local, *more_folders]:
        with suppress(InputError):
            results.append(Result.load(folder))
    # As in a search, a name wins over a path. A file's bare name will do where nothing else matches.
    runs = (
        [result for result in results if result.source in (dataset, dataset.lower().replace("_", "-"))]
        or [result for result in results if result.source == str(Path(dataset).resolve())]
        or [result for result in results if result.dataset == dataset]
    )
    latest = {result.track: result for result in sorted(runs, key=lambda result: result.finished)}
    if missing := [track for track in (AGNOSTIC, PRIOR) if track not in latest]:
        known = sorted({result.dataset for result in results})
        raise InputError(
            f"There is no finished {' or '.join(missing)} run on {dataset}"
            + (f" (there are runs on {', '.join(known[:10])})" if known and not runs else "")
            + f". Search with --track {'both' if len(missing) > 1 else missing[0]} first, or give two run folders."
        )
    return latest[AGNOSTIC], latest[PRIOR]
