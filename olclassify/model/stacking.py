"""Stacking: a small MLP that turns members' scores into probabilities, fitted on their out-of-fold scores.

Candidates come in groups, and each group's probabilities leave room for "none of these". A book's subclasses are one
group, and so are the ranges of a subclass. A heading is a group by itself, since a book has several.
"""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from olclassify.arrays import Array, load_arrays, save_arrays

HIDDEN = 10
_PENALTY = 12  # chosen on held-out books; a small collection gets less, or it could never be sure of anything
_STEPS = 45
_MANY = 6_000  # groups, from which on three networks do as well as five


@dataclass(frozen=True)
class Stacker:
    mean: Array
    scale: Array
    weights: Array  # a network for each split, fitted without that split's books

    @classmethod
    def fit(
        cls,
        features: Array,
        groups: Array,
        truth: Array,
        folds: Array | None,
        hidden: int = HIDDEN,
        steps: int = _STEPS,
    ) -> Self:
        """Fit a network for each split of the folds; or, with no folds, one on everything."""
        mean, scale = features.mean(axis=0), features.std(axis=0).clip(1e-3)
        inputs = _inputs(features, mean, scale)
        width = inputs.shape[1]
        start = np.random.default_rng(0).normal(0, 0.1, width * (hidden + 1) + hidden)
        start[: width * (hidden + 1) : hidden + 1] = 0
        splits = 3 if len(_starts(groups)) >= _MANY else 5
        rests: list[Any] = [slice(None)] if folds is None else [folds % splits != n for n in range(splits)]
        weights = [_fit(start, inputs[rest], _starts(groups[rest]), truth[rest], steps) for rest in rests]
        return cls(mean, scale, np.array(weights, np.float32))

    def fit_temperature(self, features: Array, groups: Array, truth: Array, folds: Array) -> Self:
        """Scale the logits so that the likeliest labels are as often right as they claim. Small fits are too sure."""
        inputs, starts = _inputs(features, self.mean, self.scale), _starts(groups)
        logits = np.array([_forward(weights, inputs)[0] for weights in self.weights])
        logits = logits[folds % len(logits), np.arange(len(folds))]
        likeliest = np.lexsort((-logits, groups))[starts]
        scales = np.linspace(1, 0.85, 11, dtype=np.float32)
        scale = min(scales, key=lambda scale: abs((_softmax(logits * scale, starts)[0] - truth)[likeliest].mean()))
        places = np.arange(self.weights.shape[1])
        hidden = (len(places) - len(self.mean) - 1) // (len(self.mean) + 2)
        to_output = (places % (hidden + 1) == 0) | (places >= len(places) - hidden)
        return replace(self, weights=self.weights * np.where(to_output, scale, np.float32(1)))

    def predict_proba(self, features: Array, groups: Array, folds: Array | None = None) -> Array:
        """Return the networks' mean; or, for held-out books, the answer of the one that never saw them."""
        inputs, starts = _inputs(features, self.mean, self.scale), _starts(groups)
        answers = np.array([_softmax(_forward(weights, inputs)[0], starts)[0] for weights in self.weights])
        return answers.mean(axis=0) if folds is None else answers[folds % len(answers), np.arange(len(folds))]

    @staticmethod
    def save_all(path: Path, stackers: dict[str, "Stacker"]) -> None:
        """Write stackers by label type."""
        save_arrays(path, {f"{kind}.{name}": a for kind, own in stackers.items() for name, a in asdict(own).items()})

    @staticmethod
    def load_all(path: Any) -> dict[str, "Stacker"]:
        arrays = load_arrays(path)
        kinds = {name.partition(".")[0] for name in arrays}
        return {kind: Stacker(*(arrays[f"{kind}.{name}"] for name in ("mean", "scale", "weights"))) for kind in kinds}


def _inputs(features: Array, mean: Array, scale: Array) -> Array:
    return np.column_stack([(features - mean) / scale, np.ones(len(features), np.float32)])


def _starts(groups: Array) -> Array:
    return np.flatnonzero(np.diff(groups, prepend=-1))


def _forward(weights: Array, inputs: Array) -> tuple[Array, Array, Array]:
    """Return logits, hidden units and their weights. The first column goes straight to the output."""
    hidden = (len(weights) - inputs.shape[1]) // (inputs.shape[1] + 1)
    first, output = np.split(weights, [len(weights) - hidden])
    sums = first.reshape(inputs.shape[1], hidden + 1).T @ inputs.T
    units = np.tanh(sums[1:])
    return sums[0] + output @ units, units, output


def _softmax(logits: Array, starts: Array) -> tuple[Array, Array]:
    """Return each candidate's probability, and each group's of none."""
    odds = np.exp(logits.clip(-40, 40))
    none = 1 / (1 + np.add.reduceat(odds, starts))
    return odds * np.repeat(none, np.diff(starts, append=len(odds))), none


def _fit(start: Array, inputs: Array, starts: Array, truth: Array, steps: int) -> Array:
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

    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps}).x
