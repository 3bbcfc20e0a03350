"""What a work's classes and subjects are, and where each came from."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import select

from lcc_mapping import subclass_letters
from olclassify.headings import heading_key
from olclassify.records import Work
from olclassify.store import catalogue, ledger, reviews, schema
from olclassify.store.database import Database, batches
from olclassify.store.reviews import APPROVED, CLASS, REJECTED, REMOVED, SUBJECT
from olclassify.store.scans import COUNTED
from olclassify.store.schema import editions, scans, works
from olclassify.work_labels import WorkLabels

_MIN_TEXT_BYTES = 100


def of_works(db: Database, ids: Iterable[int]) -> dict[int, WorkLabels]:
    """Return the labels of each work, also of one that is not stored."""
    found: dict[int, WorkLabels] = {}
    for batch in batches(set(ids)):
        classes = defaultdict[int, list[str]](list)
        query = select(editions.c.work, editions.c.classes).where(editions.c.classes.is_not(None))
        for work, given in db.rows(query.where(editions.c.work.in_(batch)).order_by(editions.c.id)):
            classes[work].append(given)
        stored = catalogue.find(db, Work, batch)
        found |= of_records(db, [stored.get(id) or Work(id, 0, "") for id in batch], classes)
    return found


def of_records(db: Database, stored: Sequence[Work], classes: Mapping[int, list[str]]) -> dict[int, WorkLabels]:
    """Return the labels of works that the caller has read already, with the classes of each one's editions."""
    ids = [work.id for work in stored]
    sent = ledger.of_works(db, ids)
    decided = reviews.of_works(db, ids)
    return {w.id: _labels(w, " ".join(classes.get(w.id, ())).split(), sent[w.id], decided[w.id]) for w in stored}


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
        labels.sent_subjects = [entry.heading for entry in ours.values()]
        on_work = set(map(heading_key, labels.catalogued_subjects))
        labels.catalogued_subjects = {h: field for h, field in work.filed.items() if heading_key(h) not in ours}
        labels.our_subjects = [
            entry.heading
            for key, entry in ours.items()
            if entry.state == ledger.WRITTEN and (key in on_work or work.revision <= entry.revision)
        ]
    return labels


def classed_works(db: Database) -> Iterator[tuple[int, str]]:
    """Yield the works that people have classed, each with the letters of a call number. A work may come again."""
    reviewed = select(schema.reviews.c.work, schema.reviews.c.value).filter_by(kind=CLASS, verdict=APPROVED)
    of_editions = select(editions.c.work, editions.c.classes).where(editions.c.classes.is_not(None))
    queries = [
        reviewed.order_by(schema.reviews.c.id),
        select(works.c.id, works.c.classes).where(works.c.classes.is_not(None)),
        of_editions.order_by(editions.c.id),
    ]
    return ((work, subclass_letters(classes)) for query in queries for work, classes in db.stream(query))


class UsableScan(NamedTuple):
    edition: int
    id: str
    language: str


def usable_scans(db: Database, analyser: str) -> dict[int, UsableScan]:
    """Return by work the scan with the fullest text that a model can learn from."""
    query = select(editions.c.work, editions.c.id, scans.c.id, scans.c.language).join(
        scans, scans.c.id == editions.c.scan
    )
    query = query.where(scans.c.state == COUNTED, scans.c.analyser == analyser, scans.c.flaw.is_(None))
    query = query.where(scans.c.size >= _MIN_TEXT_BYTES).order_by(scans.c.size, editions.c.id.desc())
    return {work: UsableScan(*scan) for work, *scan in db.stream(query)}
