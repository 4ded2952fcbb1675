"""What every encoding of a table shares: categories, missing values and constant columns."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, State, View

# The commonest levels of a category get a column each; rarer and unseen ones share one.
MOST_LEVELS = 60
# Two levels of a category lie √2 apart, like two random values of a standardised column. So do those of a flag.
_FLAG = np.sqrt(2)


def columns_of(X: Any) -> Iterator[Array]:
    """Each column of a table or matrix: float64 for numbers, else strings with "" where missing."""
    if isinstance(X, np.ndarray):
        yield from X.T
        return
    for _, column in X.items():
        if column.dtype.kind in "fiub":
            yield column.to_numpy(np.float64, na_value=np.nan)
        else:
            yield column.to_numpy(object, na_value="")


def need_of_scaling(view: View) -> float:
    """The promise of an encoder over leaving a view as it is."""
    if view.kind != plugin.VECTORS:
        return 1.0 if view.kind == plugin.TABLE else 0.0
    lows, ranges = view.data.min(axis=0), np.ptp(view.data, axis=0)
    lows, ranges = lows[ranges > 0], ranges[ranges > 0]
    if len(ranges) <= 30:
        return 5.0
    # Many columns with one range, such as pixels, share a unit: scaling would only inflate the rare ones. If they all
    # rise from one background value, some may seldom leave it, so the typical range counts and not the least.
    narrow = np.median(ranges) if np.mean(lows == lows.min()) > 0.75 else ranges.min()
    return 0.3 if ranges.max() < 3 * narrow else 5.0


class TableEncoder(plugin.Preprocessor):
    """A subclass says how a numeric column with more than two values is reshaped before it is standardised.

    Categories become one-hot columns. A missing number becomes the training median, with a flag beside it if any was
    missing in training. Constant columns are dropped.
    """

    accepts = (plugin.TABLE, plugin.VECTORS)
    gives = plugin.VECTORS

    def fit_shape(self, x: Array) -> State:
        """Learn from the known values x (m,) of one column."""
        return {}

    def reshape(self, shape: State, x: Array) -> Array:
        return x

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        return {"columns": [_fit_category(x) if x.dtype == object else self._fit_number(x) for x in columns_of(X)]}

    def transform(self, state: State, X: Any) -> Array:
        encoded = [
            column
            for fitted, x in zip(state["columns"], columns_of(X), strict=True)
            for column in (_one_hot(fitted["levels"], x) if "levels" in fitted else self._numbers(fitted, x))
        ]
        return np.column_stack(encoded or [np.zeros(len(X))]).astype(np.float64, copy=False)

    def columns(self, state: State, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        names = names or tuple(f"column {number + 1}" for number in range(len(state["columns"])))
        encoded: list[str] = []
        for name, fitted in zip(names, state["columns"], strict=True):
            if levels := fitted.get("levels"):
                encoded += [f"{name} = {level or '(missing)'}" for level in [*levels, "(other)"]]
            elif levels is None:
                encoded += [name] * ("scale" in fitted) + [f"{name} is missing"] * fitted["flag_missing"]
        return tuple(encoded) or None

    def _fit_number(self, x: Array) -> State:
        known = x[~np.isnan(x)]
        fitted: State = {"flag_missing": 0 < len(known) < len(x)}
        if len(known) == 0 or known.min() == known.max():
            return fitted
        fitted["fill"] = float(np.median(known))
        if np.isin(known, (known.min(), known.max())).all():
            return fitted | {"centre": float(known.mean()), "scale": float(np.ptp(known) / _FLAG)}
        shape = self.fit_shape(known)
        shaped = self.reshape(shape, known)
        return fitted | {"shape": shape, "centre": float(shaped.mean()), "scale": float(shaped.std()) or 1.0}

    def _numbers(self, fitted: State, x: Array) -> Iterator[Array]:
        missing = np.isnan(x)
        if "scale" in fitted:
            filled = np.where(missing, fitted["fill"], x)
            shaped = self.reshape(fitted["shape"], filled) if "shape" in fitted else filled
            yield (shaped - fitted["centre"]) / fitted["scale"]
        if fitted["flag_missing"]:
            yield missing


def _fit_category(x: Array) -> State:
    counts = Counter(map(str, x))
    repeated = [level for level, count in counts.most_common(MOST_LEVELS) if count > 1]
    return {"levels": sorted(repeated) if len(counts) > 1 else []}


def _one_hot(levels: list[str], x: Array) -> Iterator[Array]:
    if levels:
        position = {level: index for index, level in enumerate(levels)}
        # A block in which a category is always missing can arrive as NaN.
        found = np.array([position.get(str(level) if level == level else "", len(levels)) for level in x])
        yield from found == np.arange(len(levels) + 1)[:, None]
