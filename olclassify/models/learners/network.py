"""A network with one hidden layer, from the encoder's vectors to subclasses."""

import warnings

import numpy as np
from scipy.special import softmax

from olclassify.features.arrays import Matrix
from olclassify.models.labels import SUBCLASSES
from olclassify.models.learners import Learner

_GAIN = 5  # a unit vector's parts are too small to learn from quickly
_PASSES = 8
_MIN_STEPS = 400


class Network(Learner):
    def fit(self, books: Matrix, targets: Matrix) -> None:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        rows, columns = targets[:, self.labels.columns(SUBCLASSES)].nonzero()
        batch = min(256, len(rows))
        passes = max(_PASSES, _MIN_STEPS * batch // len(rows))
        network = MLPClassifier(
            (512,), alpha=1e-3, batch_size=batch, learning_rate_init=0.003, max_iter=passes, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is the point
            network.fit(books[rows] * _GAIN, columns)
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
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
