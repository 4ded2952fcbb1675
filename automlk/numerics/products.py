"""Matrix products, dense and sparse, on SciPy's BLAS."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import get_blas_funcs

from automlk.numerics.machine import in_threads, row_blocks
from automlk.numerics.sharing import shared
from automlk.numerics.workspace import empty

Array: TypeAlias = NDArray[Any]

# A sparse product costs about this many dense multiply-adds for each pair of non-zeros.
_SPARSE_PENALTY = 200
_TILE = 128
_BELOW_DIAGONAL = np.tri(_TILE, k=-1, dtype=bool)
# With fewer, computing the products again is as quick as copying them.
_COLUMNS_WORTH_SHARING = 400


def matmul(A: Array, B: Array) -> Array:
    """A B for A (m, d) and B (d, n), C-ordered, on all granted cores and without copying either."""
    if 0 in A.shape or 0 in B.shape:
        return np.zeros((A.shape[0], B.shape[1]))
    # BLAS is column-major, so it is asked for (A B)ᵀ = Bᵀ Aᵀ.
    left, flip_left = (B, 1) if B.flags.f_contiguous else (B.T, 0)
    right, flip_right = (A, 1) if A.flags.f_contiguous else (A.T, 0)
    gemm = get_blas_funcs("gemm", (A, B))
    product = empty((A.shape[0], B.shape[1]), gemm.dtype)
    return gemm(1.0, left, right, c=product.T, trans_a=flip_left, trans_b=flip_right, overwrite_c=1).T


def mirror(S: Array) -> Array:
    """Copy the upper triangle of S (n, n) onto the lower one, in place."""
    blocks = row_blocks(len(S), _TILE)

    def copy(rows: slice) -> None:
        for columns in blocks[: rows.start // _TILE]:
            S[rows, columns] = S[columns, rows].T
        tile = S[rows, rows]
        np.copyto(tile, tile.T.copy(), where=_BELOW_DIAGONAL[: len(tile), : len(tile)])

    in_threads(copy, blocks, S.size)
    return S


def add_outer_columns(S: Array, B: Array, factor: float) -> None:
    """S ← S + factor·B Bᵀ in the upper triangle of the C-ordered S (n, n), for B (n, m)."""
    get_blas_funcs("syrk", (S,))(factor, B.T, beta=1.0, c=S.T, trans=1, lower=1, overwrite_c=1)


def inner_products(A: Any, B: Any) -> Array:
    """A Bᵀ as a dense float64 (m, n) array, for dense or sparse rows A (m, d) and B (n, d)."""
    if A is B and (sparse.issparse(A) or A.shape[1] > _COLUMNS_WORTH_SHARING):
        return shared(sparse.csr_array(A) if sparse.issparse(A) else A, lambda: _inner_products(A, B))
    return _inner_products(A, B)


def _inner_products(A: Any, B: Any) -> Array:
    if sparse.issparse(A):
        return _sparse_inner_products(sparse.csr_array(A), sparse.csr_array(B))
    if A is B and A.shape[1] > 128:
        S = np.empty((len(A), len(A)))
        get_blas_funcs("syrk", (S,))(1.0, A.T, c=S.T, trans=1, lower=1, overwrite_c=1)
        return mirror(S)
    return matmul(np.asarray(A, np.float64), np.asarray(B, np.float64).T)


def squared_norms(A: Any) -> Array:
    """‖aᵢ‖² for dense or sparse rows A (m, d)."""
    if sparse.issparse(A):
        return np.asarray(sparse.csr_array(A, dtype=np.float64).power(2).sum(axis=1))
    return np.einsum("ij,ij->i", A, A, dtype=np.float64)


def _sparse_inner_products(A: sparse.csr_array, B: sparse.csr_array) -> Array:
    """Common columns go through BLAS and rare ones through a sparse product."""
    shape = (A.shape[0], B.shape[0])
    pairs = np.bincount(A.indices, minlength=A.shape[1]) * np.bincount(B.indices, minlength=B.shape[1])
    is_common = pairs * _SPARSE_PENALTY > shape[0] * shape[1]
    common, rare = np.flatnonzero(is_common), np.flatnonzero(~is_common & (pairs > 0))
    # Sums of zeros and ones are exact in float32, which is twice as fast.
    dtype = np.float32 if (A.data == 1).all() and (B.data == 1).all() else np.float64

    products = (
        matmul(A[:, common[block]].astype(dtype).toarray(), B[:, common[block]].astype(dtype).toarray().T)
        for block in row_blocks(len(common), 2048)
    )
    S = next(products).astype(np.float64, copy=False) if len(common) else np.zeros(shape)
    for product in products:
        S += product
    left, right = A[:, rare].astype(np.float64), B[:, rare].T.tocsr().astype(np.float64)

    def add_rare(rows: slice) -> None:
        S[rows] += (left[rows] @ right).toarray()

    in_threads(add_rare, row_blocks(shape[0], max(1, (1 << 19) // max(1, shape[1]))), S.size)
    return S
