"""Evidence: the words, headings and numbers of a book that spoke most for a label, as the book writes them."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, cells, keep_top_k, row_max, row_of_values, with_values
from olclassify.estimators import Estimator
from olclassify.features import Batch

_MIN_SHARE = 0.1  # of the strongest evidence; anything weaker decided nothing
_VOTE = 0.3  # what a unanimous vote counts for, beside a linear model's weights

# Gives how much a feature of a book speaks for a label, from arrays of books, of columns and of labels.
FeatureWeights = Callable[[Array, Array, Array], Array | None]


def evidence(
    batch: Batch, readers: Sequence[tuple[str, FeatureWeights]], books: Array, labels: Array, count: int
) -> list[list[str]]:
    """Return up to `count` phrases for each pair of a book and a label. `readers` are views, each with its weights."""
    pushes = []
    for view, weigh in (reader for reader in readers if sparse.issparse(batch[reader[0]])):
        rows = batch[view][books]
        pairs = row_of_values(rows)
        if (weights := weigh(books[pairs], rows.indices, labels[pairs])) is not None:
            push = rows.data * weights * batch.views[view].can_spell(batch)[rows.indices]
            pushes.append((view, keep_top_k(with_values(rows, push.astype(np.float32)), count + 2)))
    found: list[dict[str, float]] = [{} for _ in books]
    if pushes:
        floor = _MIN_SHARE * np.max([row_max(push) for _, push in pushes], axis=0)
        strong = [
            (view, with_values(p, p.data * (p.data >= floor[row_of_values(p)]), drop_zeros=True)) for view, p in pushes
        ]
        phrases = [
            s for view, p in strong for s in batch.views[view].spellings(batch, books[row_of_values(p)], p.indices)
        ]
        pairs = np.concatenate([row_of_values(push) for _, push in strong])
        values = np.concatenate([push.data for _, push in strong])
        for pair, phrase, value in zip(pairs.tolist(), phrases, values.tolist(), strict=True):
            found[pair][phrase] = found[pair].get(phrase, 0) + value  # a Dewey number, say, is several features
    return [sorted(own, key=own.__getitem__, reverse=True)[:count] for own in found]


def by_weights(estimator: Estimator) -> FeatureWeights:
    return lambda _, columns, labels: estimator.feature_weights(columns, labels)


def by_votes(votes: Matrix) -> FeatureWeights:
    """Credit a field as a whole with the votes of the books that share it, such as an author's other books."""
    return lambda books, _, labels: _VOTE * cells(votes, books, labels) ** 2
