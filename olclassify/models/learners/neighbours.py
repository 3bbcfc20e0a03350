"""Learners that go by likeness: to other books, to a label's typical book, or to its caption."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import sparse

from olclassify.features.arrays import Array, Matrix, dense, from_rows, slices, top_columns
from olclassify.models.labels import HEADINGS, KINDS, RANGES, SUBCLASSES
from olclassify.models.learners import Learner

_CELLS = 10_000_000  # of a likeness matrix, at a time
_KEPT = {SUBCLASSES: 60, RANGES: 400, HEADINGS: 100}  # scores for each book


def _transposed(matrix: Matrix) -> Matrix:
    return matrix.T.tocsr() if sparse.issparse(matrix) else np.ascontiguousarray(matrix.T)


def _parts(books: Matrix, others: Matrix) -> Iterator[Matrix]:
    return (books[rows] for rows in slices(books.shape[0], max(_CELLS // max(others.shape[1], 1), 1)))


class Neighbours(Learner):
    """The nearest books vote, each by its likeness."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        self.arrays = {"books": _transposed(books), "targets": targets}

    def nearest(self, books: Matrix, count: int) -> tuple[Array, Array]:
        """Rows among the books learned from, and their cosines."""
        rows, cosines = [], []
        for part in _parts(books, self.arrays["books"]):
            likeness = dense(part @ self.arrays["books"])
            rows.append(top_columns(likeness, count))
            cosines.append(np.take_along_axis(likeness, rows[-1], axis=1))
        return np.concatenate(rows), np.concatenate(cosines)

    def scores(self, books: Matrix) -> Matrix:
        rows, cosines = self.nearest(books, self.options["count"])
        nearness = np.exp(self.options["sharpness"] * (cosines - cosines.max(axis=1, keepdims=True))) * (cosines > 0)
        kind_of, has_kind = self._kinds
        voters = from_rows(list(zip(rows, nearness, strict=True)), len(has_kind))
        votes = voters @ self.arrays["targets"]
        turnout = voters @ has_kind  # a book with no headings, or no class number, does not vote against any
        book, kind = np.repeat(np.arange(len(rows)), np.diff(votes.indptr)), kind_of[votes.indices]
        votes.data *= np.isin(KINDS, self.kinds)[kind] / (turnout[book, kind] + 0.3)
        votes.eliminate_zeros()
        return votes

    @cached_property
    def _kinds(self) -> tuple[Array, Array]:
        """Each label's kind, and for each book whether it has any label of each kind."""
        kind_of = np.repeat(np.arange(len(KINDS)), [len(getattr(self.labels, kind)) for kind in KINDS])
        return kind_of, (self.arrays["targets"] @ np.eye(len(KINDS))[kind_of] > 0).astype(np.float32)


class Centroids(Learner):
    """Likeness to the mean of a label's books."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        sums = targets[:, self.wanted_columns()].T.tocsr() @ books
        lengths = np.sqrt((sums * sums).sum(axis=1)).clip(1e-6)
        self.arrays = {"labels": _transposed(sparse.diags_array(1 / lengths) @ sums)}

    def _likeness(self, books: Matrix) -> Array:
        return dense(books @ self.arrays["labels"])

    def scores(self, books: Matrix) -> Matrix:
        columns, parts = self.wanted_columns(), []
        for part in _parts(books, self.arrays["labels"]):
            likeness, start, best = self._likeness(part), 0, []
            for kind in self.kinds:
                width = len(getattr(self.labels, kind))
                best.append(start + top_columns(likeness[:, start : start + width], _KEPT[kind]))
                start += width
            kept = np.hstack(best)
            parts.append(self.spread(np.take_along_axis(likeness, kept, axis=1), columns[kept]))
        return sparse.vstack(parts, format="csr")


class Captions(Centroids):
    """Likeness to a label's own words, which needs no book of that label at all."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        self.arrays = {"labels": _transposed(self.options["captions"][self.wanted_columns()])}

    def _likeness(self, books: Matrix) -> Array:
        likeness = super()._likeness(books)
        if sparse.issparse(books):  # half of a heading's words is far less than half a mention
            likeness *= dense(books.sign() @ self.arrays["labels"].power(2)) ** 2
        return likeness
