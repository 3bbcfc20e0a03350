"""The books that wait for a reviewer, each with its questions."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from lcc_mapping.sorting import key_range
from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.listing import relisting
from olclassify.listing.proposals import proposals_for
from olclassify.listing.questions import Question, questions_about
from olclassify.listing.shelves import shelf_outline
from olclassify.records import Edition
from olclassify.store import Database, listings, reviews
from olclassify.store.reviews import SUBJECT

Position = tuple[int, int]  # in the queue, and the work
_CAUGHT_UP = 500  # changed works that one request lists first


class WaitingBook(NamedTuple):
    edition: Edition
    subjects: list[str]  # that it has, or gets with the next export
    questions: list[Question]
    position: Position


@dataclass(frozen=True)
class Filter:
    kind: str = ""
    code: str = ""  # a class, subclass or range that the book has, or most likely has
    heading: str = ""  # a part of the proposed heading, in any case

    def keeps(self, question: Question) -> bool:
        review = question.review
        has_heading = review.kind == SUBJECT and self.heading.casefold() in review.value.casefold()
        return self.kind in ("", review.kind) and (not self.heading or has_heading)


def waiting(
    db: Database, curator: Curator, limit: int, only: Filter | None = None, after: Position | None = None
) -> tuple[list[WaitingBook], int]:
    """Return the most useful books that come after a position, and how many wait in all."""
    only = only or Filter()
    relisting.catch_up(db, curator, _CAUGHT_UP)
    outline = shelf_outline(db, curator.outline)
    code = only.code.strip().upper()
    within = outline.node(code)
    if code and not within:
        raise InputError(f"'{only.code[:40]}' is no class of the outline")
    conditions: dict[str, Any] = {
        "kind": only.kind,
        "shelves": within and key_range(within, outline),
        "heading": only.heading,
    }
    count = listings.waiting_count(db, **conditions)
    positions = listings.waiting(db, limit, after, count, **conditions)
    cards = []
    for position, proposals in zip(positions, proposals_for(db, curator, [work for _, work in positions]), strict=True):
        going = [subject.heading for subject in proposals.to_write()]
        if questions := list(filter(only.keeps, questions_about(proposals, going))):
            subjects = dict.fromkeys([*proposals.work.headings, *proposals.known.our_subjects, *going])
            cards.append(WaitingBook(proposals.predicted[0][0], list(subjects), questions, position))
    reviews.ask(db, [question.review for card in cards for question in card.questions])
    return cards, count
