"""What a work's classes and subjects are, and where each came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from msgspec import Struct
from sqlalchemy import func, select

from olclassify.headings import heading_key
from olclassify.records import Work
from olclassify.store import catalogue, ledger, reviews, schema
from olclassify.store.catalogue import has_class
from olclassify.store.database import Database, batches
from olclassify.store.reviews import APPROVED, CLASS, REJECTED, REMOVED, SUBJECT
from olclassify.store.scans import COUNTED
from olclassify.store.schema import editions, scans, works

_PRIME = 1_000_003  # keeps the sums within 64 bits


class WorkLabels(Struct):
    catalogued_classes: list[str] = []  # call numbers, of the work and of all its editions
    approved_classes: list[str] = []
    rejected_classes: list[str] = []
    catalogued_subjects: dict[str, str] = {}  # each with its field
    our_subjects: list[str] = []  # those that olclassify wrote and that still stand
    approved_subjects: list[str] = []
    refused_subjects: list[str] = []  # rejected in review, or taken off the work by somebody

    @property
    def classes(self) -> list[str]:
        """The classes that people gave it."""
        return self.catalogued_classes or self.approved_classes

    @property
    def subjects(self) -> list[str]:
        """The subjects that people gave it and that it has on Open Library. Only these are learned from."""
        approved = set(map(heading_key, self.approved_subjects))
        return [*self.catalogued_subjects, *(ours for ours in self.our_subjects if heading_key(ours) in approved)]


def of_works(db: Database, ids: Iterable[int]) -> dict[int, WorkLabels]:
    """Return the labels of each work, also of one that is not stored."""
    found = {}
    for batch in batches(set(ids)):
        classes = defaultdict[int, list[str]](list)
        query = select(editions.c.work, editions.c.classes).where(editions.c.classes.is_not(None))
        for work, given in db.rows(query.where(editions.c.work.in_(batch)).order_by(editions.c.id)):
            classes[work] += given.split()
        stored, sent, decided = catalogue.find(db, Work, batch), ledger.of_works(db, batch), reviews.of_works(db, batch)
        for id in batch:
            found[id] = _labels(stored.get(id) or Work(id, 0, ""), classes[id], sent[id], decided[id])
    return found


def _labels(work: Work, classes: list[str], sent: list[ledger.Entry], decided: list[reviews.Review]) -> WorkLabels:
    labels = WorkLabels(list(dict.fromkeys(classes + (work.classes or "").split())), catalogued_subjects=work.filed)
    for review in decided:
        lists = {
            (CLASS, APPROVED): labels.approved_classes,
            (CLASS, REJECTED): labels.rejected_classes,
            (SUBJECT, APPROVED): labels.approved_subjects,
            (SUBJECT, REJECTED): labels.refused_subjects,
            (SUBJECT, REMOVED): labels.refused_subjects,
        }
        lists[review.kind, review.verdict].append(review.value)
    if ours := {heading_key(entry.heading): entry for entry in sent if entry.state != ledger.REFUSED}:
        on_work = set(map(heading_key, labels.catalogued_subjects))
        labels.catalogued_subjects = {h: field for h, field in work.filed.items() if heading_key(h) not in ours}
        labels.our_subjects = [
            entry.heading
            for key, entry in ours.items()
            if entry.state == ledger.WRITTEN and (key in on_work or work.revision <= entry.revision)
        ]
    return labels


def classed_works(db: Database, analyser: str, with_text_only: bool) -> Iterator[tuple[list[Any], WorkLabels]]:
    """Yield each work that people have classed: its editions' rows, with each counted scan's size, and its labels."""
    counted = (scans.c.id == editions.c.scan) & (scans.c.state == COUNTED) & (scans.c.analyser == analyser)
    counted &= scans.c.flaw.is_(None)
    reviewed = select(schema.reviews.c.work).filter_by(kind=CLASS, verdict=APPROVED)
    query = (
        select(editions, scans.c.size, works.c.description.label("work_description"))
        .add_columns(works.c.authors.label("work_authors"))
        .outerjoin(scans, counted)
        .outerjoin(works, works.c.id == editions.c.work)
        .where(has_class() | editions.c.work.in_(reviewed))
        .order_by(editions.c.work, editions.c.id)
    )
    if with_text_only:
        query = query.where(editions.c.work.in_(select(editions.c.work).join(scans, counted).correlate(None)))
    for batch in batches(list(rows) for _, rows in groupby(db.stream(query), lambda row: row.work)):
        known = of_works(db, (rows[0].work for rows in batch))
        yield from ((rows, known[rows[0].work]) for rows in batch if known[rows[0].work].classes)


def store_stamp(db: Database) -> list[Any]:
    """Return sums that change with anything that there is to learn from. Far quicker than to read it all."""
    sums: list[list[Any]] = [
        *(
            [func.sum(table.c.id % _PRIME * table.c.revision), func.count(table.c.classes)]
            for table in (editions, works)
        ),
        [func.sum(editions.c.work % _PRIME), func.count(editions.c.scan), func.sum(func.length(editions.c.title))],
        [func.count(scans.c.analyser), func.sum(scans.c.size), func.min(scans.c.analyser), func.max(scans.c.analyser)],
        [func.max(schema.ledger.c.time), func.sum(func.length(schema.ledger.c.state))],
    ]
    return [reviews.history_stamp(db), *(tuple(db.rows(select(*columns))[0]) for columns in sums)]
