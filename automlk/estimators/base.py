"""A search in memory behind scikit-learn's `fit`, and the model that it leaves."""

import os
import pickle
import warnings
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from automlk.data import Roles, Schema, group_copies, training_from_memory
from automlk.data.advice import FOR_ESTIMATORS
from automlk.data.memory import is_written
from automlk.errors import InputError
from automlk.estimators.parameters import SearchParameters, listed
from automlk.estimators.precomputed import Precomputed, check_gram, with_places
from automlk.model import archive
from automlk.model.model import Model
from automlk.numerics.machine import using_cores
from automlk.numerics.products import Array
from automlk.plugin import NOVELTY, VECTORS, Examples, View
from automlk.plugin.registry import Registry
from automlk.study.leaderboard import leaderboard_rows
from automlk.study.listener import Listener
from automlk.study.search import Search

_ANY_MATRIX = {"accept_sparse": "csr", "dtype": np.float64, "ensure_all_finite": "allow-nan", "allow_nd": True}


class AutoKernel(SearchParameters):
    _task: str

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self._is_precomputed
        tags.input_tags.sparse = tags.input_tags.allow_nan = not self._is_precomputed
        tags.input_tags.string = not self._is_precomputed
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `automlk.load` and `automlk predict` read."""
        check_is_fitted(self)
        if self._is_precomputed:
            raise InputError("A model file cannot describe a precomputed kernel. Pickle the estimator instead.")
        archive.save(self.model_, Path(path))

    def _search(self, X: Any, y: Array | None, weights: Any, groups: Any) -> Self:
        self.__dict__.pop("model_", None)  # A failed fit must not leave an earlier model in use.
        deadline, plan, cores, notices = self._deadline(), self._plan(self._task), self._cores(), _Notices()
        X, plugins = self._validated(X, fitting=True), listed(self.plugins)
        training = training_from_memory(
            X, y, Roles(task=self._task), notices.warn, weights=weights, groups=groups, advice=FOR_ESTIMATORS
        )
        examples, copies = group_copies(training.train.examples)
        schema = training.schema
        if copies:
            notices.notice(f"Copies are held out together: {copies:,} of the rows repeat an earlier one.")
        if self._is_precomputed:
            check_gram(X, needs_diagonal=self._task == NOVELTY)
            examples = with_places(examples, np.arange(len(X)) if weights is None else np.asarray(weights).nonzero()[0])
            schema, plugins = Schema.of(examples, schema.classes), (*plugins, Precomputed(X))

        registry = Registry.discover(plugins)
        for failure in registry.failures:
            notices.warn(str(failure))
        with using_cores(cores):
            found = Search(examples, plan, registry, listener=notices).run(deadline)

        names = training.train.names if found.sample is None else training.train.names[found.sample]
        self.model_ = Model(schema, found.predictor, names, registry.origins, archive.library_versions())
        self.leaderboard_ = leaderboard_rows(found)
        self.tuned_values_ = dict(found.members[0][0].values)
        self.selection_score_ = found.selection_score
        of_members = [f"{trial.candidate}: {notice}" for trial, _ in found.members for notice in trial.notices]
        self.notices_ = [*training.reading, *notices.texts, *of_members]
        return self

    def _validated(self, X: Any, fitting: bool) -> Any:
        """Matrices of numbers pass scikit-learn's checks. Tables and strings are left to the reader of data."""
        if isinstance(X, str | os.PathLike):
            raise InputError("X must hold the rows themselves. For files, use automlk.search and automlk.load.")
        least = {"ensure_min_samples": 2 if fitting else 1}
        if self._is_precomputed:
            return validate_data(self, X, reset=fitting, dtype=np.float64, **least)
        if not hasattr(X, "shape"):
            X = np.asarray(X, object)
        if isinstance(X, pd.DataFrame | pd.Series) or holds_strings(X):
            if fitting:
                validate_data(self, X if X.ndim == 2 else np.empty((0, 1)), skip_check_array=True)
            return X
        if fitting or not hasattr(self, "feature_names_in_"):
            return validate_data(self, X, reset=fitting, **_ANY_MATRIX, **least)
        return X

    def _new_rows(self, X: Any) -> Any:
        """What the model takes for X."""
        check_is_fitted(self)
        X = self._validated(X, fitting=False)
        return with_places(Examples({"rows": View(VECTORS, X)})) if self._is_precomputed else X

    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if "model_" in state and listed(self.plugins):
            # The classes of a plugin file cannot be imported, so they must travel by value.
            import cloudpickle

            state["model_"] = cloudpickle.dumps(state["model_"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(state.get("model_"), bytes):
            state = {**state, "model_": pickle.loads(state["model_"])}
        super().__setstate__(state)


def holds_strings(X: Any) -> bool:
    return isinstance(X, np.ndarray) and (
        X.dtype.kind in "UST" or (X.dtype.kind == "O" and any(map(is_written, X.flat)))
    )


class _Notices(Listener):
    def __init__(self) -> None:
        self.texts: list[str] = []

    def notice(self, text: str) -> None:
        self.texts.append(text)

    def warn(self, text: str) -> None:
        """For what must not go unseen, such as rows or columns that were left out."""
        self.notice(text)
        warnings.warn(text, stacklevel=2)
