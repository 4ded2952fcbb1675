"""The plugins, with their options, that a search may use on one view, and how promising each is."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from automlk.errors import InputError, unknown_name
from automlk.plugin import AGNOSTIC, Examples, Join, Kernel, Spec, View, Wrapper
from automlk.plugin.component import Component
from automlk.plugin.registry import Registry

_MOST_VARIANTS = 24


@dataclass(frozen=True, eq=False)
class Offer:
    spec: Spec
    component: Any
    promise: float
    #: The user's words that asked for it, if any did.
    asked_as: str | None = None


@dataclass(frozen=True)
class Request:
    """A name from the user, resolved."""

    words: str
    name: str
    options: Mapping[str, Any]
    #: For `WRAPPER-KERNEL`, the kernel.
    inner: str | None = None


def parse_request(role: str, words: str, registry: Registry) -> Request:
    """Read `NAME` or `NAME:OPTION=VALUE,...`."""
    name, _, listed = words.strip().partition(":")
    options = {}
    for item in filter(None, listed.split(",")):
        option, equals, value = (part.strip() for part in item.partition("="))
        if not equals or not value:
            raise InputError(f"Write options as NAME:OPTION=VALUE, not as {words!r}.")
        options[option] = _literal(value)
    known = {name: (name, None) for name in registry.plugins[role]}
    wrapped = {f"{outer.name}-{inner.name}": (outer.name, inner.name) for outer, inner in _wrappings(registry)}
    names: dict[str, tuple[str, str | None]] = {**wrapped, **known} if role == "kernel" else {**known}
    name = name if name in names else name.lower().replace("_", "-")
    if name not in names:
        if any(name in (failure.name, failure.package) for failure in registry.failures):
            registry.get(role, name)
        raise unknown_name(role, words.partition(":")[0], names)
    outer, inner = names[name]
    choices = {
        key: values
        for part in filter(None, (outer, inner))
        for key, values in registry.get(role, part).choices().items()
    }
    for option, value in options.items():
        if option not in choices:
            raise unknown_name(f"option of {name} called", option, choices)
        # A number may be any number; a word must be one that the plugin lists.
        takes_numbers = not all(isinstance(choice, (str, bool)) for choice in choices[option])
        if value not in choices[option] and (
            isinstance(value, str) or not (takes_numbers or len(choices[option]) == 1)
        ):
            raise unknown_name(f"{option} of {name} called", str(value), map(str, choices[option]))
    return Request(words, outer, options, inner)


def _literal(text: str) -> Any:
    try:
        value = json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text
    return value if isinstance(value, (int, float)) else text


def _wrappings(registry: Registry) -> list[tuple[Wrapper, Kernel]]:
    kernels = registry.all("kernel")
    leaves = [kernel for kernel in kernels if not isinstance(kernel, (Wrapper, Join))]
    return [(outer, inner) for outer in kernels if isinstance(outer, Wrapper) for inner in leaves if outer.wraps(inner)]


@dataclass(frozen=True)
class Market:
    """Everything that the task and track allow on the raw view `view`."""

    registry: Registry
    examples: Examples
    view: View
    track: str

    def allows(self, component: Component) -> bool:
        return self.examples.task in component.tasks and not (component.prior and self.track == AGNOSTIC)

    def unasked(self, role: str) -> list[Offer]:
        """The offers that join a search by themselves."""
        requests = [Request("", name, {}) for name in sorted(self.registry.plugins[role])]
        return [offer for request in requests for offer in self._offers(role, request) if offer.promise > 0]

    def asked(self, role: str, requests: list[Request]) -> list[Offer]:
        return [offer for request in requests for offer in self._offers(role, request)]

    def _offers(self, role: str, request: Request) -> Iterator[Offer]:
        component = self.registry.get(role, request.name)
        if not self.allows(component):
            return
        inners: list[tuple[Spec | None, float]] = [(None, 1.0)]
        if isinstance(component, Wrapper):
            wrapped = [inner for outer, inner in _wrappings(self.registry) if outer is component and self.allows(inner)]
            inners = [
                (spec, factor * (1.0 if request.inner else self._promise(inner.with_options(**spec.options))))
                for inner in wrapped
                if request.inner in (None, inner.name)
                for spec, factor in _variants(inner, request.options)
            ]
        for (outer, factor), (inner_spec, inner_factor) in itertools.product(
            _variants(component, request.options), inners
        ):
            spec = Spec(outer.name, outer.options, inner_spec)
            built = self.registry.build(role, spec)
            promise = 1.0 if request.words else self._promise(built)
            yield Offer(spec, built, promise * factor * inner_factor, request.words or None)

    def _promise(self, component: Component) -> float:
        try:
            promise = float(component.promise(self.examples, self.view))
        except Exception:
            # A plugin this faulty should fail as a trial, where its cause is recorded, and not end the search here.
            return 1.0
        return promise if math.isfinite(promise) else 1.0


def _variants(component: Component, pinned: Mapping[str, Any]) -> list[tuple[Spec, float]]:
    """The combinations of options, likeliest first. Each step down a list of choices lowers the promise."""
    choices = component.choices()
    variants = [(dict[str, Any](), 1.0)]
    for option, values in choices.items():
        ranked = [(pinned[option], 0)] if option in pinned else [(value, rank) for rank, value in enumerate(values)]
        variants = [
            (options if value == values[0] else {**options, option: value}, factor / (1 + rank))
            for options, factor in variants
            for value, rank in ranked
        ]
        variants = sorted(variants, key=lambda variant: -variant[1])[:_MOST_VARIANTS]
    return [(Spec(component.name, options), factor) for options, factor in variants]
