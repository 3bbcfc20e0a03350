"""Views that say what kind of record a book has, so that the stacker knows which members to trust."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from olclassify.arrays import Array
from olclassify.features.view import Batch, View


@dataclass(kw_only=True)
class FieldLength(View):
    """Two columns: whether a book has a field, and the logarithm of its characters or values."""

    field: str

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {self.field}

    def transform(self, batch: Batch) -> Array:
        lengths = np.array([len(getattr(book, self.field)) for book in batch.books], np.float32)
        return np.column_stack([lengths.clip(max=1), np.log1p(lengths.clip(max=300))])


@dataclass
class IsForeign(View):
    """One column: whether a book is known not to be in English."""

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {"languages"}

    def transform(self, batch: Batch) -> Array:
        return np.array([book.is_foreign for book in batch.books], np.float32)[:, None]
