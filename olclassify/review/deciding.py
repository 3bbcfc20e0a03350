"""Record decisions and take them back. Either way, the books move to their shelves at once."""

from collections.abc import Iterable, Sequence
from typing import Any

from olclassify.curation.curator import Curator
from olclassify.errors import Conflict, NotFound
from olclassify.listing import relisting
from olclassify.records import edition_key, work_key
from olclassify.store import Database, catalogue, reviews
from olclassify.store.reviews import Decision, Review

MAX_NAME = 100


def decide(db: Database, curator: Curator, decisions: Sequence[Decision]) -> list[int]:
    """Record decisions, and return their ids."""
    ids = reviews.save(db, decisions)
    _list_again(db, curator, decisions)
    return ids


def check_unanswered(db: Database, decision: Decision, seen: int | None) -> None:
    """Raise Conflict if a decision goes against one that was made after the decision with the id `seen`."""
    for other in reversed(reviews.standing(db, [decision.work])):
        if other.id > (seen or 0) and _goes_against(decision, other, is_informed=seen is None):
            raise Conflict(f"{other.reviewer or 'Somebody'} has meanwhile {summary(other)}")


def _goes_against(decision: Decision, other: Decision, is_informed: bool) -> bool:
    """Tell whether a decision undoes another. A reviewer who `is_informed` may change their own answer."""
    is_own = other.reviewer == decision.reviewer
    if decision.question == other.question:
        return set(decision.reviews) != set(other.reviews) and not (is_own and is_informed)
    # A reviewer may correct to what they rejected, but a rejected duplicate must not remove their correction.
    verdicts = {review.id: review.verdict for review in (other.reviews[1:] if is_own else other.reviews)}
    differs = any(verdicts.get(review.id, review.verdict) != review.verdict for review in decision.reviews)
    return differs or decision.gives_other_class_than(other)


def withdraw_answer(db: Database, curator: Curator, asked: Review, reviewer: str) -> None:
    """Take back a reviewer's own answer to a question."""
    for decision in reviews.standing(db, [asked.work]):
        if decision.question == asked.id and decision.verdict != reviews.REMOVED:
            if decision.reviewer != reviewer:
                who = decision.reviewer or "Somebody"
                raise Conflict(f"{who} has {summary(decision)}; to undo that, take back decision {decision.id}")
            take_back(db, curator, decision.id, reviewer)


def take_back(db: Database, curator: Curator, id: int, reviewer: str) -> Decision:
    """Strike one decision from the history, and return it."""
    found = reviews.history(db, 1, id=id)
    if not found:
        raise NotFound(f"There is no decision {id}")
    if found[0].taken_back is not None:
        raise Conflict(f"{found[0].taken_back or 'Somebody'} has already taken that decision back")
    reviews.take_back(db, found[0], reviewer)
    _list_again(db, curator, found)
    return found[0]


def _list_again(db: Database, curator: Curator, decisions: Iterable[Decision]) -> None:
    relisting.list_works(db, curator, sorted({decision.work for decision in decisions}))


def summary(decision: Decision) -> str:
    """Return a decision in words, such as: corrected “QK” to “SB429”."""
    corrections = f"“{'; '.join(decision.corrections)}”"
    if decision.corrections and decision.verdict == reviews.REJECTED:
        return f"corrected “{decision.value}” to {corrections}"
    return f"{decision.verdict} “{decision.value}”" + (f" with {corrections}" if decision.corrections else "")


def history(db: Database, limit: int, before: int | None = None, **equal: Any) -> list[dict[str, Any]]:
    """Return decisions with their books, the newest first."""
    decisions = reviews.history(db, limit, before, **equal)
    books = {e.work: e for e in catalogue.editions_of(db, {decision.work for decision in decisions}) if e.title}
    return [
        {
            **decision._asdict(),
            "work": work_key(decision.work),
            "edition": edition_key(books[decision.work].id) if decision.work in books else None,
            "title": books[decision.work].full_title if decision.work in books else "",
            "summary": summary(decision),
        }
        for decision in decisions
    ]
