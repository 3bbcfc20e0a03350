"""A view turns books into a matrix, by one `transform` that serves both training and prediction."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, l2_normalize
from olclassify.book import Book
from olclassify.component import Component
from olclassify.features.vocabulary import Vocabulary

TEXT, ENCODER = "text", "encoder"  # what a view may need besides the fields of a record

Encode = Callable[[Sequence[str]], Array]


@dataclass
class View(Component):
    def needs(self, views: Mapping[str, "View"]) -> set[str]:
        """Return the fields of a book that it reads, and ENCODER if it runs that."""
        raise NotImplementedError

    def count(self, batch: "Batch") -> Vocabulary | None:
        """Count how many of some training books have each term, if this view has terms to learn."""
        return None

    def fit(self, counted: Vocabulary) -> None:
        """Learn from the counts of all the training books."""

    def fit_headings(self, headings: "Batch", doc_freq: Array) -> None:
        """Learn from the model's subject headings, each given as a book's title."""

    def transform(self, batch: "Batch") -> Matrix:
        """Return a row for each book. A row depends on no other book, and is zero if the book lacks what it needs."""
        raise NotImplementedError

    def as_if_unseen(self, matrix: Matrix) -> Matrix:
        """Return the rows of training books as they would be had the view not counted those books."""
        return matrix

    def can_spell(self, batch: "Batch") -> Array:
        """Tell for each column whether it stands for something that a reader would know. Asked of sparse views."""
        return np.zeros(self.transform(batch.subset(np.arange(0))).shape[1], bool)

    def spellings(self, batch: "Batch", rows: Array, columns: Array) -> list[str]:
        """Return how these books write these features, which they have."""
        return [""] * len(rows)


class Batch:
    """Some books, and the views of them that have been asked for so far."""

    def __init__(self, books: Sequence[Book], views: Mapping[str, View], encode: Encode | None = None) -> None:
        self.books, self.views, self._encode = books, views, encode
        self._matrices: dict[str, Matrix] = {}
        self._remembered: dict[Any, Any] = {}

    def __len__(self) -> int:
        return len(self.books)

    def __getitem__(self, view: str) -> Matrix:
        if view not in self._matrices:
            self._matrices[view] = self.views[view].transform(self)
        return self._matrices[view]

    def once(self, key: Any, make: Callable[[], Any]) -> Any:
        """Return what `make` returns, calling it only the first time for this key."""
        if key not in self._remembered:
            self._remembered[key] = make()
        return self._remembered[key]

    def encode(self, sentences: Sequence[str]) -> Array:
        assert self._encode, "only a model with an encoder has views that need one"
        return self._encode(sentences)

    def subset(self, rows: Array) -> "Batch":
        """Return a batch of some of the books, with the views that have been made of them."""
        part = Batch([self.books[row] for row in rows.tolist()], self.views, self._encode)
        part._matrices = {view: matrix[rows] for view, matrix in self._matrices.items()}
        return part


@dataclass
class Concatenation(View):
    """Other views side by side, each with a weight. It is sparse if any of them is."""

    weights: dict[str, float] = field(default_factory=dict)
    normalize: bool = False

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {need for name in self.weights for need in views[name].needs(views)}

    def transform(self, batch: Batch) -> Matrix:
        return self.join([batch[name] for name in self.weights], batch.views)

    def can_spell(self, batch: Batch) -> Array:
        return np.concatenate([batch.views[name].can_spell(batch) for name in self.weights])

    def spellings(self, batch: Batch, rows: Array, columns: Array) -> list[str]:
        found, start = np.full(len(rows), "", object), 0
        for name in self.weights:
            own = np.flatnonzero((columns >= start) & (columns < start + batch[name].shape[1]))
            found[own] = batch.views[name].spellings(batch, rows[own], columns[own] - start)
            start += batch[name].shape[1]
        return found.tolist()

    def join(self, matrices: Sequence[Matrix], views: Mapping[str, View]) -> Matrix:
        """Make one matrix of the matrices of its views."""
        parts = [matrix * np.float32(weight) for matrix, weight in zip(matrices, self.weights.values(), strict=True)]
        if any(map(sparse.issparse, parts)):
            joined = sparse.hstack(list(map(sparse.csr_array, parts)), format="csr")
        else:
            joined = np.hstack(parts)
        return l2_normalize(joined) if self.normalize else joined
