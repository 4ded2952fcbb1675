"""The tables of `automlk plugins`."""

from contextlib import suppress
from typing import Any

from automlk.plugin import Join, Wrapper
from automlk.plugin.component import kinds
from automlk.plugin.registry import Registry
from automlk.testing import kernels, learners

_HEADINGS = {
    "kernel": ("KERNELS", "package", "accepts", "track", "tuned parameters; options"),
    "learner": ("LEARNERS", "package", "tasks", "track", "tuned parameters; options; criteria"),
    "preprocessor": ("PREPROCESSORS", "package", "accepts", "track", "options"),
    "dataset": ("DATA SETS", "package", "title"),
}


def listing(registry: Registry) -> str:
    sections = [
        _aligned([headings, *(_row(role, item, registry) for item in registry.all(role))])
        for role, headings in _HEADINGS.items()
    ]
    if registry.failures:
        sections.append("\n".join(["NOT LOADED", *map(str, registry.failures)]))
    return "\n\n".join(sections) + "\n"


def _aligned(rows: list[tuple[str, ...]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _row(role: str, item: Any, registry: Registry) -> tuple[str, ...]:
    origin = registry.origins[role, item.name]
    package = f"{origin.package} {origin.version}".strip()
    if role == "dataset":
        return item.name, package, str(item.title)
    options = ", ".join(f"{name}={'|'.join(map(str, values))}" for name, values in item.choices().items())
    if role == "preprocessor":
        takes, settings = f"{', '.join(kinds(item.accepts))} -> {item.gives}", [options]
    elif role == "kernel":
        takes = "other kernels" if isinstance(item, Join) else ", ".join(kinds(item.accepts))
        takes += " (wraps a kernel)" * isinstance(item, Wrapper)
        settings = [_tuned(kernels, item, registry), options]
    else:
        criteria = "by " + "|".join(criterion.name for criterion in item.criteria)
        takes, settings = ", ".join(item.tasks), [_tuned(learners, item, registry), options, criteria]
    return item.name, package, takes, "prior" if item.prior else "both", "; ".join(filter(None, settings))


def _tuned(checks: Any, item: Any, registry: Registry) -> str:
    """Parameters depend on the data, so the plugin is asked for those of the samples that its checks use."""
    with suppress(Exception, SystemExit):
        cases = checks.cases(item, registry)
        names = [name for case in cases if case.spec == cases[0].spec for name in checks.tuned_names(case)]
        return ", ".join(dict.fromkeys(names))
    return f"unknown: run `automlk plugins check {item.name}`"
