"""A multilayer perceptron with one hidden layer, for the encoder's vectors."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import softmax

from olclassify.arrays import Matrix, slices
from olclassify.estimators.base import Estimator, LabelInfo

_GAIN = 5  # a unit vector's parts are too small to learn from quickly
_BATCH = 512
_CHUNK = 100 * _BATCH  # rows that are copied at a time
_MIN_STEPS, _MAX_STEPS = 150, 3_000


@dataclass
class MLP(Estimator):
    """Its scores are probabilities. The weights are the mean of the later passes', which does better than the last."""

    hidden: int = 512
    passes: int = 7
    dropout: float = 0.2

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        from sklearn.neural_network import MLPClassifier

        rng, (rows, columns) = np.random.default_rng(0), Y.nonzero()
        batch, self.classes_, self.labels_ = min(_BATCH, len(rows)), np.unique(columns), np.array(Y.shape[1])
        network = MLPClassifier((self.hidden,), alpha=4e-3, learning_rate_init=0.004, random_state=0)
        steps = np.clip(self.passes * Y.shape[0] // batch, _MIN_STEPS, _MAX_STEPS)
        # A book with several classes is drawn no more often than one with one.
        odds = 1 / np.diff(Y.indptr)[rows]
        drawn = np.concatenate(
            [
                rng.permutation(np.flatnonzero(rng.random(len(rows)) < odds))
                for _ in range(steps * batch // Y.shape[0] + 1)
            ]
        )
        chunks, later = slices(min(steps * batch, len(drawn)), min(_CHUNK, max(steps // 8, 1) * batch)), []
        for n, chunk in enumerate(chunks):
            inputs = X[rows[drawn[chunk]]] * np.float32(_GAIN / (1 - self.dropout))
            inputs *= rng.integers(0, 256, inputs.shape, np.uint8) >= 256 * self.dropout
            network.set_params(batch_size=min(batch, len(inputs)), shuffle=False)
            network.partial_fit(inputs, columns[drawn[chunk]], classes=self.classes_)
            if 2 * n >= len(chunks) - 1:
                later.append([weights.copy() for weights in network.coefs_ + network.intercepts_])
        hidden, output, self.hidden_bias_, bias = (np.mean(weights, axis=0) for weights in zip(*later, strict=True))
        if len(self.classes_) == 2:  # scikit-learn then keeps one output, for the second
            output, bias = np.pad(output, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
        self.hidden_, self.output_, self.output_bias_ = hidden * _GAIN, output, bias
        return self

    def decision_function(self, X: Matrix) -> Matrix:
        hidden = np.maximum(X @ self.hidden_ + self.hidden_bias_, 0)
        scores = np.zeros((len(X), int(self.labels_)), np.float32)
        scores[:, self.classes_] = softmax(hidden @ self.output_ + self.output_bias_, axis=1)
        return scores
