"""Books' vectors and places on the map, their passages, and the works that they cite."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, delete, exists, func, select, update

from olclassify.records import HASH_RANGE, Edition
from olclassify.store import state
from olclassify.store.database import Database, batches, replace
from olclassify.store.profiles import DONE, NEW
from olclassify.store.schema import citations, editions, listings, passages, profiles, shelvings, vectors


class BookVectors(NamedTuple):
    version: str
    edition: int
    scan: str
    cell: int
    stage: int
    book: bytes
    passages: bytes


def current(db: Database) -> str | None:
    return state.DISCOVERY.get(db)


def _readable(*columns: Any) -> Select[Any]:
    """Select from the editions with a usable text."""
    query = select(*columns).select_from(editions).join(profiles, profiles.c.edition == editions.c.id)
    return query.where(profiles.c.profile.is_not(None), editions.c.scan.is_not(None))


def _is_read(version: str) -> ColumnElement[bool]:
    """Return the condition that a book has been read. It fails once its scan proves to be another book's."""
    return (vectors.c.version == version) & (vectors.c.edition == editions.c.id) & (vectors.c.scan == editions.c.scan)


def _read(version: str, *columns: Any) -> Select[Any]:
    return _readable(*columns).join(vectors, _is_read(version))


def readable_count(db: Database) -> int:
    return db.value(_readable(func.count()))


def fair_sample(db: Database, limit: int) -> list[Edition]:
    """Return a sample of the editions with a text, one for each work."""
    rows = db.rows(_readable(editions).order_by(editions.c.priority % HASH_RANGE, editions.c.id).limit(limit))
    return list({row.work: Edition(*row) for row in rows}.values())


def scans_on_shelf(db: Database, keys: tuple[str, str], limit: int) -> list[str]:
    shelved = select(shelvings.c.edition).where(shelvings.c.source.in_(range(3)), shelvings.c.shelf.between(*keys))
    query = _readable(editions.c.scan).where(editions.c.id.in_(shelved))
    return [row.scan for row in db.rows(query.order_by(editions.c.priority % HASH_RANGE, editions.c.id).limit(limit))]


def pending(db: Database, version: str, limit: int) -> list[int]:
    query = _readable(editions.c.id).where(~exists().where(_is_read(version)))
    return [row.id for row in db.rows(query.order_by(editions.c.id).limit(limit))]


def save(
    db: Database,
    version: str,
    rows: Sequence[BookVectors],
    texts: Sequence[tuple[int, int, str]],
    cited: Sequence[tuple[int, int, str]],
) -> None:
    """Store what was discovered. Passages are edition, number and text; citations are edition, work and line."""
    ids = [row.edition for row in rows]
    with db.begin() as connection:
        connection.execute(delete(passages).where(passages.c.version == version, passages.c.edition.in_(ids)))
        connection.execute(delete(citations).where(citations.c.edition.in_(ids)))
        replace(connection, passages, sorted((version, *text) for text in texts))
        replace(connection, citations, sorted(cited))
        replace(connection, vectors, sorted(map(tuple, rows)))


def forget(db: Database, version: str) -> None:
    db.execute(*(delete(table).filter_by(version=version) for table in (vectors, passages)))


def cells(db: Database, version: str) -> Sequence[Any]:
    """Return edition, cell and stage of every book that has been read."""
    return db.rows(_read(version, vectors.c.edition, vectors.c.cell, vectors.c.stage).order_by(vectors.c.edition))


def adopt(db: Database, version: str) -> None:
    """Make a version the current one, and delete all that it does not use."""
    state.DISCOVERY.put(db, version)
    kept = {row.edition for row in cells(db, version)}
    db.execute(*(delete(table).where(table.c.version != version) for table in (vectors, passages)))
    for table in (passages, citations, vectors):
        gone = [row.edition for row in db.rows(select(table.c.edition).distinct()) if row.edition not in kept]
        for batch in batches(gone):
            db.execute(delete(table).where(table.c.edition.in_(batch)))


def mark_done(db: Database, version: str) -> None:
    db.execute(update(vectors).filter_by(version=version, stage=NEW).values(stage=DONE))


def values(db: Database, version: str, column: str, ids: Iterable[int]) -> dict[int, Any]:
    """Return one column of `vectors`, by edition."""
    query = _read(version, editions.c.id, vectors.c[column])
    return dict(row for batch in batches(ids) for row in db.rows(query.where(editions.c.id.in_(batch))))


def _main_class() -> ColumnElement[str]:
    first_letter = select(func.substr(listings.c.classes, 1, 1)).where(listings.c.edition == editions.c.id)
    return func.coalesce(first_letter.scalar_subquery(), "").label("main")


def census(db: Database, version: str) -> Sequence[Any]:
    """Return cell, main class, year and books."""
    rows = _read(version, vectors.c.cell, _main_class(), editions.c.year).subquery()
    return db.rows(select(rows, func.count()).group_by(*rows.c))


def in_cell(db: Database, version: str, cell: int, limit: int) -> Sequence[Any]:
    """Return the id, title, year and main class of a cell's books."""
    query = _read(version, editions.c.id, editions.c.title, editions.c.year, _main_class())
    return db.rows(query.where(vectors.c.cell == cell).order_by(editions.c.id).limit(limit))


def passages_of(db: Database, version: str, ids: Sequence[int]) -> dict[tuple[int, int], str]:
    query = _read(version, passages).join(passages, passages.c.edition == editions.c.id)
    query = query.where(passages.c.version == version, editions.c.id.in_(ids))
    return {(row.edition, row.number): row.text for row in db.rows(query.order_by(editions.c.id, passages.c.number))}


def _citations(version: str) -> Select[Any]:
    return _read(version, citations, editions.c.work).join(citations, citations.c.edition == editions.c.id)


def cited_by(db: Database, version: str, ids: Sequence[int]) -> Sequence[Any]:
    """Return edition, cited work, line, and the edition's own work."""
    return db.rows(_citations(version).where(editions.c.id.in_(ids)).order_by(editions.c.id, citations.c.cited))


def citing_editions(db: Database) -> list[int]:
    return [row.edition for row in db.rows(select(citations.c.edition).distinct().order_by(citations.c.edition))]


def cited_works(db: Database) -> list[int]:
    return [row.cited for row in db.rows(select(citations.c.cited).distinct().order_by(citations.c.cited))]


def citing(db: Database, version: str, works: Sequence[int], limit: int) -> Sequence[Any]:
    query = _citations(version).where(citations.c.cited.in_(works))
    return db.rows(query.order_by(editions.c.id, citations.c.cited).limit(limit))


def titled_editions(db: Database) -> Iterator[Edition]:
    query = select(editions).where(editions.c.title != "", editions.c.authors != "").order_by(editions.c.id)
    return (Edition(*row) for row in db.stream(query))
