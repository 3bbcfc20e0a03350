"""The Adam optimiser, for the small dense layers."""

from collections.abc import Sequence

import numpy as np

from olclassify.kernels import Floats, kernel


class Adam:
    def __init__(self, parameters: Sequence[Floats], weight_decay: float = 0) -> None:
        self._parameters = parameters
        self._weight_decay = weight_decay
        self._steps = 0
        self._moments = [np.zeros((2, own.size), np.float32) for own in parameters]

    def step(self, gradients: Sequence[Floats], rate: float) -> None:
        """Move the parameters, in place."""
        self._steps += 1
        corrected = rate * (1 - 0.99**self._steps) ** 0.5 / (1 - 0.9**self._steps)
        for own, gradient, (mean, square) in zip(self._parameters, gradients, self._moments, strict=True):
            _step(own.ravel(), gradient.ravel(), mean, square, corrected, 1 - rate * self._weight_decay)


@kernel
def _step(values: Floats, gradient: Floats, mean: Floats, square: Floats, rate: float, kept: float) -> None:
    step, shrink = np.float32(rate), np.float32(kept)
    for n in range(len(values)):
        mean[n] += np.float32(0.1) * (gradient[n] + np.float32(1e-12) - mean[n])  # never so small as to be slow
        square[n] += np.float32(0.01) * (gradient[n] * gradient[n] + np.float32(1e-16) - square[n])
        values[n] = values[n] * shrink - step * mean[n] / (np.sqrt(square[n]) + np.float32(1e-7))
