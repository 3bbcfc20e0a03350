"""What people have decided about subjects and classes.

`decisions` is the history, which only grows. `reviews` has every question that was asked, and the verdict that now
stands on it, worked out from the history whenever that changes.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, func, insert, select, update

from olclassify.files import fingerprint
from olclassify.headings import heading_key
from olclassify.store import backlog, counts
from olclassify.store.database import Database, batches, replace
from olclassify.store.runs import now
from olclassify.store.schema import decisions, reviews

SUBJECT, CLASS = "subject", "class"
ASKED, APPROVED, REJECTED, REMOVED = "asked", "approved", "rejected", "removed"  # removed: on Open Library itself


class Review(NamedTuple):
    work: int
    kind: str
    value: str
    verdict: str = ASKED

    @property
    def id(self) -> str:
        """The same for every spelling, and of a form that no spreadsheet takes for a number or a date."""
        value = heading_key(self.value) if self.kind == SUBJECT else self.value
        return f"{self.kind[0]}-{fingerprint(self.work, self.kind, value)}"


class Decision(NamedTuple):
    """One person's answer to one question. It replaces any earlier answer to that question, corrections and all."""

    work: int
    kind: str
    value: str  # as proposed
    verdict: str
    corrections: Sequence[str] = ()  # approved in its place, or beside it
    reviewer: str = ""
    time: str = ""
    taken_back: str | None = None  # by whom
    id: int = 0

    @property
    def question(self) -> str:
        return Review(*self[:3]).id

    @property
    def reviews(self) -> list[Review]:
        return [Review(*self[:4]), *(Review(self.work, self.kind, value, APPROVED) for value in self.corrections)]

    @property
    def approved_classes(self) -> set[str]:
        return {review.value for review in self.reviews if (review.kind, review.verdict) == (CLASS, APPROVED)}

    def gives_other_class_than(self, earlier: "Decision") -> bool:
        """Tell whether it takes the place of the class that another reviewer gave the same work."""
        is_rival = self.work == earlier.work and self.reviewer != earlier.reviewer and bool(self.approved_classes)
        return is_rival and not earlier.approved_classes <= self.approved_classes


_REVIEWS = select(*(reviews.c[name] for name in Review._fields), reviews.c.id)
_DECISIONS = select(*(decisions.c[name] for name in Decision._fields))


def ask(db: Database, questions: Sequence[Review]) -> None:
    """Store questions, so that an answer can be matched by its id alone."""
    known = find(db, (question.id for question in questions))
    with db.begin() as connection:
        replace(connection, reviews, [(q.id, *q, now()) for q in questions if q.id not in known])


def record(connection: Connection, decided: Sequence[Decision]) -> list[int]:
    """Add decisions to the history, and return their ids."""
    rows = ({**d._asdict(), "corrections": list(d.corrections), "time": now(), "id": None} for d in decided)
    ids = [connection.execute(insert(decisions).values(row)).lastrowid for row in rows]
    update_verdicts(connection, {decision.work for decision in decided})
    return ids


def save(db: Database, decided: Sequence[Decision]) -> list[int]:
    with db.begin() as connection:
        return record(connection, decided)


def take_back(db: Database, decision: Decision, reviewer: str) -> None:
    """Strike a decision from the history. Whatever it had replaced stands again."""
    with db.begin() as connection:
        connection.execute(update(decisions).filter_by(id=decision.id).values(taken_back=reviewer))
        update_verdicts(connection, [decision.work])


def _standing(connection: Connection, works: Sequence[int]) -> list[Decision]:
    query = _DECISIONS.where(decisions.c.work.in_(works), decisions.c.taken_back.is_(None)).order_by(decisions.c.id)
    history = [Decision(*row) for row in connection.execute(query)]
    by_work: dict[int, list[Decision]] = defaultdict(list)
    for decision in history:
        earlier = (own for own in by_work[decision.work] if own.question != decision.question)
        by_work[decision.work] = [*(own for own in earlier if not decision.gives_other_class_than(own)), decision]
    return sorted((decision for own in by_work.values() for decision in own), key=lambda decision: decision.id)


def standing(db: Database, works: Iterable[int]) -> list[Decision]:
    """Return the latest answer to each question about these works, the oldest first."""
    with db.begin() as connection:
        return [decision for batch in batches(works) for decision in _standing(connection, batch)]


def update_verdicts(connection: Connection, works: Iterable[int]) -> None:
    """Work out from the history which verdicts stand on these works."""
    for batch in batches(works):
        stand = {review.id: review for decision in _standing(connection, batch) for review in decision.reviews}
        stored = {row.id: Review(*row[:-1]) for row in connection.execute(_REVIEWS.where(reviews.c.work.in_(batch)))}
        # A row that followed a merge keeps its old id, for the sheets that have it.
        wanted = {id: stand.get(old.id, old._replace(verdict=ASKED)) for id, old in stored.items()} | stand
        changed = {id: new for id, new in wanted.items() if new != stored.get(id)}
        replace(connection, reviews, [(id, *new, now()) for id, new in changed.items()])
        # A class is evidence for subjects, so the work's predictions are redone.
        backlog.add(connection, backlog.CHANGED, (new.work for new in changed.values() if new.kind == CLASS))
        backlog.add(connection, backlog.TO_LIST, batch)
        counts.add(connection, dict.fromkeys((counts.CHANGED_RECORDS, counts.CHANGED_TEXTS), len(batch)))


def find(db: Database, ids: Iterable[str]) -> dict[str, Review]:
    rows = (row for batch in batches(ids) for row in db.rows(_REVIEWS.where(reviews.c.id.in_(batch))))
    return {row.id: Review(*row[:-1]) for row in rows}


def of_works(db: Database, works: Iterable[int]) -> dict[int, list[Review]]:
    """Return the verdicts that stand, by work."""
    found: dict[int, list[Review]] = defaultdict(list)
    for batch in batches(works):
        query = _REVIEWS.where(reviews.c.work.in_(batch), reviews.c.verdict != ASKED).order_by(reviews.c.value)
        for review in dict.fromkeys(Review(*row[:-1]) for row in db.rows(query)):
            found[review.work].append(review)
    return found


def history(db: Database, limit: int, before: int | None = None, **equal: Any) -> list[Decision]:
    """Return reviewers' decisions, the newest first. `equal` may name an id, a work or a reviewer."""
    query = _DECISIONS.filter_by(**equal).where(decisions.c.verdict != REMOVED).order_by(decisions.c.id.desc())
    return [Decision(*row) for row in db.rows((query.where(decisions.c.id < before) if before else query).limit(limit))]


def latest_id(db: Database) -> int:
    return db.value(select(func.max(decisions.c.id))) or 0
