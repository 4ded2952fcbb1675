"""Kernels that depend on Euclidean distance alone. The distances and the chain rule are written once, here."""

from collections.abc import Callable, Mapping
from functools import reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from automlk.numerics.distances import distance_tiles, squared_distances, typical_distance
from automlk.numerics.machine import blockwise, cores, in_threads, row_blocks
from automlk.numerics.products import Array
from automlk.numerics.workspace import empty
from automlk.plugin.examples import COUNTS, VECTORS, count_rows
from automlk.plugin.kernel import Kernel, Prepared, Pullback
from automlk.plugin.parameters import Parameter, Positive, Values

# A few square tiles of this side fit a core's second-level cache.
_TILE = 160


class DistanceKernel(Kernel):
    """k(a, b) = profile(s), with s = ‖a − b‖² / width². A subclass gives `profile`, and `slope` for speed."""

    accepts: str | tuple[str, ...] = (VECTORS, COUNTS)

    def profile(self, s: Array) -> Array:
        """k for each scaled squared distance s ≥ 0, as a new array."""
        raise NotImplementedError

    def slope(self, s: Array, k: Array) -> Array:
        """dk/ds, given k = profile(s). At s = 0 any finite value will do."""
        step = 1e-5 * s
        return (self.profile(s + step) - self.profile(s - step)) / np.where(s > 0, 2 * step, 1)

    def parameters(self, X: Any) -> Mapping[str, Parameter]:
        typical = typical_distance(X)
        return {"width": Positive(typical, low=typical / 100, high=typical * 100)}

    def matrix(self, p: Values, A: Any, B: Any) -> Array:
        D = squared_distances(A, B)
        return self._apply(D, p["width"] ** -2, out=D)

    def diagonal(self, p: Values, A: Any) -> Array:
        return self.profile(np.zeros(count_rows(A)))

    def prepare(self, X: Any) -> Prepared:
        D = squared_distances(X, X)

        def at(p: Values) -> tuple[Array, Pullback]:
            factor = p["width"] ** -2
            K = self._apply(D, factor, out=empty(D.shape))

            def pullback(G: Array) -> Values:
                def along_s(rows: slice) -> float:
                    s = D[rows] * factor
                    return np.einsum("ij,ij->", G[rows], s * self.slope(s, K[rows]))

                return {"width": -2 * sum(blockwise(along_s, K.shape)) / p["width"]}

            return K, pullback

        return at

    def of_points(self, Z: Array) -> tuple[Array, Callable[[Array], Array]]:
        """K (n, n) of the points Z (n, d) at width 1, and the map from G = ∂loss/∂K to ∂loss/∂Z (n, d).

            H = G ∘ slope      ∂loss/∂Z = 4 (diag(H 1) − H) Z

        A wrapper that moves the points needs only its own chain rule. Centre Z first.
        """
        tile, places = distance_tiles(Z), list(combinations_with_replacement(row_blocks(len(Z), _TILE), 2))
        K = empty((len(Z), len(Z)))

        def fill(place: tuple[slice, slice]) -> None:
            k = K[place] = self.profile(tile(*place))
            K[place[::-1]] = k.T

        in_threads(fill, places, K.size)

        def pullback(G: Array) -> Array:
            # Distances are computed again, tile by tile, so that neither they nor H are ever held whole.
            with_ones, threads = np.column_stack([Z, np.ones(len(Z))]), cores()

            def share(first: int) -> Array:
                """H (Z, 1) from some of the tiles of the upper triangle, and from their mirror images."""
                sums = np.zeros_like(with_ones)
                for rows, columns in places[first::threads]:
                    H = self.slope(tile(rows, columns), K[rows, columns]) * G[rows, columns]
                    sums[rows] += H @ with_ones[columns]
                    if columns != rows:
                        sums[columns] += H.T @ with_ones[rows]
                return sums

            sums = reduce(np.add, in_threads(share, range(threads), K.size))
            return 4 * (sums[:, -1:] * Z - sums[:, :-1])

        return K, pullback

    def _apply(self, D: Array, factor: float, out: Array) -> Array:
        blockwise(lambda rows: np.copyto(out[rows], self.profile(D[rows] * factor)), D.shape)
        return out
