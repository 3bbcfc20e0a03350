"""Nearest neighbours, at a cost for each query that hardly grows with the number of books."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from olclassify.arrays import (
    Array,
    Matrix,
    indicator,
    keep_top_k,
    l2_normalize,
    slices,
    top_columns,
    top_k_product,
    with_values,
    zero_rows,
)
from olclassify.estimators.base import Estimator, LabelInfo, Split

_CELL = 400  # books in a cell of a dense index, on average
_PROBES = 12  # cells that a query searches


@dataclass
class NeighbourSearch(Estimator):
    """Its scores are the cosines of the nearest training books, not labels.

    Sparse features go in an inverted index that keeps each term's heaviest books. Dense ones are grouped by k-means,
    and a query searches only the nearest groups.
    """

    neighbours: int = 50
    postings: int = 1_000  # books kept for each term

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        if sparse.issparse(X):
            self.index_ = keep_top_k(X.T.tocsr(), self.postings)
        else:
            self._group(X)
        return self

    def _group(self, X: Array) -> None:
        self.centres_ = X[:: _CELL * (1 if len(X) > _PROBES * _CELL else len(X))]
        sample = X[:: max(len(X) // (60 * len(self.centres_)), 1)]
        for _ in range(6):  # spherical k-means, which scikit-learn lacks
            membership = indicator(self._cells(sample)[:, None].tolist(), len(self.centres_))
            self.centres_ = l2_normalize(membership.T @ sample)
        cells = self._cells(X)
        self.rows_ = np.argsort(cells, kind="stable").astype(np.int32)
        self.bounds_ = np.searchsorted(cells[self.rows_], np.arange(len(self.centres_) + 1))
        self.scale_ = np.float32(np.abs(X).max(initial=1e-6) / 127)
        self.vectors_ = np.concatenate(
            [np.rint(X[self.rows_[part]] / self.scale_).astype(np.int8) for part in slices(len(X), 50_000)]
        )

    def _cells(self, X: Array) -> Array:
        return np.concatenate([(X[part] @ self.centres_.T).argmax(axis=1) for part in slices(len(X), 5_000)])

    def decision_function(self, X: Matrix) -> Matrix:
        return self._search(X, None)

    def _search(self, X: Matrix, allowed: Array | None) -> Matrix:
        if not sparse.issparse(X):
            return sparse.vstack(
                [self._search_cells(X[part], allowed) for part in slices(len(X), 2_000) or [slice(0)]], format="csr"
            )
        index = self.index_
        if allowed is not None:
            index = with_values(index, index.data * allowed[index.indices], drop_zeros=True)
        return top_k_product(X, index, self.neighbours)

    def _search_cells(self, X: Array, allowed: Array | None) -> Matrix:
        probed = top_columns(X @ self.centres_.T, _PROBES)
        count = self.neighbours
        cosines: Array = np.zeros((len(X), probed.shape[1], count), np.float32)
        rows: Array = np.zeros(cosines.shape, np.int32)
        order = np.argsort(probed, axis=None, kind="stable")
        cells, starts = np.unique(probed.ravel()[order], return_index=True)
        for cell, asked in zip(cells.tolist(), np.split(order, starts[1:]), strict=False):
            members, (queries, probes) = slice(*self.bounds_[cell : cell + 2]), np.divmod(asked, probed.shape[1])
            found = X[queries] @ self.vectors_[members].T.astype(np.float32)
            if allowed is not None:
                found *= allowed[self.rows_[members]]
            best = top_columns(found, count)
            cosines[queries, probes, : best.shape[1]] = np.take_along_axis(found, best, axis=1) * self.scale_
            rows[queries, probes, : best.shape[1]] = self.rows_[members][best]
        cosines, rows = (part.reshape(len(X), probed.shape[1] * count) for part in (cosines, rows))
        best = top_columns(cosines, count)
        parts = np.take_along_axis(cosines, best, 1).clip(0).ravel(), np.take_along_axis(rows, best, 1).ravel()
        nearest = sparse.csr_array((*parts, np.arange(len(X) + 1) * best.shape[1]), shape=(len(X), len(self.rows_)))
        nearest.eliminate_zeros()
        return nearest


@dataclass
class KNN(NeighbourSearch):
    """The model counts the votes of the books that it finds, for any type of label."""

    sharpness: float = 10  # a vote weighs exp(sharpness * cosine)

    def fit_and_cross_validate(
        self, X: Matrix, Y: Matrix, labels: LabelInfo, splits: Sequence[Split]
    ) -> list[list[Matrix]]:
        """Fit one index, and score each split with the books that it may not learn from left out of the search."""
        self.fit(X, Y, labels)
        return [[self._search(test, train) for test in tests] for train, tests in splits]


@dataclass
class WeightedKNN(KNN):
    """For sparse features. A term weighs more the more often two books that have it share a label."""

    power: float = 0.3
    query_terms: int = 35  # the heaviest of a book, by which it is searched for

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        by_label = X.T.tocsr().sign() @ l2_normalize(Y).power(2)
        books = by_label.sum(axis=1)
        agreeing = ((by_label.power(2).sum(axis=1) - books).clip(0) + 0.3) / (books * (books - 1) + 2)
        self.weights_ = (agreeing**self.power).astype(np.float32)
        return super().fit(self._weighted(X), Y, labels)

    def _weighted(self, X: Matrix) -> Matrix:
        return l2_normalize(with_values(X, X.data * self.weights_[X.indices]))

    def fit_and_cross_validate(
        self, X: Matrix, Y: Matrix, labels: LabelInfo, splits: Sequence[Split]
    ) -> list[list[Matrix]]:
        """Fit each split anew, since the weights depend on labels. Its other books keep their rows, but are emptied."""
        scores = []
        for train, tests in splits:
            fitted = self.clone().fit(zero_rows(X, ~train), Y, labels)
            scores.append(list(map(fitted.decision_function, tests)))
        self.fit(X, Y, labels)
        return scores

    def decision_function(self, X: Matrix) -> Matrix:
        return super().decision_function(keep_top_k(self._weighted(X), self.query_terms))
