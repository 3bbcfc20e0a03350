"""What books with a text are compared by, and which books are in each other's lists."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import Connection, delete, select, update

from olclassify.store.database import Database, batches, replace
from olclassify.store.schema import neighbours, profiles, top_ngrams

# How far a book has come: its profile is NEW, is INDEXED, has its list of similar books DONE, or is STALE.
NEW, INDEXED, DONE, STALE = range(4)
GONE = 4  # it has lost its text, and has yet to leave the index


def mark_stale(connection: Connection, with_text: Sequence[int], lost_text: Collection[int]) -> None:
    """Note that some books need a profile made. Any that they have serves until then."""
    for batch in batches(with_text):
        connection.execute(update(profiles).where(profiles.c.edition.in_(batch)).values(stage=STALE))
        known = set(connection.scalars(select(profiles.c.edition).where(profiles.c.edition.in_(batch))))
        replace(connection, profiles, [(id, "", STALE, None) for id in batch if id not in known])
    for batch in batches(lost_text):
        connection.execute(update(profiles).where(profiles.c.edition.in_(batch)).values(stage=GONE, profile=None))
        connection.execute(delete(top_ngrams).where(top_ngrams.c.edition.in_(batch)))


def pending(db: Database, model: str, limit: int) -> list[int]:
    """Return the books whose profile is stale, and then those whose profile another model made."""
    query = select(profiles.c.edition).where(profiles.c.stage != GONE).limit(limit)
    conditions = profiles.c.stage == STALE, profiles.c.model < model, profiles.c.model > model
    return sorted(list({row.edition: None for own in conditions for row in db.rows(query.where(own))})[:limit])


def save(
    db: Database, model: str, made: Mapping[int, bytes | None], terms: Mapping[int, Sequence[tuple[str, int]]]
) -> None:
    """Store profiles, None for a text that is of no use, and each book's top n-grams."""
    with db.begin() as connection:
        replace(connection, profiles, [(id, model, NEW if made[id] else GONE, made[id]) for id in sorted(made)])
        connection.execute(delete(top_ngrams).where(top_ngrams.c.edition.in_(made)))
        replace(connection, top_ngrams, [(id, n, *term) for id in sorted(terms) for n, term in enumerate(terms[id], 1)])


def forget_gone(db: Database) -> None:
    db.execute(delete(profiles).filter_by(stage=GONE))


def at_stage(db: Database, stage: int) -> list[int]:
    return [
        row.edition for row in db.rows(select(profiles.c.edition).filter_by(stage=stage).order_by(profiles.c.edition))
    ]


def some(db: Database) -> list[int]:
    """Return one book that has its list of similar books, if any has."""
    return [row.edition for row in db.rows(select(profiles.c.edition).filter_by(stage=DONE).limit(1))]


def all_editions(db: Database) -> list[int]:
    return [row.edition for row in db.rows(select(profiles.c.edition).where(profiles.c.profile.is_not(None)))]


def set_stage(db: Database, ids: Iterable[int], stage: int, only_from: Sequence[int] = (INDEXED, DONE)) -> None:
    for batch in batches(ids):
        db.execute(
            update(profiles).where(profiles.c.edition.in_(batch), profiles.c.stage.in_(only_from)).values(stage=stage)
        )


def find(db: Database, ids: Iterable[int]) -> dict[int, bytes]:
    query = select(profiles.c.edition, profiles.c.profile).where(profiles.c.profile.is_not(None))
    return dict(row for batch in batches(ids) for row in db.rows(query.where(profiles.c.edition.in_(batch))))


def save_neighbours(db: Database, lists: dict[int, list[int]]) -> None:
    with db.begin() as connection:
        connection.execute(delete(neighbours).where(neighbours.c.edition.in_(lists)))
        replace(connection, neighbours, sorted((edition, other) for edition in lists for other in lists[edition]))
    set_stage(db, lists, DONE)


def listing_any_of(db: Database, others: Iterable[int]) -> set[int]:
    """Return the books whose lists name any of these."""
    query = select(neighbours.c.edition).distinct()
    return {row.edition for batch in batches(others) for row in db.rows(query.where(neighbours.c.other.in_(batch)))}
