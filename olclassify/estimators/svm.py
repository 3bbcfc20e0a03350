"""A linear support vector machine for each label, fitted by stochastic gradient descent."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from olclassify.arrays import Matrix, doc_freq
from olclassify.estimators.base import LabelInfo
from olclassify.estimators.linear import LinearModel


@dataclass
class LinearSVM(LinearModel):
    """For sparse features. A score is 0 on the margin against a label, and 1 on the margin for it."""

    learning_rate: float = 0.08
    passes: int = 2  # stopping early is its only regularisation

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        from sklearn import config_context
        from sklearn.linear_model import SGDClassifier

        svm = SGDClassifier("modified_huber", penalty=None, learning_rate="constant", eta0=self.learning_rate)
        svm.set_params(fit_intercept=False, max_iter=self.passes, tol=None, shuffle=False)
        order = np.random.default_rng(0).permutation(X.shape[0])  # once for all labels, so that memory is read in order
        X, books_of, weights = X[order], Y[order].T.tocsr(), np.zeros((Y.shape[1], X.shape[1]), np.float32)
        sizes = doc_freq(Y)
        with config_context(assume_finite=True):
            for label in np.flatnonzero((sizes > 0) & (sizes < Y.shape[0])):
                # Every book starts on the margin against the label, so most are never wrong and cost no update.
                weights[label] = svm.fit(X, books_of[[label]].toarray()[0], intercept_init=[-1]).coef_[0] / 2
        self._quantise(weights.T)
        return self
