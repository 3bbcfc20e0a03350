"""What a reviewer is asked about one work."""

from collections.abc import Iterator
from typing import NamedTuple

from olclassify.listing.proposals import WorkProposals
from olclassify.prediction import Subclass
from olclassify.store.reviews import CLASS, SUBJECT, Review

_MIN_ALTERNATIVE = 0.02


class Question(NamedTuple):
    review: Review
    score: float
    priority: float
    caption: str  # of a class; or the kind of a subject, if it is a place, a person or a time
    evidence: list[str]
    alternatives: list[tuple[str, str, float]]  # code, caption and score


def questions_about(proposals: WorkProposals, going: list[str]) -> list[Question]:
    """Return the open questions. `going` are the subjects that the next export writes with no review."""
    return [*_about_class(proposals), *_about_subjects(proposals, going)] if proposals.predicted else []


def _about_subjects(proposals: WorkProposals, going: list[str]) -> Iterator[Question]:
    """Ask about the open subjects.

    A likely answer is a quick yes. It is worth more where a work has nothing, and less for a generic heading.
    """
    for subject in proposals.open_subjects():
        if subject.heading not in going:
            worth = 0.3 if proposals.curator.authority.is_generic(subject.heading) else 1
            worth *= 0.6 if proposals.work.subjects or going else 1
            notes = [subject.field.partition("_")[2]]
            if not proposals.curator.authority.find(subject.heading):
                notes.append("not a Library of Congress heading")
            review = Review(proposals.work.id, SUBJECT, subject.heading)
            caption = "; ".join(filter(None, notes))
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
