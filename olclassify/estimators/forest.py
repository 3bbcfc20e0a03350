"""One binary random forest for each node of the outline, trained against its siblings."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lcc_mapping import Node
from olclassify.arrays import Sparse
from olclassify.estimators.selection import SELECTORS
from olclassify.kernels import (
    NONE,
    Flags,
    Floats,
    Ints,
    Lists,
    Offsets,
    are_offsets,
    is_within,
    kernel,
    offsets,
    require,
)

if TYPE_CHECKING:
    from sklearn.tree._tree import Tree

MIN_BOOKS = 2  # at a node, and among its siblings; with fewer, its share of the parent's books stands in
_MIN_SHARE = 0.0005  # of all the books, likewise; it bounds the number of forests
_MAX_SIBLING_BOOKS = 5_000
_LEAST_ANSWER = 0.002  # so that one forest's doubt rules nothing out

Question = tuple[list[int], list[int]]  # the labels below a node, and those below its parent


class Forests(NamedTuple):
    """Each forest answers one question. A label's score is the product of the answers on the way down to it."""

    paths: Lists  # each label's questions
    shares: Floats  # each question's answer where it has no trees
    trees: Offsets  # where each question's trees start among the roots
    roots: Ints
    # By the nodes of all the trees, which are kept as plain arrays so that they need no pickle:
    features: Ints  # NONE at a leaf
    values: Floats  # a threshold, or a leaf's vote
    rights: Ints  # the left child is the next node

    @staticmethod
    def fit(X: Sparse, Y: Sparse, nodes: Sequence[Node], trees: int, selector: str, node_features: int) -> "Forests":
        """Grow forests for labels that are nodes of the outline. Ranges are told apart within their subclass."""
        questions, paths = _questions(nodes)
        by_label = Y.tocsc()
        shares = []
        grown = []
        for own, parents in questions:
            rows = np.unique(by_label[:, parents].indices)
            positive = np.isin(rows, by_label[:, own].indices)
            shares.append((positive.sum() + 0.1) / (len(rows) + 0.1) if len(own) < len(parents) else 1.0)
            few = np.where(positive, np.cumsum(positive), np.cumsum(~positive)) <= _MAX_SIBLING_BOOKS
            can_learn = min(positive.sum(), (~positive).sum()) >= max(MIN_BOOKS, _MIN_SHARE * X.shape[0])
            grown.append(_grow(X[rows[few]], positive[few], trees, selector, node_features) if can_learn else [])
        flat = [tree for forest in grown for tree in forest]
        roots = offsets([len(features) for features, *_ in flat])[:-1].astype(np.int32)
        return Forests(
            Lists.of(paths),
            np.array(shares, np.float32),
            offsets([len(forest) for forest in grown]),
            roots,
            np.concatenate([np.empty(0, np.int32), *(features for features, _, _ in flat)]),
            np.concatenate([np.empty(0, np.float32), *(values for _, values, _ in flat)]),
            np.concatenate([np.empty(0, np.int32), *(tree[2] + root for tree, root in zip(flat, roots, strict=True))]),
        )

    def check(self, features: int, labels: int) -> None:
        (questions,) = self.shares.shape
        (nodes,) = self.features.shape
        (trees,) = self.roots.shape
        require(self.paths.fits(labels, questions) and are_offsets(self.trees, questions, trees), "its forests")
        require(self.values.shape == self.rights.shape == (nodes,) and is_within(self.roots, nodes), "its trees")
        inner = np.flatnonzero(self.features != NONE)
        goes_down = is_within(self.rights[inner], nodes) and np.all(self.rights[inner] > inner)
        require(goes_down and is_within(self.features, features, NONE), "its trees' nodes")

    def scores(self, X: Sparse, labels: Ints) -> Floats:
        """Return the scores of a row of labels for each book."""
        rows = X.indptr.astype(np.int32), X.indices.astype(np.int32), X.data.astype(np.float32)
        return _scores(self, *rows, X.shape[1], labels)


def _questions(nodes: Sequence[Node]) -> tuple[list[Question], list[list[int]]]:
    """Return a question for each node from general to specific, and each label's questions."""
    below: dict[tuple[str, ...], list[int]] = defaultdict(list)
    paths = []
    are_ranges = any(node.span for node in nodes)
    for label, node in enumerate(nodes):
        # A range's path starts at its subclass: only books with a class number can say which range.
        steps = [step.code for step in node.path if step.span or not are_ranges]
        path = (str(node.subclass) if are_ranges else "", *steps, "itself")
        for depth in range(1, len(path) + 1):
            below[path[:depth]].append(label)
        paths.append([path[:depth] for depth in range(2, len(path) + 1)])
    asked = sorted({step for path in paths for step in path}, key=lambda step: (len(step), step))
    number = {step: n for n, step in enumerate(asked)}
    return [(below[step], below[step[:-1]]) for step in asked], [[number[step] for step in path] for path in paths]


def _grow(X: Sparse, positive: Flags, trees: int, selector: str, count: int) -> list[tuple[Ints, Floats, Ints]]:
    """Return the features, values and right children of each tree of one forest."""
    from sklearn.ensemble import RandomForestClassifier

    chosen = SELECTORS[selector](X, positive, count) if X.nnz else np.empty(0, np.intp)
    if not len(chosen):
        return []
    forest = RandomForestClassifier(trees, criterion="entropy", random_state=0).fit(X[:, chosen].tocsc(), positive)

    def flattened(tree: "Tree") -> tuple[Ints, Floats, Ints]:
        is_leaf = tree.feature < 0
        features = np.where(is_leaf, NONE, chosen[tree.feature.clip(0)]).astype(np.int32)
        values = np.where(is_leaf, tree.value[:, 0, 1], tree.threshold).astype(np.float32)
        return features, values, tree.children_right.astype(np.int32)

    return [flattened(own.tree_) for own in forest.estimators_]


@kernel
def _scores(forests: Forests, starts: Ints, features: Ints, values: Floats, width: int, labels: Ints) -> Floats:
    scores, row = np.zeros(labels.shape, np.float32), np.zeros(width, np.float32)
    answers = np.empty_like(forests.shares)
    for book in range(len(labels)):
        own = slice(starts[book], starts[book + 1])
        row[features[own]] = values[own]
        answers[:] = NONE
        for place, label in enumerate(labels[book]):
            if label != NONE:
                scores[book, place] = 1
                for question in forests.paths.items[forests.paths.starts[label] : forests.paths.starts[label + 1]]:
                    if answers[question] == NONE:
                        answers[question] = _answer(forests, question, row)
                    scores[book, place] *= max(answers[question], _LEAST_ANSWER)
        row[features[own]] = 0
    return scores


@kernel
def _answer(forests: Forests, question: int, row: Floats) -> float:
    roots = forests.roots[forests.trees[question] : forests.trees[question + 1]]
    votes = 0.0
    for node in roots:
        while forests.features[node] != NONE:
            node = node + 1 if row[forests.features[node]] <= forests.values[node] else forests.rights[node]
        votes += forests.values[node]
    return votes / len(roots) if len(roots) else forests.shares[question]
