"""The relevance vector machine, with Gaussian noise, by Tipping and Faul's sequential maximisation of the evidence."""

import numpy as np

from automlk import plugin
from automlk.plugin import Array, Context, Examples, Gram, Values, View
from automlk_plugins.learners.krr import Evidence, KernelRidge, Press

_MOST_STEPS = 1000
# In nats per output. A smaller gain in log evidence is not worth a step.
_LEAST_GAIN = 0.01
# Of a weight's prior variance to the noise variance. Beyond this the updates lose their digits.
_GREATEST_RATIO = 1e7


def prior_variances(Phi: Array, Y: Array, context: Context) -> Array:
    """γ (m,) ≥ 0, mostly 0, that maximises the evidence for Y (n, k) ~ N(0, σ²C), C = I + Φ diag(γ) Φᵀ.

    The columns of Φ (n, m) have unit length, and they and Y are centred. With S = diag ΦᵀC⁻¹Φ, Q = ΦᵀC⁻¹Y and
    σ² at its best, each step moves the one γⱼ that gains most:

        δ = (‖Qⱼ‖² / kσ² − Sⱼ) / Sⱼ², kept above −γⱼ      κ = δ / (1 + δ Sⱼ)
        gain = ½ (κ ‖Qⱼ‖² / kσ² − log(1 + δ Sⱼ))          C⁻¹ loses κ C⁻¹φⱼ φⱼᵀC⁻¹
    """
    products = plugin.inner_products(Phi.T, Phi.T)
    gamma, S, Q, squares = np.zeros(len(products)), products.diagonal().copy(), Phi.T @ Y, np.vdot(Y, Y)
    least_squares = 1e-10 * squares + 1e-300
    updates, kappas = np.empty((_MOST_STEPS, len(S))), np.empty(_MOST_STEPS)
    for step in range(_MOST_STEPS):
        context.check_deadline()
        S = np.maximum(S, 1e-12)
        quality = np.einsum("jk,jk->j", Q, Q) * (len(Y) - 1) / max(squares, least_squares)
        delta = np.clip((quality - S) / S**2, -gamma, _GREATEST_RATIO - gamma)
        growth = np.maximum(1 + delta * S, 1e-12)
        gains = (delta / growth * quality - np.log(growth)) / 2
        j = np.argmax(gains)
        if gains[j] < _LEAST_GAIN:
            break
        v = updates[step] = products[j] - (kappas[:step] * updates[:step, j]) @ updates[:step]
        kappa = kappas[step] = delta[j] / growth[j]
        gamma[j] += delta[j]
        squares -= kappa * Q[j] @ Q[j]
        S, Q = S - kappa * v**2, Q - kappa * np.outer(v, Q[j])
    return gamma


class RelevanceVectors(KernelRidge):
    """f(x) = Σⱼ βⱼ k(x, xⱼ) + b with a prior variance for each βⱼ. All outputs share the few rows that remain.

    The kernel is tuned before pruning, on the dense model of krr, and only that model has the ridge.
    """

    name = "rvm"
    criteria = (Evidence(), Press())
    scalable = False

    def promise(self, examples: Examples, view: View) -> float:
        return 0.0

    def fit(self, p: Values, gram: Gram, examples: Examples, context: Context) -> plugin.Fit:
        w = examples.row_weights / examples.row_weights.mean()
        Phi, offset = gram.matrix(), np.average(examples.targets, axis=0, weights=w)
        means = w @ Phi / len(w)
        Phi -= means
        Phi *= np.sqrt(w)[:, None]
        lengths = np.maximum(np.linalg.norm(Phi, axis=0), 1e-8)
        Phi /= lengths
        Y = (examples.targets - offset) * np.sqrt(w)[:, None]

        gamma = prior_variances(Phi, Y, context)
        # A model that is only its bias still needs one row to compare with.
        support = np.flatnonzero(gamma) if gamma.any() else np.array([0])
        roots = np.sqrt(gamma[support])
        scaled = Phi[:, support] * roots
        beta = np.linalg.solve(scaled.T @ scaled + np.eye(len(support)), scaled.T @ Y)
        beta *= (roots / lengths[support])[:, None]
        return plugin.Fit({"alpha": beta, "bias": offset - means[support] @ beta}, support=support)


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return [RelevanceVectors()]
