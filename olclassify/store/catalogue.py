"""Editions, works and authors."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, TypeVar

from msgspec.structs import astuple
from pyroaring import BitMap64
from sqlalchemy import ColumnElement, Connection, Table, delete, exists, func, select, update

from olclassify.headings import heading_key
from olclassify.records import Author, Edition, Work, is_work, stand_in
from olclassify.store import backlog, counts, reviews, state
from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import authors, decisions, editions, ledger, predictions, works
from olclassify.store.schema import reviews as reviews_table

Record = TypeVar("Record", Edition, Work, Author)

_TABLES: dict[type, Table] = {Edition: editions, Work: works, Author: authors}
MAX_MERGES = 10  # in one chain of redirects


def has_class() -> ColumnElement[bool]:
    """Return the condition that an edition, its work or any edition of its work has a class."""
    sibling = editions.alias()
    work = works.alias()
    return (
        editions.c.classes.is_not(None)
        | exists().where(sibling.c.work == editions.c.work, sibling.c.classes.is_not(None))
        | exists().where(work.c.id == editions.c.work, work.c.classes.is_not(None))
    )


def save(db: Database, records: Iterable[Record], held: BitMap64 | None = None) -> int:
    """Store records of one kind, and queue the works that they change. Return how many were new or newer.

    The higher revision wins. `held` has every stored id, and is kept up to date; it saves asking about the others.
    """
    newer = 0
    for batch in batches(records, 50_000):
        kind = type(batch[0])
        ids = BitMap64([record.id for record in batch])
        before = find(db, kind, ids if held is None else ids & held)
        changed: dict[int, Record] = {}
        for record in sorted(batch, key=attrgetter("id")):
            old = changed.get(record.id) or before.get(record.id)
            if not old or (record.revision >= old.revision and record != old):
                newer += not old or record.revision > old.revision
                changed[record.id] = record
        with db.begin() as connection:
            if kind is Work:
                revised = [work for id, work in changed.items() if id in before and work.revision > before[id].revision]
                _note_removed_subjects(connection, revised)  # type: ignore[arg-type]
            replace(connection, _TABLES[kind], list(map(astuple, changed.values())))
            _queue(connection, list(changed.values()), before)
        if held is not None:
            held |= ids
    return newer


def _queue(connection: Connection, changed: Sequence[Any], before: Mapping[int, Any]) -> None:
    """Add the works of changed records, all of one kind, to the backlog."""
    if changed and isinstance(changed[0], Edition):
        old = [before[edition.id] for edition in changed if edition.id in before]
        backlog.add(connection, backlog.NEW, (edition.work for edition in changed if edition.id not in before))
        edited = [edition.work for edition in changed if edition.id in before] + [edition.work for edition in old]
        _queue_edited(connection, edited)
        with_scans = sum(bool(edition.scan or before.get(edition.id, edition).scan) for edition in changed)
        counts.add(connection, {counts.CHANGED_RECORDS: len(changed), counts.CHANGED_TEXTS: with_scans})
    elif changed and isinstance(changed[0], Work):
        for ids in batches(work.id for work in changed):
            _queue_edited(connection, connection.scalars(select(editions.c.work).where(editions.c.work.in_(ids))).all())
        counts.add(connection, {counts.CHANGED_RECORDS: len(changed)})


def _queue_edited(connection: Connection, edited: Sequence[int]) -> None:
    """Queue works to be classified again, and to be listed even if that has to wait for a night with records."""
    for kind in (backlog.CHANGED, backlog.TO_LIST):
        backlog.add(connection, kind, edited)


@contextmanager
def bulk_load(db: Database, kind: type[Record]) -> Iterator[BitMap64]:
    """Yield the stored ids. An empty table is indexed afterwards, at half the cost; so is one that a crash left."""
    held = _stored_ids(db, kind)
    indexes = _TABLES[kind].indexes
    with db.begin() as connection:
        for index in () if held else indexes:
            index.drop(connection, checkfirst=True)
    try:
        yield held
    finally:
        with db.begin() as connection:
            for index in indexes:
                index.create(connection, checkfirst=True)


def bare_editions(db: Database) -> BitMap64:
    """Return the editions that have neither a scan nor a class."""
    return _stored_ids(db, Edition, editions.c.scan.is_(None), editions.c.classes.is_(None))


def _stored_ids(db: Database, kind: type[Record], *conditions: ColumnElement[bool]) -> BitMap64:
    held = BitMap64()
    for rows in batches(db.stream(select(_TABLES[kind].c.id).where(*conditions))):
        held.update([id for (id,) in rows])
    return held


def _note_removed_subjects(connection: Connection, revised: Sequence[Work]) -> None:
    """Record the subjects that somebody took off these works, so that they are never proposed for them."""
    for batch in batches(work for work in revised if not work.merged_into and not work.deleted):
        now = {work.id: set(map(heading_key, work.headings)) for work in batch}
        before = (Work(*row) for row in connection.execute(select(works).where(works.c.id.in_(now))).all())
        gone = ((work.id, h) for work in before for h in work.headings if heading_key(h) not in now[work.id])
        reviews.record(connection, [reviews.Decision(id, reviews.SUBJECT, h, reviews.REMOVED) for id, h in gone])


def find(db: Database, kind: type[Record], ids: Iterable[int]) -> dict[int, Record]:
    table = _TABLES[kind]
    rows = (row for batch in batches(ids) for row in db.rows(select(table).where(table.c.id.in_(batch))))
    return {row[0]: kind(*row) for row in rows}


def chosen(db: Database) -> list[Edition]:
    """Return the editions that tonight's run was told to put first."""
    return list(find(db, Edition, state.CHOSEN_EDITIONS.get(db)).values())


