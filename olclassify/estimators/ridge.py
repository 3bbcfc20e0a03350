"""Ridge regression: a linear model for every label at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, sparse

from olclassify.arrays import Array, Matrix, doc_freq, l2_normalize, slices
from olclassify.estimators.base import Estimator, LabelInfo, Split
from olclassify.estimators.linear import LinearModel

EXACT_UP_TO = 5_000  # books. The exact solution is the quicker up to here, but its cost is quadratic


@dataclass
class Ridge(LinearModel):
    """For sparse features. With `max_labels`, only the first labels are learned, which are the commonest headings."""

    penalty: float = 1.0
    max_labels: int | None = None
    steps: int = 8  # of conjugate gradients

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        if X.shape[0] <= EXACT_UP_TO:
            return self._keep(X.T.tocsr() @ _solve_dual(_gram(X), self._targets(Y), self.penalty), Y)
        return self._keep(solve_cg(X, self._targets(Y), self.penalty, self.steps), Y)

    def _targets(self, Y: Matrix) -> Matrix:
        """Return the labels to learn. A book with several classes is less typical of each."""
        return Y[:, : self.max_labels] if self.max_labels else l2_normalize(Y)

    def _keep(self, weights: Array, Y: Matrix) -> Self:
        self.labels_ = np.array(Y.shape[1])
        self._quantise(weights)
        return self

    def fit_and_cross_validate(
        self, X: Matrix, Y: Matrix, labels: LabelInfo, splits: Sequence[Split]
    ) -> list[list[Matrix]]:
        """Fit and score every split from one matrix of products, which is most of the work."""
        if X.shape[0] > EXACT_UP_TO:
            return super().fit_and_cross_validate(X, Y, labels, splits)
        gram, targets, scores = _gram(X), self._targets(Y), []
        self.labels_ = np.array(Y.shape[1])
        for train, tests in splits:
            dual = _solve_dual(gram[train][:, train], targets[train], self.penalty)
            weights = X[train].T.tocsr() @ dual
            scores.append([self._widened(test @ weights) for test in tests])
        self._keep(X.T.tocsr() @ _solve_dual(gram, targets, self.penalty), Y)
        return scores

    def decision_function(self, X: Matrix) -> Matrix:
        return self._widened(super().decision_function(X))

    def _widened(self, scores: Array) -> Matrix:
        if not self.max_labels:
            return scores
        widened = sparse.csr_array(np.where(scores > 0.005, scores, 0))
        widened.resize(len(scores), int(self.labels_))
        return widened


@dataclass
class StandardisedRidge(Estimator):
    """For a few thousand features that most books have: each counts by how far it is from the usual."""

    penalty: float = 1.0

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        from sklearn.linear_model import ridge_regression

        self.mean_ = X.mean(axis=0)
        self.std_ = np.sqrt((X.power(2).mean(axis=0) - self.mean_**2).clip(1e-8))
        weights = ridge_regression(self._standardised(X), Y.toarray(), self.penalty, solver="cholesky")
        self.coef_ = np.ascontiguousarray(weights.T)
        return self

    def _standardised(self, X: Matrix) -> Array:
        rows = X.toarray()
        rows -= self.mean_
        rows /= self.std_
        return l2_normalize(rows)

    def decision_function(self, X: Matrix) -> Matrix:
        return self._standardised(X) @ self.coef_


def _gram(X: Matrix) -> Array:
    common = doc_freq(X) > X.shape[0] / 40  # such columns multiply faster dense
    thick, thin = X[:, common].toarray(), X[:, ~common]
    return thick @ thick.T + (thin @ thin.T).toarray()


def _solve_dual(gram: Array, Y: Matrix, penalty: float) -> Array:
    """Return each book's weight for each label. It overwrites `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(linalg.cho_solve(factor, Y.toarray(), check_finite=False))


def solve_cg(X: Matrix, Y: Matrix, penalty: float, steps: int) -> Array:
    """Return features by labels, by preconditioned conjugate gradients, whose every step is linear in the books."""
    features = X.T.tocsr()
    diagonal = (features.power(2).sum(axis=1) + penalty).astype(np.float32)[:, None]
    weights = np.zeros((X.shape[1], Y.shape[1]), np.float32)
    for part in slices(Y.shape[1], 32):  # a narrow block stays in the processor's cache
        residual = (features @ Y[:, part]).toarray()
        direction = residual / diagonal
        size, found = np.einsum("ij,ij->j", residual, direction), np.zeros_like(residual)
        for _ in range(steps):
            change = features @ (X @ direction)
            change += np.float32(penalty) * direction
            step = size / (np.einsum("ij,ij->j", direction, change) + 1e-20)
            found += step * direction
            change *= step
            residual -= change
            scaled = np.divide(residual, diagonal, out=change)
            size, before = np.einsum("ij,ij->j", residual, scaled), size
            direction *= size / (before + 1e-20)
            direction += scaled
        weights[:, part] = found
    return weights
