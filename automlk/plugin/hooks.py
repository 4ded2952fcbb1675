"""The four hooks. They only register; behaviour lives on the objects that they return."""

from collections.abc import Iterable

import pluggy

from automlk.plugin.dataset import Dataset
from automlk.plugin.kernel import Kernel
from automlk.plugin.learner import Learner
from automlk.plugin.preprocessor import Preprocessor

hookspec = pluggy.HookspecMarker("automlk")
hookimpl = pluggy.HookimplMarker("automlk")


@hookspec
def automlk_kernels() -> Iterable[Kernel]:
    """Return instances of the kernels that this plugin offers."""
    return ()


@hookspec
def automlk_learners() -> Iterable[Learner]:
    """Return instances of the learners that this plugin offers."""
    return ()


@hookspec
def automlk_preprocessors() -> Iterable[Preprocessor]:
    """Return instances of the preprocessors that this plugin offers."""
    return ()


@hookspec
def automlk_datasets() -> Iterable[Dataset]:
    """Return instances of the data sets that this plugin offers."""
    return ()
