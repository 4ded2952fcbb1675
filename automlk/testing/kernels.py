"""The checks for kernels."""

import copy
import time
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from automlk.model.binding import bind, protected
from automlk.plugin import VECTORS, Array, Join, Kernel, Values, View
from automlk.plugin.examples import count_rows, take_rows
from automlk.plugin.registry import Registry
from automlk.testing.cases import Case, Reference, promise, variants
from automlk.testing.comparing import (
    points_near_start,
    require,
    require_gradient,
    require_same,
    require_sound_parameters,
    saved_and_loaded,
    show,
    unchanged,
)
from automlk.testing.samples import VIEW, samples_for, stock_samples
from automlk.tuning.coordinates import tunable

_LEAST_EIGENVALUE = -1e-8
_TIMED_ROWS = 200
# At this pace one step of tuning on 1,000 rows takes eight minutes.
_MOST_SECONDS_A_PAIR = 5e-4


def cases(kernel: Kernel, registry: Registry) -> list[Case]:
    samples = stock_samples(VECTORS) if isinstance(kernel, Join) else samples_for(kernel, registry)
    return [
        Case(registry, "kernel", spec, sample, leading=number == 0 and sample is samples[-1])
        for number, spec in enumerate(variants(kernel, registry))
        for sample in samples
    ]


def _build(case: Case) -> Kernel:
    kernel = case.build()
    return bind([Reference(), Reference()], kernel) if isinstance(kernel, Join) else kernel


class _Bench:
    """The kernel, its data, and the points at which it is tried."""

    def __init__(self, case: Case) -> None:
        self.kernel, examples = _build(case), case.examples()
        self.X = examples.views[VIEW].data
        if isinstance(self.kernel, Join):
            self.X = replace(examples, views={"0": View(VECTORS, self.X), "1": View(VECTORS, np.sin(self.X))})
        self.parameters = self.kernel.parameters(self.rows())
        require_sound_parameters(self.parameters)
        self.points = points_near_start(self.parameters)

    def rows(self, which: Array | slice = slice(None)) -> Any:
        return copy.deepcopy(take_rows(self.X, which))

    def matrix(self, p: Values) -> Array:
        X = self.rows()
        return _dense(self.kernel.matrix(p, X, X))

    def at(self, p: Values) -> str:
        return show(p, self.parameters)


def tuned_names(case: Case) -> list[str]:
    """Without those of a join's parts."""
    return [name for name in tunable(_Bench(case).parameters) if "." not in name]


def _dense(K: Any) -> Array:
    return np.asarray(K.toarray() if sparse.issparse(K) else K, np.float64)


def _symmetric_noise(size: int) -> Array:
    G = np.random.default_rng(0).normal(size=(size, size))
    return G + G.T


def shape_and_finiteness(case: Case) -> None:
    bench = _Bench(case)
    for p in bench.points:
        for A, B in ((bench.rows(slice(3)), bench.rows(slice(7))), (bench.rows(slice(1)), bench.rows())):
            due, found = (count_rows(A), count_rows(B)), np.shape(bench.kernel.matrix(p, A, B))
            require(found == due, f"matrix(p, A, B) has the shape {found}, not {due}. Rows go with A, columns with B.")
        faulty = np.argwhere(~np.isfinite(bench.matrix(p)))
        if len(faulty):
            raise AssertionError(
                f"{len(faulty)} entries are not finite{bench.at(p)}, the first between rows {faulty[0, 0]} and "
                f"{faulty[0, 1]}. Look for 0/0, or the root or log of a number at or below 0, at equal or empty rows."
            )
        if (relevance := bench.kernel.relevance(p, bench.rows())) is not None:
            due, found = bench.X.shape[1:], np.shape(relevance)
            require(found == due, f"relevance() has the shape {found}, not {due} as a row has.")


def symmetry(case: Case) -> None:
    bench = _Bench(case)
    for p in bench.points:
        K = bench.matrix(p)
        require_same(K, K.T, f"k(a, b) and k(b, a){bench.at(p)}", "Treat A and B alike.")


def definiteness(case: Case) -> str | None:
    bench = _Bench(case)
    if not bench.kernel.definite:
        return "declared indefinite"
    for p in bench.points:
        K = bench.matrix(p)
        least, *_, greatest = np.linalg.eigvalsh((K + K.T) / 2)
        require(
            least >= _LEAST_EIGENVALUE * abs(greatest),
            f"its matrix is indefinite{bench.at(p)}: the least eigenvalue is {least:.3g} and the greatest "
            f"{greatest:.3g}. Not every similarity is a kernel, and some are in one dimension only. Compute in "
            "float64. If it is meant to be indefinite, declare `definite = False`.",
        )
    return None


