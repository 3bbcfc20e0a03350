"""One binary random forest for each node of the outline, trained against its siblings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from lcc_mapping import Node
from olclassify.arrays import Array, Matrix, cells, doc_freq, from_rows, indicator, slices
from olclassify.estimators.base import Estimator, LabelInfo
from olclassify.estimators.selection import SELECTORS

MIN_BOOKS = 2  # at a node, and among its siblings; with fewer, its share of the parent's books stands in
_MAX_SIBLING_BOOKS = 5_000

Question = tuple[list[int], list[int]]  # the labels below a node, and those below its parent


@dataclass
class Forests(Estimator):
    """A label's score is the product of the forests' answers on the way down to it."""

    main_classes: str = ""  # the letters whose nodes it learns, so that the work can be shared; by default, all
    trees: int = 100
    selector: str = "gain"
    node_features: int = 1_000
    min_docs: int = 4

    def parts(self, labels: LabelInfo) -> list[Self]:
        return [replace(self, main_classes=letter) for letter in sorted({node.code[0] for node in labels.nodes})]

    def _questions(self, nodes: Sequence[Node]) -> tuple[list[int], list[Question], list[list[int]]]:
        """Return its labels, a question for each node from general to specific, and each label's questions."""
        below: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        paths, are_ranges = {}, any(node.span for node in nodes)
        for column, node in enumerate(nodes):
            # A range's path starts at its subclass: only books with a class number can say which range.
            steps = [step for step in node.path if step.span or not are_ranges]
            path = (node.subclass if are_ranges else "", *(step.code for step in steps), "itself")
            for depth in range(1, len(path) + 1):
                below[path[:depth]].append(column)
            if node.code[0] in (self.main_classes or node.code[0]):
                paths[column] = [path[:depth] for depth in range(2, len(path) + 1)]
        asked = sorted({step for path in paths.values() for step in path}, key=lambda step: (len(step), step))
        number = {step: n for n, step in enumerate(asked)}
        return list(paths), [(below[s], below[s[:-1]]) for s in asked], [[number[s] for s in p] for p in paths.values()]

    def fit(self, X: Matrix, Y: Matrix, labels: LabelInfo) -> Self:
        columns, questions, paths = self._questions(labels.nodes)
        Y = Y.tocsc()
        # Pruned afresh, since the vocabulary has counted the books that are now held out.
        X = X @ sparse.diags_array((doc_freq(X) >= min(self.min_docs, X.shape[0] // 10)).astype(np.float32))
        shares, trees, importances = [], [], []
        for n, (own, parents) in enumerate(questions):
            rows = np.unique(Y[:, parents].indices)
            positive = np.isin(rows, Y[:, own].indices)
            shares.append((positive.sum() + 0.1) / (len(rows) + 0.1) if len(own) < len(parents) else 1.0)
            importances.append((np.empty(0), np.empty(0)))
            if min(positive.sum(), (~positive).sum()) >= MIN_BOOKS:
                few = np.where(positive, np.cumsum(positive), np.cumsum(~positive)) <= _MAX_SIBLING_BOOKS
                grown, importances[n] = self._grow(X[rows[few]], positive[few])
                trees += [(n, *tree) for tree in grown]
        self.columns_, self.labels_, self.shares_ = np.array(columns, np.intp), np.array(Y.shape[1]), np.array(shares)
        self.paths_ = indicator(paths, len(questions))
        of_label = indicator([[column] for column in columns], Y.shape[1]).T.tocsr()
        self.importances_ = of_label @ self.paths_ @ from_rows(importances, X.shape[1])
        self._flatten(trees)
        return self

    def _grow(self, X: Matrix, positive: Array) -> tuple[list[tuple[Any, Array]], tuple[Array, Array]]:
        from sklearn.ensemble import RandomForestClassifier

        chosen = SELECTORS[self.selector](X, positive, self.node_features) if X.nnz else np.empty(0)
        if not len(chosen):
            return [], (np.empty(0), np.empty(0))
        selected = X[:, chosen]
        forest = RandomForestClassifier(self.trees, criterion="entropy", random_state=0).fit(selected.tocsc(), positive)
        speaks_for = selected[positive].mean(axis=0) > selected[~positive].mean(axis=0)
        return [(tree.tree_, chosen) for tree in forest.estimators_], (chosen, forest.feature_importances_ * speaks_for)

    def _flatten(self, trees: list[tuple[int, Any, Array]]) -> None:
        """Keep scikit-learn's trees as plain arrays, which need no pickle."""
        self.roots_ = np.cumsum([0, *(tree.node_count for _, tree, _ in trees)], dtype=np.int32)[:-1]

        def join(dtype: type, part: Any) -> Array:
            parts = (part(tree, chosen, root) for (_, tree, chosen), root in zip(trees, self.roots_, strict=True))
            return np.concatenate([np.empty(0), *parts]).astype(dtype)

        feature = join(np.int32, lambda tree, chosen, _: np.where(tree.feature < 0, -1, chosen[tree.feature.clip(0)]))
        self.used_ = np.unique(feature[feature >= 0])
        self.feature_ = np.where(feature < 0, -1, np.searchsorted(self.used_, feature)).astype(np.int32)
        self.question_ = np.array([question for question, *_ in trees], np.int32)
        self.left_ = join(np.int32, lambda tree, _, root: tree.children_left + root)
        self.right_ = join(np.int32, lambda tree, _, root: tree.children_right + root)
        self.threshold_ = join(np.float64, lambda tree, *_: tree.threshold)
        self.vote_ = join(np.float32, lambda tree, *_: tree.value[:, 0, 1])

    def decision_function(self, X: Matrix) -> Matrix:
        answers = np.tile(self.shares_, (X.shape[0], 1))
        asked, starts, sizes = np.unique(self.question_, return_index=True, return_counts=True)
        for rows in slices(X.shape[0], 200) if len(asked) else ():
            votes = self._descend(X[rows][:, self.used_].toarray())
            answers[rows, asked] = np.add.reduceat(votes, starts, axis=1) / sizes
        scores = np.zeros((X.shape[0], int(self.labels_)), np.float32)
        scores[:, self.columns_] = np.exp(np.log(answers.clip(0.002)) @ self.paths_.T)
        return sparse.csr_array(scores)

    def _descend(self, X: Array) -> Array:
        """Return every tree's vote for every book."""
        at = np.tile(self.roots_, len(X))
        moving = np.flatnonzero(self.feature_[at] >= 0)
        while len(moving):
            here = at[moving]
            goes_left = X[moving // len(self.roots_), self.feature_[here]] <= self.threshold_[here]
            at[moving] = here = np.where(goes_left, self.left_[here], self.right_[here])
            moving = moving[self.feature_[here] >= 0]
        return self.vote_[at].reshape(len(X), -1)

    def feature_weights(self, columns: Array, labels: Array) -> Array | None:
        return cells(self.importances_, labels, columns)
