"""The ways from a raw view, through preprocessors, to a kernel, derived from what each plugin accepts and gives."""

import math
from dataclasses import dataclass

from automlk.plugin import Branch, Join
from automlk.plugin.component import kinds
from automlk.study.offers import Market, Offer, Request

_MOST_STEPS = 3
_MOST_CHAINS = 30
# What each step asked for by name adds, so that a chain with all of them comes first.
_ASKED_BONUS = 4.0

Chain = tuple[Offer, ...]


@dataclass(frozen=True, eq=False)
class Route:
    branch: Branch
    promise: float
    changes_rows: bool
    #: The user's words that it answers.
    answers: frozenset[str]


def routes_for(view: str, market: Market, preprocessors: list[Request], kernels: list[Request]) -> list[Route]:
    """Every route, the most promising first. Requests that nothing on this view can use leave it unconstrained."""
    free_steps, free_kernels = market.unasked("preprocessor"), market.unasked("kernel")
    asked_steps, asked_kernels = market.asked("preprocessor", preprocessors), market.asked("kernel", kernels)
    free_chains = _chains(market.view.kind, free_steps, [])
    asked_chains = _chains(market.view.kind, free_steps, asked_steps) if asked_steps else []
    for chains, offers in (
        (asked_chains, asked_kernels),
        (asked_chains, free_kernels),
        (free_chains, asked_kernels),
        (free_chains, free_kernels),
    ):
        routes = [
            _route(view, chain, kernel)
            for chain in chains
            for kernel in offers
            if not isinstance(kernel.component, Join)
            and _kind_after(market.view.kind, chain) in kinds(kernel.component.accepts)
        ]
        if routes:
            return sorted(routes, key=lambda route: -route.promise)
    return []


def _route(view: str, chain: Chain, kernel: Offer) -> Route:
    return Route(
        Branch(view, tuple(step.spec for step in chain), kernel.spec),
        _promise(chain) * kernel.promise,
        any(step.component.changes_rows for step in chain),
        frozenset(offer.asked_as for offer in (*chain, kernel) if offer.asked_as),
    )


def _kind_after(raw: str, chain: Chain) -> str:
    return chain[-1].component.gives if chain else raw


def _promise(chain: Chain) -> float:
    return math.prod(step.promise * (_ASKED_BONUS if step.asked_as else 1) for step in chain)


def _chains(raw: str, free: list[Offer], asked: list[Offer]) -> list[Chain]:
    """With steps asked for, a chain has at least one of them, and others only to change a kind that they do not."""
    converted = {kind for step in asked for kind in kinds(step.component.accepts) if kind != step.component.gives}

    def next_steps(chain: Chain) -> list[Offer]:
        kind = _kind_after(raw, chain)
        bridges = [step for step in free if step.component.gives != kind and kind not in converted]
        steps = asked + bridges if asked else free
        return [step for step in steps if kind in kinds(step.component.accepts) and _may_follow(chain, step, raw)]

    chains: list[Chain] = [()]
    level = chains[:]
    for _ in range(_MOST_STEPS):
        longer = [(*chain, step) for chain in level for step in next_steps(chain)]
        longer.sort(key=lambda chain: (-round(_promise(chain), 9), [-step.promise for step in chain]))
        level = _leading(longer, raw)
        chains += level
    # The same steps in another order are rarely another idea.
    distinct = set({frozenset(str(step.spec) for step in chain): chain for chain in reversed(chains)}.values())
    ranked = sorted((chain for chain in chains if chain in distinct), key=lambda chain: -_promise(chain))
    return _leading([chain for chain in ranked if not asked or any(step.asked_as for step in chain)], raw)


def _leading(ranked: list[Chain], raw: str) -> list[Chain]:
    """The first chains and, however unpromising, the first with each plugin and the first that ends in each kind."""
    firsts = {
        key: chain for chain in reversed(ranked) for key in [_kind_after(raw, chain), *(s.spec.name for s in chain)]
    }
    kept = set(firsts.values())
    return [chain for rank, chain in enumerate(ranked) if rank < _MOST_CHAINS or chain in kept]


def _may_follow(chain: Chain, step: Offer, raw: str) -> bool:
    """No plugin twice, no return to an earlier kind, and not two that make the same conversion."""
    new = step.component
    earlier_kinds = {_kind_after(raw, chain[:length]) for length in range(len(chain))} - {_kind_after(raw, chain)}
    sources = set(kinds(new.accepts)) - {new.gives}
    return new.gives not in earlier_kinds and not any(
        old.name == new.name or (old.gives == new.gives and sources & set(kinds(old.accepts)))
        for old in (earlier.component for earlier in chain)
    )
