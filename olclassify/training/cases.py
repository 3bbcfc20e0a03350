"""Held-out books as cases: each with some fields hidden, and with what the members said of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.arrays import slices
from olclassify.files import write_json
from olclassify.headings.unattended import MIN_AUTHORS
from olclassify.kernels import NONE, Flags, Floats, Ints, Ranking
from olclassify.model.ballot import Shortlist
from olclassify.model.labels import HEADINGS, KINDS, NUMBERS, SUBCLASSES, Kind
from olclassify.model.persistence import save_part
from olclassify.model.shortlists import Shortlister
from olclassify.model.spec import AUTHORS, BOOK, RECORD
from olclassify.training.masking import case_of
from olclassify.training.workspace import Workspace

_MIN_RECORDS = 1_000  # held out; with fewer, the records of the texts are judged too


class _Stored(NamedTuple):
    rows: Ints
    ids: dict[Kind, Ints]
    signals: dict[Kind, Floats]
    is_supported: Flags
    has_known_author: Flags
    voters: Ranking


class Cases(NamedTuple):
    rows: Ints  # of their books
    shortlists: dict[Kind, Shortlist]
    is_supported: Flags  # by candidate heading: whether its precedents would let it be written with no review
    has_known_author: Flags
    voters: Ranking  # on class numbers

    @staticmethod
    def find(workspace: Workspace, shortlister: Shortlister, fold: int, basis: str) -> "Cases":
        """Shortlist the labels of one fold's books, as they would come on one basis."""
        held_out, folds, _ = workspace.folds
        has_text = workspace.has_text()[held_out]
        fits = has_text if basis != RECORD else ~has_text | ((~has_text).sum() < _MIN_RECORDS)
        rows = held_out[fits & (folds == fold)]
        books = [case_of(example, basis) for example in workspace.examples(rows)]
        if basis in (BOOK, RECORD):
            has_record = np.array([bool(book.title or book.subjects or book.dewey) for book in books], bool)
            rows = rows[has_record]
            books = [book for book, own in zip(books, has_record, strict=True) if own]
        places = np.searchsorted(workspace.text_rows, rows)
        texts = {} if basis == RECORD else {view: own[places] for view, own in workspace.texts().items()}
        parts = []
        for some in slices(len(rows), 2_000) or [slice(0, 0)]:
            found = shortlister.find(books[some], {view: own[some] for view, own in texts.items()})
            headings = found.shortlists[HEADINGS].ids
            is_supported = (
                shortlister.supporters(books[some], found, headings, headings != NONE)[:, :, MIN_AUTHORS - 1] != NONE
            )
            has_known_author = found.ballot.voters(SUBCLASSES)[AUTHORS].neighbours.ids[:, 0] != NONE
            parts.append(
                Cases(rows[some], found.shortlists, is_supported, has_known_author, found.ballot.votes(NUMBERS))
            )
        return Cases.joined(parts)

    @staticmethod
    def joined(parts: Sequence["Cases"]) -> "Cases":
        shortlists = {}
        for kind in KINDS:
            ids, signals, members = zip(*(part.shortlists[kind] for part in parts), strict=True)
            shortlists[kind] = Shortlist(np.concatenate(ids), np.concatenate(signals, axis=1), members[0])
        rows, _, is_supported, has_known_author, voters = zip(*parts, strict=True)
        flags = np.concatenate(is_supported), np.concatenate(has_known_author)
        return Cases(np.concatenate(rows), shortlists, *flags, Ranking(*map(np.concatenate, zip(*voters, strict=True))))

    def save(self, workspace: Workspace, fold: int, basis: str) -> None:
        ids = {kind: own.ids for kind, own in self.shortlists.items()}
        signals = {kind: own.signals for kind, own in self.shortlists.items()}
        members = {kind: own.members for kind, own in self.shortlists.items()}
        save_part(workspace.root, f"work/cases/{basis}/{fold}", _Stored(self.rows, ids, signals, *self[2:]))
        write_json(workspace / f"work/cases/{basis}/{fold}.json", members)

    @staticmethod
    def load(workspace: Workspace, basis: str) -> "Cases":
        """Return the cases of all the folds."""
        parts = []
        for fold in range(len(workspace.folds.barred)):
            own = workspace.part(f"work/cases/{basis}/{fold}", _Stored)
            members = workspace.json(f"work/cases/{basis}/{fold}.json", dict[Kind, list[str]])
            shortlists = {kind: Shortlist(own.ids[kind], own.signals[kind], members[kind]) for kind in KINDS}
            parts.append(Cases(own.rows, shortlists, own.is_supported, own.has_known_author, own.voters))
        return Cases.joined(parts)
