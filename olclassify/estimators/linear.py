"""What linear models of sparse features share: weights stored in a byte each, and scoring with them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix
from olclassify.estimators.base import Estimator


@dataclass
class LinearModel(Estimator):
    def _quantise(self, weights: Array) -> None:
        """Keep features by labels, with a scale for each feature. Rounding changes no answer that matters."""
        largest = np.maximum(weights.max(axis=1, initial=0), -weights.min(axis=1, initial=0))
        self.scale_ = (largest / 127).clip(1e-12).astype(np.float32)
        weights /= self.scale_[:, None]
        self.coef_ = np.rint(weights, out=weights).astype(np.int8, order="C")

    def decision_function(self, X: Matrix) -> Matrix:
        used, columns = np.unique(X.indices, return_inverse=True)
        narrow = sparse.csr_array((X.data * self.scale_[X.indices], columns, X.indptr), shape=(X.shape[0], len(used)))
        return narrow @ self.coef_[used].astype(np.float32)

    def feature_weights(self, columns: Array, labels: Array) -> Array | None:
        learned = labels < self.coef_.shape[1]
        return self.coef_[columns, labels * learned] * self.scale_[columns] * learned
