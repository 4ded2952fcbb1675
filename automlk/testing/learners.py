"""The checks for learners and their criteria."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from automlk import plugin
from automlk.model.binding import criteria_for
from automlk.model.fitting import FitContext
from automlk.plugin import NOVELTY, Array, Criterion, Examples, Fit, Gram, Learner, Loss, Values, View
from automlk.plugin.parameters import start_values
from automlk.plugin.registry import Registry
from automlk.testing.cases import Case, Reference, promise, variants
from automlk.testing.comparing import (
    points_near_start,
    require,
    require_gradient,
    require_same,
    require_slope,
    require_sound_parameters,
    saved_and_loaded,
    unchanged,
)
from automlk.testing.samples import VIEW, Sample, posed
from automlk.tuning.coordinates import tunable
from automlk.tuning.deadline import NEVER

_ROWS = 60


def _clouds(classes: int) -> Sample:
    y = np.arange(_ROWS) % classes
    X = np.random.default_rng(0).normal(size=(_ROWS, 3)) + 2.5 * np.eye(3)[y]
    return Sample(f"{classes} clouds of points", Examples({VIEW: View(plugin.VECTORS, X)}, y, n_classes=classes))


def cases(learner: Learner, registry: Registry) -> list[Case]:
    samples = posed(_clouds(2), learner)
    default, *others = variants(learner, registry)
    pairs = [(spec, sample) for spec in (default, *others) for sample in samples]
    if plugin.CLASSIFICATION in learner.tasks:
        pairs.append((default, _clouds(3)))
    return [Case(registry, "learner", spec, sample) for spec, sample in pairs]


class _TooLarge(Gram):
    too_large = True

    def matrix(self) -> Array:
        raise AssertionError("it asked for the whole matrix although gram.too_large. Use blocks, or unset `scalable`.")


class _Bench:
    """The learner, with the first three quarters of the rows to train on and the rest to predict."""

    def __init__(self, case: Case, examples: Examples | None = None) -> None:
        self.case, self.learner = case, case.build()
        examples = case.examples() if examples is None else examples
        examples, cut = replace(examples, origin=np.arange(len(examples))), len(examples) * 3 // 4
        self.train, self.test = examples[:cut], examples[cut:]
        self.X, self.kernel = self.train.views[VIEW].data, Reference()
        self.width = start_values(self.kernel.parameters(self.X))
        self.parameters = self.learner.parameters(self.train)
        require_sound_parameters(self.parameters)
        self.n_outputs = 1 if examples.task == NOVELTY else examples.targets.shape[1]

    def context(self) -> plugin.Context:
        return FitContext(self.case.registry, 0, NEVER)

    def fit(self, gram: type[Gram] = Gram) -> Fit:
        whole = gram(self.kernel, self.width, self.X, self.X)
        return self.learner.fit(start_values(self.parameters), whole, self.train, self.context())

    def predict(self, fit: Fit, X: Array | None = None) -> Array:
        X = self.test.views[VIEW].data if X is None else X
        support = self.X if fit.support is None else self.X[fit.support]
        return np.asarray(self.learner.predict(fit.state, Gram(self.kernel, self.width, X, support)))

    def loss(self, criterion: Criterion, p: Values, K: Array) -> Loss:
        K = K.copy()
        K.flags.writeable = False
        return criterion.evaluate(self.learner, p, K, self.train, self.context())


def tuned_names(case: Case) -> list[str]:
    return list(tunable(_Bench(case).parameters))


@lru_cache(maxsize=32)
def _fitted(case: Case) -> tuple[_Bench, Fit]:
    bench = _Bench(case)
    return bench, bench.fit()


def _require_outputs(outputs: Array, rows: int, columns: int, what: str) -> None:
    due = (rows, columns)
    require(np.shape(outputs) == due, f"{what} has the shape {np.shape(outputs)}, not {due}, as examples.targets has.")
    require(np.isfinite(outputs).all(), f"{what} is not finite.")


def _correlation(outputs: Array, targets: Array) -> float:
    a, b = outputs - outputs.mean(axis=0), targets - targets.mean(axis=0)
    return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-300))


def _require_learning(bench: _Bench, fit: Fit) -> None:
    outputs = bench.predict(fit)
    if bench.test.task == NOVELTY:
        far = bench.predict(fit, bench.test.views[VIEW].data + 10 * bench.width["width"])
        usual, novel = np.median(outputs), np.median(far)
        require(
            novel > max(usual, 0),
            f"its median output is {novel:.3g} for far rows and {usual:.3g} for usual ones. Above 0 means novel.",
        )
    else:
        found = _correlation(outputs, bench.test.targets)
        require(
            found > 0.5,
            f"at its start values, its outputs for new rows correlate with their targets at only {found:.2f}. "
            "Outputs estimate examples.targets, and predict() sees the columns of Fit.support in that order.",
        )


def shape_and_finiteness(case: Case) -> None:
    bench, fit = _fitted(case)
    require(isinstance(fit, Fit), f"fit() returned a {type(fit).__name__}. Return plugin.Fit(state).")
    if fit.held_out is not None:
        _require_outputs(fit.held_out, len(bench.train), bench.n_outputs, "Fit.held_out")
    _require_outputs(bench.predict(fit), len(bench.test), bench.n_outputs, "the result of predict()")


def learning(case: Case) -> None:
    _require_learning(*_fitted(case))


def held_out_outputs(case: Case) -> str | None:
    """On noise in which every row has a twin in its group, honest held-out outputs know nothing of the labels."""
    examples = case.examples()
    if examples.y is None:
        return None
    twice = np.repeat(np.arange(len(examples)), 2)
    noise = View(plugin.VECTORS, np.random.default_rng(1).normal(size=(len(examples), 30)))
    bench = _Bench(case, replace(examples.with_view(VIEW, noise)[twice], groups=twice))
    if (held_out := bench.fit().held_out) is None:
        return "none given, so the search refits on folds"
    found = _correlation(held_out, bench.train.targets)
    require(
        found < 0.5,
        f"Fit.held_out correlates at {found:.2f} with labels that are pure noise. Each row's output must come from a "
        "fit without all rows of its group (examples.groups). With held_out=None the search does that for you.",
    )
    return None


def criteria(case: Case) -> None:
    bench = _Bench(case)
    found = criteria_for(bench.learner, bench.train.task)
    require(found, f"it has no criterion for {bench.train.task}. Add one to `criteria`, or narrow `tasks`.")
    for name, criterion in found.items():
        faults = []
        # A loss may have kinks, as where a row leaves the support. A wrong formula is wrong at every point.
        for p in points_near_start(bench.parameters):
            try:
                _require_sound_criterion(bench, criterion, p)
                break
            except AssertionError as error:
                faults.append(error)
        else:
            raise AssertionError(f"under the criterion {name}, {faults[0]}")


def _require_sound_criterion(bench: _Bench, criterion: Criterion, p: Values) -> None:
    K = bench.kernel.matrix(bench.width, bench.X, bench.X)
    loss = bench.loss(criterion, p, K)
    require(np.isfinite(loss.value), f"the loss is {loss.value}.")
    if (G := loss.d_matrix) is None:
        return
    require(G.shape == K.shape, f"d_matrix has the shape {G.shape}, not {K.shape}.")
    require_same(G, G.T, "d_matrix and its transpose", "Return (G + G.T) / 2.")
    # Towards another kernel's matrix, so that K stays definite.
    change = K * K - K
    require_slope(
        float(np.vdot(G, change)),
        lambda step: bench.loss(criterion, p, K + step * change).value,
        1.0,
        "the slope that d_matrix gives",
        "It must be the derivative of Loss.value by each entry of K.",
    )
    require_gradient(loss.d_parameters, lambda q: bench.loss(criterion, q, K).value, p, bench.parameters, 1.0)


def weights(case: Case) -> str | None:
    plain, fit = _fitted(case)
    if not plain.learner.weighted:
        return "not declared"
    examples = case.examples()
    leading = examples.views[VIEW].data[:, :1].sum(axis=1)
    # The mean is 1, so that a start value that follows it does not pass for an effect of the weights.
    heavy = np.where(leading > np.median(leading), 50.0, 1.0)
    uneven = _Bench(case, replace(examples, weights=heavy / heavy[: len(plain.train)].mean()))
    moved = np.abs(uneven.predict(uneven.fit()) - plain.predict(fit)).max()
    require(moved > 1e-6, f"fifty-fold weights move its outputs by {moved:.3g}. Use them, or unset `weighted`.")
    return None


def large_matrices(case: Case) -> str | None:
    bench = _Bench(case)
    if not bench.learner.scalable:
        return "not declared"
    fit = bench.fit(_TooLarge)
    require(fit.held_out is not None, "it gave no held_out although gram.too_large, where folds cannot be refitted.")
    _require_learning(bench, fit)
    return None


def inputs_untouched(case: Case) -> None:
    bench = _Bench(case)
    with unchanged(examples=bench.train):
        fit = bench.fit()
    first = bench.predict(fit).copy()
    require_same(first, bench.predict(fit), "two predictions in a row", "predict() must not change its state.")
    alone = bench.predict(fit, bench.test.views[VIEW].data[:1])
    cause = "Each row's output must depend on that row alone."
    require_same(first, np.vstack([alone, first[1:]]), "a row's outputs alone and among others", cause)


def save_and_load(case: Case) -> None:
    (bench, fit), other = _fitted(case), _Bench(case)
    outputs, loaded = bench.predict(fit), replace(fit, state=saved_and_loaded(fit.state, case.registry))
    cause = "Only Fit.state is saved. Keep nothing on `self`."
    try:
        again = other.predict(loaded)
    except AttributeError as error:
        raise AssertionError(f"after loading, {error}. {cause}") from error
    require_same(outputs, again, "the outputs before saving and after loading", cause)


def repeatability(case: Case) -> None:
    (bench, fit), other = _fitted(case), _Bench(case)
    first, second = bench.predict(fit), other.predict(other.fit())
    require_same(first, second, "two fits with one seed", "Draw every random number from context.seed.")


CHECKS = (
    shape_and_finiteness,
    learning,
    held_out_outputs,
    criteria,
    weights,
    large_matrices,
    inputs_untouched,
    save_and_load,
    repeatability,
    promise,
)