def editions_of(db: Database, work_ids: Iterable[int]) -> Iterator[Edition]:
    for batch in batches(work_ids):
        query = select(editions).where(editions.c.work.in_(batch)).order_by(editions.c.id)
        yield from (Edition(*row) for row in db.rows(query))


def remove_absent(db: Database, kind: type[Record], absent: Iterable[int], before: str) -> int:
    """Delete the records that a dump lacks, unless they are newer than it."""
    table = _TABLES[kind]
    removed = 0
    for ids in batches(absent):
        gone = {id: record for id, record in find(db, kind, ids).items() if record.modified < before}
        with db.begin() as connection:
            removed += connection.execute(delete(table).where(table.c.id.in_(gone))).rowcount
            _queue(connection, list(gone.values()), gone)
            if kind is Edition:
                backlog.add(connection, backlog.TO_LIST, map(stand_in, gone))
    return removed


def mark_deleted(db: Database, ids: Iterable[int], before: str) -> None:
    """Note that a dump lacks these works, unless they are newer than it."""
    gone = (work for work in find(db, Work, ids).values() if work.modified < before and not work.merged_into)
    save(db, [Work(work.id, work.revision, work.modified, deleted=True) for work in gone])


def follow_merges(db: Database) -> None:
    """Point editions, and what was written and decided, at the works that theirs were merged into."""
    merged = select(works.c.id).where(works.c.merged_into.is_not(None))
    moved = [row.id for row in db.rows(select(decisions.c.id).where(decisions.c.work.in_(merged)))]
    for table in (editions, ledger, reviews_table, decisions):
        target = _survivor(table)
        for _ in range(MAX_MERGES):
            with db.begin() as connection:
                if table is editions:  # a merge leaves it the same book, so its prediction follows
                    own = predictions.c.edition.in_(select(editions.c.id).where(editions.c.work.in_(merged)))
                    moving = update(predictions).where(own, predictions.c.work.in_(merged))
                    connection.execute(moving.values(work=_survivor(predictions)))
                for column in (table.c.work, target):
                    backlog.add_selected(
                        connection, backlog.CHANGED, select(column).select_from(table).where(table.c.work.in_(merged))
                    )
                if not (
                    count := connection.execute(
                        update(table).where(table.c.work.in_(merged)).values(work=target)
                    ).rowcount
                ):
                    break
                counts.add(connection, {counts.CHANGED_RECORDS: count})
    for ids in batches(moved):
        with db.begin() as connection:
            reviews.update_verdicts(
                connection, set(connection.scalars(select(decisions.c.work).where(decisions.c.id.in_(ids))))
            )


def _survivor(table: Table) -> ColumnElement[Any]:
    return select(works.c.merged_into).where(works.c.id == table.c.work).scalar_subquery()


def works_with_history(db: Database) -> Iterator[int]:
    """Return the works that we wrote to, or that a person decided about."""
    return (
        row.work for row in db.stream(select(ledger.c.work).union(select(reviews_table.c.work))) if is_work(row.work)
    )


def queue_all(db: Database) -> None:
    """Queue as new every work that has an edition with no prediction."""
    lacking = ~exists().where(predictions.c.edition == editions.c.id)
    with db.begin() as connection:
        backlog.add_selected(connection, backlog.NEW, select(editions.c.work).where(lacking))


def revisions(db: Database, kind: type[Record], ids: Iterable[int]) -> dict[int, int]:
    table = _TABLES[kind]
    query = select(table.c.id, table.c.revision)
    return dict(row for batch in batches(ids) for row in db.rows(query.where(table.c.id.in_(batch))))


def author_names(db: Database, books: Sequence[Edition]) -> dict[int, list[str]]:
    """Return the names of each edition's authors, by its id."""
    known = find(db, Author, {int(author) for book in books for author in book.authors.split()})
    return {book.id: [known[a].name for a in map(int, book.authors.split()) if a in known] for book in books}


def census(db: Database, before: str) -> dict[str, float]:
    """Return, as of a day, the editions with a scan and with a class, and the share of works with subjects."""
    old_editions = select(func.count(editions.c.scan), func.count(editions.c.classes)).where(
        editions.c.modified <= before
    )
    old_works = select(func.count(works.c.subjects), func.count()).where(
        works.c.modified <= before, works.c.merged_into.is_(None)
    )
    scans, classes = db.rows(old_editions)[0]
    with_subjects, total = db.rows(old_works)[0]
    return {"scans": scans, "classes": classes, "subjects": with_subjects / max(total, 1)}
