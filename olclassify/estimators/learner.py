"""Train the network a batch at a time. A step touches only the vectors that its books use."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from olclassify.estimators.adam import Adam
from olclassify.estimators.network import Layers, Network, Vectors, add_scaled, dot, softmax_of, sum_features
from olclassify.kernels import AHEAD, FULL_WEIGHT, NONE, Bags, Floats, Ints, Lists, kernel, prefetch, prefetch_row

_NEGLIGIBLE = 1e-3  # an error for which a label's vector is not touched


class NetworkSpec(Struct, frozen=True):
    dimensions: int
    hidden: int
    feature_dropout: float  # the share of a book's features that each pass leaves out
    vector_dropout: float
    feature_rate: float
    label_rate: float
    layer_rate: float
    first_squares: float  # Adagrad's sums start here, so that one book cannot move a rare feature far
    reads_encoder: bool = False


class Branch(NamedTuple):
    """One level of the tree of labels, and what a batch should choose there."""

    children: Lists  # of each parent
    first_row: int  # among the label vectors, of child 0
    parents: Ints  # of each book; NONE if it teaches nothing at this level
    targets: Ints  # a row of right children for each book, padded with NONE
    weight: float  # of its loss
    haste: float  # times the rate of learning. A rare label must learn from few books


class Learner:
    def __init__(self, spec: NetworkSpec, features: int, labels: int, encoded: int, seed: int = 0) -> None:
        self._spec = spec
        self._random = np.random.default_rng(seed)
        size = spec.dimensions

        def drawn(rows: int, columns: int, deviation: float) -> Floats:
            return self._random.standard_normal((rows, columns), np.float32) * np.float32(deviation)

        self.features = np.zeros((features, size), np.float32)
        self.labels = drawn(labels, size, size**-0.5)
        self.label_bias = np.zeros(labels, np.float32)
        self.layers = Layers(
            drawn(encoded, size, 0.2),
            drawn(size, spec.hidden, size**-0.5),
            np.zeros(spec.hidden, np.float32),
            drawn(spec.hidden, size, 0.01),
            np.zeros(size, np.float32),
        )
        self._adam = Adam(self.layers)
        self._ones = np.ones(max(features, labels), np.float32)
        # Adagrad keeps one sum of squared gradients for each vector.
        self._feature_squares = np.full(features, spec.first_squares, np.float32)
        self._label_squares = np.full(labels, 1e-2, np.float32)

    def step(self, bags: Bags, encoded: Floats, branches: Sequence[Branch], pace: float) -> None:
        """Learn from a batch, whose features have been dropped out already. `pace` falls from 1 to 0 in training."""
        spec, layers = self._spec, self.layers
        given, hidden, vectors = layers.forward(sum_features(self.features, self._ones, bags), encoded)
        is_kept = self._random.random(vectors.shape, np.float32) >= spec.vector_dropout
        kept = is_kept * np.float32(1 / (1 - spec.vector_dropout))
        vectors *= kept
        of_vectors = np.zeros_like(vectors)
        for branch in branches:
            rows = slice(branch.first_row, None)
            labels = self.labels[rows], self._ones, self.label_bias[rows], self._label_squares[rows]
            _learn_branch(vectors, branch, *labels, spec.label_rate * pace, of_vectors)
        of_vectors *= kept
        of_hidden = of_vectors @ layers.outer.T
        of_hidden *= hidden > 0
        of_given = of_hidden @ layers.inner.T
        of_given += of_vectors
        gradients = Layers(
            encoded.T @ of_given, given.T @ of_hidden, of_hidden.sum(0), hidden.T @ of_vectors, of_vectors.sum(0)
        )
        self._adam.step(gradients, spec.layer_rate * pace)
        _learn_features(self.features, self._feature_squares, bags, of_given, spec.feature_rate * pace)

    def network(self) -> Network:
        """Return the network as it is served. Its feature vectors make up for the features that were dropped."""
        features = Vectors.of(self.features)
        features.scales[:] *= 1 - self._spec.feature_dropout
        layers = Layers(*(own.copy() for own in self.layers))
        return Network(features, layers, Vectors.of(self.labels), self.label_bias.copy())


@kernel
def _learn_branch(
    vectors: Floats,
    branch: Branch,
    labels: Floats,
    ones: Floats,
    bias: Floats,
    squares: Floats,
    rate: float,
    gradients: Floats,
) -> None:
    """Move the labels' vectors against the cross-entropy, and add its gradient by the books' vectors to `gradients`."""
    children = branch.children
    errors = np.empty(len(branch.children.items), np.float32)
    for book, parent in enumerate(branch.parents):
        if parent == NONE:
            continue
        own = children.items[children.starts[parent] : children.starts[parent + 1]]
        vector = vectors[book]
        targets = branch.targets[book]
        places = np.searchsorted(own, targets)
        right = [place for n, place in enumerate(places) if place < len(own) and own[place] == targets[n]]
        if len(own) < 2 or not right:
            continue
        softmax_of(vector, own, labels, ones, bias, errors)
        for place in right:
            errors[place] -= 1 / len(right)
        mean_square = dot(vector, vector) / len(vector)
        for place, label in enumerate(own):
            error = errors[place]
            if abs(error) > _NEGLIGIBLE:
                add_scaled(gradients[book], labels[label], error * branch.weight)
                squares[label] += error * error * mean_square
                step = -rate * branch.haste * error / np.sqrt(squares[label])
                add_scaled(labels[label], vector, step)
                bias[label] += step


@kernel
def _learn_features(features: Floats, squares: Floats, bags: Bags, gradients: Floats, rate: float) -> None:
    for book, gradient in enumerate(gradients):
        mean_square = dot(gradient, gradient) / len(gradient)
        for place in range(bags.starts[book], bags.starts[book + 1]):
            feature = bags.features[place]
            weight = bags.weights[place] / FULL_WEIGHT
            coming = bags.features[min(place + AHEAD, len(bags.features) - 1)]
            prefetch_row(features, coming)
            prefetch(squares, coming)
            squares[feature] += weight * weight * mean_square
            add_scaled(features[feature], gradient, -rate * weight / np.sqrt(squares[feature]))
