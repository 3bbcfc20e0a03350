"""The ways of turning texts into vectors by which books are compared."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Array, Sparse, from_rows
from olclassify.model.classifier import Model
from olclassify.similar.profile import SHARES, TERM, TERMS, profile_of

_COLUMNS = 1 << 22


class Vectoriser(Protocol):
    def vectors(self, documents: Iterable[Document]) -> Array | Sparse:
        """Return a row of length one for each; all zero if it knows none of the words."""


@dataclass
class TopTerms:
    """The part of a profile that comes from the text alone."""

    model: Model

    def vectors(self, documents: Iterable[Document]) -> Sparse:
        profiles = (profile_of(document, self.model.top_terms(document, TERMS), {}, {}) for document in documents)
        return from_rows([((p.keys >> 2) % _COLUMNS, p.weights / np.sqrt(SHARES[TERM])) for p in profiles], _COLUMNS)
