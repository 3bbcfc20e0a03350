"""The network: a sum of feature vectors, a small hidden layer, and a softmax at each branch of a tree of labels."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from olclassify.kernels import (
    AHEAD,
    FULL_WEIGHT,
    NONE,
    Bags,
    Floats,
    Ints,
    Lists,
    Ranking,
    insert,
    kernel,
    new_ranking,
    prefetch,
    prefetch_row,
    require,
)


class Vectors(NamedTuple):
    """A vector in each row, stored in a byte for each dimension."""

    values: NDArray[np.int8]
    scales: Floats

    @staticmethod
    def of(exact: Floats) -> "Vectors":
        values, scales = np.empty(exact.shape, np.int8), np.empty(len(exact), np.float32)
        for start in range(0, len(exact), 50_000):  # so that no second copy of a large table is made
            rows = slice(start, start + 50_000)
            scales[rows] = np.abs(exact[rows]).max(axis=1, initial=1e-12) / 127
            values[rows] = np.rint(exact[rows] / scales[rows, None])
        return Vectors(values, scales)

    def fits(self, rows: int, dimensions: int) -> bool:
        return self.values.shape == (rows, dimensions) and self.scales.shape == (rows,)


class Layers(NamedTuple):
    """What lies between the sum of a book's feature vectors and the book's own vector. Any part may be empty."""

    projection: Floats  # of the encoder's vector, which is added to the sum
    inner: Floats
    inner_bias: Floats
    outer: Floats
    outer_bias: Floats

    def forward(self, summed: Floats, encoded: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the hidden layer's input and activations, and the books' vectors."""
        given = summed + encoded @ self.projection if len(self.projection) else summed
        hidden = given @ self.inner
        hidden += self.inner_bias
        np.maximum(hidden, 0, out=hidden)
        vectors = hidden @ self.outer
        vectors += given
        vectors += self.outer_bias
        return given, hidden, vectors


class Network(NamedTuple):
    features: Vectors
    layers: Layers
    labels: Vectors
    label_bias: Floats

    def check(self, features: int, labels: int) -> None:
        layers = self.layers
        (dimensions,) = layers.outer_bias.shape
        (hidden,) = layers.inner_bias.shape
        require(self.features.fits(features, dimensions) and self.labels.fits(labels, dimensions), "its vectors")
        shapes = layers.projection.shape[1:], layers.inner.shape, layers.outer.shape, self.label_bias.shape
        require(shapes == ((dimensions,), (dimensions, hidden), (hidden, dimensions), (labels,)), "its layers")

    def vectors(self, bags: Bags, encoded: Floats) -> Floats:
        """Return each book's vector."""
        return self.layers.forward(sum_features(*self.features, bags), encoded)[2]

    def logits(self, vectors: Floats, labels: int) -> Floats:
        """Return the logits of the first labels, which are the top of the tree."""
        weights = self.labels.values[:labels] * self.labels.scales[:labels, None]
        return vectors @ weights.T + self.label_bias[:labels]

    def descend(self, vectors: Floats, parents: Ranking, children: Lists, first_row: int, width: int) -> Ranking:
        """Rank the children of each book's parents, by the parent's score times the child's share of it.

        Child n has the label vector `first_row + n`.
        """
        rows = slice(first_row, None)
        labels = Vectors(self.labels.values[rows], self.labels.scales[rows])
        return _descend(vectors, parents, children, labels, self.label_bias[rows], width)


@kernel
def dot(left: Floats, right: NDArray[np.float32 | np.int8]) -> np.float32:
    total = np.float32(0)
    for n in range(len(left)):
        total += left[n] * np.float32(right[n])
    return total


@kernel
def add_scaled(target: Floats, source: NDArray[np.float32 | np.int8], scale: float) -> None:
    factor = np.float32(scale)
    for n in range(len(target)):
        target[n] += factor * np.float32(source[n])


@kernel
def sum_features(values: NDArray[np.float32 | np.int8], scales: Floats, bags: Bags) -> Floats:
    """Return the weighted sum of each bag's feature vectors."""
    sums = np.zeros((len(bags.starts) - 1, values.shape[1]), np.float32)
    for book in range(len(sums)):
        for place in range(bags.starts[book], bags.starts[book + 1]):
            feature = bags.features[place]
            coming = bags.features[min(place + AHEAD, len(bags.features) - 1)]
            prefetch_row(values, coming)
            prefetch(scales, coming)
            add_scaled(sums[book], values[feature], scales[feature] * bags.weights[place] / FULL_WEIGHT)
    return sums


@kernel
def softmax_of(
    vector: Floats, rows: Ints, values: NDArray[np.float32 | np.int8], scales: Floats, bias: Floats, out: Floats
) -> None:
    """Write to the start of `out` the probabilities of some labels."""
    highest, total = np.float32(-1e30), np.float32(0)
    for n, row in enumerate(rows):
        prefetch_row(values, rows[min(n + AHEAD, len(rows) - 1)])
        out[n] = dot(vector, values[row]) * scales[row] + bias[row]
        highest = max(highest, out[n])
    for n in range(len(rows)):
        out[n] = np.exp(out[n] - highest) if out[n] > highest - 12 else np.float32(0)
        total += out[n]
    for n in range(len(rows)):
        out[n] /= total


@kernel
def _descend(vectors: Floats, parents: Ranking, children: Lists, labels: Vectors, bias: Floats, width: int) -> Ranking:
    best = new_ranking(len(vectors), width)
    shares = np.empty(len(children.items), np.float32)
    sums = np.zeros(len(bias), np.float32)
    for book in np.argsort(parents.ids[:, 0]):  # so that a parent's children stay in the processor's cache
        for place, parent in enumerate(parents.ids[book]):
            if parent != NONE:
                own = children.items[children.starts[parent] : children.starts[parent + 1]]
                softmax_of(vectors[book], own, labels.values, labels.scales, bias, shares)
                for n, child in enumerate(own):
                    sums[child] += shares[n] * parents.scores[book, place]
        for parent in parents.ids[book]:
            if parent != NONE:
                for child in children.items[children.starts[parent] : children.starts[parent + 1]]:
                    if sums[child] > best.scores[book, -1]:
                        insert(best.ids[book], best.scores[book], child, sums[child])
                    sums[child] = 0
    return best
