"""Fitted objects as a tree of JSON values and numbered arrays, and back. Nothing here runs or imports stored names."""

import math
from collections.abc import Callable, Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy import sparse

from automlk.errors import AutomlkError, InputError
from automlk.model.binding import bind
from automlk.model.pipeline import Pipeline, Step
from automlk.numerics.products import Array
from automlk.plugin import Candidate, Examples, Spec, State, View
from automlk.plugin.component import Component
from automlk.plugin.registry import Registry


class Encoder:
    """A plain value stands for itself and a list for a list; anything else is an object with one key, its type."""

    def __init__(self) -> None:
        self.arrays: list[Array] = []
        #: (role, name) of every plugin met.
        self.plugins: set[tuple[str, str]] = set()

    def __call__(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, (bool, int, float, str)):
            return value
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": [self(item) for item in value]}
        if isinstance(value, Mapping):
            return {"dict": [[self(key), self(item)] for key, item in value.items()]}
        if isinstance(value, np.ndarray):
            if value.dtype.kind in "OT":
                return {"objects": [list(value.shape), [self(item) for item in value.flat]]}
            self.arrays.append(value)
            return {"array": len(self.arrays) - 1}
        if sparse.issparse(value):
            rows = sparse.csr_array(value)
            return {"sparse": self([list(rows.shape), rows.data, rows.indices, rows.indptr])}
        if hasattr(value, "iloc") and value.ndim == 2:
            return {"table": self({name: column.to_numpy() for name, column in value.items()})}
        if isinstance(value, Step):
            return {"step": self._node("preprocessor", value.preprocessor, value.state)}
        if isinstance(value, Pipeline):
            return {"pipeline": self._pipeline(value)}
        raise AutomlkError(
            f"A plugin's state holds a {type(value).__name__}, which cannot be saved. "
            "Keep to numbers, strings, arrays, lists and dicts."
        )

    def _node(self, role: str, component: Component, state: State) -> dict[str, Any]:
        """Every option is written out, so that a later change of a default leaves the model alone."""
        self.plugins.add((role, component.name))
        inner = getattr(component, "inner", None) if role == "kernel" else None
        return {
            "plugin": component.name,
            "state_version": component.state_version,
            "options": {name: self(getattr(component, name)) for name in component.choices()},
            "state": self(state),
            "inner": self._node(role, inner, {}) if isinstance(inner, Component) else None,
        }

    def _pipeline(self, pipeline: Pipeline) -> dict[str, Any]:
        is_joined, kernel = pipeline.candidate.join is not None, pipeline.kernel
        parts = kernel.parts if is_joined else (kernel,)  # type: ignore[attr-defined]
        support = pipeline.support
        return {
            "candidate": asdict(pipeline.candidate),
            "steps": self([list(chain) for chain in pipeline.steps]),
            "kernels": [self._node("kernel", part.kernel, {}) for part in parts],  # type: ignore[union-attr]
            "join": self._node("kernel", kernel, {}) if is_joined else None,
            "learner": self._node("learner", pipeline.learner, pipeline.state),
            "values": self(pipeline.values),
            "views": self({name: [view.kind, view.data, view.columns] for name, view in support.views.items()}),
            "origin": self(support.origin),
            "task": support.task,
            "n_classes": int(support.n_classes),
            "n_outputs": pipeline.n_outputs,
            "certainty": pipeline.certainty,
            "reach": pipeline.reach,
        }


class Decoder:
    def __init__(self, read_array: Callable[[int], Array], registry: Registry) -> None:
        self._read_array, self._registry = read_array, registry

    def __call__(self, stored: Any) -> Any:
        if isinstance(stored, list):
            return [self(item) for item in stored]
        if not isinstance(stored, dict):
            return stored
        ((kind, content),) = stored.items()
        match kind:
            case "float":
                return float(content)
            case "tuple":
                return tuple(self(content))
            case "dict":
                return dict(self(content))
            case "array":
                return self._read_array(content)
            case "objects":
                return np.fromiter(self(content[1]), object, len(content[1])).reshape(content[0])
            case "sparse":
                shape, *parts = self(content)
                matrix = sparse.csr_array(tuple(parts), shape=tuple(shape))
                matrix.check_format(full_check=True)
                return matrix
            case "table":
                import pandas as pd

                return pd.DataFrame(self(content))
            case "step":
                return Step(*self._node("preprocessor", content))
            case "pipeline":
                return self._pipeline(content)
        raise ValueError(f"unknown entry {kind!r}")

    def _spec(self, role: str, node: dict[str, Any]) -> Spec:
        if node["state_version"] > self._registry.get(role, node["plugin"]).state_version:
            raise InputError(f"The model was saved by a newer version of the {role} {node['plugin']!r}. Upgrade it.")
        options = {name: self(value) for name, value in node["options"].items()}
        return Spec(node["plugin"], options, self._spec(role, node["inner"]) if node["inner"] else None)

    def _node(self, role: str, node: dict[str, Any]) -> tuple[Any, State]:
        component, state = self._registry.build(role, self._spec(role, node)), self(node["state"])
        if node["state_version"] < component.state_version:
            try:
                state = component.upgrade(state, node["state_version"])
            except NotImplementedError:
                raise InputError(
                    f"The {role} {component.name!r} cannot read what its earlier version saved. Install that version."
                ) from None
        return component, state

    def _pipeline(self, stored: dict[str, Any]) -> Pipeline:
        kernels = [self._node("kernel", node)[0] for node in stored["kernels"]]
        kernel = bind(kernels, self._node("kernel", stored["join"])[0] if stored["join"] else None)
        learner, state = self._node("learner", stored["learner"])
        views = {name: View(*view) for name, view in self(stored["views"]).items()}
        support = Examples(views, task=stored["task"], n_classes=stored["n_classes"], origin=self(stored["origin"]))
        return Pipeline(
            Candidate.from_dict(stored["candidate"]),
            self(stored["steps"]),
            kernel,
            learner,
            self(stored["values"]),
            state,
            support,
            stored["n_outputs"],
            stored["certainty"],
            stored["reach"],
        )
