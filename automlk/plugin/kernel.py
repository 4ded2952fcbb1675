"""The contract for kernels."""

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

import numpy as np

from automlk.numerics.machine import row_blocks
from automlk.numerics.products import Array
from automlk.plugin.component import Component
from automlk.plugin.examples import VECTORS, count_rows, take_rows
from automlk.plugin.parameters import Fixed, Parameter, Values

#: From a symmetric ∂loss/∂K (n, n), which it must not change, to ∂loss/∂parameter by name.
Pullback: TypeAlias = Callable[[Array], Values]
#: From parameter values to the training matrix K (n, n) and its pullback. Callers never change K.
Prepared: TypeAlias = Callable[[Values], tuple[Array, Pullback]]

_STEP = 1e-5


class Kernel(Component):
    """A similarity between rows. Only `name`, `accepts` and `matrix` are required."""

    #: The kind, or kinds, of data that it compares.
    accepts: str | tuple[str, ...] = VECTORS
    #: False if its matrices can have negative eigenvalues.
    definite: bool = True

    def parameters(self, X: Any) -> Mapping[str, Parameter]:
        """The continuous parameters, with starts and bounds that suit the training data X."""
        return {}

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        """k(aᵢ, bⱼ) as a new (len(A), len(B)) array, at parameter values p."""
        raise NotImplementedError(f"the kernel {self.name!r} has no method matrix(p, A, B)")

    def diagonal(self, p: Values, A: Any) -> Array:
        """k(aᵢ, aᵢ) as (len(A),)."""
        blocks = (take_rows(A, rows) for rows in row_blocks(count_rows(A), 64))
        return np.concatenate([np.diagonal(self.matrix(p, block, block)) for block in blocks])

    def features(self, p: Values, A: Any) -> Array | None:
        """φ (len(A), d) with k(a, b) = φ(a)·φ(b), if there is one. Learners may then do without the matrix."""
        return None

    def relevance(self, p: Values, X: Any) -> Array | None:
        """For the report: how much each column or pixel counts, shaped like one row of the training data X."""
        return None

    def prepare(self, X: Any) -> Prepared:
        """Override for speed: do once what no parameter changes, and give an analytic pullback.

        This default takes central differences of `matrix`, two for each number that is tuned.
        """
        parameters = {name: item for name, item in self.parameters(X).items() if not isinstance(item, Fixed)}

        def derivative(p: Values, name: str, G: Array) -> Array:
            parameter = parameters[name]
            free = parameter.to_free(p[name])
            change = np.empty(free.shape)
            for index in np.ndindex(free.shape):
                step = np.zeros(free.shape)
                step[index] = _STEP
                above, below = (
                    self.matrix({**p, name: parameter.from_free(free + sign * step)}, X, X) for sign in (1, -1)
                )
                change[index] = np.einsum("ij,ij->", G, above - below)
            return change / (2 * _STEP * parameter.slope(p[name]))

        return lambda p: (
            self.matrix(p, X, X),
            lambda G: {name: derivative(p, name, G) for name in parameters},
        )


class Wrapper(Kernel):
    """A kernel built around another. The search offers `WRAPPER-KERNEL` for each kernel that it `wraps`."""

    #: Set by the search.
    inner: Any

    def wraps(self, kernel: Kernel) -> bool:
        raise NotImplementedError


class Join(Kernel):
    """A kernel that combines others, each on a view of its own. It passes its data on to them unopened."""

    #: Set by the search. Each part has a mean diagonal of 1 at its start values.
    parts: tuple[Kernel, ...]
