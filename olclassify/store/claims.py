"""Scans that editions of different works claim. An edition that loses its claim has no scan until it wins it back."""

from collections.abc import Sequence

from sqlalchemy import delete, func, select, update

from olclassify.store import backlog, counts
from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import editions, lost_claims


def disputed(db: Database) -> list[tuple[int, str]]:
    """Return edition and scan for every claim that is, or was, in dispute."""
    unchanged = select(editions.c.id).where(
        editions.c.id == lost_claims.c.edition, editions.c.revision == lost_claims.c.revision
    )
    db.execute(delete(lost_claims).where(~unchanged.exists()))  # an edited record speaks for itself
    shared = select(editions.c.scan).where(editions.c.scan.is_not(None)).group_by(editions.c.scan)
    shared = shared.having(func.min(editions.c.work) != func.max(editions.c.work))
    held = select(editions.c.id, editions.c.scan)
    queries = (
        held.where(editions.c.scan.in_(shared.correlate(None))),
        held.where(editions.c.scan.in_(select(lost_claims.c.scan))),
        select(lost_claims.c.edition, lost_claims.c.scan),
    )
    return sorted({(edition, scan) for query in queries for edition, scan in db.rows(query)})


def resolve(db: Database, won: Sequence[tuple[int, str]], lost: Sequence[tuple[int, int, str]]) -> None:
    """Give scans back to the editions that won, and take them from those (id, revision, scan) that lost."""
    with db.begin() as connection:
        for edition, scan in won:
            connection.execute(update(editions).filter_by(id=edition).values(scan=scan))
            connection.execute(delete(lost_claims).filter_by(edition=edition))
        for edition, *_ in lost:
            connection.execute(update(editions).filter_by(id=edition).values(scan=None))
        replace(connection, lost_claims, lost)
        for ids in batches(claim[0] for claim in (*won, *lost)):
            backlog.add_works_of(connection, backlog.NEW, editions.c.id.in_(ids))
        counts.add(connection, {counts.CHANGED_TEXTS: len(won) + len(lost)})
