"""Named arrays in one file that runs no code when it is loaded."""

from collections.abc import Mapping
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
    flat: dict[str, Any] = {}
    for name, array in arrays.items():
        flat |= {f"{name}#{part}": getattr(array, part) for part in _CSR} if sparse.issparse(array) else {name: array}
    with atomic(path) as file:
        np.savez(file, allow_pickle=False, **flat)


def load_arrays(path: Path) -> dict[str, Matrix]:
    with np.load(path, allow_pickle=False) as file:
        arrays = {name: file[name] for name in file if "#" not in name}
        for name in [name.removesuffix("#data") for name in file if name.endswith("#data")]:
            *parts, shape = (file[f"{name}#{part}"] for part in _CSR)
            arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
    return arrays


def from_rows(rows: list[tuple[Array, Array]], width: int) -> Matrix:
    """A sparse matrix from each row's columns and values."""
    ends = np.cumsum([0, *(len(columns) for columns, _ in rows)], dtype=np.int32)
    columns = np.concatenate([np.empty(0, np.int32), *(row[0] for row in rows)], dtype=np.int32, casting="unsafe")
    values = np.concatenate([np.empty(0, np.float32), *(row[1] for row in rows)], dtype=np.float32)
    return sparse.csr_array((values, columns, ends), shape=(len(rows), width))


def indicator(rows: list[list[int]], width: int) -> Matrix:
    return from_rows([(np.array(sorted(set(row)), np.int32), np.ones(len(set(row)))) for row in rows], width)


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def l2_normalize(vectors: Array) -> Array:
    """Scaled to length one, unless all zero."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-12)


def top_columns(scores: Array, count: int) -> Array:
    """Each row's highest columns, in no particular order."""
    if count >= scores.shape[1]:
        return np.broadcast_to(np.arange(scores.shape[1]), scores.shape)
    return np.argpartition(-scores, count, axis=1)[:, :count]


def top_k(weights: Array, count: int) -> Array:
    """The places of the `count` heaviest, in order; of equals, the earlier first."""
    floor = np.partition(weights, -count)[-count] if 0 < count < len(weights) else -np.inf
    places = np.flatnonzero(weights >= floor)
    return places[np.argsort(-weights[places], kind="stable")[:count]]


def slices(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]
