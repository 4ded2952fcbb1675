"""One variant of a plugin on one sample."""

import copy
import math
from dataclasses import dataclass
from typing import Any

from automlk.plugin import Array, DistanceKernel, Examples, Join, Spec, Wrapper
from automlk.plugin.component import Component
from automlk.plugin.registry import Registry
from automlk.testing.comparing import require
from automlk.testing.samples import VIEW, Sample


class Reference(DistanceKernel):
    """k = (1 + r²)⁻², for the checks of plugins that need a kernel to work on."""

    name = "reference"

    def profile(self, s: Array) -> Array:
        return (1 + s) ** -2


@dataclass(frozen=True, eq=False)
class Case:
    registry: Registry
    role: str
    spec: Spec
    sample: Sample
    #: Whether this is the case on which a plugin is timed.
    leading: bool = False

    def __str__(self) -> str:
        return f"{self.role} {self.spec}, on {self.sample.title}"

    def build(self) -> Any:
        """A copy of the plugin that has seen no data."""
        built = self.registry.build(self.role, self.spec)
        try:
            return copy.deepcopy(built)
        except TypeError:  # It holds a lock or a handle.
            return built

    def examples(self) -> Examples:
        """A copy, so that a plugin that damages its input fails only the check for that."""
        return copy.deepcopy(self.sample.examples)


def variants(component: Component, registry: Registry) -> list[Spec]:
    """The defaults first, then each other value of each option. A wrapper goes round every kernel that it wraps."""
    changes = [{option: value} for option, values in component.choices().items() for value in values[1:]]
    if not isinstance(component, Wrapper):
        return [Spec(component.name, options) for options in ({}, *changes)]
    leaves = [kernel for kernel in registry.all("kernel") if not isinstance(kernel, (Wrapper, Join))]
    inners = [spec for kernel in leaves if component.wraps(kernel) for spec in variants(kernel, registry)]
    require(inners, "wraps() accepts none of the registered kernels.")
    return [Spec(component.name, {}, inner) for inner in inners] + [
        Spec(component.name, options, inners[0]) for options in changes
    ]


def promise(case: Case) -> None:
    """A search passes over a faulty promise in silence."""
    component, examples = case.build(), case.examples()
    value = component.promise(examples, examples.views[VIEW])
    require(math.isfinite(value) and value >= 0, f"its promise is {value!r}. Return a number from 0, mostly up to 1.")
