"""From plugins, or their names, to checks that can be called one by one."""

import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any
from unittest import SkipTest

import numpy as np

from automlk.errors import InputError, unknown_name
from automlk.numerics.machine import using_cores
from automlk.plugin.registry import ROLES, Failure, Registry, describe_error
from automlk.testing import datasets, kernels, learners, preprocessors

# Each module has `cases(plugin, registry)` and `CHECKS`, functions of one case. The first is the most basic.
_MODULES: dict[str, Any] = {"kernel": kernels, "learner": learners, "preprocessor": preprocessors, "dataset": datasets}


@dataclass(frozen=True)
class Check:
    """One rule of the contract for one plugin.

    Calling it returns a remark, often empty. It raises AssertionError if the rule is broken, and
    `unittest.SkipTest`, which pytest honours, if it cannot be tried.
    """

    #: Such as "kernel cauchy".
    plugin: str
    #: Such as "symmetry".
    name: str
    _run: Callable[[], str] = field(repr=False)

    def __call__(self) -> str:
        __tracebackhide__ = True
        return self._run()

    def __str__(self) -> str:
        return f"{self.plugin}: {self.name}"


def checks(*subjects: Any, plugins: Iterable[Any] = ()) -> list[Check]:
    """The checks for each subject: a plugin object, a module, a Python file, or the name of a plugin or package.

    `plugins` are further objects or files, not installed, that the subjects need or that names refer to.
    """
    registry = Registry.discover(plugins)
    found = [_named(subject, registry) if _is_name(subject) else _given(subject, registry) for subject in subjects]
    return [
        check
        for offered, failures in found
        for check in (
            *(Check(failure.name, "loading", partial(_fail_to_load, failure)) for failure in failures),
            *(check for role, item in offered for check in _checks_of(role, item, registry)),
        )
    ]


_Found = tuple[list[tuple[str, Any]], list[Failure]]


def _is_name(subject: Any) -> bool:
    return isinstance(subject, str) and not subject.endswith(".py") and os.sep not in subject


def _named(name: str, registry: Registry) -> _Found:
    offered = [
        (role, item)
        for role in ROLES
        for item in registry.all(role)
        if name in (item.name, registry.origins[role, item.name].package)
    ]
    failures = [failure for failure in registry.failures if name in (failure.name, failure.package)]
    if not offered and not failures:
        # The name may well be one that a broken plugin would have registered.
        error = unknown_name("plugin", name, {known for _, known in registry.origins})
        raise InputError(" ".join([str(error), *map(str, registry.failures)]))
    return offered, failures


def _given(subject: Any, registry: Registry) -> _Found:
    """What is given takes the place of an installed plugin of its name, which is mostly the same one."""
    own = Registry()
    own.add(subject)
    for role in ROLES:
        registry.plugins[role] |= own.plugins[role]
    registry.origins |= own.origins
    return [(role, item) for role in ROLES for item in own.all(role)], own.failures


def _fail_to_load(failure: Failure) -> str:
    raise AssertionError(str(failure))


def _checks_of(role: str, item: Any, registry: Registry) -> list[Check]:
    module, title = _MODULES[role], f"{role} {item.name}"
    cases = cache(partial(module.cases, item, registry))
    basic = module.CHECKS[0]

    def run(rule: Callable[[Any], str | None]) -> str:
        __tracebackhide__ = True
        try:
            return _on_every_case(rule, title, cases)
        except AssertionError:
            if rule is not basic:
                try:
                    _on_every_case(basic, title, cases)
                except AssertionError:
                    raise SkipTest(f"until the check {_name(basic)!r} passes") from None
            raise

    return [Check(title, _name(rule), partial(run, rule)) for rule in module.CHECKS]


def _name(rule: Callable[..., Any]) -> str:
    return rule.__name__.replace("_", "-")


def _on_every_case(rule: Callable[[Any], str | None], title: str, cases: Callable[[], Sequence[Any]]) -> str:
    """A plugin may refuse some samples with InputError, but not all."""
    __tracebackhide__ = True
    where, remarks, refusals = title, [], []
    try:
        with using_cores(1), np.errstate(all="ignore"):
            for case in cases():
                where = str(case)
                try:
                    remarks.append(rule(case))
                except InputError as refusal:
                    refusals.append(refusal)
    except SkipTest:
        raise
    except AssertionError as error:
        raise AssertionError(f"The {where}: {str(error) or describe_error(error)}") from None
    except (Exception, SystemExit) as error:
        raise AssertionError(f"The {where}: it raised {describe_error(error)}") from error
    if not remarks:
        raise AssertionError(
            f"The {title} refused every sample: {refusals[0]} If it needs particular rows, override sample_examples()."
        )
    return next(filter(None, remarks), "")
