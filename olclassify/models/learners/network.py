"""A network with one hidden layer, from the encoder's vectors to subclasses."""

import numpy as np
from scipy.special import softmax

from olclassify.arrays import Matrix
from olclassify.models.labels import SUBCLASSES
from olclassify.models.learners import Learner

_GAIN = 5  # a unit vector's parts are too small to learn from quickly
_DROPOUT = 0.2
_PASSES, _AVERAGED = 7, 4  # the mean of the last few passes does better than the last
_MIN_STEPS = 150


class Network(Learner):
    def fit(self, books: Matrix, targets: Matrix) -> None:
        from sklearn.neural_network import MLPClassifier

        rows, columns = targets[:, self.labels.columns(SUBCLASSES)].nonzero()
        inputs, rng, batch = books[rows] * _GAIN, np.random.default_rng(0), min(256, len(rows))
        network = MLPClassifier((512,), alpha=2e-3, batch_size=batch, learning_rate_init=0.003, random_state=0)
        passes, later = max(_PASSES, _MIN_STEPS * batch // len(rows)), []
        for left in reversed(range(passes)):
            kept = rng.random(inputs.shape, np.float32) > _DROPOUT
            network.partial_fit(inputs * kept / np.float32(1 - _DROPOUT), columns, classes=np.unique(columns))
            if left < _AVERAGED:
                later.append([weights.copy() for weights in network.coefs_ + network.intercepts_])
        hidden, output, hidden_bias, output_bias = (np.mean(weights, axis=0) for weights in zip(*later, strict=True))
        if len(network.classes_) == 2:  # scikit-learn then keeps one output, for the second
            output, output_bias = np.pad(output, ((0, 0), (1, 0))), np.pad(output_bias, (1, 0))
        self.arrays = {
            "columns": network.classes_,
            "hidden": hidden * _GAIN,
            "hidden_bias": hidden_bias,
            "output": output,
            "output_bias": output_bias,
        }

    def scores(self, books: Matrix) -> Matrix:
        arrays = self.arrays
        hidden = np.maximum(books @ arrays["hidden"] + arrays["hidden_bias"], 0)
        return self.spread(softmax(hidden @ arrays["output"] + arrays["output_bias"], axis=1), arrays["columns"])
