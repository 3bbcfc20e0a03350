"""The books that wait for a reviewer, each with its questions."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from olclassify.curator import Curator
from olclassify.errors import InputError
from olclassify.export.proposals import WorkProposals, all_proposals
from olclassify.prediction import Subclass
from olclassify.records import Edition
from olclassify.store import Database, reviews
from olclassify.store.reviews import CLASS, SUBJECT, Review

Position = tuple[float, int]  # in the queue: minus a book's priority, and its work
_MIN_ALTERNATIVE = 0.02


class Question(NamedTuple):
    review: Review
    score: float
    priority: float
    caption: str  # of a class; or the kind of a subject, if it is a place, a person or a time
    evidence: list[str]
    alternatives: list[tuple[str, str, float]]  # code, caption and score


class Card(NamedTuple):
    """One book."""

    edition: Edition
    subjects: list[str]  # that it has, or gets with the next export
    questions: list[Question]

    @property
    def position(self) -> Position:
        return -round(max(question.priority for question in self.questions), 4), self.edition.work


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
) -> tuple[list[Card], int]:
    """Return the most useful books that come after a position, and how many wait in all."""
    cards, total = _cards(db, curator, only or Filter()), 0

    def later() -> Iterator[Card]:
        nonlocal total
        for card in cards:
            total += 1
            if not after or card.position > after:
                yield card

    best = heapq.nsmallest(limit, later(), key=lambda card: card.position)
    reviews.ask(db, [question.review for card in best for question in card.questions])
    return best, total


def _cards(db: Database, curator: Curator, only: Filter) -> Iterator[Card]:
    outline, code = curator.outline, only.code.strip().upper()
    within = outline[code] if code in outline else outline.lookup(code)
    if code and not within:
        raise InputError(f"'{only.code[:40]}' is no class of the outline")
    for proposals in (proposals for proposals in all_proposals(db, curator) if proposals.predicted):
        classes = proposals.known.classes or [prediction.best or "" for _, prediction in proposals.predicted]
        if not within or any(within in node.path or node.code == code for node in curator.nodes(classes)):
            going = [subject.heading for subject in proposals.to_write(proposals.work.headings)]
            questions = list(filter(only.keeps, [*_about_class(proposals), *_about_subjects(proposals, going)]))
            if questions:
                subjects = dict.fromkeys([*proposals.work.headings, *proposals.known.our_subjects, *going])
                yield Card(proposals.predicted[0][0], list(subjects), questions)


def _about_subjects(proposals: WorkProposals, going: list[str]) -> Iterator[Question]:
    """A likely answer is a quick yes. It is worth more where a work has nothing, and less for a generic heading."""
    for subject in proposals.open_subjects():
        if subject.heading not in going:
            worth = 0.3 if proposals.curator.authority.is_generic(subject.heading) else 1
            worth *= 0.6 if proposals.work.subjects or going else 1
            notes = [subject.field.partition("_")[2]]
            if not proposals.curator.authority.find(subject.heading):
                notes.append("not a Library of Congress heading")
            review, caption = Review(proposals.work.id, SUBJECT, subject.heading), "; ".join(filter(None, notes))
            yield Question(review, subject.score, worth * subject.score, caption, subject.evidence, [])


def _about_class(proposals: WorkProposals) -> Iterator[Question]:
    """Ask where the model is unsure of the subclass, or where a work's editions differ."""
    outline = proposals.curator.outline

    def described(subclass: Subclass) -> tuple[str, str, float]:
        return subclass.code, outline.subclass(subclass.code).caption, subclass.score

    predicted = [] if proposals.known.classes else [p for _, p in reversed(proposals.predicted) if p.subclasses]
    by_subclass = {prediction.subclasses[0].code: prediction for prediction in predicted}
    for code, prediction in by_subclass.items():
        first, *others = prediction.subclasses
        if len(by_subclass) > 1 or not any(outline.subclass(code).code == s.code for s in prediction.accepted_path):
            caption = " / ".join(node.caption for node in outline.subclass(code).path)
            alternatives = [described(other) for other in others if other.score >= _MIN_ALTERNATIVE]
            review = Review(proposals.work.id, CLASS, code)
            yield Question(review, first.score, 0.8 * first.score, caption, prediction.evidence, alternatives)