def cross_matrix(case: Case) -> None:
    """Prediction must see the kernel that training saw."""
    bench = _Bench(case)
    kernel, p = bench.kernel, bench.points[-1]
    K = bench.matrix(p)
    cause = "k(a, b) must depend on a, b and p alone. Put a mean or scale of the data in a Fixed parameter."
    for rows, columns in ((slice(None), slice(None)), (slice(0, 9), slice(5, None)), (slice(1, 2), slice(None))):
        pieced = K.copy()
        pieced[rows, columns] = _dense(kernel.matrix(p, bench.rows(rows), bench.rows(columns)))
        require_same(K, pieced, "a block of the training matrix and the same block computed alone", cause)
    diagonal = kernel.diagonal(p, bench.rows())
    require_same(K.diagonal(), diagonal, "diagonal() and the diagonal of matrix()", "Mend it, or leave it out.")
    if (features := kernel.features(p, bench.rows())) is not None:
        require_same(K, features @ features.T, "the products of features() and matrix()", "Mend it, or leave it out.")


def gradient(case: Case) -> str | None:
    bench = _Bench(case)
    prepared, G = bench.kernel.prepare(bench.rows()), _symmetric_noise(count_rows(bench.X))
    for p in bench.points:
        K, pullback = prepared(p)
        cause = "Both must use the same formula, and what is prepared once must not be overwritten."
        require_same(bench.matrix(p), _dense(K), f"prepare() and matrix(){bench.at(p)}", cause)
        size = float(np.linalg.norm(_dense(K)))
        require_gradient(pullback(G.copy()), lambda q: float(np.vdot(G, bench.matrix(q))), p, bench.parameters, size)
    return "by differences; prepare() can give a faster one" if type(bench.kernel).prepare is Kernel.prepare else None


def inputs_untouched(case: Case) -> None:
    bench = _Bench(case)
    kernel, p, A, B = bench.kernel, bench.points[-1], bench.rows(slice(9)), bench.rows()
    G = _symmetric_noise(count_rows(B))

    def use(A: Any, B: Any) -> None:
        kernel.parameters(B)
        kernel.diagonal(p, A)
        kernel.matrix(p, A, B)
        kernel.prepare(B)(p)[1](G)

    with unchanged(A=A, B=B, p=p, G=G):
        use(A, B)
    use(protected(A), protected(B))
    first, second = kernel.matrix(p, B, B), kernel.matrix(p, B, B)
    require(
        not (isinstance(first, np.ndarray) and np.shares_memory(first, second)),
        "matrix() returned the same array twice. Learners overwrite it, so return a new one.",
    )


def save_and_load(case: Case) -> None:
    bench = _Bench(case)
    p = bench.points[-1]
    cause = "Only options and parameters are saved. Keep nothing on `self`: return it as a Fixed parameter."
    K, loaded = bench.matrix(p), saved_and_loaded(p, case.registry)
    X = bench.rows() if isinstance(bench.kernel, Join) else saved_and_loaded(bench.X, case.registry)
    try:
        again = _build(case).matrix(loaded, X, X)
    except AttributeError as error:
        raise AssertionError(f"after loading, {error}. {cause}") from error
    require_same(K, _dense(again), "the matrices before saving and after loading", cause)


def speed(case: Case) -> str | None:
    if not case.leading:
        return None
    bench = _Bench(case)
    for count in (20, _TIMED_ROWS):
        X, G = bench.rows(np.arange(count) % count_rows(bench.X)), _symmetric_noise(count)
        p, prepared = points_near_start(bench.kernel.parameters(X))[0], bench.kernel.prepare(X)
        started = time.thread_time()
        prepared(p)[1](G)
        seconds = time.thread_time() - started
        measured = f"a matrix and its gradient take {seconds * 1000:.3g} ms on {count} rows"
        require(
            seconds <= 0.5 + _MOST_SECONDS_A_PAIR * count**2,
            f"{measured}, too slow to tune. Work on whole arrays, not on pairs of rows, and override prepare().",
        )
    return measured


CHECKS = (
    shape_and_finiteness,
    symmetry,
    definiteness,
    cross_matrix,
    gradient,
    inputs_untouched,
    save_and_load,
    promise,
    speed,
)
