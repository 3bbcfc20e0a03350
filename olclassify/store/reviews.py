"""What people have decided about subjects and classes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from olclassify.files import fingerprint
from olclassify.headings import heading_key
from olclassify.prediction import Prediction
from olclassify.store.database import Database, batches, replace
from olclassify.store.runs import now
from olclassify.store.schema import reviews

SUBJECT, CLASS = "subject", "class"
ASKED, APPROVED, REJECTED, REMOVED = "asked", "approved", "rejected", "removed"  # removed: on Open Library itself


class Review(NamedTuple):
    work: int
    kind: str
    value: str
    verdict: str

    @property
    def id(self) -> str:
        """Of a form that no spreadsheet takes for a number or a date."""
        value = heading_key(self.value) if self.kind == SUBJECT else self.value
        return f"{self.kind[0]}-{fingerprint(self.work, value)}"


_FIELDS = select(*(reviews.c[name] for name in Review._fields), reviews.c.id)


def write(connection: Connection, decided: Sequence[Review]) -> None:
    ids = {review.id: review.verdict for review in decided}
    for works in batches({review.work for review in decided}):
        rows = connection.execute(_FIELDS.where(reviews.c.work.in_(works))).all()
        # A row that followed a merge keeps its old id, for the sheets that have it. It takes the new verdict too.
        for row in (row for row in rows if row.id not in ids and Review(*row[:-1]).id in ids):
            verdict = ids[Review(*row[:-1]).id]
            connection.execute(update(reviews).filter_by(id=row.id).values(verdict=verdict, time=now()))
    replace(connection, reviews, [(review.id, *review, now()) for review in decided])


def save(db: Database, decided: Sequence[Review]) -> None:
    with db.begin() as connection:
        write(connection, decided)


def find(db: Database, ids: Iterable[str]) -> dict[str, Review]:
    return {
        row.id: Review(*row[:-1]) for batch in batches(ids) for row in db.rows(_FIELDS.where(reviews.c.id.in_(batch)))
    }


def of_works(db: Database, works: Iterable[int]) -> dict[int, list[Review]]:
    """Only what has been decided."""
    found = defaultdict(list)
    for batch in batches(works):
        for row in db.rows(_FIELDS.where(reviews.c.work.in_(batch), reviews.c.verdict != ASKED).order_by(reviews.c.id)):
            found[row.work].append(Review(*row[:-1]))
    return found


def approved(db: Database, kind: str) -> dict[int, list[str]]:
    """By work."""
    found = defaultdict(list)
    for row in db.stream(_FIELDS.where(reviews.c.kind == kind, reviews.c.verdict == APPROVED).order_by(reviews.c.id)):
        found[row.work].append(row.value)
    return found


def without_refused(said: Prediction, decided: list[Review]) -> Prediction:
    """What a person has turned down is neither accepted nor listed."""
    refused = [review for review in decided if review.verdict in (REJECTED, REMOVED)]
    headings = {heading_key(review.value) for review in refused if review.kind == SUBJECT}
    said.subjects = [subject for subject in said.subjects if heading_key(subject.heading) not in headings]
    classes = {review.value for review in refused if review.kind == CLASS}
    if said.subclasses and classes & {said.subclasses[0].code, *(step.code for step in said.path)}:
        said.accepted = None
    return said
