"""Predictions, and the editions that are waiting for one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, case, delete, exists, func, select

from olclassify.records import Edition
from olclassify.store.catalogue import has_class
from olclassify.store.database import Database, batches, replace
from olclassify.store.scans import COUNTED
from olclassify.store.schema import editions, predictions, scans
from olclassify.store.schema import works as works_table


class Stored(NamedTuple):
    edition: int
    revision: int
    scan: str | None
    model: str
    best: str | None
    accepted: str | None
    body: str  # JSON


def is_about_this_book() -> ColumnElement[bool]:
    """False once an edition is deleted, or its scan proves to be another book's."""
    same_text = predictions.c.scan == editions.c.scan
    return (predictions.c.edition == editions.c.id) & (
        same_text | (predictions.c.scan.is_(None) & (editions.c.title != ""))
    )


def pending(db: Database, model: str, analyser: str, with_text: bool, limit: int) -> list[int]:
    """Editions that lack a class or subjects: the unpredicted, then the changed, then an older model's."""
    has_text = exists().where(scans.c.id == editions.c.scan, scans.c.state == COUNTED, scans.c.analyser == analyser)
    lacks_subjects = exists().where(works_table.c.id == editions.c.work, works_table.c.subjects.is_(None))
    missing: ColumnElement[bool] = predictions.c.edition.is_(None)
    changed = predictions.c.revision != editions.c.revision
    if with_text:
        missing |= predictions.c.scan.is_(None)
    query = (
        select(editions.c.id)
        .outerjoin(predictions, is_about_this_book())
        .where(has_text if with_text else ~has_text & (editions.c.title != ""))
        .where(missing | changed | (predictions.c.model != model), ~has_class() | lacks_subjects)
        .order_by(case((missing, 0), (changed, 1), else_=2), has_class(), editions.c.id)
    )
    return [row.id for row in db.rows(query.limit(limit))]


def save(db: Database, rows: Sequence[Stored]) -> None:
    with db.begin() as connection:
        replace(connection, predictions, sorted(map(tuple, rows)))


def remove_orphans(db: Database) -> int:
    return db.execute(delete(predictions).where(~exists().where(is_about_this_book()).correlate(predictions)))


def _with_editions() -> Select[Any]:
    return select(editions, predictions.c.body).join(predictions, is_about_this_book())


def _pairs(rows: Iterable[Any]) -> Iterator[tuple[Edition, str]]:
    return ((Edition(*row[:-1]), row.body) for row in rows)


def current(db: Database, classed_too: bool = False) -> Iterator[tuple[Edition, str]]:
    query = _with_editions().order_by(editions.c.id)
    return _pairs(db.stream(query if classed_too else query.where(~has_class())))


def works(db: Database) -> list[int]:
    """Return the works that have an edition with a prediction."""
    query = select(editions.c.work).join(predictions, is_about_this_book()).distinct().order_by(editions.c.work)
    return [row.work for row in db.rows(query)]


def of_works(db: Database, ids: Sequence[int]) -> dict[int, list[tuple[Edition, str]]]:
    found = defaultdict(list)
    for pair in _pairs(db.rows(_with_editions().where(editions.c.work.in_(ids)).order_by(editions.c.id))):
        found[pair[0].work].append(pair)
    return found


def find(db: Database, ids: Iterable[int]) -> dict[int, str]:
    rows = (row for batch in batches(ids) for row in db.rows(_with_editions().where(editions.c.id.in_(batch))))
    return {row.id: row.body for row in rows}


def by_model(db: Database) -> dict[str, int]:
    query = select(predictions.c.model, func.count()).join(editions, is_about_this_book())
    return dict(db.rows(query.group_by(predictions.c.model)))


def accepted_by_work(db: Database) -> Iterator[Any]:
    """Work, accepted node and scan, for editions with no class, in order of work."""
    query = select(editions.c.work, predictions.c.accepted, predictions.c.scan).join(predictions, is_about_this_book())
    return db.stream(query.where(predictions.c.accepted.is_not(None), ~has_class()).order_by(editions.c.work))
