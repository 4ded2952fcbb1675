"""The candidates of a search, derived from the plugins' declarations, each with its promise."""

import itertools
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from automlk.errors import InputError
from automlk.model.binding import criteria_for, no_such_criterion
from automlk.model.fitting import too_large
from automlk.plugin import AGNOSTIC, Candidate, Examples, Join, Learner
from automlk.plugin.component import kinds
from automlk.plugin.gram import most_exact_rows
from automlk.plugin.registry import Registry
from automlk.study.offers import Market, Offer, Request, parse_request
from automlk.study.plan import Plan
from automlk.study.routes import Route, routes_for

_MOST_CANDIDATES = 500
_JOINED_ROUTES = 12
# A blend gets most of what a sum of kernels on one view would, and one view rarely beats all of them.
_PROMISE_OF_PAIR = 0.15
_PROMISE_OF_ONE_VIEW = 0.4


def parts_of(candidate: Candidate) -> dict[str, str]:
    """The three categorical parameters that Optuna sees. Options stand behind their plugin's name."""
    kernels = ", ".join(str(branch.kernel) for branch in candidate.branches)
    return {
        "preprocessing": ", ".join(" · ".join([branch.view, *map(str, branch.steps)]) for branch in candidate.branches),
        "kernel": f"{candidate.join}({kernels})" if candidate.join else kernels,
        "learner": str(candidate.learner),
    }


@dataclass(frozen=True, eq=False)
class Entry:
    candidate: Candidate
    promise: float
    parts: dict[str, str]


@dataclass(frozen=True, eq=False)
class Space:
    #: The most promising first.
    entries: list[Entry]
    #: For each part, how much each use lowers the promise of other candidates that share it.
    fatigue: dict[str, float]

    def choices(self) -> dict[str, list[str]]:
        return {part: sorted({entry.parts[part] for entry in self.entries}) for part in self.fatigue}

    def prospects(self, tried: Iterable[Candidate]) -> list[tuple[Entry, float]]:
        """The untried entries, each with its promise discounted for what it shares with the tried ones."""
        tried_parts = [parts_of(candidate) for candidate in tried]
        uses = Counter(item for parts in tried_parts for item in parts.items())
        return [
            (
                entry,
                entry.promise
                / math.prod(1 + self.fatigue[part] * uses[part, name] for part, name in entry.parts.items()),
            )
            for entry in self.entries
            if entry.parts not in tried_parts
        ]


def derive_space(examples: Examples, all_rows: int, plan: Plan, registry: Registry) -> Space:
    """The space for these rows, whose winners will be fitted on `all_rows`."""
    preprocessors, kernels, learners = (
        [parse_request(role, words, registry) for words in names]
        for role, names in (("preprocessor", plan.preprocessors), ("kernel", plan.kernels), ("learner", plan.learners))
    )
    markets = {name: Market(registry, examples, view, plan.track) for name, view in examples.views.items()}
    routes = {name: routes_for(name, market, preprocessors, kernels) for name, market in markets.items()}
    for name, view in examples.views.items():
        if not routes[name]:
            raise InputError(
                f"No kernel can take {name!r}, of the kind {view.kind!r}. Install or give a plugin that does."
            )

    market = next(iter(markets.values()))
    asked_joins = [offer for offer in market.asked("kernel", kernels) if isinstance(offer.component, Join)]
    joins = asked_joins or [offer for offer in market.unasked("kernel") if isinstance(offer.component, Join)]
    if plan.strict:
        answered = {words for found in routes.values() for route in found for words in route.answers}
        answered |= {offer.asked_as or "" for offer in asked_joins}
        for role, requests in (("preprocessor", preprocessors), ("kernel", kernels)):
            for request in requests:
                if request.words not in answered:
                    raise _unusable(role, request, market)

    machines = _learners(market, learners, plan, all_rows)
    # Kernels that are named are wanted as they are, not summed with each other.
    designs = _designs(routes, joins, only_joined=bool(asked_joins), pairs=bool(asked_joins or not kernels))
    ranked = sorted(itertools.product(designs, machines), key=lambda pair: -round(pair[0][2] * pair[1].promise, 9))
    entries, seen = [], set[str]()
    for rank, ((chosen, join, promise), learner) in enumerate(ranked):
        specs = [learner.spec, *(spec for route in chosen for spec in (*route.branch.steps, route.branch.kernel))]
        names = (
            {spec.name for spec in specs} | {learner.asked_as or ""} | {w for route in chosen for w in route.answers}
        )
        if rank < _MOST_CANDIDATES or not names <= seen:
            candidate = Candidate(
                tuple(route.branch for route in chosen), learner.spec, join.spec if join else None, plan.criterion
            )
            entries.append(Entry(candidate, promise * learner.promise, parts_of(candidate)))
        seen |= names
    # Everything that the user named should be tried before anything is tried twice.
    fatigue = {"preprocessing": 0.15, "kernel": 3.0 if kernels else 0.1, "learner": 3.0 if learners else 0.02}
    return Space(entries, fatigue)


