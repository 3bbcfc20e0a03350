"""Catalogued works: what there is to learn from."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import func, select

from olclassify.store.catalogue import has_class
from olclassify.store.database import Database
from olclassify.store.reviews import APPROVED, CLASS
from olclassify.store.scans import COUNTED
from olclassify.store.schema import editions, ledger, reviews, scans, works

_PRIME = 1_000_003  # keeps the sums within 64 bits


def classed_works(db: Database, analyser: str, with_text_only: bool) -> Iterator[list[Any]]:
    """Each classed work as its editions' rows, with the work's own fields and each counted scan's size."""
    counted = (scans.c.id == editions.c.scan) & (scans.c.state == COUNTED) & (scans.c.analyser == analyser)
    reviewed = select(reviews.c.work).where(reviews.c.kind == CLASS, reviews.c.verdict == APPROVED)
    query = (
        select(
            editions,
            scans.c.size,
            works.c.classes.label("work_classes"),
            works.c.description.label("work_description"),
            works.c.authors.label("work_authors"),
            works.c.subjects,
        )
        .outerjoin(scans, counted)
        .outerjoin(works, works.c.id == editions.c.work)
        .where(has_class() | editions.c.work.in_(reviewed))
        .order_by(editions.c.work, editions.c.id)
    )
    if with_text_only:
        query = query.where(editions.c.work.in_(select(editions.c.work).join(scans, counted).correlate(None)))
    return (list(rows) for _, rows in groupby(db.stream(query), lambda row: row.work))


def store_stamp(db: Database) -> list[Any]:
    """Sums that change with anything that there is to learn from. Far quicker than to read it all."""
    sums = [
        *(
            [func.sum(table.c.id % _PRIME * table.c.revision), func.count(table.c.classes)]
            for table in (editions, works)
        ),
        [func.sum(editions.c.work % _PRIME), func.count(editions.c.scan), func.sum(func.length(editions.c.title))],
        [func.count(scans.c.analyser), func.sum(scans.c.size), func.min(scans.c.analyser), func.max(scans.c.analyser)],
        *(
            [func.count(table.c.time), func.max(table.c.time), func.sum(func.length(table.c[column]))]
            for table, column in ((reviews, "verdict"), (ledger, "state"))
        ),
    ]
    return [tuple(db.rows(select(*columns))[0]) for columns in sums]
