"""Ridge regression on sparse rows: a linear model for every label at once."""

from typing import NamedTuple

import numpy as np

from olclassify.arrays import Sparse, doc_freq, slices
from olclassify.estimators.network import Vectors, add_scaled
from olclassify.kernels import Floats, Ints, kernel, require

EXACT_UP_TO = 5_000  # books. The exact solution is the quicker up to here, but its cost is quadratic
_STEPS = 8  # of conjugate gradients


class Ridge(NamedTuple):
    weights: Vectors  # of each feature, for each label

    @staticmethod
    def fit(X: Sparse, Y: Sparse, penalty: float) -> "Ridge":
        solve = _solve_exactly if X.shape[0] <= EXACT_UP_TO else _solve_by_steps
        return Ridge(Vectors.of(solve(X, Y, penalty)))

    def check(self, features: int, labels: int) -> None:
        require(self.weights.fits(features, labels), "its linear weights")

    def scores(self, X: Sparse) -> Floats:
        return _product(X.indptr.astype(np.int32), X.indices.astype(np.int32), X.data.astype(np.float32), self.weights)


@kernel
def _product(starts: Ints, features: Ints, values: Floats, weights: Vectors) -> Floats:
    scores = np.zeros((len(starts) - 1, weights.values.shape[1]), np.float32)
    for book in range(len(scores)):
        for place in range(starts[book], starts[book + 1]):
            add_scaled(scores[book], weights.values[features[place]], values[place] * weights.scales[features[place]])
    return scores


def _solve_exactly(X: Sparse, Y: Sparse, penalty: float) -> Floats:
    """Solve in the dual, which has a weight for each book."""
    from scipy import linalg

    common = doc_freq(X) > X.shape[0] / 40  # such columns multiply faster dense
    thick = X[:, common].toarray()
    thin = X[:, ~common]
    gram = thick @ thick.T + (thin @ thin.T).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return X.T.tocsr() @ np.ascontiguousarray(linalg.cho_solve(factor, Y.toarray(), check_finite=False))


def _solve_by_steps(X: Sparse, Y: Sparse, penalty: float) -> Floats:
    """Solve by preconditioned conjugate gradients, whose every step is linear in the books."""
    features = X.T.tocsr()
    diagonal = (features.power(2).sum(axis=1) + penalty).astype(np.float32)[:, None]
    weights = np.zeros((X.shape[1], Y.shape[1]), np.float32)
    for part in slices(Y.shape[1], 32):  # a narrow block stays in the processor's cache
        residual = (features @ Y[:, part]).toarray()
        direction = residual / diagonal
        size = np.einsum("ij,ij->j", residual, direction)
        found = np.zeros_like(residual)
        for _ in range(_STEPS):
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
