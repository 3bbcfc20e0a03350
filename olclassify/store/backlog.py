"""The works that wait to be classified or listed. Whatever changes a row adds its work, in the same transaction."""

import time
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy import ColumnElement, Connection, Select, bindparam, delete, insert, literal, select

from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import backlog, editions

NEW, CHANGED, TO_LIST = range(3)  # NEW works have an edition or a text that was never classified

Ticket = tuple[int, int, int]  # kind, work, and a stamp that changes if the work is added again


def add(connection: Connection, kind: int, works: Iterable[int]) -> None:
    stamp = time.time_ns()
    replace(connection, backlog, [(kind, work, stamp) for work in sorted(set(works))])


def add_selected(connection: Connection, kind: int, works: Select[tuple[int]]) -> None:
    rows = select(literal(kind), *works.distinct().subquery().c, literal(time.time_ns()))
    adding = insert(backlog).from_select(["kind", "work", "stamp"], rows)
    connection.execute(adding.prefix_with("OR IGNORE", dialect="sqlite").prefix_with("IGNORE", dialect="mysql"))


def add_works_of(connection: Connection, kind: int, which_editions: ColumnElement[bool]) -> None:
    add(connection, kind, connection.scalars(select(editions.c.work).where(which_editions)).all())


def pages(db: Database, kind: int, size: int = 2_000) -> Iterator[list[Ticket]]:
    """Yield the tickets of one kind, in order of work. The caller may close them as it goes."""
    query = select(backlog).filter_by(kind=kind).order_by(backlog.c.work).limit(size)
    page = [(0, -(2**63), 0)]
    while page := list(map(tuple, db.rows(query.where(backlog.c.work > page[-1][1])))):
        yield page


def tickets(db: Database, kinds: Sequence[int], works: Iterable[int]) -> list[Ticket]:
    """Return the tickets of these works. Take them before reading what they stand for, so that no change is missed."""
    query = select(backlog).where(backlog.c.kind.in_(kinds))
    return [tuple(row) for batch in batches(works) for row in db.rows(query.where(backlog.c.work.in_(batch)))]


def close(connection: Connection, done: Sequence[Ticket]) -> None:
    if done:
        same = delete(backlog).where(*(backlog.c[name] == bindparam(name[0]) for name in ("kind", "work", "stamp")))
        connection.execute(same, [dict(zip("kws", ticket, strict=True)) for ticket in done])


def pass_on(db: Database, done: Sequence[Ticket]) -> None:
    """Move works that need no prediction on to be listed."""
    with db.begin() as connection:
        close(connection, done)
        add(connection, TO_LIST, (work for _, work, _ in done))
