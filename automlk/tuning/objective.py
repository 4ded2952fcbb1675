"""A criterion composed with a kernel: the function that the inner loop minimises."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from automlk.numerics.products import Array
from automlk.numerics.workspace import reusing
from automlk.plugin import Context, Criterion, Examples, Gram, Kernel, Learner, Loss, Parameter, Prepared, Values
from automlk.plugin.parameters import under_prefix, with_prefix
from automlk.tuning.coordinates import Coordinates


@dataclass
class Objective:
    """f(x) = n·criterion − log prior, in nats, over the parameters `kernel.NAME` and `learner.NAME`."""

    #: A kernel that takes whole Examples.
    kernel: Kernel
    learner: Learner
    criterion: Criterion
    examples: Examples
    coordinates: Coordinates
    context: Context
    _spare: list[Array] = field(default_factory=list, init=False)

    @cached_property
    def _prepared(self) -> Prepared:
        return self.kernel.prepare(self.examples)

    @cached_property
    def _of_learner_alone(self) -> Callable[[Values], Loss] | None:
        if self.coordinates.owned_by("kernel.").any():
            return None
        fixed = under_prefix("kernel", self.coordinates.values(self.coordinates.vector({})))
        return self.criterion.for_fixed_kernel(Gram(self.kernel, fixed, self.examples, self.examples), self.examples)

    def __call__(self, x: Array) -> tuple[float, Array | None]:
        """The value, and the gradient if the criterion has one. Raises LinAlgError for a step to reject."""
        with reusing(self._spare):
            return self._evaluate(x)

    def _evaluate(self, x: Array) -> tuple[float, Array | None]:
        values = self.coordinates.values(x)
        loss, of_kernel = self._loss(under_prefix("kernel", values), under_prefix("learner", values))
        penalty, pull = self.coordinates.prior(x)
        value, gradient = len(self.examples) * float(loss.value) + penalty, None
        if of_kernel is not None:
            by_name = with_prefix("kernel", of_kernel) | with_prefix("learner", loss.d_parameters)
            gradient = len(self.examples) * self.coordinates.gradient(values, by_name) + pull
        if not np.isfinite(value) or (gradient is not None and not np.isfinite(gradient).all()):
            raise np.linalg.LinAlgError("the criterion or its gradient is not finite")
        return value, gradient

    def _loss(self, of_kernel: Values, of_learner: Values) -> tuple[Loss, Values | None]:
        """The loss and, if it has a gradient, the part of that in the kernel's parameters."""
        if self._of_learner_alone:
            return self._of_learner_alone(of_learner), {}
        K, pullback = self._prepared(of_kernel)
        K = K.view()
        K.flags.writeable = False
        loss = self.criterion.evaluate(self.learner, of_learner, K, self.examples, self.context)
        return loss, None if loss.d_matrix is None else pullback(loss.d_matrix)


def declared_parameters(kernel: Kernel, learner: Learner, examples: Examples) -> dict[str, Parameter]:
    # The learner goes first: it may refuse these rows, and then no kernel should have been computed.
    of_learner = with_prefix("learner", learner.parameters(examples))
    return with_prefix("kernel", kernel.parameters(examples)) | of_learner
