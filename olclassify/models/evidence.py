"""The words and phrases that drove a prediction, as the book itself spells them."""

from collections.abc import Sequence

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Array, top_k
from olclassify.features.vocabulary import locate

SHOWN = 10


def evidence(pushes: Sequence[tuple[Array, Array]], documents: Sequence[Document], max_order: int) -> list[str]:
    """`pushes` has, by member, the keys of the book's n-grams and how much each spoke for its class."""
    if not pushes:
        return []
    keys, at = np.unique(np.concatenate([keys for keys, _ in pushes]), return_inverse=True)
    total = np.bincount(at, np.concatenate([push for _, push in pushes]), len(keys))
    strongest = top_k(total, 2 * SHOWN)
    keys = keys[strongest[total[strongest] > 0]]
    phrases: dict[int, str] = {}
    for document in documents:
        for order in range(1, max_order + 1):
            ngrams = document.ngrams(order)
            places, found = locate(ngrams.keys, keys)
            for n in np.flatnonzero(found).tolist():
                phrases.setdefault(n, document.phrase(ngrams.places[places[n]], order))
    return list(dict.fromkeys(phrases[n] for n in sorted(phrases)))[:SHOWN]
