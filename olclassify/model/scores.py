"""What the members say of some books, as scores for each type of label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, doc_freq, indicator, row_max, row_of_values, top_k, with_values
from olclassify.estimators import KNN
from olclassify.model.labels import HEADINGS, LABEL_TYPES, NUMBERS, RANGES, SUBCLASSES
from olclassify.model.spec import CLASS_CONTEXT, HEADING_CONTEXT, TEXT_ALONE, Member, ModelSpec, Scorer

_PRIOR_VOTE = 0.3  # for no label, so that a lone neighbour is not certain


def context_views(basis: str) -> dict[str, str | None]:
    """Return, by label type, the view that tells its stacker what kind of record a book has."""
    if basis == TEXT_ALONE:
        return dict.fromkeys(LABEL_TYPES)
    return {kind: HEADING_CONTEXT if kind == HEADINGS else CLASS_CONTEXT for kind in LABEL_TYPES}


@dataclass
class TrainingBooks:
    """The labels of the books that a model learned from."""

    spec: ModelSpec
    targets: Mapping[str, Matrix]  # by label type: books by labels
    number_ranges: Array  # the range that each class number lies in, or -1
    _rows: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def has_label(self) -> dict[str, Array]:
        return {kind: np.diff(targets.indptr) > 0 for kind, targets in self.targets.items()}

    @cached_property
    def within(self) -> dict[tuple[str, str], Matrix]:
        """For a narrower and a wider label type, the first's labels by the second's that they lie in."""
        labels = self.spec.labels
        wider = {(kind, SUBCLASSES): labels.subclass_of[kind] for kind in (RANGES, NUMBERS)} | {
            (NUMBERS, RANGES): self.number_ranges
        }
        return {
            kinds: indicator([[c] * (c >= 0) for c in own.tolist()], len(labels.names[kinds[1]]))
            for kinds, own in wider.items()
        }

    def extent(self, member: Member) -> int:
        """Return how many of the first books a member has a view of."""
        spec = self.spec
        if "text" in spec.needs(member.view):
            return spec.texts
        return spec.texts + min(spec.records, member.max_records or spec.records)

    def rows(self, member: Member) -> Array:
        """Return the books that a member learns from. One with no headings is not taken to deserve none."""
        if member.name not in self._rows:
            labelled = np.any([self.has_label[kind] for kind in member.learned_types], axis=0)
            self._rows[member.name] = np.flatnonzero(labelled[: self.extent(member)])
        return self._rows[member.name]

    def largest_subclasses(self, count: int, among_texts: bool) -> Array:
        """Return the columns of the subclasses with the most books."""
        return top_k(self._subclass_sizes[among_texts], count)

    @cached_property
    def _subclass_sizes(self) -> tuple[Array, Array]:
        return doc_freq(self.targets[SUBCLASSES]), doc_freq(self.targets[SUBCLASSES][: self.spec.texts])

    def counts(self, allowed: Array | None = None) -> dict[str, Array]:
        """Return, by label type, how many of the allowed books have each label."""
        books = np.ones(self.spec.texts + self.spec.records, bool) if allowed is None else allowed
        return {kind: books.astype(np.float32) @ targets[: len(books)] for kind, targets in self.targets.items()}


@dataclass
class MemberScores:
    training: TrainingBooks
    outputs: Mapping[Scorer, Matrix]  # of `decision_function`
    context: Mapping[str, Array]  # by label type
    counts: Mapping[str, list[Array]]  # by label type: splits by labels, for all the books and perhaps for the texts
    folds: Array  # by book
    _scores: dict[str, dict[Scorer, Matrix]] = field(default_factory=dict)
    _voters: dict[tuple[Scorer, str], tuple[Matrix, Array]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.folds)

    def scorers(self, kind: str, knn_only: bool = False) -> list[Scorer]:
        members = {scorer: self.training.spec.member(scorer.member) for scorer in self.outputs}
        return [
            s for s, m in members.items() if kind in m.label_types and (isinstance(m.estimator, KNN) or not knn_only)
        ]

    def of(self, kind: str) -> dict[Scorer, Matrix]:
        """Return books by labels for each scorer of a label type. A KNN's neighbours vote."""
        if kind not in self._scores:
            votes = {
                s: self.voters(s, kind)[0] @ self.training.targets[kind] for s in self.scorers(kind, knn_only=True)
            }
            self._scores[kind] = {s: votes[s] if s in votes else self._widened(s, kind) for s in self.scorers(kind)}
        return self._scores[kind]

    def _widened(self, scorer: Scorer, kind: str) -> Matrix:
        """Return a scorer's output for a label type. A wider class gets about the best score of those within it."""
        own, output = self.training.spec.member(scorer.member).label_types[0], self.outputs[scorer]
        return output if own == kind else (output.power(6) @ self.training.within[own, kind]).power(1 / 6)

    def voters(self, scorer: Scorer, kind: str) -> tuple[Matrix, Array]:
        """Return books by training books, with each neighbour's share of the vote; and each book's highest cosine.

        Only neighbours with a label of this type count, so a book that finds itself without one loses nothing.
        """
        if (scorer, kind) not in self._voters:
            member, found = self.training.spec.member(scorer.member), self.outputs[scorer]
            books, has_label = self.training.rows(member)[found.indices], self.training.has_label[kind]
            cosines = sparse.csr_array((found.data, books.astype(np.int32), found.indptr), (len(self), len(has_label)))
            cosines = with_values(cosines, found.data * has_label[books], drop_zeros=True)
            rows, nearest = row_of_values(cosines), row_max(cosines)
            weights = np.exp(member.estimator.sharpness * (cosines.data - nearest[rows]))
            shares = weights / (np.bincount(rows, weights, len(self)) + _PRIOR_VOTE)[rows]
            self._voters[scorer, kind] = with_values(cosines, shares.astype(np.float32)), nearest
        return self._voters[scorer, kind]

    def count(self, kind: str, source: int, books: Array, labels: Array) -> Array:
        """Return how many of the books that were learned from, for each of these books, have the label beside it."""
        counts = self.counts[kind][source]
        return counts[self.folds[books] % len(counts), labels]

    def subset(self, rows: Array, more: Mapping[Scorer, Matrix] | None = None) -> "MemberScores":
        """Return the scores of some of the books, with further scorers' outputs for just those."""
        outputs = {scorer: output[rows] for scorer, output in self.outputs.items()} | dict(more or {})
        context = {kind: values[rows] for kind, values in self.context.items()}
        return MemberScores(self.training, outputs, context, self.counts, self.folds[rows])
