"""Kernel ridge regression on each book's nearest books."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.linalg import lapack

from olclassify.arrays import Matrix, with_values
from olclassify.estimators.base import LabelInfo
from olclassify.estimators.knn import NeighbourSearch


@dataclass
class LocalRidge(NeighbourSearch):
    """For dense unit vectors. Unlike in a vote, neighbours that are like each other share their say."""

    sharpness: float = 2  # of the kernel, exp(sharpness * (cosine - 1))
    penalty: float = 0.6

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        super().fit(X, Y, labels)
        self.targets_, self.places_ = Y, np.argsort(self.rows_).astype(np.int32)
        return self

    def decision_function(self, X: Matrix) -> Matrix:
        nearest = super().decision_function(X)
        weights = np.exp(self.sharpness * (nearest.data - 1))
        for start, end in pairwise(np.unique(nearest.indptr).tolist()):
            vectors = self.vectors_[self.places_[nearest.indices[start:end]]] * self.scale_
            kernel = np.exp(self.sharpness * (vectors @ vectors.T - 1))
            kernel.flat[:: end - start + 1] += self.penalty
            weights[start:end] = lapack.sposv(kernel.T, weights[start:end], overwrite_a=True)[1]
        scores = with_values(nearest, weights) @ self.targets_
        return with_values(scores, scores.data.clip(0), drop_zeros=True)
