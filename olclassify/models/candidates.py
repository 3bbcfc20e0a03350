"""The labels worth weighing for each book, and what the members say about each of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from olclassify.arrays import Array, Matrix, slices, top_columns
from olclassify.models.labels import HEADINGS, MIN_HEADING_WORKS, RANGES, SUBCLASSES, Labels

_CANDIDATES = {SUBCLASSES: 32, HEADINGS: 40}
_FLOOR = 0.003
_LARGEST = 8


class Candidates(NamedTuple):
    kind: str
    books: Array  # in order
    labels: Array
    groups: Array


@dataclass(frozen=True)
class Opinions:
    """Members' scores for some books, by "member/view"."""

    labels: Labels
    scores: dict[str, Matrix]
    speaking: dict[str, list[str]]  # by kind of label: which of them score it
    counts: Array  # fold by source by label: works with that label, among the texts and among all
    folds: Array  # by book: which row of `counts` its members learned from
    of_texts: bool = False

    def shortlist(self, kind: str) -> Candidates:
        """Each book's likeliest subclasses or headings, by all members together."""
        columns = self.labels.columns(kind)
        books, labels = [], []
        for rows in slices(len(self.folds), 500):
            counts = self.counts[self.folds[rows], -1, columns]
            together = (1e-6 * np.log1p(counts)).astype(np.float32)
            for name in self.speaking[kind]:
                scores = self.scores[name][rows][:, columns].tocoo()
                scores.data = scores.data.clip(0) ** 2
                highest = scores.max(axis=1).toarray().clip(1e-6)
                together[scores.row, scores.col] += scores.data / highest[scores.row]
            # A label that only held-out books put on the list would give their answer away.
            together[counts < (MIN_HEADING_WORKS if kind == HEADINGS else 1)] = -1
            best = np.sort(top_columns(together, _CANDIDATES[kind]), axis=1)
            row, place = np.nonzero(np.take_along_axis(together, best, axis=1) >= 0)
            books.append(rows.start + row)
            labels.append(columns.start + best[row, place])
        found = np.concatenate(books)
        return Candidates(kind, found, np.concatenate(labels), np.arange(len(found)) if kind == HEADINGS else found)

    def ranges(self, within: Sequence[tuple[int, str]]) -> Candidates:
        """Every range of a subclass, for each (book, subclass)."""
        rows = [
            (book, label, group)
            for group, (book, subclass) in enumerate(within)
            for label in self.labels.ranges_of.get(subclass, [])
        ]
        return Candidates(RANGES, *np.array(rows, np.intp).reshape(-1, 3).T)

    def features(self, candidates: Candidates) -> Array:
        kind, books, labels, groups = candidates
        families = self.labels.families
        family, rivals = families.indices[labels], books if kind == HEADINGS else groups
        columns = []
        for name in self.speaking[kind]:
            score = self.scores[name][books, labels]
            sharp = score.clip(0) ** 2
            kin = (self.scores[name] @ families).sorted_indices()[books, family] if kind != HEADINGS else score**2
            share = sharp / (np.bincount(rivals, sharp)[rivals] + 1e-6)
            columns += [score, np.log(score.clip(0) + _FLOOR), np.sqrt(share), np.log(kin.clip(0) + _FLOOR)]
        for counts in np.moveaxis(self.counts, 1, 0):
            own = counts[self.folds[books], labels]
            columns += [np.log(own + 0.3), own == 0, np.log1p((counts @ families)[self.folds[books], family])]
        return np.column_stack(
            columns + (self._kinship(candidates) if kind == SUBCLASSES and self.of_texts else [])
        ).astype(np.float32)

    def _kinship(self, candidates: Candidates) -> list[Array]:
        """Lets the blend trust members differently for the largest subclasses, and for literature.

        Literature is classed by its form and its author, so a novel about whaling speaks for zoology in vain.
        """
        subclasses = self.labels.columns(SUBCLASSES)
        texts, works = self.counts[-1][:, subclasses]
        largest = np.lexsort((-works, -texts))[:_LARGEST]
        literature = np.array([letters[0] == "P" for letters in self.labels.subclasses], np.float32)
        said = (self.scores[name][:, subclasses].maximum(0) @ literature for name in self.speaking[SUBCLASSES])
        own, books = literature[candidates.labels], sum(said, np.zeros(len(self.folds)))[candidates.books]
        return [own, books, own * books, *(candidates.labels == label for label in largest)]