def _designs(
    routes: dict[str, list[Route]], joins: list[Offer], only_joined: bool, pairs: bool
) -> list[tuple[tuple[Route, ...], Offer | None, float]]:
    """The candidates without their learners: (routes, join, promise)."""
    best = {view: found[0].promise for view, found in routes.items()}
    joinable = [[route for route in found if not route.changes_rows][:_JOINED_ROUTES] for found in routes.values()]
    several = len(routes) > 1
    if several:
        longest = max(map(len, joinable)) if all(joinable) else 0
        teams = [tuple(found[rank % len(found)] for found in joinable) for rank in range(longest)]
    else:
        teams = list(itertools.combinations(joinable[0][:5], 2)) if pairs else []
    designs: list[tuple[tuple[Route, ...], Offer | None, float]] = []
    for team, join in itertools.product(teams, joins):
        mean = math.prod(route.promise / best[route.branch.view] for route in team) ** (1 / len(team))
        designs.append((team, join, mean * join.promise * (1 if several else _PROMISE_OF_PAIR)))
    if only_joined and not designs:
        raise InputError(f"The kernel {joins[0].spec.name} joins two or more kernels. Name more, or leave it out.")
    if not only_joined:
        # Where the user named something, a view on its own must be one that uses it.
        wanted = any(route.answers for found in routes.values() for route in found)
        designs += [
            ((route,), None, route.promise / best[view] * (_PROMISE_OF_ONE_VIEW if several else 1))
            for view, found in routes.items()
            for route in found
            if route.answers or not wanted
        ]
    return designs


def _learners(market: Market, requests: list[Request], plan: Plan, all_rows: int) -> list[Offer]:
    task, is_large = market.examples.task, all_rows > most_exact_rows()
    is_weighted = market.examples.weights is not None
    for request in requests:
        learner = market.registry.get("learner", request.name)
        if not market.allows(learner):
            raise _unusable("learner", request, market)
        if is_large and not learner.scalable:
            raise too_large(learner, all_rows)
        _require_options_suit(learner.with_options(**request.options), market.examples)
        if is_weighted and not learner.weighted:
            raise InputError(f"The learner {learner.name} does not take weights. Choose another or give none.")
    if requests:
        return [
            offer for request in requests for offer in _with_criterion(market.asked("learner", [request]), task, plan)
        ]

    every = market.asked("learner", [Request("any", name, {}) for name in sorted(market.registry.plugins["learner"])])
    criteria = {name for offer in every for name in criteria_for(offer.component, task)}
    if plan.criterion is not None and plan.criterion not in criteria:
        raise InputError(
            f"No learner has the criterion {plan.criterion!r} for {task}. Choose from: {', '.join(sorted(criteria))}."
        )
    for offers in (market.unasked("learner"), every):
        usable = [
            offer
            for offer in offers
            if (offer.component.scalable or not is_large)
            and (offer.component.weighted or not is_weighted)
            and (plan.criterion is None or plan.criterion in criteria_for(offer.component, task))
        ]
        if usable:
            return usable
    raise (
        too_large(every[0].component, all_rows)
        if every and is_large
        else InputError(f"No learner suits this {task} problem.")
    )


def _require_options_suit(learner: Learner, examples: Examples) -> None:
    try:
        learner.parameters(examples)
    except InputError:
        raise
    except Exception:  # Any other fault is recorded when its trial fails.
        return


def _with_criterion(variants: list[Offer], task: str, plan: Plan) -> list[Offer]:
    """Those variants of one learner that have the criterion: its options may decide which it has."""
    available = [criteria_for(offer.component, task) for offer in variants]
    usable = [offer for offer, own in zip(variants, available, strict=True) if own and plan.criterion in (None, *own)]
    if not usable:
        names = dict.fromkeys(name for own in available for name in own)
        raise no_such_criterion(variants[0].asked_as or "", plan.criterion, task, names)
    return usable


def _unusable(role: str, request: Request, market: Market) -> InputError:
    component = market.registry.get(role, request.name)
    if market.examples.task not in component.tasks:
        why = f"is for {' and '.join(component.tasks)}, and the task is {market.examples.task}"
    elif component.prior and market.track == AGNOSTIC:
        why = "embodies prior knowledge, so it needs the prior track"
    else:
        present = ", ".join(sorted({view.kind for view in market.examples.views.values()}))
        why = f"takes {' or '.join(kinds(component.accepts))}, which this search cannot make from {present}"
    return InputError(f"The {role} {request.words} {why}.")
