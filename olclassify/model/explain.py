"""Evidence: the words, headings and numbers of a book that spoke most for a label, as the book writes them."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, keep_top_k, row_max, row_of_values, with_values
from olclassify.estimators import Estimator
from olclassify.features import Batch

_MIN_SHARE = 0.1  # of the strongest evidence; anything weaker decided nothing


def evidence(
    batch: Batch, readers: Sequence[tuple[Estimator, str]], books: Array, labels: Array, count: int
) -> list[list[str]]:
    """Return up to `count` phrases for each pair of a book and a label. `readers` are estimators with their views."""
    pairs, strengths, phrases = [], [], []
    for estimator, view in readers:
        if not sparse.issparse(batch[view]):
            continue
        rows = batch[view][books]
        weights = estimator.feature_weights(rows.indices, labels[row_of_values(rows)])
        if weights is not None:
            weights = weights * batch.views[view].can_spell(batch)[rows.indices]
            best = keep_top_k(with_values(rows, (rows.data * weights).astype(np.float32)), count + 2)
            best = with_values(best, best.data * (best.data >= _MIN_SHARE * row_max(best)[row_of_values(best)]), True)
            pairs.append(row_of_values(best))
            strengths.append(best.data)
            phrases += batch.views[view].spellings(batch, books[pairs[-1]], best.indices)
    found: list[dict[str, None]] = [{} for _ in books]
    if pairs:
        pair_of = np.concatenate(pairs)
        order = np.lexsort((-np.concatenate(strengths), pair_of))
        for pair, n in zip(pair_of[order].tolist(), order.tolist(), strict=True):
            found[pair][phrases[n]] = None
    return [list(own)[:count] for own in found]
