"""One binary random forest for each node of the outline, trained against its siblings."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, from_rows, indicator, slices
from olclassify.features.selection import SELECTORS, doc_freq
from olclassify.models.labels import RANGES, SUBCLASSES
from olclassify.models.learners import Learner

MIN_BOOKS = 2  # at a node, and among its siblings; with fewer, its share of the parent's books stands in
_MAX_SIBLING_BOOKS = 5_000


class Forests(Learner):
    """The forests of one main class, `part`. A label's score is the product of the answers on the way down to it."""

    def _questions(self) -> tuple[list[int], list[tuple[list[int], list[int]]], list[list[int]]]:
        """This class's labels; each node's labels and its parent's, general before specific; each label's way down."""
        below: dict[tuple[Any, ...], list[int]] = defaultdict(list)
        ways = {}
        for kind in (SUBCLASSES, RANGES):
            for column in range(len(self.labels))[self.labels.columns(kind)]:
                node = self.labels.nodes[column]
                # A range's way starts at its subclass: only books with a class number can say which range.
                path = node.path if kind == SUBCLASSES else [step for step in node.path if step.span]
                way = (kind, node.subclass if kind == RANGES else "", *(step.code for step in path), "itself")
                for depth in range(2, len(way) + 1):
                    below[way[:depth]].append(column)
                if node.path[0].code == self.options["part"]:
                    ways[column] = [way[:depth] for depth in range(3, len(way) + 1)]
        order = {
            step: n
            for n, step in enumerate(sorted({s for way in ways.values() for s in way}, key=lambda s: (len(s), s)))
        }
        return (
            list(ways),
            [(below[s], below[s[:-1]]) for s in order],
            [[order[s] for s in way] for way in ways.values()],
        )

    def fit(self, books: Matrix, targets: Matrix) -> None:
        columns, questions, ways = self._questions()
        targets = targets.tocsc()
        # Pruned afresh, since the vocabulary has counted the books that are now held out.
        common = (doc_freq(books) >= min(self.options["min_books"], books.shape[0] // 10)).astype(np.float32)
        books = books @ sparse.diags_array(common)
        shares, trees, importances = [], [], []
        for n, (own, parents) in enumerate(questions):
            rows = np.unique(targets[:, parents].indices)
            positive = np.isin(rows, targets[:, own].indices)
            shares.append((positive.sum() + 0.1) / (len(rows) + 0.1) if len(own) < len(parents) else 1.0)
            importances.append((np.empty(0), np.empty(0)))
            if min(positive.sum(), (~positive).sum()) >= MIN_BOOKS:
                few = np.where(positive, np.cumsum(positive), np.cumsum(~positive)) <= _MAX_SIBLING_BOOKS
                grown, importances[n] = self._grow(books[rows[few]], positive[few])
                trees += [(n, *tree) for tree in grown]
        self.arrays = {
            "columns": np.array(columns),
            "shares": np.array(shares),
            "ways": indicator(ways, len(questions)),
            "importances": from_rows(importances, books.shape[1]),
            **_flatten(trees),
        }

    def _grow(self, books: Matrix, positive: Array) -> tuple[list[tuple[Any, Array]], tuple[Array, Array]]:
        from sklearn.ensemble import RandomForestClassifier

        chosen: Any = (
            SELECTORS[self.options["selector"]](books, positive, self.options["node_features"]) if books.nnz else []
        )
        if not len(chosen):
            return [], (np.empty(0), np.empty(0))
        selected = books[:, chosen]
        forest = RandomForestClassifier(self.options["trees"], criterion="entropy", random_state=0)
        forest.fit(selected.tocsc(), positive)
        speaks_for = selected[positive].mean(axis=0) > selected[~positive].mean(axis=0)
        trees = [(tree.tree_, np.asarray(chosen)) for tree in forest.estimators_]
        return trees, (np.asarray(chosen), forest.feature_importances_ * speaks_for)

    def scores(self, books: Matrix) -> Matrix:
        arrays = self.arrays
        answers = np.tile(arrays["shares"], (books.shape[0], 1))
        asked, starts, sizes = np.unique(arrays["question"], return_index=True, return_counts=True)
        for rows in slices(books.shape[0], 200) if len(asked) else ():
            votes = self._descend(books[rows][:, arrays["used"]].toarray())
            answers[rows, asked] = np.add.reduceat(votes, starts, axis=1) / sizes
        return self.spread(np.exp(np.log(answers.clip(0.002)) @ arrays["ways"].T), arrays["columns"])

    def _descend(self, books: Array) -> Array:
        """Every tree's vote for every book."""
        roots, left, right, feature, threshold, vote = (
            self.arrays[name] for name in ("root", "left", "right", "feature", "threshold", "vote")
        )
        at = np.tile(roots, len(books))
        moving = np.flatnonzero(feature[at] >= 0)
        while len(moving):
            here = at[moving]
            goes_left = books[moving // len(roots), feature[here]] <= threshold[here]
            at[moving] = here = np.where(goes_left, left[here], right[here])
            moving = moving[feature[here] >= 0]
        return vote[at].reshape(len(books), -1)

    def weights(self, label: int) -> Array | None:
        place = np.flatnonzero(self.arrays["columns"] == label)
        return (self.arrays["ways"][place] @ self.arrays["importances"]).toarray()[0] if len(place) else None


def _flatten(trees: list[tuple[int, Any, Array]]) -> dict[str, Array]:
    """scikit-learn's trees as plain arrays, which need no pickle."""
    roots = np.cumsum([0, *(tree.node_count for _, tree, _ in trees)], dtype=np.int32)[:-1]

    def join(kind: type, part: Any) -> Array:
        parts = (part(tree, chosen, root) for (_, tree, chosen), root in zip(trees, roots, strict=True))
        return np.concatenate([np.empty(0), *parts]).astype(kind)

    feature = join(np.int32, lambda tree, chosen, _: np.where(tree.feature < 0, -1, chosen[tree.feature.clip(0)]))
    used = np.unique(feature[feature >= 0])
    return {
        "question": np.array([question for question, *_ in trees], np.int32),
        "root": roots,
        "left": join(np.int32, lambda tree, _, root: tree.children_left + root),
        "right": join(np.int32, lambda tree, _, root: tree.children_right + root),
        "used": used,
        "feature": np.where(feature < 0, -1, np.searchsorted(used, feature)).astype(np.int32),
        "threshold": join(np.float64, lambda tree, *_: tree.threshold),
        "vote": join(np.float32, lambda tree, *_: tree.value[:, 0, 1]),
    }
