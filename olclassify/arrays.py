"""Dense and sparse matrices: top-k selection, scaling, and files that run no code when they are loaded."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from olclassify.files import atomic

Array = NDArray[Any]
Matrix = Any  # a row for each book: a NumPy array, or SciPy's csr_array

_CSR = ("data", "indices", "indptr", "shape")


def save_arrays(path: Path, arrays: Mapping[str, Matrix]) -> None:
    """Write named arrays, dense or sparse, as one .npz file."""
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        flat |= {f"{name}#{part}": getattr(array, part) for part in _CSR} if sparse.issparse(array) else {name: array}
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **flat)


def load_arrays(path: Any, names: Collection[str] | None = None) -> dict[str, Matrix]:
    """Read all the arrays of a file, or those named. The path may be one inside a zip file."""
    arrays = {}
    with path.open("rb") as opened, np.load(opened, allow_pickle=False) as file:
        for name in {stored.partition("#")[0] for stored in file} if names is None else names:
            if name in file:
                arrays[name] = file[name]
            else:
                *parts, shape = (file[f"{name}#{part}"] for part in _CSR)
                arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
    return arrays


def from_rows(rows: list[tuple[Array, Array]], width: int) -> Matrix:
    """Build a sparse matrix from each row's columns and values."""
    ends = np.cumsum([0, *(len(columns) for columns, _ in rows)], dtype=np.int32)
    columns = np.concatenate([np.empty(0, np.int32), *(row[0] for row in rows)], dtype=np.int32, casting="unsafe")
    values = np.concatenate([np.empty(0, np.float32), *(row[1] for row in rows)], dtype=np.float32)
    return sparse.csr_array((values, columns, ends), shape=(len(rows), width))


def indicator(rows: Sequence[Collection[int]], width: int) -> Matrix:
    """Build a sparse matrix with a one in each row's columns."""
    distinct = [sorted(set(row)) for row in rows]
    ends = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
    columns = np.array([column for row in distinct for column in row], np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def stack_rows(parts: Sequence[Matrix]) -> Matrix:
    return sparse.vstack(parts, format="csr") if sparse.issparse(parts[0]) else np.concatenate(parts)


def row_of_values(matrix: Matrix) -> Array:
    """Return the row of each value that a sparse matrix stores."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def with_values(matrix: Matrix, values: Array, drop_zeros: bool = False) -> Matrix:
    """Return a sparse matrix with other values in the same cells."""
    result = sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape, copy=drop_zeros)
    if drop_zeros:
        result.eliminate_zeros()
    return result


def zero_rows(matrix: Matrix, rows: Array) -> Matrix:
    """Return a matrix with zeros in the rows that are marked."""
    if not sparse.issparse(matrix):
        return matrix * ~rows[:, None]
    return with_values(matrix, matrix.data * np.repeat(~rows, np.diff(matrix.indptr)), drop_zeros=True)


def cells(matrix: Matrix, rows: Array, columns: Array) -> Array:
    """Return the value at each pair of a row and a column."""
    if sparse.issparse(matrix):
        matrix.sort_indices()
    return matrix[rows, columns] if len(rows) else np.empty(0, np.float32)


def row_max(matrix: Matrix) -> Array:
    """Return the highest value that each row of a sparse matrix stores, or zero."""
    highest, filled = np.zeros(matrix.shape[0], np.float32), np.flatnonzero(np.diff(matrix.indptr))
    highest[filled] = np.maximum.reduceat(matrix.data, matrix.indptr[filled])
    return highest


def doc_freq(matrix: Matrix) -> Array:
    """Return how many rows have each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def l2_normalize(vectors: Matrix) -> Matrix:
    """Scale each row to length one, unless it is all zero."""
    if not sparse.issparse(vectors):
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)
    rows = row_of_values(vectors)
    lengths = np.sqrt(np.bincount(rows, vectors.data**2, vectors.shape[0])).clip(1e-12)
    return with_values(vectors, (vectors.data / lengths[rows]).astype(np.float32))


def top_k(weights: Array, count: int) -> Array:
    """Return the places of the `count` highest weights, the highest first; of equals, the earlier first."""
    floor = np.partition(weights, -count)[-count] if 0 < count < len(weights) else -np.inf
    places = np.flatnonzero(weights >= floor)
    return places[np.argsort(-weights[places], kind="stable")[:count]]


def top_columns(scores: Array, count: int) -> Array:
    """Return each row's highest columns, in no particular order."""
    if count >= scores.shape[1]:
        return np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    return np.argpartition(-scores, count, axis=1)[:, :count]


def top_k_product(left: Matrix, right: Matrix, count: int) -> Matrix:
    """Multiply two sparse matrices, keeping only the `count` highest positive values of each row."""
    from sparse_dot_topn import sp_matmul_topn

    if not left.nnz or not right.nnz:
        return sparse.csr_array((left.shape[0], right.shape[1]), dtype=np.float32)
    factors = (sparse.csr_matrix(factor, dtype=np.float32) for factor in (left, right))
    density = min(1.0, 100 / count)  # only how much memory it reserves at first
    return sparse.csr_array(sp_matmul_topn(*factors, count, threshold=0.0, density=density))


def keep_top_k(matrix: Matrix, count: int) -> Matrix:
    """Return a sparse matrix of each row's `count` highest positive values."""
    if not sparse.issparse(matrix):
        best = top_columns(matrix, count)
        parts = np.take_along_axis(matrix, best, 1).ravel(), best.ravel(), np.arange(len(matrix) + 1) * best.shape[1]
        matrix = sparse.csr_array(parts, shape=matrix.shape)
    if np.diff(matrix.indptr).max(initial=0) > count:
        matrix = top_k_product(matrix, sparse.eye_array(matrix.shape[1], dtype=np.float32, format="csr"), count)
    matrix = with_values(matrix, matrix.data.clip(0), drop_zeros=True)
    matrix.sort_indices()
    return matrix


def locate(sorted_keys: Array, keys: Array) -> tuple[Array, Array]:
    """Return where each key belongs among sorted keys, and whether it is there."""
    at = np.searchsorted(sorted_keys, keys)
    found = sorted_keys.take(at, mode="clip") == keys if len(sorted_keys) else np.zeros(len(keys), bool)
    return at, found


def slices(total: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, total)) for first in range(start, total, size)]
