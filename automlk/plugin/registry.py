"""Finding plugins and looking them up by name. Internal."""

import importlib.util
import os
import re
import sys
import traceback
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
from automlk.plugin.component import Component
from automlk.plugin.dataset import Dataset
from automlk.plugin.kernel import Kernel, Wrapper
from automlk.plugin.learner import Criterion, Learner
from automlk.plugin.preprocessor import Preprocessor

ROLES: dict[str, type] = {
    "kernel": Kernel,
    "learner": Learner,
    "preprocessor": Preprocessor,
    "dataset": Dataset,
}
DISABLE_VARIABLE = "AUTOMLK_DISABLE_PLUGINS"
_LIBRARIES = {"automlk", "numpy", "scipy", "pandas", "sklearn", "pluggy", *sys.stdlib_module_names}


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
            registry.add(item)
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

    def add(self, item: Any) -> None:
        """Register the plugins of a Python file or a module, or one plugin object."""
        if isinstance(item, (str, os.PathLike)):
            path = Path(item)
            if path.is_dir():
                example = next(path.glob("*.py"), path / "FILE.py")
                raise InputError(f"{path} is a folder. Install it with pip, or give its file, such as {example}.")
            if not path.is_file():
                raise InputError(f"There is no plugin file {path}.")
            self._load(path.stem, Origin(path.name), partial(_run_file, path))
        elif isinstance(item, type):
            raise InputError(f"Pass an instance of the plugin, {item.__name__}(), and not its class.")
        elif role := next((role for role, base in ROLES.items() if isinstance(item, base)), None):
            _require_valid(role, item)
            self._register(role, item, Origin(type(item).__module__))
        else:
            name = getattr(item, "__name__", type(item).__name__)
            self._load(name, Origin(name), lambda: item)

    def _load(self, name: str, origin: Origin, load: Callable[[], Any]) -> None:
        """Each plugin gets a manager of its own, so that its faults stay its own."""
        try:
            manager = pluggy.PluginManager("automlk")
            manager.add_hookspecs(hooks)
            module = load()
            _require_known_hooks(module)
            manager.register(module)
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
            reason = str(error) if isinstance(error, InputError) else describe_error(error)
            self.failures.append(Failure(name, origin.package, reason))
            return
        for role, item in offered:
            self._register(role, item, origin)

    def _register(self, role: str, item: Any, origin: Origin) -> None:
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


def describe_error(error: BaseException) -> str:
    """The error, with the last line that it passed through outside automlk and the libraries that plugins call."""
    frames = [
        f" ({Path(frame.f_code.co_filename).name}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in _LIBRARIES
    ]
    return f"{type(error).__name__}: {error}{frames[-1] if frames else ''}"


def _require_known_hooks(module: Any) -> None:
    known = [f"automlk_{role}s" for role in ROLES]
    for name in dir(module):
        if name not in known and isinstance(getattr(getattr(module, name, None), "automlk_impl", None), dict):
            raise unknown_name("hook", name, known)


def _require_valid(role: str, item: Any) -> None:
    if not isinstance(item, ROLES[role]):
        raise InputError(f"automlk_{role}s must return instances of plugin.{ROLES[role].__name__}, not {item!r}.")
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*", str(getattr(item, "name", ""))):
        raise InputError(f"{type(item).__name__} needs a `name` made of letters, digits and hyphens.")
    if isinstance(item, Component) and (fault := _faulty_declaration(item)):
        raise InputError(f"The {role} {item.name!r} {fault}.")


def _faulty_declaration(item: Component) -> str | None:
    """Every search reads these before any trial, so a fault in them would not stay the plugin's own."""
    if not _are_all(item.tasks, str) or not set(item.tasks) <= set(Component.tasks):
        return f"needs `tasks` to be a tuple of some of {Component.tasks}, not {item.tasks!r}"
    accepts = getattr(item, "accepts", "")
    if not (isinstance(accepts, str) or _are_all(accepts, str)) or not isinstance(getattr(item, "gives", ""), str):
        return "needs kinds such as plugin.VECTORS in `accepts` and `gives`"
    for option, values in item.choices().items():
        if not _are_all(values, (str, int, float)):
            return f"needs strings, numbers or booleans in the Choice `{option}`, not {values!r}"
    if isinstance(item, Learner) and not _are_all(item.criteria, Criterion):
        return "needs `criteria` to be a tuple of instances of plugin.Criterion"
    if isinstance(item, Wrapper) and type(item).wraps is Wrapper.wraps:
        return "needs a method wraps(kernel)"
    return None


def _are_all(items: Any, of_type: type | tuple[type, ...]) -> bool:
    return isinstance(items, (tuple, list)) and len(items) > 0 and all(isinstance(item, of_type) for item in items)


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
