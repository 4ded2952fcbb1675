"""A radial basis function network: ridge regression on the kernel's values at some of the training rows."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, LeastSquares, Values, View
from automlk_plugins.learners.krr import Evidence, KernelRidge, Press


def hidden_units(learner: plugin.Learner, examples: Examples, context: Context) -> Array:
    """The rows at which the learner's units sit. They depend on neither labels nor kernel, so tuning is smooth."""
    assert isinstance(learner, RbfNetwork)
    return np.sort(np.random.default_rng(context.seed).permutation(len(examples))[: learner.units])


class OnHiddenUnits(plugin.Criterion):
    """A criterion of krr for the network, whose kernel is Φ Φᵀ with Φ = K[:, units]. Then ∂value/∂Φ = 2 G Φ."""

    def __init__(self, criterion: plugin.Criterion) -> None:
        self.criterion, self.name, self.tasks = criterion, criterion.name, criterion.tasks

    def evaluate(
        self, learner: plugin.Learner, p: Values, K: Array, examples: Examples, context: Context
    ) -> plugin.Loss:
        units = hidden_units(learner, examples, context)
        Phi = K[:, units] - K[:, units].mean(axis=0)  # The bias absorbs the means, which would only cost digits.
        loss = self.criterion.evaluate(learner, p, plugin.inner_products(Phi, Phi), examples, context)
        assert loss.d_matrix is not None
        half = plugin.matmul(loss.d_matrix, Phi)
        G = np.zeros_like(K)
        G[:, units] = half
        G[units] += half.T
        return plugin.Loss(loss.value, G, loss.d_parameters)


class RbfNetwork(KernelRidge):
    """f(x) = Σⱼ βⱼ k(x, cⱼ) + b over rows cⱼ drawn at random, minimising Σ wᵢ ‖yᵢ − f(xᵢ)‖² + ridge·‖β‖²."""

    name = "rbf-network"
    criteria: tuple[plugin.Criterion, ...] = (OnHiddenUnits(Press()), OnHiddenUnits(Evidence()))
    scalable = False
    units = plugin.Choice(200, 50, 800)

    def promise(self, examples: Examples, view: View) -> float:
        return 0.0

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        units, Y = hidden_units(self, examples, context), examples.targets
        Phi = gram.block(slice(None), units)
        means = Phi.mean(axis=0)
        Phi -= means
        noise = p["ridge"] / examples.row_weights
        solution = LeastSquares(plugin.inner_products(Phi, Phi), noise, Y, examples.groups, overwrite=True)
        beta = plugin.matmul(Phi.T, solution.alpha)
        state = {"alpha": beta, "bias": solution.bias - means @ beta}
        return plugin.Fit(state, held_out=Y - solution.residuals, support=units)


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [RbfNetwork()]
