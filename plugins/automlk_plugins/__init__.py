"""The built-in plugins. Each module under this package registers itself with the same hooks as anyone's.

Every run imports them all, so modules import heavy libraries inside the functions that use them.
"""

import importlib
import pkgutil
from typing import Any

from automlk import plugin


def _collect(hook: str) -> list[Any]:
    modules = (importlib.import_module(found.name) for found in pkgutil.walk_packages(__path__, f"{__name__}."))
    return [item for module in modules for item in getattr(module, hook, list)()]


@plugin.hookimpl
def automlk_kernels() -> list[plugin.Kernel]:
    return _collect("automlk_kernels")


@plugin.hookimpl
def automlk_learners() -> list[plugin.Learner]:
    return _collect("automlk_learners")


@plugin.hookimpl
def automlk_preprocessors() -> list[plugin.Preprocessor]:
    return _collect("automlk_preprocessors")


@plugin.hookimpl
def automlk_datasets() -> list[plugin.Dataset]:
    return _collect("automlk_datasets")
