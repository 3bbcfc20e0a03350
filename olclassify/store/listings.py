"""Books as the pages find them: by shelf, by word, and by likeness."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, String, case, cast, delete, exists, func, literal, select, update

from olclassify.records import Edition
from olclassify.store.catalogue import has_class
from olclassify.store.database import Database, batches, replace
from olclassify.store.predictions import is_about_this_book
from olclassify.store.reviews import ASKED
from olclassify.store.scans import COUNTED
from olclassify.store.schema import (
    editions,
    listings,
    neighbours,
    predictions,
    reviews,
    scans,
    top_ngrams,
    words,
    works,
)

NEW, INDEXED, DONE = range(3)
CATALOGUED, REVIEWED, PREDICTED, UNCLASSED = "catalogued", "reviewed", "predicted", "none"


class Listing(NamedTuple):
    edition: int
    stamp: str
    shelf: str
    source: str
    words: str  # each with a space before it
    stage: int
    profile: bytes | None


def shelf_of(codes: Iterable[str]) -> str:
    """From the codes on a path down the outline."""
    return "".join(f"{code}/" for code in codes)


def stands_on(shelf: str) -> ColumnElement[bool]:
    """Or on any below it."""
    return (listings.c.shelf >= shelf) & (listings.c.shelf < shelf + "~")


def _stamped(model: str) -> tuple[Any, ColumnElement[str]]:
    """Editions, each with a string that changes with anything that its listing is made from."""
    parts = [editions.c.revision, editions.c.work, works.c.revision, predictions.c.model, predictions.c.revision]
    sibling = editions.alias()
    classes = select(func.sum(sibling.c.id + sibling.c.revision)).where(sibling.c.classes.is_not(None))
    decided = select(func.max(reviews.c.time)).where(reviews.c.work == editions.c.work, reviews.c.verdict != ASKED)
    # A profile is made with the model's vocabulary, so it is made again with each model.
    stamp: ColumnElement[str] = case((scans.c.id.is_(None), ""), else_=literal(model, String))
    for part in [
        *parts,
        scans.c.size,
        classes.where(sibling.c.work == editions.c.work).scalar_subquery(),
        decided.scalar_subquery(),
    ]:
        stamp = stamp + " " + func.coalesce(cast(part, String), "", type_=String)
    query = (
        select(editions.c.id, stamp)
        .select_from(editions)
        .outerjoin(works, works.c.id == editions.c.work)
        .outerjoin(predictions, is_about_this_book())
        .outerjoin(scans, (scans.c.id == editions.c.scan) & (scans.c.state == COUNTED))
    )
    return query, stamp


def pending(db: Database, model: str, limit: int) -> list[int]:
    """Editions with a text, a class or a prediction, whose listing is missing or out of date."""
    query, stamp = _stamped(model)
    worth_listing = scans.c.id.is_not(None) | (
        (editions.c.title != "") & (predictions.c.model.is_not(None) | has_class())
    )
    stale = func.length(stamp) != func.length(listings.c.stamp)
    stale |= func.instr(listings.c.stamp, stamp) == 0  # MySQL will not compare the two, whose collations differ
    query = query.outerjoin(listings, listings.c.edition == editions.c.id)
    query = query.where(case((listings.c.edition.is_(None), worth_listing), else_=stale))
    return [row.id for row in db.rows(query.order_by(scans.c.id.is_(None), editions.c.id).limit(limit))]


def stamps(db: Database, model: str, ids: Sequence[int]) -> dict[int, str]:
    return dict(db.rows(_stamped(model)[0].where(editions.c.id.in_(ids))))


def save(db: Database, rows: Sequence[Listing], top_terms: Mapping[int, Sequence[tuple[str, int]]]) -> None:
    """Words that a book has lost stay behind in `words`. A search checks its hits against the listing."""
    with db.begin() as connection:
        replace(connection, listings, sorted(map(tuple, rows)))
        replace(connection, words, sorted({(word, row.edition) for row in rows for word in row.words.split()}))
        connection.execute(delete(top_ngrams).where(top_ngrams.c.edition.in_([row.edition for row in rows])))
        terms = [(edition, n, *term) for edition in sorted(top_terms) for n, term in enumerate(top_terms[edition], 1)]
        replace(connection, top_ngrams, terms)


def reshelve(db: Database, shelves: Mapping[int, tuple[str, str]]) -> None:
    """Move editions to a shelf, each with the source of its class."""
    moves = (update(listings).filter_by(edition=id).values(shelf=to[0], source=to[1]) for id, to in shelves.items())
    db.execute(*moves)


def remove_gone(db: Database) -> None:
    is_there = exists().where(
        editions.c.id == listings.c.edition, (editions.c.title != "") | editions.c.scan.is_not(None)
    )
    for gone in batches(row.edition for row in db.rows(select(listings.c.edition).where(~is_there))):
        db.execute(*(delete(table).where(table.c.edition.in_(gone)) for table in (listings, top_ngrams)))


def at_stage(db: Database, stage: int) -> list[int]:
    return [
        row.edition for row in db.rows(select(listings.c.edition).filter_by(stage=stage).order_by(listings.c.edition))
    ]


def with_profile(db: Database) -> list[int]:
    return [row.edition for row in db.rows(select(listings.c.edition).where(listings.c.profile.is_not(None)))]


def set_stage(db: Database, ids: Iterable[int], stage: int) -> None:
    for batch in batches(ids):
        db.execute(
            update(listings).where(listings.c.edition.in_(batch), listings.c.profile.is_not(None)).values(stage=stage)
        )


def profiles(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    query = select(listings.c.edition, listings.c.profile).where(listings.c.profile.is_not(None))
    return dict(row for batch in batches(ids) for row in db.rows(query.where(listings.c.edition.in_(batch))))


def save_neighbours(db: Database, lists: dict[int, list[int]]) -> None:
    with db.begin() as connection:
        connection.execute(delete(neighbours).where(neighbours.c.edition.in_(lists)))
        replace(connection, neighbours, sorted((edition, other) for edition in lists for other in lists[edition]))
        connection.execute(update(listings).where(listings.c.edition.in_(lists)).values(stage=DONE))


def listing_any_of(db: Database, others: Iterable[int]) -> set[int]:
    """The books whose lists name any of these."""
    query = select(neighbours.c.edition).distinct()
    return {row.edition for batch in batches(others) for row in db.rows(query.where(neighbours.c.other.in_(batch)))}


def _books() -> Select[Any]:
    return select(editions, listings.c.shelf, listings.c.source).join(listings, listings.c.edition == editions.c.id)


def _found(db: Database, query: Select[Any]) -> list[tuple[Edition, str, str]]:
    """Edition, shelf and source."""
    return [(Edition(*row[:-2]), row.shelf, row.source) for row in db.rows(query)]


def find(db: Database, ids: Sequence[int]) -> list[tuple[Edition, str, str]]:
    return _found(db, _books().where(editions.c.id.in_(ids)))


def search(db: Database, starts: Sequence[str], limit: int, offset: int = 0) -> list[tuple[Edition, str, str]]:
    """Books with a word that begins with each of `starts`; those with a text first."""
    longest = max(starts, key=len)
    having = select(words.c.edition).where(words.c.word >= longest, words.c.word < longest + "\U0010ffff")
    query = _books().where(
        editions.c.id.in_(having), *(listings.c.words.contains(f" {s}", autoescape=True) for s in starts)
    )
    order = listings.c.profile.is_(None), func.length(editions.c.title), editions.c.id
    return _found(db, query.order_by(*order).limit(limit).offset(offset))


def on_shelf(db: Database, shelf: str, source: str | None, limit: int, offset: int) -> list[tuple[Edition, str, str]]:
    query = _books().where(stands_on(shelf))
    query = query.where(listings.c.source == source) if source else query
    return _found(db, query.order_by(listings.c.shelf, listings.c.edition).limit(limit).offset(offset))


def shelf_counts(db: Database) -> Sequence[Any]:
    """Shelf, source and books."""
    return db.rows(
        select(listings.c.shelf, listings.c.source, func.count()).group_by(listings.c.shelf, listings.c.source)
    )
