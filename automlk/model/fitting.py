"""Fitting one candidate: train its steps, tune it, fit it, and get outputs that no label of their own has touched."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from automlk.errors import InputError
from automlk.evaluation.splits import subsample
from automlk.model.binding import bind, choose_criterion
from automlk.model.features import FeatureCache, train_steps
from automlk.model.pipeline import Pipeline, apply_steps, open_rows, with_decided
from automlk.numerics.products import Array
from automlk.plugin import Candidate, Context, Examples, Fit, Fitted, Gram, Kernel, Learner, Parameter, Values
from automlk.plugin.examples import stack_examples
from automlk.plugin.gram import most_exact_rows
from automlk.plugin.learner import out_of_fold
from automlk.plugin.parameters import start_values, under_prefix
from automlk.plugin.registry import Registry
from automlk.tuning.coordinates import Coordinates, tunable
from automlk.tuning.deadline import NEVER, Deadline
from automlk.tuning.objective import Objective, declared_parameters
from automlk.tuning.optimiser import SHIFTS, minimise

# With more tuned numbers than this, leave-one-out is too optimistic to rank by.
FEW_PARAMETERS = 5
# Tuning costs rows³ for each of many steps, and more rows than this move the optimum little.
_TUNING_ROWS = 2500


@dataclass(frozen=True, eq=False)
class FittedCandidate:
    pipeline: Pipeline
    #: (n, k) for the training rows.
    held_out: Array
    #: The tuned parameters.
    values: dict[str, Any]
    #: For a few of them, how far each is from its start, in free coordinates.
    moves: dict[str, float]
    criterion: str
    curve: list[float]
    notices: list[str]
    #: The time of the last fit alone, from which that of a larger one is foreseen.
    fit_seconds: float


class FitContext(Context):
    def __init__(self, registry: Registry, seed: int, deadline: Deadline) -> None:
        super().__init__(seed)
        self.registry, self.deadline = registry, deadline

    def check_deadline(self) -> None:
        self.deadline.check()

    def fit(self, candidate: Candidate, examples: Examples) -> tuple[Fitted, Array]:
        fitted = fit_candidate(candidate, examples, self.registry, seed=self.seed, deadline=self.deadline, rank=False)
        return fitted.pipeline, fitted.held_out


def fit_candidate(
    candidate: Candidate,
    examples: Examples,
    registry: Registry,
    *,
    seed: int = 0,
    deadline: Deadline = NEVER,
    cache: FeatureCache | None = None,
    values: Values | None = None,
    moves: Mapping[str, float] | None = None,
    rank: bool = True,
) -> FittedCandidate:
    """Tune and fit. `values` from an earlier fit take the place of tuning if they suit these rows.

    Tuning begins at the `moves` of a related fit.
    With `rank`, the held-out outputs are fit for ranking candidates: see `_Fitter.blind_outputs`.
    """
    examples = replace(examples, origin=np.arange(len(examples)))
    if examples.weights is not None and not examples.weights.all():
        raise InputError("Rows of weight 0 must be left out before fitting.")
    fitter = _Fitter(candidate, registry, seed, deadline, moves or {})
    context, cache = fitter.context(), cache or FeatureCache()
    steps, prepared = train_steps(candidate, examples, registry, context, cache)
    tuned = fitter.tune(prepared, values)

    started = deadline.clock()
    fit, held_out, certainty = fitter.fit(prepared, tuned.values, context)
    fit_seconds = deadline.clock() - started
    rows = _open(prepared)
    support = rows if fit.support is None else rows[np.asarray(fit.support)]
    support = replace(support.unlabelled(), origin=support.origin, decided=None)
    pipeline = Pipeline(
        candidate, steps, fitter.kernel, fitter.learner, tuned.values, fit.state, support, held_out.shape[1], certainty
    )
    reach, is_flat = _look_around(pipeline, rows, examples.groups)

    uses_labels = any(step.preprocessor.uses_labels for chain in steps for step in chain)
    if rank and examples.y is not None and (uses_labels or tuned.is_many):
        held_out = fitter.blind_outputs(examples, prepared, tuned, uses_labels, cache)
    if len(held_out) != len(examples) or not np.isfinite(held_out).all():
        raise ValueError("the held-out outputs are not one finite row for each training row")
    notices = context.notices + [
        f"{name} ended on a bound, which matters only if the score is poor." for name in tuned.on_bounds
    ]
    if is_flat:
        notices.append("The kernel matrix is nearly the identity, so most predictions will be alike.")
    criterion = choose_criterion(fitter.learner, examples.task, candidate.criterion).name
    return FittedCandidate(
        replace(pipeline, reach=reach),
        held_out,
        tuned.tuned_values,
        tuned.moves,
        criterion,
        tuned.curve,
        notices,
        fit_seconds,
    )


@dataclass(frozen=True, eq=False)
class _Tuned:
    parameters: Mapping[str, Parameter]
    values: dict[str, Any]
    curve: list[float] = field(default_factory=list)
    on_bounds: list[str] = field(default_factory=list)

    @property
    def tuned_values(self) -> dict[str, Any]:
        return {name: self.values[name] for name in tunable(self.parameters)}

    @property
    def moves(self) -> dict[str, float]:
        return {} if self.is_many else Coordinates(self.parameters).moves(self.values)

    @property
    def is_many(self) -> bool:
        return len(Coordinates(self.parameters)) > FEW_PARAMETERS


class _Fitter:
    def __init__(
        self, candidate: Candidate, registry: Registry, seed: int, deadline: Deadline, moves: Mapping[str, float]
    ) -> None:
        self.moves = moves
        self.candidate, self.registry, self.seed, self.deadline = candidate, registry, seed, deadline
        self.learner: Learner = registry.build("learner", candidate.learner)
        self.kernel: Kernel = bind(
            [registry.build("kernel", branch.kernel) for branch in candidate.branches],
            registry.build("kernel", candidate.join) if candidate.join else None,
        )

    def context(self) -> FitContext:
        return FitContext(self.registry, self.seed, self.deadline)

    def tune(self, prepared: Examples, known: Values | None, only: Array | None = None) -> _Tuned:
        """Tune on the open rows, or on those that came from the training rows `only`."""
        rows = _open(prepared)
        if rows.weights is not None and not self.learner.weighted:
            raise InputError(f"The learner {self.learner.name} does not take weights. Choose another or give none.")
        if len(rows) > most_exact_rows() and not self.learner.scalable:
            raise too_large(self.learner, len(rows))
        criterion = choose_criterion(self.learner, rows.task, self.candidate.criterion)
        parameters = declared_parameters(self.kernel, self.learner, rows)
        if only is not None or len(rows) > _TUNING_ROWS:
            rows = rows if only is None else rows[np.isin(_origin(rows), only)]
            rows = rows[subsample(rows, _TUNING_ROWS, self.seed)]
            # What a kernel fixes from its data must come from the rows that it is prepared on.
            parameters = declared_parameters(self.kernel, self.learner, rows)
        if known is not None and _suit(known, parameters):
            return _Tuned(parameters, start_values(parameters) | {name: _as_value(known[name]) for name in known})

        coordinates = Coordinates(parameters)
        objective = Objective(self.kernel, self.learner, criterion, rows, coordinates, self.context())
        minimum = minimise(objective, coordinates.moved(self.moves), self.deadline)
        return _Tuned(parameters, coordinates.values(minimum.x), minimum.curve, coordinates.on_bounds(minimum.x))

    def fit(self, prepared: Examples, values: Values, context: Context) -> tuple[Fit, Array, float]:
        """The learner's fit, the held-out outputs of the original rows, and the output for decided rows."""
        self.deadline.check()
        rows = _open(prepared)
        gram = Gram(self.kernel, under_prefix("kernel", values), rows, rows)
        fit, p = self._first_fit(under_prefix("learner", values), gram, rows, context)
        outputs = out_of_fold(self.learner, p, gram.matrix(), rows, context) if fit.held_out is None else fit.held_out
        outputs = np.asarray(outputs, np.float64).reshape(len(rows), -1)
        certainty = max(1.0, float(np.quantile(np.abs(outputs), 0.99)))
        _, originals = np.unique(_origin(prepared), return_index=True)
        return fit, with_decided(outputs, prepared, certainty)[originals], certainty

    def _first_fit(self, p: Values, gram: Gram, rows: Examples, context: Context) -> tuple[Fit, Values]:
        """Values tuned on fewer rows can fail on more, as negative eigenvalues grow. Then the nearest serve."""
        try:
            return self.learner.fit(p, gram, rows, context), p
        except np.linalg.LinAlgError:
            coordinates = Coordinates(self.learner.parameters(rows))
            for shift in SHIFTS if len(coordinates) else ():
                self.deadline.check()
                moved = coordinates.values(np.clip(coordinates.vector(p) + shift, coordinates.low, coordinates.high))
                with suppress(np.linalg.LinAlgError):
                    fit = self.learner.fit(moved, gram, rows, context)
                    context.notify("The tuned values could not be fitted on all rows, so the learner's were moved.")
                    return fit, moved
            raise

    def blind_outputs(
        self, examples: Examples, prepared: Examples, tuned: _Tuned, uses_labels: bool, cache: FeatureCache
    ) -> Array:
        """Held-out outputs (n, k) from steps and parameters that never saw the row's own label.

        For each fold, steps that use labels are trained, and many parameters are tuned, on the other folds. The
        learner is then fitted on all rows, so that the fold's outputs are leave-one-out like any candidate's.
        """
        count = 4 if len(examples) <= 1000 else 3 if len(examples) <= 2500 else 2
        outputs, order = [], []
        for number, (train, held) in enumerate(examples.folds(max(count, 3) if uses_labels else count, self.seed)):
            if uses_labels:
                steps, seen = train_steps(
                    self.candidate, examples[train], self.registry, self.context(), cache.of_part(f"fold {number}")
                )
                unseen = apply_steps(self.candidate, steps, examples[held].unlabelled())
                prepared = stack_examples(seen, replace(examples[held], views=unseen.views, decided=unseen.decided))
            values = self.tune(prepared, None if tuned.is_many else tuned.tuned_values, only=train).values
            outputs.append(self.fit(prepared, values, self.context())[1][held])
            order.append(held)
        return np.concatenate(outputs)[np.argsort(np.concatenate(order))]


