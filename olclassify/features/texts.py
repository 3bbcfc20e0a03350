"""Full texts as rows of weighted n-grams, and as the few keywords that say most about them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from olclassify.analysis.document import Document
from olclassify.arrays import Sparse, top_k
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import NONE, Ints, Keys


class TextView(Struct, frozen=True):
    """One way to read a text."""

    orders: tuple[int, ...]
    min_docs: int
    max_terms: int  # in its vocabulary
    kept: int  # the heaviest terms of each text
    first_words: int | None = None
    by_rarity: bool = True  # or by how often the text uses them, which is its style

    def ngrams(self, document: Document) -> tuple[Keys, Ints]:
        """Return the keys of a text's distinct n-grams, and how often it has each."""
        found = [document.ngrams(order, self.first_words) for order in self.orders]
        counts = np.concatenate([own.counts for own in found]).astype(np.int32)
        return np.concatenate([own.keys for own in found]), counts

    def transform(self, documents: Sequence[Document], vocabulary: Vocabulary) -> Sparse:
        """Return a row of length one for each text."""
        return vocabulary.rows(map(self.ngrams, documents), self.kept, self.by_rarity)


class WeightedTerm(NamedTuple):
    weight: float
    key: int
    occurrences: int
    place: int
    order: int


def top_terms(document: Document, vocabularies: Mapping[int, Vocabulary], count: int) -> list[WeightedTerm]:
    """Return a text's heaviest n-grams by tf-idf, the heaviest first. There is a vocabulary for each order."""
    found = []
    for order, vocabulary in vocabularies.items():
        keys, counts, places = document.ngrams(order)
        features, known = vocabulary.known(keys)
        weights = np.log(counts[known] + 0.5) * vocabulary.idf[features]
        best = top_k(weights, count)
        parts = (part.tolist() for part in (weights[best], keys[known[best]], counts[known[best]], places[known[best]]))
        found += [WeightedTerm(weight, key, n, place, order) for weight, key, n, place in zip(*parts, strict=True)]
    return sorted(found, reverse=True)[:count]


def keywords_of(document: Document, stems: Vocabulary, count: int) -> list[str]:
    """Return the words that a text uses most for their rarity, as it spells them. They read much like a title."""
    keys, counts, places = document.ngrams(1)
    features = stems.find(keys)
    weights = np.where(features == NONE, 0, counts**0.75 * stems.idf[features] ** 1.5)
    best = top_k(weights, count)
    best = best[np.argsort(-weights[best], kind="stable")]
    return [document.phrase(place, 1) for place in places[best[weights[best] > 0]].tolist()]
