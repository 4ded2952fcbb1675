"""Which candidates to try next. A pure function of the finished trials, so a resume changes nothing."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np

from automlk.evaluation.metrics import Metric
from automlk.model.fitting import FEW_PARAMETERS
from automlk.plugin import Candidate
from automlk.study.space import Entry, Space, parts_of
from automlk.study.trial import Trial

if TYPE_CHECKING:
    import optuna

#: The first batch goes by promise alone. Batches have fixed sizes, so the number of workers changes nothing.
FIRST_BATCH = 8
BATCH = 4
_DRAWS = 24
# A kernel with many parameters is tuned again for each fold, so another trial of it must promise this much more.
_COST_OF_MANY_PARAMETERS = 2.0
# The same kernel and learner after other preprocessing add little to a blend.
_COST_OF_REPEAT = 1.6


def next_batch(space: Space, trials: Sequence[Trial], metric: Metric, seed: int) -> list[Candidate]:
    """What is left of the batch that the next trial belongs to."""
    earlier = earlier_batches(trials)
    weight = _weights(space, earlier, metric, seed) if earlier else lambda entry: 1.0
    chosen = [trial.candidate for trial in trials]
    while len(chosen) < len(earlier) + (BATCH if earlier else FIRST_BATCH) and (prospects := space.prospects(chosen)):
        chosen.append(max(prospects, key=lambda pair: round(pair[1] * weight(pair[0]), 9))[0].candidate)
    return chosen[len(trials) :]


def earlier_batches(trials: Sequence[Trial]) -> Sequence[Trial]:
    """All that the next trial may depend on."""
    return trials[: 0 if len(trials) < FIRST_BATCH else len(trials) - (len(trials) - FIRST_BATCH) % BATCH]


def _weights(space: Space, trials: Sequence[Trial], metric: Metric, seed: int) -> Callable[[Entry], float]:
    """What the finished trials add to an entry's promise. A part that is untried has the mean favour of the tried."""
    favour, tried = _favour(space, trials, metric, seed), [parts_of(trial.candidate) for trial in trials]
    names = {part: {parts[part] for parts in tried} for part in space.fatigue}
    machines = {(parts["kernel"], parts["learner"]) for parts in tried}
    dear = {
        parts["kernel"]
        for parts, trial in zip(tried, trials, strict=True)
        if sum(map(np.size, trial.values.values())) > FEW_PARAMETERS
    }

    def weight(entry: Entry) -> float:
        shares = (
            favour[part, name] / _DRAWS if name in names[part] else 1 / len(names[part])
            for part, name in entry.parts.items()
        )
        kernel, learner = entry.parts["kernel"], entry.parts["learner"]
        cost = (_COST_OF_MANY_PARAMETERS if kernel in dear else 1) * (
            _COST_OF_REPEAT if (kernel, learner) in machines else 1
        )
        return (1 + sum(shares)) / cost

    return weight


def _favour(space: Space, trials: Sequence[Trial], metric: Metric, seed: int) -> Counter[tuple[str, str]]:
    """How often TPE asks for each preprocessing, kernel and learner.

    Most combinations of the three do not exist, so TPE's draws weigh the candidates that do.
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
