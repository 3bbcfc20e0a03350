"""What a model reads of a batch of books. Training and serving both get it here."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from msgspec import structs
from scipy import sparse

from olclassify.analysis.document import Document
from olclassify.arrays import Sparse, l2_normalize, unit_rows
from olclassify.book import Book
from olclassify.estimators.network import Vectors, sum_features
from olclassify.features.bags import describe
from olclassify.features.fields import Cells, Source
from olclassify.features.hashing import Field
from olclassify.features.texts import keywords_of
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import FULL_WEIGHT, Bags, Floats
from olclassify.model.spec import PHRASES, STEMS, Design

_INDEXED_TERMS = 300  # of a text


def without(fields: Sequence[Field], hidden: Collection[Source]) -> list[Field]:
    return [field for field in fields if field.source not in hidden]


def encode(
    cells: Cells, design: Design, words: Vocabulary, vectors: Vectors, hidden: Collection[Source] = ()
) -> Floats:
    """Return by book a unit vector for each of the design's groups of fields, from the encoder's for its words."""
    encoded = np.zeros((cells.books, len(design.encoded), vectors.values.shape[1]), np.float32)
    for group, fields in enumerate(design.encoded):
        encoded[:, group] = l2_normalize(sum_features(*vectors, describe(cells, without(fields, hidden), words).bags))
    return encoded


def with_keywords(book: Book, text: Document, design: Design, stems: Vocabulary) -> Book:
    return structs.replace(book, keywords=keywords_of(text, stems, design.keywords))


def ngram_rows(views: dict[str, Sparse]) -> Sparse:
    """Return texts by their stems and their longer n-grams."""
    return sparse.hstack([views[name] for name in (STEMS, PHRASES) if name in views], format="csr")


def text_bags(views: dict[str, Sparse]) -> Bags:
    """Return the heaviest n-grams of each text, for the index of texts."""
    every = ngram_rows(views)
    parts = ((every.indices[a:b], every.data[a:b]) for a, b in pairwise(every.indptr.tolist()))
    rows = unit_rows(parts, every.shape[1], _INDEXED_TERMS)
    weights = np.rint(rows.data * FULL_WEIGHT).astype(np.uint8)
    return Bags(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), weights)


def as_rows(bags: Bags, width: int) -> Sparse:
    """Return bags as the sparse rows that the forests read."""
    parts = bags.weights / np.float32(FULL_WEIGHT), bags.features.copy(), bags.starts.astype(np.int32)
    rows = sparse.csr_array(parts, shape=(len(bags.starts) - 1, width))
    rows.sum_duplicates()
    return rows
