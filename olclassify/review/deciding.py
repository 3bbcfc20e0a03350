"""Record decisions and take them back. Either way, the books move to their shelves at once."""

from collections.abc import Iterable, Sequence
from typing import Any

from olclassify.curation.curator import Curator
from olclassify.errors import Conflict, NotFound
from olclassify.listing import relisting
from olclassify.records import edition_key, work_key
from olclassify.store import Database, catalogue, reviews
from olclassify.store.reviews import CLASS, Decision

MAX_NAME = 100


def decide(db: Database, curator: Curator, decisions: Sequence[Decision]) -> list[int]:
    """Record decisions, and return their ids."""
    ids = reviews.save(db, decisions)
    _list_again(db, curator, decisions)
    return ids


def check_unanswered(db: Database, decision: Decision, seen: int | None) -> None:
    """Raise Conflict if somebody has answered the question after the decision with the id `seen`."""
    touched = {review.id for review in decision.reviews}
    for other in reversed(reviews.standing(db, [decision.work])):
        is_about_it = other.kind == decision.kind == CLASS or touched & {review.id for review in other.reviews}
        # A reviewer knows their own answers to a book's other questions, but may have this one open in two tabs.
        is_own = other.reviewer == decision.reviewer and (seen is None or other.question != decision.question)
        if is_about_it and not is_own and other.id > (seen or 0):
            raise Conflict(f"{other.reviewer or 'Somebody'} has meanwhile {summary(other)}")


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
