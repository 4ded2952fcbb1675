"""The cost of one PRESS value and gradient, kernel included, against one dgemm and against scikit-learn's process."""

import time
import tracemalloc
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np
from _results import markdown_table
from scipy.linalg import get_blas_funcs, get_lapack_funcs
from scipy.linalg.blas import dgemm
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from automlk import plugin
from automlk.model.binding import bind
from automlk.numerics.machine import available_cores, using_cores
from automlk.plugin.registry import Registry
from automlk.tuning.coordinates import Coordinates
from automlk.tuning.objective import Objective, declared_parameters
from automlk_plugins.learners import krr

SCALES = 48


def data(rows):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, SCALES))
    return X, np.sign(X[:, 0] + rng.normal(size=rows))


def press(rows):
    registry, (X, y) = Registry.discover(), data(rows)
    examples = plugin.Examples({"0": plugin.View(plugin.VECTORS, X)}, y, plugin.REGRESSION)
    kernel = bind([registry.build("kernel", plugin.Spec("ard", inner=plugin.Spec("rbf")))], None)
    learner = registry.get("learner", "krr")
    coordinates = Coordinates(declared_parameters(kernel, learner, examples))
    objective = Objective(kernel, learner, krr.Press(), examples, coordinates, plugin.Context())
    return lambda: objective(coordinates.vector({}))


def product(rows):
    A, B, C = (np.asfortranarray(np.random.default_rng(seed).random((rows, rows))) for seed in range(3))
    return lambda: dgemm(1.0, A, B, c=C, overwrite_c=1)


def library_calls(rows, dtype):
    """The factorisation, inversion and symmetric product alone: the floor that this BLAS sets."""
    X = data(rows)[0]
    M = np.asfortranarray(X @ X.T / SCALES + np.eye(rows), dtype)
    G, (potrf, potri), syrk = M.copy("F"), get_lapack_funcs(("potrf", "potri"), (M,)), get_blas_funcs("syrk", (M,))

    def work():
        # In place, so calls alternate between a matrix and its inverse.
        potrf(M, lower=1, overwrite_a=1, clean=0)
        potri(M, lower=1, overwrite_c=1)
        syrk(1.0, M, c=G, trans=1, lower=1, overwrite_c=1)

    return work


def gaussian_process(rows):
    process = GaussianProcessRegressor(RBF(np.full(SCALES, 7.0)) + WhiteKernel(0.3), optimizer=None).fit(*data(rows))
    return lambda: process.log_marginal_likelihood(process.kernel_.theta, eval_gradient=True)


def best_seconds(works, repeats):
    """The least time of each, taken in turns so that all meet the same machine."""
    times = np.empty((repeats, len(works)))
    for repeat, index in np.ndindex(times.shape):
        started = time.perf_counter()
        works[index]()
        times[repeat, index] = time.perf_counter() - started
    return times.min(axis=0)


def peak_matrices(work, rows):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / (8 * rows**2)


def main():
    lines = []
    with using_cores(available_cores()):
        for rows, precision in ((4000, "float64"), (4000, "as tuned"), (1000, "float64")):
            with patch.object(krr, "_SINGLE_PRECISION_ROWS", np.inf) if precision == "float64" else nullcontext():
                floor = library_calls(rows, np.float64 if precision == "float64" else np.float32)
                ours, least, theirs = best_seconds([press(rows), floor, product(rows)], 8 if rows > 1000 else 60)
                peak = peak_matrices(press(rows), rows)
            ratios = [f"{seconds / theirs:.2f}" for seconds in (ours, least)]
            lines.append([f"{rows:,}", precision, f"{ours:.3f}", f"{theirs:.3f}", *ratios, f"{peak:.1f}"])
        ours = best_seconds([press(2000)], 4)[0]
    theirs = best_seconds([gaussian_process(2000)], 2)[0]
    header = ["rows", "precision", "PRESS, s", "dgemm, s", "ratio", "of LAPACK alone", "peak, n × n matrices"]
    print(markdown_table(header, lines))
    print(f"\nAt 2,000 rows: {ours:.2f} s against scikit-learn's {theirs:.2f} s, {theirs / ours:.1f} times faster.")


if __name__ == "__main__":
    main()
