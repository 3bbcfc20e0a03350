"""Totals that are kept up to date as rows change, so that nothing has to count a whole table."""

from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, select

from olclassify.store.database import Database, batches
from olclassify.store.schema import counts

CHANGED_RECORDS, CHANGED_TEXTS = "changed records", "changed texts"  # ever, as far as a model could learn from them

_ADD = {
    "sqlite": "INSERT INTO counts VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET total = total + excluded.total",
    "mysql": "INSERT INTO counts VALUES (%s, %s) ON DUPLICATE KEY UPDATE total = total + VALUES(total)",
}


def add(connection: Connection, changes: Mapping[str, int]) -> None:
    if rows := sorted((name, change) for name, change in changes.items() if change):  # in order, so none deadlock
        connection.exec_driver_sql(_ADD[connection.dialect.name], rows)


def take_turn(connection: Connection, name: str) -> None:
    """Wait until no other transaction of this name is open. Then old rows can be read and their totals taken back."""
    add(connection, {f"turns {name}": 1})


def find(db: Database, names: Iterable[str]) -> dict[str, int]:
    """Return these totals; one that was never counted is zero."""
    found = dict.fromkeys(names, 0)
    for batch in batches(list(found)):
        found.update(map(tuple, db.rows(select(counts).where(counts.c.name.in_(batch)))))
    return found


def starting(db: Database, prefix: str) -> dict[str, int]:
    """Return the totals above zero whose names have a prefix, by the rest of the name."""
    query = select(counts).where(counts.c.name > prefix, counts.c.name < prefix + "~", counts.c.total > 0)
    return {name.removeprefix(prefix): total for name, total in db.rows(query)}
