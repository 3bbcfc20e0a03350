"""Turn all that is said of each book's candidate labels into probabilities, by a small network of its own."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.estimators.adam import Adam
from olclassify.kernels import Flags, Floats, require

_HIDDEN = 16
_BATCH = 128  # books
_PASSES, _MIN_STEPS, _MAX_STEPS = 12, 300, 2_000
_RATE = 0.01
_PENALTY = 4.0  # on the squared weights, as a number of books; so it matters only where there are few
_PADDING = np.float32(-30)  # the logit of a candidate that is not there


class Reranker(NamedTuple):
    """A logit is a weighted sum of a candidate's signals, plus a correction from one hidden layer."""

    linear: Floats
    bias: Floats  # one number
    inner: Floats
    inner_bias: Floats
    outer: Floats

    @staticmethod
    def fit(signals: Floats, present: Flags, right: Flags, exclusive: bool, seed: int = 0) -> "Reranker":
        """Learn from `signals` by book, candidate and signal. The first signal is the best guess, as a logarithm."""
        random = np.random.default_rng(seed)
        books, _, width = signals.shape
        mean = np.zeros(width, np.float32)
        spread = np.ones(width, np.float32)
        if present.any():
            mean = signals[present].mean(axis=0)
            spread = signals[present].std(axis=0) + np.float32(0.05)
        start = np.eye(width, dtype=np.float32)[0] * spread  # so with nothing to learn from, that guess stands
        own = Reranker(
            start.copy(),
            mean[:1] + np.float32(1 if exclusive else 0),
            random.standard_normal((_HIDDEN, width), np.float32) * np.float32(width**-0.5),
            np.zeros(_HIDDEN, np.float32),
            np.zeros(_HIDDEN, np.float32),
        )
        adam = Adam(own)
        steps = int(np.clip(_PASSES * books / _BATCH, _MIN_STEPS, _MAX_STEPS)) if books else 0
        standard = (signals - mean) / spread
        for step in range(steps):
            rows = random.integers(books, size=min(_BATCH, books))
            gradients = own._gradients(standard[rows], present[rows], right[rows], exclusive)
            gradients.linear[:] += _PENALTY / books * (own.linear - start)
            gradients.inner[:] += _PENALTY / books * own.inner
            gradients.outer[:] += _PENALTY / books * own.outer
            adam.step(gradients, _RATE * (1 - step / steps))
        linear, inner = own.linear / spread, own.inner / spread
        return Reranker(linear, own.bias - mean @ linear, inner, own.inner_bias - inner @ mean, own.outer)

    @staticmethod
    def mean_of(several: Sequence["Reranker"]) -> "Reranker":
        """Return the reranker whose logits are the mean of theirs."""
        linear, bias, inner, inner_bias, outer = zip(*several, strict=True)
        hidden = np.vstack(inner), np.hstack(inner_bias), np.hstack(outer) / np.float32(len(several))
        return Reranker(np.mean(linear, axis=0), np.mean(bias, axis=0), *hidden)

    def check(self) -> None:
        (width,) = self.linear.shape
        (hidden,) = self.outer.shape
        shapes = self.bias.shape, self.inner.shape, self.inner_bias.shape
        require(shapes == ((1,), (hidden, width), (hidden,)), "its reranker's layers")

    def probabilities(self, signals: Floats, present: Flags, exclusive: bool, temperature: float = 1) -> Floats:
        """Return each candidate's probability. `exclusive` ones share theirs with each other and with none at all."""
        return _probabilities(self._forward(signals)[1].reshape(present.shape) / temperature, present, exclusive)

    def _forward(self, signals: Floats) -> tuple[Floats, Floats]:
        flat = signals.reshape(-1, len(self.linear))
        hidden = flat @ self.inner.T
        hidden += self.inner_bias
        np.maximum(hidden, 0, out=hidden)
        return hidden, hidden @ self.outer + flat @ self.linear + self.bias

    def _gradients(self, signals: Floats, present: Flags, right: Flags, exclusive: bool) -> "Reranker":
        """Return the gradient of the mean cross-entropy. Where several exclusive labels are right, any will do."""
        hidden, logits = self._forward(signals)
        found = _probabilities(logits.reshape(present.shape), present, exclusive)
        wanted = right.astype(np.float32)
        if exclusive:
            wanted *= found + np.float32(1e-12)
            wanted /= wanted.sum(axis=1, keepdims=True) + np.float32(1e-20)
        errors = (found - wanted).ravel() / np.float32(len(signals))
        flat = signals.reshape(len(errors), -1)
        of_hidden = np.outer(errors, self.outer) * (hidden > 0)
        return Reranker(errors @ flat, errors.sum(keepdims=True), of_hidden.T @ flat, of_hidden.sum(0), errors @ hidden)


def _probabilities(logits: Floats, present: Flags, exclusive: bool) -> Floats:
    odds = np.exp(np.where(present, logits, _PADDING).clip(_PADDING, -_PADDING)) * present
    return odds / (1 + (odds.sum(axis=1, keepdims=True) if exclusive else odds))
