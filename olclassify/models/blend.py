"""Turn members' scores into probabilities: a small network, fitted on held-out scores.

Candidates come in groups, and each group's probabilities leave room for "none of these". A book's subclasses are one
group, and so are the ranges of a subclass. A heading is a group by itself, since a book has several.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from olclassify.arrays import Array
from olclassify.models.folds import FOLDS

HIDDEN = 10
_PENALTY = 12  # chosen on held-out books; a small collection gets less, or it could never be sure of anything
_STEPS = 70


@dataclass(frozen=True)
class Blend:
    mean: Array
    scale: Array
    weights: Array  # a network for each fold, fitted without that fold's books

    @classmethod
    def fit(cls, features: Array, groups: Array, truth: Array, folds: Array, hidden: int = HIDDEN) -> Self:
        mean, scale = features.mean(axis=0), features.std(axis=0).clip(1e-3)
        inputs = _inputs(features, mean, scale)
        width = inputs.shape[1]
        start = np.random.default_rng(0).normal(0, 0.1, width * (hidden + 1) + hidden)
        start[: width * (hidden + 1) : hidden + 1] = 0
        rest = (folds != fold for fold in range(FOLDS))
        return cls(
            mean, scale, np.array([_fit(start, inputs[r], _starts(groups[r]), truth[r]) for r in rest], np.float32)
        )

    def tempered(self, features: Array, groups: Array, truth: Array, folds: Array) -> Self:
        """Networks fitted on a few thousand books are a little too sure. Scale the logits as held-out books say."""
        places = np.arange(self.weights.shape[1])
        hidden = (len(places) - len(self.mean) - 1) // (len(self.mean) + 2)
        to_output = (places % (hidden + 1) == 0) | (places >= len(places) - hidden)
        likeliest = np.lexsort((-self.probabilities(features, groups, folds), groups))[_starts(groups)]

        def excess(blend: Self) -> float:
            return abs((blend.probabilities(features, groups, folds) - truth)[likeliest].mean())

        scaled = (np.where(to_output, np.float32(scale), np.float32(1)) for scale in np.linspace(1, 0.85, 11))
        return min((replace(self, weights=self.weights * scales) for scales in scaled), key=excess)

    def probabilities(self, features: Array, groups: Array, folds: Array | None = None) -> Array:
        """The networks' mean; or, for held-out books, the answer of the one that never saw them."""
        inputs, starts = _inputs(features, self.mean, self.scale), _starts(groups)
        answers = np.array([_softmax(_forward(weights, inputs)[0], starts)[0] for weights in self.weights])
        return answers.mean(axis=0) if folds is None else answers[folds, np.arange(len(folds))]


def _inputs(features: Array, mean: Array, scale: Array) -> Array:
    return np.column_stack([(features - mean) / scale, np.ones(len(features), np.float32)])


def _starts(groups: Array) -> Array:
    return np.flatnonzero(np.diff(groups, prepend=-1))


def _forward(weights: Array, inputs: Array) -> tuple[Array, Array, Array]:
    """Logits, hidden units and their weights. The first column of the first layer goes straight to the output."""
    hidden = (len(weights) - inputs.shape[1]) // (inputs.shape[1] + 1)
    first, output = np.split(weights, [len(weights) - hidden])
    sums = first.reshape(inputs.shape[1], hidden + 1).T @ inputs.T
    units = np.tanh(sums[1:])
    return sums[0] + output @ units, units, output


def _softmax(logits: Array, starts: Array) -> tuple[Array, Array]:
    """Each candidate's probability, and each group's of none."""
    odds = np.exp(logits.clip(-40, 40))
    none = 1 / (1 + np.add.reduceat(odds, starts))
    return odds * np.repeat(none, np.diff(starts, append=len(odds))), none


def _fit(start: Array, inputs: Array, starts: Array, truth: Array) -> Array:
    from scipy.optimize import minimize

    if not len(inputs):
        return start
    sizes, answered = np.diff(starts, append=len(inputs)), np.logical_or.reduceat(truth, starts)

    penalty = np.clip(len(starts) / 200, 1, _PENALTY)

    def loss(weights: Array) -> tuple[float, Array]:
        logits, units, output = _forward(weights.astype(np.float32), inputs)
        probabilities, none = _softmax(logits, starts)
        right = probabilities * truth  # any of a book's classes counts as right
        mass = np.where(answered, np.add.reduceat(right, starts), none).clip(1e-30)
        error = probabilities - right / np.repeat(mass, sizes)
        errors = np.vstack([error, error * output[:, None] * (1 - units * units)])
        gradient = np.concatenate([(errors @ inputs).T.ravel(), units @ error]) + 2 * penalty * weights
        return (penalty * weights @ weights - np.log(mass).sum(dtype=np.float64)) / len(starts), gradient / len(starts)

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": _STEPS}).x
