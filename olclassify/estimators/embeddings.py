"""Compare books with other books, and with labels, by the embeddings that the pretrained encoder gives them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olclassify.arrays import Sparse, slices
from olclassify.estimators.exemplars import SCALE, Projection, as_bytes, product
from olclassify.kernels import NONE, Flags, Floats, Ints, Lists, Ranking, insert, kernel, new_ranking, require

_BLOCK = 512  # books, whose vectors stay in the processor's cache while a batch is compared with them


class Embeddings(NamedTuple):
    """A short embedding of each training book, and of each label's name."""

    projection: Projection
    books: NDArray[np.int8]
    names: NDArray[np.int8]

    def check(self, books: int, labels: int) -> None:
        (dimensions,) = self.projection.mean.shape
        _, short = self.books.shape
        require(self.projection.components.shape == (dimensions, short), "its embeddings' dimensions")
        require(self.books.shape == (books, short) and self.names.shape == (labels, short), "its embeddings")

    def search(self, queries: NDArray[np.int8], count: int, barred: Flags | None) -> Ranking:
        """Return each query's nearest books by cosine, having compared it with them all."""
        found = new_ranking(len(queries), count)
        scaled = queries * np.float32(1 / SCALE**2)
        for some in slices(len(self.books), _BLOCK):
            block = self.books[some].astype(np.float32)
            if barred is not None:
                block[barred[some]] = 0
            _keep_best(found, scaled @ block.T, some.start)
        return found

    def centroids(self, given: Sparse, rows: Ints) -> NDArray[np.int8]:
        """Return the mean direction of each label's books. `given` has a one for each label of the books in `rows`."""
        return as_bytes(given.T @ self.books[rows].astype(np.float32))


@kernel
def _keep_best(best: Ranking, scores: Floats, first: int) -> None:
    for row in range(len(scores)):
        own = scores[row]
        least = best.scores[row, -1]
        better = 0
        for column in range(len(own)):  # with no branch this is quick, and most blocks have nothing better
            better += own[column] > least
        for column in range(len(own) if better else 0):
            if own[column] > best.scores[row, -1]:
                insert(best.ids[row], best.scores[row], first + column, own[column])


@kernel
def cosines(queries: NDArray[np.int8], labels: Ints, table: NDArray[np.int8]) -> Floats:
    """Return each query's cosine with each of its labels, whose vectors are the rows of a table."""
    found = np.zeros(labels.shape, np.float32)
    for row, query in enumerate(queries):
        for place, label in enumerate(labels[row]):
            if label != NONE:
                found[row, place] = product(query, table[label]) / SCALE**2
    return found


@kernel
def best_cosines(queries: NDArray[np.int8], parents: Ints, children: Lists, table: NDArray[np.int8]) -> Floats:
    """Return each query's highest cosine with any child of each of its labels."""
    found = np.zeros(parents.shape, np.float32)
    for row, query in enumerate(queries):
        for place, parent in enumerate(parents[row]):
            if parent != NONE:
                for child in children.items[children.starts[parent] : children.starts[parent + 1]]:
                    found[row, place] = max(found[row, place], product(query, table[child]) / SCALE**2)
    return found
