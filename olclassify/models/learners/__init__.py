"""The learners that a model's members are made of. Each is imported only when a model uses it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix
from olclassify.models.labels import Labels


class Split(NamedTuple):
    allowed: Array  # whether each book may be learned from
    held_out: dict[str, Array]  # by view, the rows to score


@dataclass
class Learner(ABC):
    """Books in, a books-by-labels matrix of scores out. All that it has learned is in `arrays`."""

    labels: Labels
    kinds: Sequence[str]  # of label; it scores no others
    options: dict[str, Any] = field(default_factory=dict)
    arrays: dict[str, Matrix] = field(default_factory=dict)

    @abstractmethod
    def fit(self, books: Matrix, targets: Matrix) -> None: ...

    @abstractmethod
    def scores(self, books: Matrix) -> Matrix:
        """Sparse. A higher score is a likelier label, and zero says nothing for it."""

    def fit_with_folds(
        self, books: Matrix, targets: Matrix, splits: Sequence[Split], views: Mapping[str, Matrix]
    ) -> list[dict[str, Matrix]]:
        """Fit on everything. Returns each split's scores by view, from a fit on only what that split allows."""
        found = []
        for allowed, held_out in splits:
            learner = replace(self, arrays={})
            learner.fit(books[allowed], targets[allowed])
            found.append({view: learner.scores(views[view][rows]) for view, rows in held_out.items()})
        self.fit(books, targets)
        return found

    def weights(self, label: int) -> Array | None:
        """How much each feature speaks for a label, where the learner can tell."""
        return None

    def wanted_columns(self) -> Array:
        return np.concatenate([np.arange(len(self.labels))[self.labels.columns(kind)] for kind in self.kinds])

    def spread(self, scores: Array, columns: Array) -> Matrix:
        """Dense scores for some labels, or for each book's own few, as a matrix over them all."""
        ends = np.arange(len(scores) + 1) * scores.shape[1]
        parts = scores.astype(np.float32).ravel(), np.broadcast_to(columns, scores.shape).flatten(), ends
        matrix = sparse.csr_array(parts, shape=(len(scores), len(self.labels)))
        matrix.eliminate_zeros()
        return matrix
