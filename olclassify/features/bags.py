"""Books as bags of hashed features, weighted by how rare each is."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.features.fields import Cells
from olclassify.features.hashing import Field, HashedTokens, hash_tokens
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import FULL_WEIGHT, NONE, Bags, Bytes, Floats, Ints, Keys, Offsets, kernel


class Described(NamedTuple):
    """Bags, with the field and the span of text that each feature came from."""

    bags: Bags
    fields: Bytes
    spans: Ints


def count_features(cells: Cells, fields: Sequence[Field]) -> Vocabulary:
    """Count the books that have each key."""
    tokens = hash_tokens(cells, fields)
    return Vocabulary.count(_once_a_book(tokens.starts, tokens.keys), cells.books)


def bags_of(cells: Cells, fields: Sequence[Field], vocabulary: Vocabulary, unit_length: bool = False) -> Described:
    """Return each book's known features. Each field's have the length of its weight, or else all have length one."""
    tokens = hash_tokens(cells, fields)
    weights = np.array([field.weight for field in fields], np.float32)
    return _weigh(tokens, vocabulary.find(tokens.keys), vocabulary.idf, weights, unit_length)


@kernel
def _once_a_book(starts: Offsets, keys: Keys) -> Keys:
    distinct = np.empty_like(keys)
    count = 0
    seen = np.zeros(1 << 14, np.uint64)  # a collision only counts a repeated key again
    for book in range(len(starts) - 1):
        for key in keys[starts[book] : starts[book + 1]]:
            slot = np.int64(key >> np.uint64(50))
            mark = key + np.uint64(book)
            if seen[slot] != mark:
                seen[slot], distinct[count] = mark, key
                count += 1
    return distinct[:count]


@kernel
def _weigh(tokens: HashedTokens, features: Ints, idf: Floats, field_weights: Floats, unit_length: bool) -> Described:
    starts = np.zeros_like(tokens.starts)
    kept = np.flatnonzero(features != NONE)
    weights = np.empty(len(kept), np.uint8)
    squares = np.empty_like(field_weights)
    count = 0
    for book in range(len(starts) - 1):
        own = range(tokens.starts[book], tokens.starts[book + 1])
        squares[:] = 0
        for token in own:  # unknown ones count too, so that a training book's features weigh as a new book's do
            squares[tokens.fields[token]] += idf[features[token]] ** 2
        length = 0.0
        for field in range(len(squares)):
            length += field_weights[field] ** 2 * (squares[field] > 0)
        scale = FULL_WEIGHT / (np.sqrt(length) if unit_length else 1.0)
        for token in own:
            if features[token] != NONE:
                field = tokens.fields[token]
                weight = scale * field_weights[field] * idf[features[token]] / np.sqrt(squares[field])
                weights[count] = min(weight + 0.5, FULL_WEIGHT)
                count += 1
        starts[book + 1] = count
    return Described(Bags(starts, features[kept], weights), tokens.fields[kept], tokens.spans[kept])
