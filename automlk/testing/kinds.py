"""What data of each kind must look like."""

from typing import Any

import numpy as np
from scipy import sparse

from automlk import plugin
from automlk.testing.comparing import require


def require_kind(view: plugin.View, what: str) -> None:
    data = view.data
    is_array = isinstance(data, np.ndarray)
    found = f"{what} is a {type(data).__name__}" + (f" of {data.dtype} and shape {data.shape}" if is_array else "")

    def need(holds: Any, form: str) -> None:
        require(holds, f"{found}, but the kind {view.kind!r} is {form}.")

    if view.kind in (plugin.VECTORS, plugin.IMAGES):
        axes, shape = (2, "(n, d)") if view.kind == plugin.VECTORS else (3, "(n, height, width)")
        need(is_array and data.ndim == axes and data.dtype == np.float64, f"a float64 array {shape}")
        need(np.isfinite(data).all(), "finite, and this has NaN or infinity. Look for a division by zero")
    elif view.kind == plugin.COUNTS:
        need(isinstance(data, sparse.csr_array), "a scipy.sparse.csr_array")
        need(np.isfinite(data.data).all() and (data.data >= 0).all(), "finite and never negative")
    elif view.kind == plugin.TABLE:
        need(hasattr(data, "iloc") and data.ndim == 2, "a pandas DataFrame")
        # New rows are read as float64, and a step must not see other types in training than in prediction.
        others = [name for name, dtype in data.dtypes.items() if dtype.kind in "iuf" and dtype != np.float64]
        need(not others, f"one whose numbers are all float64, unlike those in {others[:3]}")
    elif view.kind in (plugin.MOLECULES, plugin.TEXT, plugin.SEQUENCES):
        need(is_array and data.ndim == 1 and all(isinstance(row, str) for row in data), "an array (n,) of strings")
    else:
        need(is_array or sparse.issparse(data) or hasattr(data, "iloc"), "an array, a sparse array or a DataFrame")
    if view.columns is not None and data.ndim == 2:
        require(
            len(view.columns) == data.shape[1], f"{what} has {data.shape[1]} columns but {len(view.columns)} names."
        )
