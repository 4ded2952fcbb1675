"""scikit-learn's kernels and transformers as plugins. Nothing here imports it until one is used."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from automlk.errors import InputError
from automlk.numerics.distances import typical_distance
from automlk.numerics.products import Array
from automlk.plugin.component import State
from automlk.plugin.context import Context
from automlk.plugin.examples import CLASSIFICATION, COUNTS, REGRESSION, VECTORS, Examples, View, take_rows
from automlk.plugin.kernel import Kernel
from automlk.plugin.parameters import Parameter, Positive, Values
from automlk.plugin.preprocessor import Preprocessor

_WITNESS_ROWS = slice(8)


class SklearnKernel(Kernel):
    """A kernel of `sklearn.gaussian_process.kernels`, with every hyperparameter that is not "fixed" tuned.

    Gradients are taken by differences: scikit-learn's own form an n × n array for each parameter at once.
    """

    def __init__(self, name: str, kernel: Any, *, accepts: str = VECTORS, definite: bool = True) -> None:
        if not hasattr(kernel, "clone_with_theta") or isinstance(kernel, type):
            raise InputError(f"SklearnKernel takes a Gaussian-process kernel such as Matern(), not {kernel!r}.")
        self.name, self.accepts, self.definite = name, accepts, definite
        self._kernel = kernel
        self._tuned = [item for item in kernel.hyperparameters if not item.fixed]
        widths = [item.n_elements for item in kernel.hyperparameters if item.name.endswith("length_scale")]
        #: Above 1 if it has a length scale for each column.
        self._columns = max(widths, default=1)

    def sample_examples(self) -> Examples | None:
        X = np.random.default_rng(0).normal(size=(40, self._columns))
        return Examples({"rows": View(VECTORS, X)}) if self._columns > 1 else None

    def parameters(self, X: Any) -> Mapping[str, Parameter]:
        if self._columns > 1 and X.shape[1] != self._columns:
            raise InputError(f"{self.name} has {self._columns} length scales, but the data has {X.shape[1]} columns.")
        given, parameters = self._kernel.get_params(), {}
        for item in self._tuned:
            start, (low, high) = np.asarray(given[item.name], np.float64).ravel(), item.bounds.T
            if item.name.endswith("length_scale") and (start == 1).all() and self.accepts == VECTORS:
                # At scikit-learn's default, the matrix of wide data is the identity and has no slope to follow.
                start = start * typical_distance(X)
            start = np.clip(start, low, high)
            is_array = len(start) > 1
            parameters[item.name] = Positive(start, low, high) if is_array else Positive(start[0], low[0], high[0])
        return parameters

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        theta = np.log(np.concatenate([np.empty(0), *(np.ravel(p[item.name]) for item in self._tuned)]))
        return self._kernel.clone_with_theta(theta)(A, B)


class SklearnTransformer(Preprocessor):
    """A scikit-learn transformer or pipeline. It is given labels if `uses_labels`, or if a step plainly needs them.

    A model file holds no pickle, so the state is the training data, and the transformer is fitted again on loading.
    """

    _fitted: tuple[State, Any] | None = None

    def __init__(
        self, name: str, transformer: Any, *, accepts: str = VECTORS, gives: str = VECTORS, uses_labels: bool = False
    ) -> None:
        from sklearn.base import BaseEstimator
        from sklearn.utils import get_tags

        if not isinstance(transformer, BaseEstimator) or not hasattr(transformer, "transform"):
            raise InputError(f"SklearnTransformer takes an estimator with a method transform, not {transformer!r}.")
        self.name, self.accepts, self.gives = name, accepts, gives
        self._transformer = transformer
        steps = [step for step in (transformer, *transformer.get_params().values()) if isinstance(step, BaseEstimator)]
        # SelectKBest and its kin are not tagged, because a score function could do without labels.
        self.uses_labels = uses_labels or any(
            get_tags(step).target_tags.required or hasattr(step, "score_func") for step in steps
        )
        if self.uses_labels:
            self.tasks = (CLASSIFICATION, REGRESSION)

    def fit(self, X: Any, examples: Examples, context: Context) -> State:
        state = {"X": X, "y": examples.y if self.uses_labels else None, "seed": context.seed % 2**32}
        fitted = self._fit(state)
        self._fitted = state, fitted
        state["witness"] = self._outputs(fitted, take_rows(X, _WITNESS_ROWS))
        return state

    def transform(self, state: State, X: Any) -> Any:
        if self._fitted is None or self._fitted[0] is not state:
            fitted = self._fit(state)
            then, now = state["witness"], self._outputs(fitted, take_rows(state["X"], _WITNESS_ROWS))
            if then.shape != now.shape or abs(then - now).max() > 1e-6 * abs(then).max():
                raise InputError(
                    f"The transformer of {self.name} no longer gives what it gave in training. Restore its settings "
                    "and the version of scikit-learn, or repeat the search."
                )
            self._fitted = state, fitted
        return self._outputs(self._fitted[1], X)

    def _fit(self, state: State) -> Any:
        from sklearn.base import clone

        transformer = clone(self._transformer)
        settings = transformer.get_params()
        unseeded = [name for name, value in settings.items() if name.endswith("random_state") and value is None]
        transformer.set_params(**dict.fromkeys(unseeded, state["seed"]))
        return transformer.fit(state["X"].copy(), state["y"])

    def _outputs(self, fitted: Any, X: Any) -> Any:
        # Transformers may work in place.
        outputs = fitted.transform(X.copy())
        if not outputs.shape[-1]:
            raise InputError(f"The transformer of {self.name} leaves no column of this data.")
        if self.gives == COUNTS:
            return sparse.csr_array(outputs, dtype=np.float64)
        return np.asarray(outputs.toarray() if sparse.issparse(outputs) else outputs, np.float64)
