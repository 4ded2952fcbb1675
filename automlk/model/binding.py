"""From a candidate's names to the objects that compute: kernels on views, the learner and its criterion."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from automlk.errors import InputError
from automlk.numerics.machine import blockwise
from automlk.numerics.products import Array
from automlk.plugin import Criterion, Examples, Fixed, Join, Kernel, Learner, Parameter, Prepared, Pullback, Values
from automlk.plugin.examples import count_rows, take_rows
from automlk.plugin.parameters import start_values

_SAMPLE_ROWS = 100
# The kernel's mean diagonal at its start values. The underscore keeps it apart from a plugin's own names.
_UNIT = "_unit"


def protected(data: Any) -> Any:
    """Data that a plugin cannot damage for the candidates that share it."""
    if isinstance(data, np.ndarray):
        data = data.view()
        data.flags.writeable = False
        return data
    return data.copy() if sparse.issparse(data) or hasattr(data, "iloc") else data


class OnView(Kernel):
    """A plugin's kernel on one view of Examples, brought to a mean diagonal of 1, with its answers checked."""

    def __init__(self, kernel: Kernel, view: str) -> None:
        self.kernel, self.view = kernel, view
        self.name, self.definite = kernel.name, kernel.definite

    def _data(self, examples: Examples) -> Any:
        return protected(examples.views[self.view].data)

    def _checked(self, K: Any, shape: tuple[int, int]) -> Array:
        K = np.asarray(K.toarray() if sparse.issparse(K) else K, np.float64)
        if K.shape != shape:
            raise ValueError(f"the kernel {self.name} gave a matrix of shape {K.shape} where {shape} was due")
        if not np.isfinite(sum(blockwise(lambda rows: K[rows].sum(), shape))):
            raise np.linalg.LinAlgError(f"the kernel {self.name} gave values that are not finite")
        return K

    def parameters(self, X: Examples) -> Mapping[str, Parameter]:
        data = self._data(X)
        parameters = dict(self.kernel.parameters(data))
        sample = take_rows(data, slice(None, None, -(-len(X) // _SAMPLE_ROWS)))
        K = self._checked(self.kernel.matrix(start_values(parameters), sample, sample), (count_rows(sample),) * 2)
        if np.abs(K - K.T).max() > 1e-5 * np.abs(K).max():
            raise ValueError(f"the kernel {self.name} is not symmetric")
        unit = float(np.abs(K.diagonal()).mean()) or 1.0
        return parameters | {_UNIT: Fixed(1.0 if abs(unit - 1) < 1e-9 else unit)}

    def matrix(self, p: Values, A: Examples, B: Examples) -> Array:
        right = self._data(B)
        K = self._checked(self.kernel.matrix(_own(p), right if A is B else self._data(A), right), (len(A), len(B)))
        K = np.require(K, requirements=("C", "W"))
        if p[_UNIT] != 1:
            K /= p[_UNIT]
        return K

    def diagonal(self, p: Values, A: Examples) -> Array:
        return self.kernel.diagonal(_own(p), self._data(A)) / p[_UNIT]

    def features(self, p: Values, A: Examples) -> Array | None:
        features = self.kernel.features(_own(p), self._data(A))
        return None if features is None else features / np.sqrt(p[_UNIT])

    def prepare(self, X: Examples) -> Prepared:
        prepared = self.kernel.prepare(self._data(X))

        def at(p: Values) -> tuple[Array, Pullback]:
            K, pullback = prepared(_own(p))
            K, unit = self._checked(K, (len(X), len(X))), p[_UNIT]
            return K if unit == 1 else K / unit, lambda G: {name: d / unit for name, d in pullback(G).items()}

        return at


def _own(p: Values) -> Values:
    return {name: value for name, value in p.items() if name != _UNIT}


def bind(kernels: Sequence[Kernel], join: Join | None) -> Kernel:
    """One kernel on Examples, whose branch i reads the view named i."""
    parts = tuple(OnView(kernel, str(index)) for index, kernel in enumerate(kernels))
    if join is None:
        return parts[0]
    join.parts = parts
    join.definite = join.definite and all(part.definite for part in parts)
    return join


def criteria_for(learner: Learner, task: str) -> dict[str, Criterion]:
    return {criterion.name: criterion for criterion in learner.criteria if task in criterion.tasks}


def no_such_criterion(learner: str, name: str | None, task: str, available: Iterable[str]) -> InputError:
    listed = ", ".join(available) or "none"
    return InputError(
        f"The learner {learner} has no criterion {f'{name!r} ' if name else ''}for {task}. It has: {listed}."
    )


def choose_criterion(learner: Learner, task: str, name: str | None) -> Criterion:
    available = criteria_for(learner, task)
    if not available or name not in (None, *available):
        raise no_such_criterion(learner.name, name, task, available)
    return available[name] if name else next(iter(available.values()))
