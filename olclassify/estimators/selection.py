"""Choose the features that tell one node's books from its siblings'."""

import numpy as np
from scipy.special import entr

from olclassify.arrays import Array, Sparse, doc_freq, top_k


def information_gain(having: Array, having_positive: Array, books: int, positives: Array | int) -> Array:
    """Return bits that each feature's presence gives about a label, from counts of books."""

    def entropy(part: Array | int, whole: Array | int) -> Array:
        share = part / np.maximum(whole, 1)
        return whole * (entr(share) + entr(1 - share))

    remaining = entropy(having_positive, having) + entropy(positives - having_positive, books - having)
    return (entropy(positives, books) - remaining) / (books * np.log(2))


def by_gain(matrix: Sparse, positive: Array, count: int) -> Array:
    having = doc_freq(matrix)
    columns = np.flatnonzero(having)
    gain = information_gain(having[columns], doc_freq(matrix[positive])[columns], len(positive), positive.sum())
    return np.sort(columns[top_k(gain, count)])


def by_l1(matrix: Sparse, positive: Array, count: int) -> Array:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(l1_ratio=1, C=300, solver="liblinear", class_weight="balanced", tol=0.01, random_state=0)
    weights = np.abs(model.fit(matrix, positive).coef_[0])
    return np.sort(top_k(weights, min(count, int(np.count_nonzero(weights)))))


SELECTORS = {"gain": by_gain, "l1": by_l1}
