"""Estimators that go by similarity to one vector for each label: the mean of its books, or its own words."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from olclassify.arrays import (
    Array,
    Matrix,
    cells,
    doc_freq,
    keep_top_k,
    l2_normalize,
    slices,
    stack_rows,
    top_k_product,
)
from olclassify.estimators.base import Estimator, LabelInfo

_SAMPLE = 50_000  # books, to estimate a covariance from


@dataclass
class Centroid(Estimator):
    """Scores a label by the cosine with the mean of its books."""

    kept: int = 100  # scores for each book
    terms: int = 200  # kept of a sparse mean
    postings: int | None = None  # labels kept for each term, which bounds the cost of a common one
    max_labels: int | None = None  # as for Ridge

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        self.labels_, books_of = np.array(Y.shape[1]), Y.T.tocsr()[: self.max_labels]
        if not sparse.issparse(X):
            return self._keep(l2_normalize(books_of @ X))
        by_term = l2_normalize(top_k_product(books_of, X, self.terms)).T.tocsr()
        return self._keep(keep_top_k(by_term, self.postings or Y.shape[1]).T)

    def _keep(self, vectors: Matrix) -> Self:
        self.vectors_ = vectors.T.tocsr() if sparse.issparse(vectors) else np.ascontiguousarray(vectors.T)
        return self

    def decision_function(self, X: Matrix) -> Matrix:
        if sparse.issparse(X):
            scores = top_k_product(X, self.vectors_, self.kept)
        else:
            scores = stack_rows(
                [keep_top_k(X[rows] @ self.vectors_, self.kept) for rows in slices(len(X), 200) or [slice(0)]]
            )
        scores.resize(X.shape[0], int(self.labels_))
        return scores

    def feature_weights(self, columns: Array, labels: Array) -> Array | None:
        return cells(self.vectors_, columns, labels)


@dataclass
class WhitenedCentroid(Centroid):
    """For dense vectors. As in linear discriminant analysis, a direction counts less if a label's books vary in it."""

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        sizes, (rows, columns) = doc_freq(Y).astype(np.float32)[:, None], Y.nonzero()
        self.labels_, self.mean_, means = np.array(Y.shape[1]), X.mean(axis=0), Y.T @ X / sizes.clip(1)
        variances, axes = np.linalg.eigh(np.cov(X[rows[:_SAMPLE]] - means[columns[:_SAMPLE]], rowvar=False))
        self.whitening_ = (axes / np.sqrt(variances + variances.mean() / 2 + 1e-9)).astype(np.float32)
        return self._keep(self._whitened(means) * (sizes / (sizes + 1)) ** 0.3)  # the mean of a book or two says less

    def _whitened(self, X: Array) -> Array:
        return l2_normalize((X - self.mean_) @ self.whitening_)

    def decision_function(self, X: Matrix) -> Matrix:
        return super().decision_function(self._whitened(X))


@dataclass
class LabelTextSimilarity(Centroid):
    """Scores a label by the cosine with its own words, in a sparse view. That needs no book of the label at all."""

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        self.labels_ = np.array(Y.shape[1])
        return self._keep(labels.texts)

    def decision_function(self, X: Matrix) -> Matrix:
        covered = X.sign() @ (
            self.vectors_ * self.vectors_
        )  # half of a heading's words is far less than half a mention
        return keep_top_k(((X @ self.vectors_) * covered.power(2)).tocsr(), self.kept)
