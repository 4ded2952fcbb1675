"""The contract for learners and for the criteria that tune them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from automlk.numerics.products import Array
from automlk.plugin.component import Component, State
from automlk.plugin.context import Context
from automlk.plugin.examples import CLASSIFICATION, NOVELTY, REGRESSION, Examples
from automlk.plugin.gram import Gram
from automlk.plugin.parameters import Parameter, Values


@dataclass(frozen=True, eq=False)
class Loss:
    """A criterion's value and, if it has them, its derivatives."""

    #: On the scale of a negative log likelihood per row, such as ½ log of a mean square, so that priors on
    #: the parameters weigh the same under every criterion.
    value: float
    #: ∂value/∂K (n, n), symmetric. With None, scalar parameters are tuned without a gradient and arrays stay
    #: at their start.
    d_matrix: Array | None = None
    #: ∂value/∂parameter for the learner's own parameters.
    d_parameters: Values = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Fit:
    state: State
    #: (n, k) each row's output from a fit without its group. With None, the search refits on folds.
    held_out: Array | None = None
    #: The training rows that prediction needs, in the order of its Gram columns. None for all.
    support: Array | None = None


class Criterion:
    """What the inner loop minimises. It sees a matrix, never a kernel."""

    name: str = ""
    tasks: tuple[str, ...] = (CLASSIFICATION, REGRESSION, NOVELTY)

    def evaluate(self, learner: "Learner", p: Values, K: Array, examples: Examples, context: Context) -> Loss:
        """The loss at the learner's values p for the read-only K (n, n).

        Raising `numpy.linalg.LinAlgError` rejects this step, and tuning goes on from the best point so far.
        """
        raise NotImplementedError

    def for_fixed_kernel(self, gram: Gram, examples: Examples) -> Callable[[Values], Loss] | None:
        """Override for speed: the loss with its `d_parameters`, as a function of the learner's values.

        It is asked for once, and replaces `evaluate`, where the kernel has nothing to tune.
        """
        return None


class KFold(Criterion):
    """½ log of the mean squared error of five-fold outputs. A class output beyond its ±1 target costs nothing."""

    name = "k-fold"
    tasks = (CLASSIFICATION, REGRESSION)

    def evaluate(self, learner: "Learner", p: Values, K: Array, examples: Examples, context: Context) -> Loss:
        outputs = out_of_fold(learner, p, K, examples, context)
        if examples.task == CLASSIFICATION:
            outputs = np.where(outputs * examples.targets > 1, examples.targets, outputs)
        squares = np.average(((outputs - examples.targets) ** 2).sum(axis=1), weights=examples.weights)
        return Loss(0.5 * np.log(squares + 1e-300))


class Learner(Component):
    """Turns a kernel matrix and targets into a predictor.

    Outputs are (rows, k) and estimate `Examples.targets`; the search adds thresholds and probabilities.
    For novelty k is 1, and a row is flagged where its output is above 0.
    """

    tasks: tuple[str, ...] = (CLASSIFICATION, REGRESSION)
    #: The first one that suits the task is the default.
    criteria: tuple[Criterion, ...] = (KFold(),)
    #: Whether `fit` copes when `gram.too_large`.
    scalable: bool = False
    #: Whether `fit` honours `examples.weights`. If not, it is never given any.
    weighted: bool = False

    def parameters(self, examples: Examples) -> Mapping[str, Parameter]:
        """The continuous parameters, for a kernel whose diagonal is about 1. May refuse with InputError."""
        return {}

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> Fit:
        raise NotImplementedError(f"the learner {self.name!r} has no method fit(p, gram, examples, context)")

    def predict(self, state: State, gram: Gram) -> Array:
        """Outputs (m, k) from the kernel between m new rows and the support rows."""
        raise NotImplementedError(f"the learner {self.name!r} has no method predict(state, gram)")


def out_of_fold(learner: Learner, p: Values, K: Array, examples: Examples, context: Context) -> Array:
    """Outputs (n, k) for every row from five fits, each without that row's fold."""
    held_rows, outputs = [], []
    for train, held in context.cached(("folds", len(examples)), lambda: examples.folds(5, context.seed)):
        context.check_deadline()
        fit = learner.fit(p, Gram.of(K, train, train), examples[train], context)
        support = train if fit.support is None else train[fit.support]
        outputs.append(learner.predict(fit.state, Gram.of(K, held, support)))
        held_rows.append(held)
    return np.concatenate(outputs)[np.argsort(np.concatenate(held_rows))]
