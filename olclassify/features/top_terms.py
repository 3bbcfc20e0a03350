"""The n-grams that say most about one text."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import top_k
from olclassify.features.vocabulary import Vocabulary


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
        columns, known = vocabulary.find(keys)
        weights = np.log(counts[known] + 0.5) * vocabulary.idf[columns]
        best = top_k(weights, count)
        parts = (part.tolist() for part in (weights[best], keys[known[best]], counts[known[best]], places[known[best]]))
        found += [WeightedTerm(weight, key, n, place, order) for weight, key, n, place in zip(*parts, strict=True)]
    return sorted(found, reverse=True)[:count]
