"""The labels worth weighing for each book, and the features by which a stacker weighs them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, cells, indicator, keep_top_k, row_max, row_of_values, top_k, with_values
from olclassify.model.labels import HEADINGS, MIN_HEADING_WORKS, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.scores import MemberScores
from olclassify.model.spec import Scorer

_CANDIDATES = {SUBCLASSES: 18, RANGES: 14, NUMBERS: 22, HEADINGS: 20}
_FOR_TEXTS = 2  # times as many, since time matters less
_FLOOR = 0.003
_LARGEST = 8  # subclasses


class Candidates(NamedTuple):
    """Pairs of a book and a label, in order of book."""

    kind: str
    books: Array
    labels: Array

    @property
    def groups(self) -> Array:
        """Numbers that rivals share. A heading has no rival, since a book has several."""
        return np.arange(len(self.books)) if self.kind == HEADINGS else self.books

    def where(self, kept: Array) -> "Candidates":
        return Candidates(self.kind, self.books[kept], self.labels[kept])


def shortlist(scores: MemberScores, kind: str, subclasses: Matrix = None) -> Candidates:
    """Return each book's likeliest labels by all members together.

    `subclasses` are their probabilities. Ranges are those within the likeliest, and numbers in a likely one come first.
    """
    labels, counts = scores.training.spec.labels, scores.counts[kind][0].sum(axis=0)
    size = _CANDIDATES[kind] * (_FOR_TEXTS if len(scores.counts[kind]) > 1 else 1)
    together = sparse.csr_array((len(scores), len(counts)), dtype=np.float32)
    for own in scores.of(kind).values():
        own = own if sparse.issparse(own) else keep_top_k(own, size)
        squares = with_values(own, own.data.clip(0) ** 2)
        together += with_values(squares, squares.data / row_max(squares).clip(1e-6)[row_of_values(squares)])
    if kind == SUBCLASSES:  # so that there are always a few
        together += 1e-6 * indicator([top_k(counts, 5).tolist()], len(counts))[np.zeros(len(scores), np.intp)]
    if kind == RANGES:
        within: Matrix = labels.ranges_of[subclasses.toarray().argmax(axis=1)]
        together = together * within + with_values(within, 1e-6 * np.log(counts[within.indices] + 2))
    else:
        # A label that only held-out books put on the list would give their answer away.
        learned = scores.count(kind, 0, row_of_values(together), together.indices)
        together.data *= learned >= (MIN_HEADING_WORKS if kind == HEADINGS else 1)
    if kind == NUMBERS:
        likely = cells(subclasses.toarray(), row_of_values(together), labels.subclass_of[NUMBERS][together.indices])
        together.data = np.sqrt(together.data) * (likely + 0.02)
    best = keep_top_k(together, size)
    return Candidates(kind, row_of_values(best), best.indices)


def features(
    scores: MemberScores, candidates: Candidates, scorers: Sequence[Scorer], priors: Sequence[Array] = ()
) -> Array:
    """Return a row for each candidate. `priors` are probabilities that earlier stackers gave to what it lies within."""
    kind, books, labels = candidates
    families = scores.training.spec.labels.families[kind]
    _, kin = np.unique(books * (families.max(initial=0) + 1) + families[labels], return_inverse=True)
    columns: list[Array] = []
    for scorer in scorers:
        score = cells(scores.of(kind)[scorer], books, labels)
        positive = score.clip(0)
        share = positive / np.sqrt(np.bincount(books, positive**2) + 1e-6).astype(np.float32)[books]
        columns += [score, np.log(positive + _FLOOR), share]
        if kind != HEADINGS:
            columns.append(np.log(np.bincount(kin, positive).astype(np.float32) + _FLOOR)[kin])
    for source in range(len(scores.counts[kind])):
        count = scores.count(kind, source, books, labels)
        columns += [np.log(count + 0.3), count == 0]
    for prior in priors:
        columns += [prior, np.log(prior + _FLOOR)]
    columns += [scores.voters(s, kind)[1][books] for s in scores.scorers(kind, knn_only=True) if s in scorers]
    columns += list(scores.context[kind].T[:, books])
    if kind == SUBCLASSES:
        columns += _subclass_features(scores, candidates, columns[0 : 4 * len(scorers) : 4])
    return np.array(columns, np.float32).T


def _subclass_features(scores: MemberScores, candidates: Candidates, given: Sequence[Array]) -> list[Array]:
    """Let the stacker trust members differently for the largest subclasses, and for literature.

    Literature is classed by its form and its author, so a novel about whaling speaks for zoology in vain.
    """
    _, books, labels = candidates
    training = scores.training
    own = np.array([letters[0] == "P" for letters in training.spec.labels.names[SUBCLASSES]], np.float32)[labels]
    of_book = np.bincount(books, sum(score.clip(0) for score in given) * own)[books]
    largest = training.largest_subclasses(_LARGEST, among_texts=len(scores.counts[SUBCLASSES]) > 1)
    return [own, of_book, own * of_book, *(labels == label for label in largest)]
