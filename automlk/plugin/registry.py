"""Finding plugins and looking them up by name. Internal."""

import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import pluggy

from automlk.errors import InputError, unknown_name
from automlk.plugin import hooks
from automlk.plugin.candidate import Spec
from automlk.plugin.dataset import Dataset
from automlk.plugin.kernel import Kernel
from automlk.plugin.learner import Learner
from automlk.plugin.preprocessor import Preprocessor

ROLES: dict[str, type] = {
    "kernel": Kernel,
    "learner": Learner,
    "preprocessor": Preprocessor,
    "dataset": Dataset,
}
DISABLE_VARIABLE = "AUTOMLK_DISABLE_PLUGINS"


@dataclass(frozen=True)
class Origin:
    """The distribution, file or module that a plugin came from."""

    package: str
    version: str = ""


@dataclass(frozen=True)
class Failure:
    name: str
    package: str
    reason: str

    def __str__(self) -> str:
        return f"The plugin {self.name!r} from {self.package} was not loaded: {self.reason}"


@dataclass
class Registry:
    #: By role, then by name.
    plugins: dict[str, dict[str, Any]] = field(default_factory=lambda: {role: {} for role in ROLES})
    origins: dict[tuple[str, str], Origin] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    @staticmethod
    def discover(extra: Iterable[Any] = ()) -> "Registry":
        """The installed plugins, and `extra`: paths of Python files, modules with hooks, or plugin objects."""
        registry = Registry()
        found = [(point.dist.name if point.dist else "?", point) for point in entry_points(group="automlk")]
        # Our own come first, so that a name clash never takes a built-in away.
        for package, point in sorted(found, key=lambda item: (item[0] != "automlk", item[0], item[1].name)):
            if not {package, point.name} & _disabled():
                registry._load(point.name, Origin(package, point.dist.version if point.dist else ""), point.load)
        for item in extra:
            registry._add_extra(item)
        return registry

    def all(self, role: str) -> list[Any]:
        return [self.plugins[role][name] for name in sorted(self.plugins[role])]

    def get(self, role: str, name: str) -> Any:
        if name in self.plugins[role]:
            return self.plugins[role][name]
        for failure in self.failures:
            if name in (failure.name, failure.package):
                raise InputError(str(failure))
        raise unknown_name("data set" if role == "dataset" else role, name, self.plugins[role])

    def build(self, role: str, spec: Spec) -> Any:
        """A copy of the named plugin with the specification's options, and its inner kernel if it wraps one."""
        component = self.get(role, spec.name).with_options(**spec.options)
        if spec.inner:
            component.inner = self.build(role, spec.inner)
            component.definite = component.definite and component.inner.definite
        return component

    def _add_extra(self, item: Any) -> None:
        if isinstance(item, (str, os.PathLike)):
            path = Path(item)
            if not path.is_file():
                raise InputError(f"There is no plugin file {path}.")
            self._load(path.stem, Origin(path.name), partial(_run_file, path))
        elif isinstance(item, type):
            raise InputError(f"Pass an instance of the plugin, {item.__name__}(), and not its class.")
        elif role := next((role for role, base in ROLES.items() if isinstance(item, base)), None):
            _require_valid(role, item)
            self._add(role, item, Origin(type(item).__module__))
        else:
            name = getattr(item, "__name__", type(item).__name__)
            self._load(name, Origin(name), lambda: item)

    def _load(self, name: str, origin: Origin, load: Callable[[], Any]) -> None:
        """Each plugin gets a manager of its own, so that its faults stay its own."""
        try:
            manager = pluggy.PluginManager("automlk")
            manager.add_hookspecs(hooks)
            manager.register(load())
            manager.check_pending()
            offered = [
                (role, item)
                for role in ROLES
                for result in getattr(manager.hook, f"automlk_{role}s")()
                for item in result
            ]
            if not offered:
                raise InputError("it registers nothing. Is its hook marked with @plugin.hookimpl?")
            for role, item in offered:
                _require_valid(role, item)
        except (Exception, SystemExit) as error:
            reason = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self.failures.append(Failure(name, origin.package, reason))
            return
        for role, item in offered:
            self._add(role, item, origin)

    def _add(self, role: str, item: Any, origin: Origin) -> None:
        if item.name in _disabled():
            return
        if holder := self.origins.get((role, item.name)):
            reason = f"{holder.package} already has a {role} of that name. Rename one, or set {DISABLE_VARIABLE}."
            self.failures.append(Failure(item.name, origin.package, reason))
            return
        self.plugins[role][item.name] = item
        self.origins[role, item.name] = origin


def _disabled() -> set[str]:
    return {name.strip() for name in os.environ.get(DISABLE_VARIABLE, "").split(",")}


def _require_valid(role: str, item: Any) -> None:
    if not isinstance(item, ROLES[role]):
        raise InputError(f"automlk_{role}s must return instances of plugin.{ROLES[role].__name__}, not {item!r}.")
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", str(getattr(item, "name", ""))):
        raise InputError(f"{type(item).__name__} needs a `name` made of letters, digits and hyphens.")


def _run_file(path: Path) -> Any:
    name = f"automlk_plugin_file_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None or spec.loader is None:
        raise InputError("it is not a Python file.")
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    finally:
        # Classes of a module that cannot be imported are sent to worker processes by value.
        del sys.modules[name]
    return module
