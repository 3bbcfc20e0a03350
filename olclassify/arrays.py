"""Dense and sparse matrices: top-k selection, scaling, and files that run no code when they are loaded."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from olclassify.files import atomic

Array = NDArray[Any]
Sparse: TypeAlias = sparse.csr_array  # a row for each book

_CSR = ("data", "indices", "indptr", "shape")


def save_arrays(path: Path, arrays: Mapping[str, Array | Sparse]) -> None:
    """Write named arrays, dense or sparse, as one .npz file."""
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        flat |= {f"{name}#{part}": getattr(array, part) for part in _CSR} if sparse.issparse(array) else {name: array}
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **flat)


def load_arrays(path: Any, names: Collection[str] | None = None) -> dict[str, Any]:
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


def from_rows(rows: list[tuple[Array, Array]], width: int) -> Sparse:
    """Build a sparse matrix from each row's columns and values."""
    ends = np.cumsum([0, *(len(columns) for columns, _ in rows)], dtype=np.int32)
    columns = np.concatenate([np.empty(0, np.int32), *(row[0] for row in rows)], dtype=np.int32, casting="unsafe")
    values = np.concatenate([np.empty(0, np.float32), *(row[1] for row in rows)], dtype=np.float32)
    return sparse.csr_array((values, columns, ends), shape=(len(rows), width))


def indicator(rows: Sequence[Collection[int]], width: int) -> Sparse:
    """Build a sparse matrix with a one in each row's columns."""
    distinct = [sorted(set(row)) for row in rows]
    ends = np.cumsum([0, *map(len, distinct)], dtype=np.int32)
    columns = np.array([column for row in distinct for column in row], np.int32)
    return sparse.csr_array((np.ones(len(columns), np.float32), columns, ends), shape=(len(rows), width))


def dense(matrix: Sparse | Array) -> Array:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def doc_freq(matrix: Sparse) -> Array:
    """Return how many rows have each column."""
    return np.bincount(matrix.indices, minlength=matrix.shape[1])


def l2_normalize(vectors: Array) -> Array:
    """Scale each row to length one, unless it is all zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def unit_rows(rows: Iterable[tuple[Array, Array]], width: int, most: int) -> Sparse:
    """Build a sparse matrix from each row's columns and values. A row keeps its `most` highest, and has length one."""
    kept = ((columns, values, np.sort(top_k(values, most))) for columns, values in rows)
    return from_rows([(columns[best], l2_normalize(values[best])) for columns, values, best in kept], width)


def top_k(weights: Array, count: int) -> Array:
    """Return the places of the `count` highest weights, the highest first; of equals, the earlier first."""
    floor = np.partition(weights, -count)[-count] if 0 < count < len(weights) else -np.inf
    places = np.flatnonzero(weights >= floor)
    return places[np.argsort(-weights[places], kind="stable")[:count]]


def top_k_by_row(scores: Array, count: int) -> Array:
    """Return each row's highest columns, in no particular order."""
    if count >= scores.shape[1]:
        return np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    return np.argpartition(-scores, count, axis=1)[:, :count]


def locate(sorted_keys: Array, keys: Array) -> tuple[Array, Array]:
    """Return where each key belongs among sorted keys, and whether it is there."""
    at = np.searchsorted(sorted_keys, keys)
    found = sorted_keys.take(at, mode="clip") == keys if len(sorted_keys) else np.zeros(len(keys), bool)
    return at, found


def slices(total: int, size: int, start: int = 0) -> list[slice]:
    return [slice(first, min(first + size, total)) for first in range(start, total, size)]
