"""Choose each book's candidate labels by the votes of the members, and gather the signals of each candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.estimators.retrieval import shares_of, tally, top_votes
from olclassify.features.fields import Cells, Source
from olclassify.kernels import NONE, Floats, Ints, Lists, Ranking, top_sums
from olclassify.model.labels import HEADINGS, Kind
from olclassify.model.precedents import side_by_side
from olclassify.model.spec import (
    AUTHORS,
    DEWEY,
    EMBEDDINGS,
    SHELF,
    SUBJECT_EMBEDDINGS,
    TEXTS,
    TOPICS,
    VECTORS,
    WORDS,
    ModelSpec,
)

_CONTEXT: tuple[Source, ...] = ("title", "description", "subjects", "dewey", "authors", "keywords")
_ON_CLASSES = (WORDS, VECTORS, EMBEDDINGS, AUTHORS, DEWEY, TEXTS)
_ON_HEADINGS = (TEXTS, TOPICS, SHELF, SUBJECT_EMBEDDINGS, AUTHORS)
FIRST_GUESS, CONTEXT = "first guess", "context"  # signals that are no one member's

Signals = list[tuple[str, Floats]]  # each with the name of the member that gives it


class Shortlist(NamedTuple):
    ids: Ints
    signals: Floats  # by signal, book and candidate
    members: list[str]  # that gave each signal


class Voters(NamedTuple):
    neighbours: Ranking  # by similarity
    votes: Ranking  # the same books, by their shares of the vote


class Ballot:
    """The votes of a batch of books' neighbours, and the shortlists that they make together with the members."""

    def __init__(
        self,
        spec: ModelSpec,
        given: dict[Kind, Lists],
        counts: dict[Kind, Ints],
        cells: Cells,
        neighbours: dict[str, Ranking],
    ) -> None:
        self._spec, self._given, self._counts = spec, given, counts
        self._of_classes = {name: self._voters(name, neighbours[name]) for name in _ON_CLASSES if name in neighbours}
        self._of_headings = {
            name: self._voters(name, _having(neighbours[name], given[HEADINGS]))
            for name in _ON_HEADINGS
            if name in neighbours
        }
        self._context = [(CONTEXT, np.log1p(cells.sizes(source), dtype=np.float32)[:, None]) for source in _CONTEXT]

    def _voters(self, search: str, neighbours: Ranking) -> Voters:
        sharpness = self._spec.design.searches[search].sharpness
        return Voters(neighbours, Ranking(neighbours.ids, shares_of(neighbours, sharpness)))

    def voters(self, kind: Kind) -> dict[str, Voters]:
        """Return by search the neighbours that vote on a kind of label."""
        return self._of_headings if kind == HEADINGS else self._of_classes

    def votes(self, kind: Kind) -> Ranking:
        """Return all those neighbours, each with its share of its own search's vote."""
        return side_by_side([own.votes for own in self.voters(kind).values()])

    def candidates(self, kind: Kind, said: Sequence[Ranking]) -> Ranking:
        """Return the first guess at a kind of label: the members have two thirds of the say, and the neighbours one."""
        size = self._spec.labels.size(kind)
        width = self._spec.design.candidates[kind]
        voters = self.votes(kind)
        voters.scores[:] /= 3 * len(self.voters(kind))
        parts = [Ranking(own.ids, own.scores * np.float32(2 / 3 / len(said))) for own in said]
        return top_sums(*side_by_side([*parts, top_votes(voters, self._given[kind], size, width)]), size, width)

    def shortlist(self, kind: Kind, candidates: Ranking, said: Signals) -> Shortlist:
        """Return the candidates with the members' signals and the neighbours'."""
        signals = [(FIRST_GUESS, log_of(candidates.scores)), *said, *self._context]
        signals.append((CONTEXT, np.log1p(self._counts[kind][candidates.ids], dtype=np.float32)))
        for name, (neighbours, votes) in self.voters(kind).items():
            size = self._spec.labels.size(kind)
            share, count, nearest = tally(candidates.ids, neighbours, votes.scores, self._given[kind], size)
            signals += [
                (name, np.sqrt(share)),
                (name, np.log1p(count)),
                (name, nearest),
                (name, neighbours.scores.max(axis=1, keepdims=True)),
            ]
        stacked = np.empty((len(signals), *candidates.ids.shape), np.float32)
        for row, (_, values) in zip(stacked, signals, strict=True):
            row[:] = values
        return Shortlist(candidates.ids, stacked, [name for name, _ in signals])


def _having(neighbours: Ranking, labels: Lists) -> Ranking:
    """Return the neighbours that have any label. One with no subjects, perhaps the book itself, has no say."""
    has_any = labels.starts[neighbours.ids + 1] > labels.starts[neighbours.ids]
    return Ranking(np.where(has_any, neighbours.ids, NONE), neighbours.scores * has_any)


def log_of(probabilities: Floats) -> Floats:
    return np.log(probabilities + np.float32(1e-4))
