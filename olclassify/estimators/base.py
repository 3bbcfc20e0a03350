"""The interface that every estimator has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from lcc_mapping import Node
from olclassify.arrays import Array, Matrix
from olclassify.component import Component


class Split(NamedTuple):
    """One round of cross-validation."""

    train: Array  # whether each training book may be learned from
    tests: list[Matrix]  # books to score


class LabelInfo(NamedTuple):
    """What a few estimators need to know of the labels besides which books have them."""

    nodes: Sequence[Node] = ()  # of the outline, where the labels are classes
    texts: Matrix = None  # the labels' own words, in the estimator's view


@dataclass
class Estimator(Component):
    """Learns from `X`, books by features, and `Y`, a sparse matrix of books by labels."""

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        raise NotImplementedError

    def decision_function(self, X: Matrix) -> Matrix:
        """Return books by labels, dense or sparse. A higher score is a likelier label, and zero says nothing for it."""
        raise NotImplementedError

    def fit_and_cross_validate(
        self, X: Matrix, Y: Matrix, labels: LabelInfo, splits: Sequence[Split]
    ) -> list[list[Matrix]]:
        """Fit on everything, and return the scores of each split's tests from a fit on only its training books."""
        scores = []
        for train, tests in splits:
            fitted = self.clone().fit(X[train], Y[train], labels)
            scores.append(list(map(fitted.decision_function, tests)))
        self.fit(X, Y, labels)
        return scores

    def parts(self, labels: LabelInfo) -> list[Self]:
        """Return estimators that can be fitted side by side, and whose scores add up to this one's."""
        return [self]

    def feature_weights(self, columns: Array, labels: Array) -> Array | None:
        """Return how much each of these features speaks for the label beside it, where the estimator can tell."""
        return None
