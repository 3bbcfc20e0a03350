"""Each scan's state, and its n-grams."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from olclassify.store import backlog, counts
from olclassify.store.catalogue import has_class
from olclassify.store.database import Database, batches, replace
from olclassify.store.runs import AT_ONCE
from olclassify.store.schema import editions, features, ngrams, scans

FETCHED, COUNTED = "fetched", "counted"
LONG_WAIT = 180  # days, before a scan that is restricted or dark is asked for again


class Scan(NamedTuple):
    id: str
    state: str
    source: str
    retry: str | None = None
    size: int = 0
    analyser: str | None = None
    flaw: str | None = None
    language: str | None = None


def _in_use() -> ColumnElement[bool]:
    return scans.c.id.in_(select(editions.c.scan).where(editions.c.scan.is_not(None)))


def untried(db: Database, classed: bool, limit: int) -> list[str]:
    """Return scans never asked for: each work's best before any work's second, and the likely open first."""
    work = editions.c.work + 0  # or SQLite would read every edition, for the sake of their order
    turn = func.row_number().over(partition_by=work, order_by=(editions.c.priority, editions.c.id))
    ranked = (
        select(editions.c.scan, editions.c.priority, turn.label("turn"), scans.c.id.label("tried"))
        .outerjoin(scans, scans.c.id == editions.c.scan)
        .where(editions.c.scan.is_not(None), scans.c.retry.is_(None), has_class() if classed else ~has_class())
        .subquery()
    )
    query = select(ranked.c.scan).where(ranked.c.tried.is_(None))
    return [
        row.scan for row in db.rows(query.order_by(ranked.c.turn > 1, ranked.c.priority, ranked.c.scan).limit(limit))
    ]


def to_retry(db: Database, source: str, today: str, limit: int) -> list[str]:
    """Return failed scans whose wait is over, or that another source lacked; the longest waiting first."""
    due = scans.c.retry.is_not(None) & ((scans.c.retry <= today) | (scans.c.source != source))
    return [
        row.id
        for row in db.rows(select(scans.c.id).where(due, _in_use()).order_by(scans.c.retry, scans.c.id).limit(limit))
    ]


def retry_now(db: Database, reason: str) -> int:
    """Make the scans that were skipped for a reason due, and return how many there are."""
    return db.execute(update(scans).where(scans.c.state == reason, scans.c.retry.is_not(None)).values(retry=AT_ONCE))


def smallest_texts(db: Database, source: str, limit: int) -> list[str]:
    query = select(scans.c.id).where(scans.c.retry.is_(None), scans.c.source == source)
    return [row.id for row in db.rows(query.order_by(scans.c.size, scans.c.id).limit(limit))]


def failed_as(db: Database, state: str) -> Iterator[str]:
    return (row.id for row in db.stream(select(scans.c.id).where(scans.c.state == state, _in_use())))


def unfetched(db: Database) -> int:
    untried = editions.c.scan.is_not(None) & ~exists().where(scans.c.id == editions.c.scan)
    return db.value(select(func.count(editions.c.scan.distinct())).where(untried))


def to_count(db: Database, analyser: str, limit: int | None) -> list[str]:
    """Return kept texts with no n-grams, or with those of another analyser."""
    stale = (scans.c.state == FETCHED) | ((scans.c.state == COUNTED) & (scans.c.analyser != analyser))
    return [row.id for row in db.rows(select(scans.c.id).where(stale, _in_use()).order_by(scans.c.id).limit(limit))]


def find(db: Database, ids: Iterable[str]) -> dict[str, Scan]:
    return {row.id: Scan(*row) for batch in batches(ids) for row in db.rows(select(scans).where(scans.c.id.in_(batch)))}


def counted(db: Database, ids: Iterable[str]) -> set[str]:
    """Return those of these scans that have n-grams."""
    return {id for id, scan in find(db, ids).items() if scan.state == COUNTED}


def save(db: Database, states: Sequence[Scan], packed: Sequence[tuple[str, bytes]] = ()) -> None:
    """Store scans' states together with their n-grams."""
    with db.begin() as connection:
        replace(connection, ngrams, sorted(packed))
        replace(connection, scans, sorted(map(tuple, states)))
        if packed:
            backlog.add_works_of(connection, backlog.NEW, editions.c.scan.in_([scan for scan, _ in packed]))
            counts.add(connection, {counts.CHANGED_TEXTS: len(packed)})


def packed_ngrams(db: Database, ids: Iterable[str | None]) -> Iterator[bytes | None]:
    """Yield packed n-grams in the order asked for, reading a few at a time."""
    for batch in batches(ids, 100):
        wanted = [scan for scan in batch if scan]
        found = dict(db.rows(select(ngrams).where(ngrams.c.scan.in_(wanted)))) if wanted else {}
        yield from map(found.get, batch)


def states(db: Database) -> dict[str, int]:
    return dict(db.rows(select(scans.c.state, func.count()).where(_in_use()).group_by(scans.c.state)))


def save_features(db: Database, rows: Iterable[tuple[str, int, float]]) -> None:
    """Store the current model's n-grams, each with its books and its information gain."""
    with db.begin() as connection:
        connection.execute(delete(features))
        for batch in batches(enumerate(rows), 20_000):
            replace(connection, features, [(n, *row) for n, row in batch])
