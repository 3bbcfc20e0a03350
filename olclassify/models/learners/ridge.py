"""Ridge regression on sparse features: a linear model for every label at once."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import linalg

from olclassify.arrays import Array, Matrix, slices
from olclassify.features.selection import doc_freq
from olclassify.models.labels import HEADINGS, SUBCLASSES
from olclassify.models.learners import Learner, Split

EXACT_UP_TO = 5_000  # books. The exact solution is the quicker up to here, but its cost is quadratic
_STEPS = 9
_COMMON_HEADINGS = 100  # the rarer ones are left to the neighbours


class Ridge(Learner):
    def _columns(self) -> Array:
        every = np.arange(len(self.labels))
        headings = every[self.labels.columns(HEADINGS)][: _COMMON_HEADINGS if HEADINGS in self.kinds else 0]
        return np.concatenate([every[self.labels.columns(SUBCLASSES)], headings])

    def fit(self, books: Matrix, targets: Matrix) -> None:
        solve, columns = solve_exactly if books.shape[0] <= EXACT_UP_TO else solve_by_steps, self._columns()
        self.arrays = {"columns": columns, "weights": solve(books, targets[:, columns], self.options["penalty"])}

    def fit_with_folds(
        self, books: Matrix, targets: Matrix, splits: Sequence[Split], views: Mapping[str, Matrix]
    ) -> list[dict[str, Matrix]]:
        """The products of the books with each other are most of the work, and all folds can share them."""
        if books.shape[0] > EXACT_UP_TO or any(view is not books for view in views.values()):
            return super().fit_with_folds(books, targets, splits, views)
        columns, penalty = self._columns(), self.options["penalty"]
        gram, targets, found = _gram(books), targets[:, columns], []
        for allowed, held_out in splits:
            dual = _dual(gram[allowed][:, allowed], targets[allowed], penalty)
            found.append({view: self.spread(gram[rows][:, allowed] @ dual, columns) for view, rows in held_out.items()})
        self.arrays = {"columns": columns, "weights": books.T.tocsr() @ _dual(gram, targets, penalty)}
        return found

    def scores(self, books: Matrix) -> Matrix:
        return self.spread(books @ self.arrays["weights"], self.arrays["columns"])

    def weights(self, label: int) -> Array | None:
        return self.arrays["weights"][:, label]  # subclasses come first, here as among the labels


class StandardisedRidge(Learner):
    """For a few thousand features that most books have: each counts by how far it is from the usual."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        from sklearn.linear_model import ridge_regression

        mean = books.mean(axis=0)
        self.arrays = {"mean": mean, "spread": np.sqrt((books.power(2).mean(axis=0) - mean**2).clip(1e-8))}
        subclasses = targets[:, self.labels.columns(SUBCLASSES)].toarray()
        weights = ridge_regression(self._standardise(books), subclasses, self.options["penalty"], solver="cholesky")
        self.arrays["weights"] = np.ascontiguousarray(weights.T)

    def _standardise(self, books: Matrix) -> Array:
        rows = books.toarray()
        rows -= self.arrays["mean"]
        rows /= self.arrays["spread"]
        rows /= np.sqrt(np.einsum("ij,ij->i", rows, rows)).clip(1e-6)[:, None]
        return rows

    def scores(self, books: Matrix) -> Matrix:
        return self.spread(self._standardise(books) @ self.arrays["weights"], self.wanted_columns())


def _gram(books: Matrix) -> Array:
    common = doc_freq(books) > books.shape[0] / 40  # such columns multiply faster dense
    thick, thin = books[:, common].toarray(), books[:, ~common]
    return thick @ thick.T + (thin @ thin.T).toarray()


def _dual(gram: Array, targets: Matrix, penalty: float) -> Array:
    """Each book's weight for each label. It uses up `gram`."""
    gram[np.diag_indices_from(gram)] += penalty
    factor = linalg.cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(linalg.cho_solve(factor, targets.toarray(), check_finite=False))


def solve_exactly(books: Matrix, targets: Matrix, penalty: float) -> Array:
    return books.T.tocsr() @ _dual(_gram(books), targets, penalty)


def solve_by_steps(books: Matrix, targets: Matrix, penalty: float) -> Array:
    """Preconditioned conjugate gradients, whose every step is linear in the books."""
    features = books.T.tocsr()
    diagonal = (features.power(2).sum(axis=1) + penalty).astype(np.float32)[:, None]
    weights = np.zeros((books.shape[1], targets.shape[1]), np.float32)
    for part in slices(targets.shape[1], 32):  # a narrow block stays in the processor's cache
        residual = features @ targets[:, part].toarray()
        direction = residual / diagonal
        size, found = np.einsum("ij,ij->j", residual, direction), np.zeros_like(residual)
        for _ in range(_STEPS):
            change = features @ (books @ direction) + penalty * direction
            step = size / (np.einsum("ij,ij->j", direction, change) + 1e-20)
            found += step * direction
            residual -= step * change
            scaled = residual / diagonal
            size, before = np.einsum("ij,ij->j", residual, scaled), size
            direction = scaled + size / (before + 1e-20) * direction
        weights[:, part] = found
    return weights
