"""The learners that a model's members are made of. Each is imported only when a model uses it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse

from olclassify.features.arrays import Array, Matrix
from olclassify.models.labels import Labels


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
