"""Views made with a pretrained sentence encoder."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, l2_normalize
from olclassify.features.metadata import hash_of
from olclassify.features.terms import field_text
from olclassify.features.view import ENCODER, TEXT, Batch, View
from olclassify.headings import heading_key, headings_in

KEYWORDS = "keywords"  # no field, but a text's heaviest stems
_KEYWORDS = 40


@dataclass(kw_only=True)
class Embedding(View):
    """The encoder's vector for some fields, joined into one sentence."""

    fields: list[str]
    stems: str = ""  # the view that gives the keywords

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {ENCODER, *(TEXT if name == KEYWORDS else name for name in self.fields)}

    def transform(self, batch: Batch) -> Array:
        stems: Any = batch.views.get(self.stems)
        columns = [
            batch.once(KEYWORDS, lambda: stems.keywords(batch, _KEYWORDS))
            if name == KEYWORDS
            else [field_text(book, name)[:200] for book in batch.books]
            for name in self.fields
        ]
        return batch.encode([". ".join(filter(None, parts)) for parts in zip(*columns, strict=True)])


@dataclass(kw_only=True)
class HeadingEmbedding(View):
    """The mean of the encoder's vectors for a book's subjects. Each was encoded once, in training."""

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {"subjects"}

    def fit_headings(self, headings: Batch, doc_freq: Array) -> None:
        titles = [book.title for book in headings.books]
        rarity = np.log(4 * doc_freq.max(initial=1) / doc_freq)
        self.keys_ = np.array([hash_of(heading_key(title)) for title in titles], np.uint64)
        self.vectors_ = (headings.encode(titles) * rarity[:, None]).astype(np.float16)

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {key: row for row, key in enumerate(self.keys_.tolist())}

    def transform(self, batch: Batch) -> Array:
        weights, rows, ends = [], [], [0]
        for book in batch.books:
            for place, heading in enumerate(headings_in(book.subjects), 1):
                if (row := self._rows.get(hash_of(heading_key(heading)))) is not None:
                    weights.append(place**-0.5)  # the first says most
                    rows.append(row)
            ends.append(len(rows))
        matrix = sparse.csr_array((weights, np.arange(len(rows)), ends), (len(batch), len(rows)), np.float32)
        return l2_normalize(matrix @ self.vectors_[rows].astype(np.float32))
