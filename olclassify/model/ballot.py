"""Choose each book's candidate labels by the votes of the members, and gather the signals of each candidate."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.estimators.retrieval import shares_of, tally, top_votes
from olclassify.features.fields import Cells, Source
from olclassify.kernels import Floats, Ints, Lists, Ranking, top_sums
from olclassify.model.labels import HEADINGS, Kind
from olclassify.model.precedents import side_by_side
from olclassify.model.spec import (
    AUTHORS,
    DEWEY,
    EMBEDDINGS,
    SUBJECT_EMBEDDINGS,
    TEXTS,
    TOPICS,
    VECTORS,
    WORDS,
    ModelSpec,
)

_CONTEXT: tuple[Source, ...] = ("title", "description", "subjects", "dewey", "authors", "keywords")
FIRST_GUESS, CONTEXT = "first guess", "context"  # signals that are no one member's

Signals = list[tuple[str, Floats]]  # each with the name of the member that gives it


class Shortlist(NamedTuple):
    ids: Ints
    signals: Floats  # by signal, book and candidate
    members: list[str]  # that gave each signal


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
        searches, self._neighbours = self._spec.design.searches, neighbours
        self.votes = {
            name: Ranking(own.ids, shares_of(own, searches[name].sharpness)) for name, own in neighbours.items()
        }
        self._context = [(CONTEXT, np.log1p(cells.sizes(source), dtype=np.float32)[:, None]) for source in _CONTEXT]

    def _voters(self, kind: Kind) -> list[str]:
        voters = (TOPICS, SUBJECT_EMBEDDINGS) if kind == HEADINGS else (WORDS, VECTORS, DEWEY, EMBEDDINGS)
        return [name for name in (*voters, AUTHORS, TEXTS) if name in self.votes]

    def candidates(self, kind: Kind, said: Sequence[Ranking]) -> Ranking:
        """Return the first guess at a kind of label: the members have two thirds of the say, and the neighbours one."""
        size, width = self._spec.labels.size(kind), self._spec.design.candidates[kind]
        voters = side_by_side([self.votes[name] for name in self._voters(kind)])
        voters.scores[:] /= 3 * len(self._voters(kind))
        parts = [Ranking(own.ids, own.scores * np.float32(2 / 3 / len(said))) for own in said]
        return top_sums(*side_by_side([*parts, top_votes(voters, self._given[kind], size, width)]), size, width)

    def shortlist(self, kind: Kind, candidates: Ranking, said: Signals) -> Shortlist:
        """Return the candidates with the members' signals and the neighbours'."""
        signals = [(FIRST_GUESS, log_of(candidates.scores)), *said, *self._context]
        signals.append((CONTEXT, np.log1p(self._counts[kind][candidates.ids], dtype=np.float32)))
        for name in self._voters(kind):
            neighbours, labels = self._neighbours[name], (self._given[kind], self._spec.labels.size(kind))
            share, count, nearest = tally(candidates.ids, neighbours, self.votes[name].scores, *labels)
            signals += [
                (name, np.sqrt(share)),
                (name, np.log1p(count)),
                (name, nearest),
                (name, neighbours.scores[:, :1]),
            ]
        stacked = np.empty((len(signals), *candidates.ids.shape), np.float32)
        for row, (_, values) in zip(stacked, signals, strict=True):
            row[:] = values
        return Shortlist(candidates.ids, stacked, [name for name, _ in signals])


def log_of(probabilities: Floats) -> Floats:
    return np.log(probabilities + np.float32(1e-4))
