"""Books as the pages find them, by shelf and by word, and the works that wait for a reviewer or an export."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, bindparam, delete, func, select

from olclassify.records import Edition
from olclassify.store import backlog, counts, profiles, schema, search
from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import cards, editions, listings, shelvings

CATALOGUED, REVIEWED, PREDICTED, UNCLASSED = SOURCES = ("catalogued", "reviewed", "predicted", "none")
SURE = 0  # a work has a subject that the model is sure of
DUE = 1  # one that may be written
APPROVED = 2  # one that a person approved
MAX_COUNTED = 10_000  # cards that match a filter
TOTALS = "listed "  # how the names of the totals start
_WAITING = TOTALS + "waiting"


class Census(IntEnum):
    """Whether a work is counted by an edition of it. Only one edition does that."""

    NO = 0
    AS_RECORD = 1
    WITH_TEXT = 2  # which some edition of the work has


class Listing(NamedTuple):
    edition: int
    source: int  # a place in SOURCES
    classes: str  # call numbers, or the code of one node
    rank: search.Rank
    census: Census

    @property
    def has_text(self) -> bool:
        return not self.rank.lacks_text

    @staticmethod
    def of_row(edition: int, source: int, classes: str, rank: int, census: int) -> "Listing":
        return Listing(edition, source, classes, search.Rank.unpack(rank), Census(census))

    def as_row(self) -> tuple[int, int, str, int, int]:
        return self.edition, self.source, self.classes, self.rank.pack(), self.census.value


class Card(NamedTuple):
    work: int
    position: int | None  # in the review queue; lower is sooner
    shelf: str  # the key of its class, or of its likeliest
    asks_class: bool
    headings: str  # those asked about, casefolded
    export: int | None


class Changes(NamedTuple):
    """All that is listed of some works."""

    works: Sequence[int]
    editions: Sequence[int]  # all that they have or had
    listings: Sequence[tuple[Listing, Sequence[str]]]  # each with its words
    cards: Sequence[Card]
    with_text: Sequence[int]  # editions


def save(
    db: Database, new: Changes, done: Sequence[backlog.Ticket], derive: Callable[[Listing], tuple[list[str], list[str]]]
) -> None:
    """Replace what was listed. `derive` gives a listing's shelf keys, and the totals that it counts towards."""
    rows = [listing for listing, _ in new.listings]
    with db.begin() as connection:
        counts.take_turn(connection, "listings")
        old = []
        totals = Counter({_WAITING: sum(card.position is not None for card in new.cards)})
        for batch in batches(new.editions):
            old += [
                Listing.of_row(*row)
                for row in connection.execute(select(listings).where(listings.c.edition.in_(batch)))
            ]
        for batch in batches(new.works):
            totals[_WAITING] -= (
                connection.scalar(select(func.count(cards.c.position)).where(cards.c.work.in_(batch))) or 0
            )
            connection.execute(delete(cards).where(cards.c.work.in_(batch)))
        if old:
            connection.execute(
                delete(listings).filter_by(edition=bindparam("id")), [{"id": row.edition} for row in old]
            )
        if shelved := [{"s": row.source, "k": key, "e": row.edition} for row in old for key in derive(row)[0]]:
            connection.execute(
                delete(shelvings).filter_by(source=bindparam("s"), shelf=bindparam("k"), edition=bindparam("e")),
                shelved,
            )
        totals.subtract(name for row in old for name in derive(row)[1])
        totals.update(name for row in rows for name in derive(row)[1])
        replace(connection, listings, sorted(row.as_row() for row in rows))
        replace(connection, shelvings, sorted((row.source, key, row.edition) for row in rows for key in derive(row)[0]))
        replace(connection, cards, sorted(map(tuple, new.cards)))
        indexed = [(search.key_of(row.rank, row.edition), words) for row, words in new.listings]
        search.update(connection, [search.key_of(row.rank, row.edition) for row in old], indexed)
        profiles.mark_stale(
            connection, new.with_text, {row.edition for row in old if row.has_text}.difference(new.with_text)
        )
        counts.add(connection, totals)
        backlog.close(connection, done)


def start_anew(db: Database) -> None:
    """Forget every listing, and queue every work to be listed."""
    with db.begin() as connection:
        counts.take_turn(connection, "listings")
        for table in (listings, shelvings, cards):
            connection.execute(delete(table))
        search.clear(connection)
        connection.execute(delete(schema.counts).where(schema.counts.c.name.startswith(TOTALS)))
        backlog.add_selected(connection, backlog.TO_LIST, select(editions.c.work))


