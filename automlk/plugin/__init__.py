"""Everything that a plugin may import. The names in `__all__` are public; the submodules are not."""

from automlk.errors import InputError
from automlk.numerics.disk_cache import cached_on_disk
from automlk.numerics.distances import squared_distances
from automlk.numerics.least_squares import LeastSquares
from automlk.numerics.machine import blockwise
from automlk.numerics.processes import parallel_map
from automlk.numerics.products import Array, inner_products, matmul, squared_norms
from automlk.plugin.adapters import SklearnKernel, SklearnTransformer
from automlk.plugin.candidate import Branch, Candidate, Spec
from automlk.plugin.component import Choice, State
from automlk.plugin.context import Context, Fitted
from automlk.plugin.dataset import Dataset, SourceFile, Split
from automlk.plugin.distance_kernel import DistanceKernel
from automlk.plugin.examples import (
    AGNOSTIC,
    CLASSIFICATION,
    COUNTS,
    IMAGES,
    MOLECULES,
    NOVELTY,
    PRIOR,
    REGRESSION,
    SEQUENCES,
    TABLE,
    TEXT,
    VECTORS,
    Examples,
    View,
)
from automlk.plugin.gram import Gram
from automlk.plugin.hooks import hookimpl
from automlk.plugin.kernel import Join, Kernel, Prepared, Pullback, Wrapper
from automlk.plugin.learner import Criterion, Fit, KFold, Learner, Loss
from automlk.plugin.parameters import Fixed, Parameter, Positive, Real, Values
from automlk.plugin.preprocessor import Preprocessor

__all__ = [
    "AGNOSTIC",
    "CLASSIFICATION",
    "COUNTS",
    "IMAGES",
    "MOLECULES",
    "NOVELTY",
    "PRIOR",
    "REGRESSION",
    "SEQUENCES",
    "TABLE",
    "TEXT",
    "VECTORS",
    "Array",
    "Branch",
    "Candidate",
    "Choice",
    "Context",
    "Criterion",
    "Dataset",
    "DistanceKernel",
    "Examples",
    "Fit",
    "Fitted",
    "Fixed",
    "Gram",
    "InputError",
    "Join",
    "KFold",
    "Kernel",
    "Learner",
    "LeastSquares",
    "Loss",
    "Parameter",
    "Positive",
    "Prepared",
    "Preprocessor",
    "Pullback",
    "Real",
    "SklearnKernel",
    "SklearnTransformer",
    "SourceFile",
    "Spec",
    "Split",
    "State",
    "Values",
    "View",
    "Wrapper",
    "blockwise",
    "cached_on_disk",
    "hookimpl",
    "inner_products",
    "matmul",
    "parallel_map",
    "squared_distances",
    "squared_norms",
]