def too_large(learner: Learner, rows: int) -> InputError:
    return InputError(
        f"The learner {learner.name} needs the whole kernel matrix, which for {rows:,} rows takes "
        f"{rows**2 * 8 / 1e9:.1f} GB a copy. The limit here is {most_exact_rows():,} rows. "
        "Use fewer rows, or leave the choice of learner to the search."
    )


def _origin(prepared: Examples) -> Array:
    assert prepared.origin is not None
    return prepared.origin


def _open(prepared: Examples) -> Examples:
    return prepared if prepared.decided is None else prepared[open_rows(prepared)]


def _as_value(value: Any) -> Any:
    return np.asarray(value, np.float64) if np.ndim(value) else float(value)


def _suit(known: Values, parameters: Mapping[str, Parameter]) -> bool:
    shapes = {name: np.shape(parameter.start) for name, parameter in tunable(parameters).items()}
    return shapes == {name: np.shape(value) for name, value in known.items()}


def _look_around(pipeline: Pipeline, rows: Examples, groups: Array | None) -> tuple[float, bool]:
    """The squared distance within which 99% of training rows have a distinct neighbour, and whether K ≈ I."""
    sample = rows[:: -(-len(rows) // 300)]
    gram = pipeline.gram(sample, pipeline.landmarks)
    K, D, own = gram.keep(), gram.squared_distances(), gram.diagonals[0]
    mine, theirs = _origin(sample), _origin(pipeline.landmarks)
    if groups is not None:
        mine, theirs = groups[mine], groups[theirs]
    distinct = (mine[:, None] != theirs) & (np.abs(D) > 1e-9 * np.abs(own).mean())
    nearest = D.min(axis=1, where=distinct, initial=np.inf)
    if not np.isfinite(nearest).any():
        return 1e-9, False
    is_flat = np.median(np.abs(K).max(axis=1, where=distinct, initial=0)) < 1e-3 * np.abs(own).mean()
    return float(np.quantile(nearest[np.isfinite(nearest)], 0.99)), bool(is_flat)
