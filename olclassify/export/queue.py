"""What waits for a person, and what their decisions do."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

from lcc_mapping import Outline, parse
from olclassify.books import Edition
from olclassify.errors import InputError
from olclassify.export.proposals import WorkFile, work_files
from olclassify.headings import heading_key, headings_in, is_subdivision
from olclassify.models.predicting import current_folder
from olclassify.settings import Settings
from olclassify.store import Database, reviews
from olclassify.store.reviews import APPROVED, ASKED, CLASS, REJECTED, SUBJECT, Review

MAX_HEADING = 200


class Question(NamedTuple):
    usefulness: float
    review: Review
    edition: Edition
    caption: str
    score: float
    evidence: list[str]


def queue(db: Database, settings: Settings, limit: int) -> list[Question]:
    """The most useful first. Each is stored, so that an answer can be matched by its id alone."""
    folder = current_folder(db, settings.home)
    files, outline = work_files(db, folder), folder.labels.outline
    questions = (q for file in files if file.predicted for q in _questions(file, settings.subjects_per_work, outline))
    best = heapq.nlargest(limit, questions, key=lambda question: question.usefulness)
    known = reviews.find(db, (question.review.id for question in best))
    reviews.save(db, [question.review for question in best if question.review.id not in known])
    return best


def _questions(file: WorkFile, per_work: int, outline: Outline) -> Iterator[Question]:
    """A likely answer is a quick yes. It is worth more where a work has nothing, and less for a bare subdivision."""
    (edition, said), work = file.predicted[0], file.work
    going = file.to_write(work.headings, per_work)
    for proposal in file.open_proposals(work.headings):
        if proposal not in going and not proposal.approved:
            worth = (0.3 if is_subdivision(proposal.heading) else 1) * (0.6 if work.headings or going else 1)
            review = Review(work.id, SUBJECT, proposal.heading, ASKED)
            yield Question(worth * proposal.score, review, edition, "", proposal.score, said.evidence)

    decided = [review for review in file.decided if review.kind == CLASS]
    if file.classed or any(review.verdict == APPROVED for review in decided):
        return
    by_subclass = {said.subclasses[0].code: (edition, said) for edition, said in reversed(file.predicted)}
    for subclass, (edition, said) in by_subclass.items():
        is_sure = said.accepted and (len(said.accepted) > 1 or said.accepted in "EF")
        if (len(by_subclass) > 1 or not is_sure) and subclass not in (review.value for review in decided):
            caption = " / ".join(node.caption for node in outline.subclass(subclass).path)
            score = said.subclasses[0].score
            yield Question(0.8 * score, Review(work.id, CLASS, subclass, ASKED), edition, caption, score, said.evidence)


def decision(asked: Review, approve: bool | None, correction: str, outline: Outline) -> list[Review]:
    """A correction turns down what was proposed, and approves what the person wrote."""
    if not correction:
        return [] if approve is None else [asked._replace(verdict=APPROVED if approve else REJECTED)]
    values = [part.strip() for part in correction.split(";") if part.strip()]
    if asked.kind == CLASS:
        values = [_class_named(value, outline) for value in values]
        # A fuller call number in the same subclass bears the proposal out.
        stands = any(getattr(parse(value), "subclass", None) == asked.value for value in values)
    else:
        values = headings_in(values)
        if not values or max(map(len, values)) > MAX_HEADING:
            raise InputError(f"'{correction[:60]}' is no subject heading")
        stands = heading_key(asked.value) in map(heading_key, values)
    first = asked._replace(verdict=APPROVED if stands else REJECTED)
    return [first, *(asked._replace(value=value, verdict=APPROVED) for value in values)]


def _class_named(text: str, outline: Outline) -> str:
    call_number = parse(text)
    if not call_number:
        raise InputError(f"'{text[:60]}' is not a Library of Congress call number")
    code = text.upper()
    return code if "-" in code and code in outline and outline[code].span else str(call_number)
