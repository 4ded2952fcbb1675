"""Which candidates to try next. A pure function of the finished trials, so a resume changes nothing."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from automlk.evaluation.metrics import Metric
from automlk.plugin import Candidate
from automlk.study.space import Space, parts_of
from automlk.study.trial import Trial

if TYPE_CHECKING:
    import optuna

#: The first batch goes by promise alone. Batches have fixed sizes, so the number of workers changes nothing.
FIRST_BATCH = 8
BATCH = 4
_DRAWS = 24


def next_batch(space: Space, trials: Sequence[Trial], metric: Metric, seed: int) -> list[Candidate]:
    """What is left of the batch that the next trial belongs to."""
    start = 0 if len(trials) < FIRST_BATCH else len(trials) - (len(trials) - FIRST_BATCH) % BATCH
    earlier = trials[:start]
    favour = _favour(space, earlier, metric, seed) if earlier else Counter()
    chosen = [trial.candidate for trial in trials]
    while len(chosen) < start + (BATCH if earlier else FIRST_BATCH) and (prospects := space.prospects(chosen)):
        weighed = [
            (promise * (1 + sum(favour[item] for item in entry.parts.items()) / _DRAWS), entry)
            for entry, promise in prospects
        ]
        chosen.append(max(weighed, key=lambda pair: round(pair[0], 9))[1].candidate)
    return chosen[len(trials) :]


def _favour(space: Space, trials: Sequence[Trial], metric: Metric, seed: int) -> Counter[tuple[str, str]]:
    """How often TPE asks for each preprocessing, kernel and learner.

    Most combinations of the three do not exist, so TPE's draws weigh the candidates that do. Only parts that have been
    tried count: for the others TPE knows less than their promise does.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    tried = [parts_of(trial.candidate) for trial in trials]
    choices = {part: sorted({parts[part] for parts in tried}) for part in space.fatigue}
    sampler = optuna.samplers.TPESampler(
        n_startup_trials=0, n_ei_candidates=3, constant_liar=False, seed=(seed * 1009 + len(trials)) % 2**32
    )
    study = optuna.create_study(direction=direction(metric), sampler=sampler)
    study.add_trials([as_optuna_trial(trial, choices) for trial in trials])
    return Counter(item for _ in range(_DRAWS) for item in study.ask(_distributions(choices)).params.items())


def direction(metric: Metric) -> Literal["minimize", "maximize"]:
    return "maximize" if metric.higher_is_better else "minimize"


def _distributions(choices: dict[str, list[str]]) -> "dict[str, optuna.distributions.BaseDistribution]":
    import optuna

    return {part: optuna.distributions.CategoricalDistribution(names) for part, names in choices.items()}


def as_optuna_trial(trial: Trial, choices: dict[str, list[str]]) -> "optuna.trial.FrozenTrial":
    """A trial without a score is told as pruned: TPE ignores failed ones, and would be drawn to them as unexplored."""
    import optuna

    params = {part: name for part, name in parts_of(trial.candidate).items() if name in choices[part]}
    return optuna.trial.create_trial(
        state=optuna.trial.TrialState.PRUNED if trial.score is None else optuna.trial.TrialState.COMPLETE,
        value=trial.score,
        params=params,
        distributions=_distributions({part: choices[part] for part in params}),
    )