def list_all_again(db: Database) -> None:
    """Queue every listed work. Its listing is served meanwhile."""
    with db.begin() as connection:
        listed = select(editions.c.work).join(listings, listings.c.edition == editions.c.id)
        backlog.add_selected(connection, backlog.TO_LIST, listed)


def list_sure_again(db: Database) -> None:
    """Queue the works for which another authority or other rules could change what is due."""
    with db.begin() as connection:
        backlog.add_selected(connection, backlog.TO_LIST, select(cards.c.work).where(cards.c.export.is_not(None)))


def find(db: Database, ids: Sequence[int]) -> list[tuple[Edition, Listing]]:
    """Return those of these editions that are listed, in the same order."""
    query = select(editions, listings).join(listings, listings.c.edition == editions.c.id).where(editions.c.id.in_(ids))
    found = {
        row.id: (Edition(*row[: len(editions.c)]), Listing.of_row(*row[len(editions.c) :])) for row in db.rows(query)
    }
    return [found[id] for id in dict.fromkeys(ids) if id in found]


def on_shelf(
    db: Database, first: str, last: str, sources: Iterable[str], limit: int, backwards: bool = False, after: int = 0
) -> list[tuple[str, int]]:
    """Return the key and the edition of the first books between two keys in shelf order, or of the last.

    Of the books with the first key, only those `after` an edition are given.
    """
    columns = shelvings.c.shelf, shelvings.c.edition
    query = select(*columns).where(shelvings.c.shelf.between(first, last)).limit(limit)
    if after:
        query = query.where((shelvings.c.shelf > first) | (shelvings.c.edition > after))
    query = query.order_by(*(column.desc() if backwards else column for column in columns))
    rows = (
        tuple(row) for source in sources for row in db.rows(query.where(shelvings.c.source == SOURCES.index(source)))
    )
    return sorted(rows, reverse=backwards)[:limit]


def _matching(
    kind: str, shelves: tuple[str, str] | None, heading: str, shelf: ColumnElement[str] = cards.c.shelf
) -> list[ColumnElement[bool]]:
    by_kind: dict[str, list[ColumnElement[bool]]] = {"class": [cards.c.asks_class], "subject": [cards.c.headings != ""]}
    conditions = by_kind.get(kind, [])
    conditions += [shelf.between(*shelves)] if shelves else []
    return conditions + ([cards.c.headings.contains(heading.casefold(), autoescape=True)] if heading else [])


def waiting(db: Database, limit: int, after: tuple[int, int] | None, count: int, **only: Any) -> list[tuple[int, int]]:
    """Return the position and the work of the next cards in the review queue. `count` is from `waiting_count`."""
    position, work = after or (-1, 0)
    # A small class is quicker to sort than to find in the queue. An expression keeps a column's index out of the plan.
    is_small = only["shelves"] and count < MAX_COUNTED
    place = cards.c.position + 0 if is_small else cards.c.position
    conditions = _matching(**only, shelf=cards.c.shelf if is_small else cards.c.shelf + "")
    query = select(cards.c.position, cards.c.work).where(*conditions).order_by(place, cards.c.work).limit(limit)
    ranges = (place == position) & (cards.c.work > work), place > position
    return [tuple(row) for own in ranges for row in db.rows(query.where(own))][:limit]


def waiting_count(db: Database, **only: Any) -> int:
    """Count the cards in the review queue. With a filter, it stops at MAX_COUNTED."""
    if not (conditions := _matching(**only)):
        return counts.find(db, [_WAITING])[_WAITING]
    matching = select(cards.c.work).where((cards.c.position + 0).is_not(None), *conditions).limit(MAX_COUNTED)
    return db.value(select(func.count()).select_from(matching.subquery()))


def due(db: Database, limit: int) -> list[int]:
    """Return works that an export can write to, those with an approved subject first."""
    query = select(cards.c.work).order_by(cards.c.work).limit(limit)
    return [row.work for export in (APPROVED, DUE) for row in db.rows(query.filter_by(export=export))][:limit]


def totals(db: Database, names: Mapping[Any, str]) -> dict[Any, int]:
    """Return totals under the caller's own keys."""
    found = counts.find(db, (TOTALS + name for name in names.values()))
    return {key: found[TOTALS + name] for key, name in names.items()}
