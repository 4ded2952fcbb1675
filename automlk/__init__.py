"""AutoML for kernel machines. The names in `__all__`, `automlk.plugin` and `automlk.testing` are public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from automlk.api import search
    from automlk.errors import AutomlkError, InputError
    from automlk.estimators.kernel_pca import KernelPCA
    from automlk.estimators.machines import AutoKernelClassifier, AutoKernelOutlierDetector, AutoKernelRegressor
    from automlk.model.archive import load
    from automlk.model.model import Model
    from automlk.run.result import Result

__version__ = "0.1.0"
__all__ = [
    "AutoKernelClassifier",
    "AutoKernelOutlierDetector",
    "AutoKernelRegressor",
    "AutomlkError",
    "InputError",
    "KernelPCA",
    "Model",
    "Result",
    "load",
    "search",
]

# Imported on first use, so that the command starts quickly.
_HOMES = {
    "AutoKernelClassifier": "estimators.machines",
    "AutoKernelOutlierDetector": "estimators.machines",
    "AutoKernelRegressor": "estimators.machines",
    "AutomlkError": "errors",
    "InputError": "errors",
    "KernelPCA": "estimators.kernel_pca",
    "Model": "model.model",
    "Result": "run.result",
    "load": "model.archive",
    "search": "api",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"automlk.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'automlk' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
