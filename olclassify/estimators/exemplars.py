"""Find the books whose vectors are nearest to a book's, among those that have its likely labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olclassify.arrays import l2_normalize
from olclassify.kernels import NONE, Floats, Ints, Lists, Ranking, insert, kernel, new_ranking, require

SCALE = 254  # no part of a unit vector of many dimensions comes near a half


def as_bytes(vectors: Floats) -> NDArray[np.int8]:
    """Return the direction of each vector, in a byte for each dimension."""
    return np.rint(SCALE * l2_normalize(vectors)).clip(-127, 127).astype(np.int8)


class Projection(NamedTuple):
    """The principal components of some vectors."""

    mean: Floats
    components: Floats

    @staticmethod
    def fit(vectors: Floats, dimensions: int, whitening: float = 0) -> "Projection":
        """Find the components. With a `whitening` of one, each is scaled to the same variance."""
        centred = vectors - vectors.mean(axis=0)
        variances, directions = np.linalg.eigh(centred.T @ centred)
        directions = (directions / (np.abs(variances) + variances.mean() / 3 + 1e-9) ** (whitening / 2))[:, ::-1]
        return Projection(vectors.mean(axis=0), np.ascontiguousarray(directions[:, :dimensions], np.float32))

    def apply(self, vectors: Floats) -> NDArray[np.int8]:
        return as_bytes((vectors - self.mean) @ self.components)


class Exemplars(NamedTuple):
    """Training books in cells, such as one for each class number, with a short vector for each."""

    projection: Projection
    cells: Lists
    vectors: NDArray[np.int8]  # in the order of the cells' books

    def check(self, cells: int, books: int, dimensions: int) -> None:
        _, short = self.vectors.shape
        mean, components = self.projection
        require(self.cells.fits(cells, books) and len(self.vectors) == len(self.cells.items), "its exemplars")
        require((mean.shape, components.shape) == ((dimensions,), (dimensions, short)), "its exemplars' vectors")

    def search(self, vectors: Floats, cells: Ints, count: int, budget: int) -> Ranking:
        """Return each book's nearest by cosine, looking through its row of cells until `budget` books are compared."""
        return _search(self.cells, self.vectors, self.projection.apply(vectors), cells, count, budget)


@kernel
def product(left: NDArray[np.int8], right: NDArray[np.int8]) -> np.int32:
    total = np.int32(0)
    for n in range(len(left)):
        total = np.int32(total + np.int32(left[n]) * np.int32(right[n]))
    return total


@kernel
def _search(
    cells: Lists, vectors: NDArray[np.int8], queries: NDArray[np.int8], wanted: Ints, count: int, budget: int
) -> Ranking:
    found = new_ranking(len(queries), count)
    for row, query in enumerate(queries):
        left = budget
        ids = found.ids[row]
        scores = found.scores[row]
        for cell in wanted[row]:
            if cell != NONE:
                size = min(cells.starts[cell + 1] - cells.starts[cell], left, budget // 4)
                for place in range(cells.starts[cell], cells.starts[cell] + size):
                    score = product(query, vectors[place]) * np.float32(1 / SCALE**2)
                    if score > scores[-1]:
                        insert(ids, scores, cells.items[place], score)
                left -= size
    return found
