"""Learners that go by likeness: to other books, to a label's typical book, or to its caption."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy import linalg, sparse

from olclassify.arrays import Array, Matrix, dense, from_rows, l2_normalize, slices, top_columns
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
            similarity = dense(part @ self.arrays["books"])
            rows.append(top_columns(similarity, count))
            cosines.append(np.take_along_axis(similarity, rows[-1], axis=1))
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


class LocalRidge(Neighbours):
    """Kernel ridge regression on each book's nearest books. Unlike in a vote, books that are alike share their say."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        wanted = sparse.diags_array(np.isin(np.arange(len(self.labels)), self.wanted_columns()), dtype=np.float32)
        self.arrays = {"books": books.T, "targets": targets @ wanted}

    def scores(self, books: Matrix) -> Matrix:
        known, sharpness, voters = self.arrays["books"].T, self.options["sharpness"], []
        for rows, cosines in zip(*self.nearest(books, self.options["count"]), strict=True):
            near = known[rows]
            kernel = np.exp(sharpness * (near @ near.T - 1))
            kernel[np.diag_indices_from(kernel)] += self.options["penalty"]
            factor = linalg.cho_factor(kernel, check_finite=False)
            voters.append((rows, linalg.cho_solve(factor, np.exp(sharpness * (cosines - 1)), check_finite=False)))
        return from_rows(voters, len(known)) @ self.arrays["targets"]


class Centroids(Learner):
    """Likeness to the mean of a label's books."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        sums = targets[:, self.wanted_columns()].T.tocsr() @ books
        lengths = np.sqrt((sums * sums).sum(axis=1)).clip(1e-6)
        self.arrays = {"labels": _transposed(sparse.diags_array(1 / lengths) @ sums)}

    def _similarity(self, books: Matrix) -> Array:
        return dense(books @ self.arrays["labels"])

    def scores(self, books: Matrix) -> Matrix:
        columns, parts = self.wanted_columns(), []
        for part in _parts(books, self.arrays["labels"]):
            similarity, start, best = self._similarity(part), 0, []
            for kind in self.kinds:
                width = len(getattr(self.labels, kind))
                best.append(start + top_columns(similarity[:, start : start + width], _KEPT[kind]))
                start += width
            kept = np.hstack(best)
            parts.append(self.spread(np.take_along_axis(similarity, kept, axis=1), columns[kept]))
        return sparse.vstack(parts, format="csr")


class Shelves(Centroids):
    """A subclass is as near as its nearest range, measured where the books of one range differ least."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        shelved = targets[:, self.wanted_columns()]
        sizes, mean = shelved.sum(axis=0), books.mean(axis=0)
        means = shelved.T @ books / sizes.clip(1)[:, None]
        rows, columns = (part[:: len(books) // 50_000 + 1] for part in shelved.nonzero())
        variances, axes = np.linalg.eigh(np.cov(books[rows] - means[columns], rowvar=False))
        whitening = (axes / np.sqrt(variances + variances.mean() / 2 + 1e-9)).astype(np.float32)
        trust = (sizes / (sizes + 1)) ** 0.3  # the mean of a book or two says less
        self.arrays = {
            "mean": mean,
            "whitening": whitening,
            "labels": l2_normalize((means - mean) @ whitening).T * trust,
        }

    def _similarity(self, books: Matrix) -> Array:
        similarity = super()._similarity(l2_normalize((books - self.arrays["mean"]) @ self.arrays["whitening"]))
        for column, subclass in enumerate(self.labels.subclasses):
            similarity[:, column] = similarity[:, [column, *self.labels.ranges_of.get(subclass, [])]].max(axis=1)
        return similarity


class Captions(Centroids):
    """Likeness to a label's own words, which needs no book of that label at all."""

    def fit(self, books: Matrix, targets: Matrix) -> None:
        self.arrays = {"labels": _transposed(self.options["captions"][self.wanted_columns()])}

    def _similarity(self, books: Matrix) -> Array:
        similarity = super()._similarity(books)
        if sparse.issparse(books):  # half of a heading's words is far less than half a mention
            similarity *= dense(books.sign() @ self.arrays["labels"].power(2)) ** 2
        return similarity
