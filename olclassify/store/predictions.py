"""Stored predictions, and the editions that need one.

Predictions that were made by one model and packed with one dictionary are a generation.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import zstandard
from sqlalchemy import ColumnElement, Connection, Select, delete, exists, func, insert, select

from olclassify.prediction import Prediction
from olclassify.records import Edition, parse_key
from olclassify.store import backlog, counts, packing, schema
from olclassify.store.catalogue import has_class
from olclassify.store.database import Database, batches, replace
from olclassify.store.runs import today
from olclassify.store.scans import COUNTED
from olclassify.store.schema import editions, generations, predictions, scans, works

_TOTAL = "predictions "  # and a generation


class Stored(NamedTuple):
    edition: Edition
    scan: str | None  # that was read
    prediction: Prediction


def _has_same_source() -> ColumnElement[bool]:
    """Return the condition that a prediction's edition is there, in the same work, and has the scan that was read.

    The prediction holds if the edition's digest is the same too, which SQL cannot work out.
    """
    same_text = predictions.c.scan.is_(None) | (predictions.c.scan == editions.c.scan)
    is_deleted = exists().where(works.c.id == editions.c.work, works.c.deleted)
    return (predictions.c.edition == editions.c.id) & (predictions.c.work == editions.c.work) & same_text & ~is_deleted


def _has_text() -> ColumnElement[bool]:
    return exists().where(scans.c.id == editions.c.scan, scans.c.state == COUNTED)


def needing_any(db: Database, ids: Sequence[int]) -> dict[int, bool]:
    """Return those of these works that lack a class or subjects, or have a prediction that may have to go.

    Each comes with whether it has a text.
    """
    lacks_subjects = exists().where(works.c.id == editions.c.work, works.c.subjects.is_(None))
    is_predicted = exists().where(predictions.c.edition == editions.c.id)
    query = select(editions.c.work, func.max(_has_text())).where(
        editions.c.work.in_(ids), ~has_class() | lacks_subjects | is_predicted
    )
    return {work: bool(has_text) for work, has_text in db.rows(query.group_by(editions.c.work))}


def unclassified(db: Database, records_too: bool) -> int:
    """Count the editions in the backlog that have no class and no prediction."""
    query = select(func.count()).select_from(schema.backlog).join(editions, editions.c.work == schema.backlog.c.work)
    query = query.where(schema.backlog.c.kind == backlog.NEW, ~exists().where(predictions.c.edition == editions.c.id))
    return db.value(query.where(~has_class(), editions.c.title != "" if records_too else _has_text()))


def outdated(db: Database, model: str, with_text: bool, limit: int) -> list[int]:
    """Return works with a prediction by another model. The oldest come first, so a new model restarts no pass."""
    found: dict[int, None] = {}
    query = select(editions.c.work).join(predictions, predictions.c.edition == editions.c.id)
    query = query.where(predictions.c.scan.is_not(None) if with_text else predictions.c.scan.is_(None))
    for generation in sorted(map(int, counts.starting(db, _TOTAL))):
        if len(found) < limit and _generation(db, generation)[0] != model:
            own = query.where(predictions.c.generation == generation).order_by(predictions.c.edition)
            found |= dict.fromkeys(row.work for row in db.rows(own.limit(limit - len(found))))
    return list(found)


def generation_for(connection: Connection, model: str, encoded: Sequence[bytes]) -> tuple[int, bytes | None]:
    """Return the generation that these predictions belong to, and its dictionary."""
    query = select(generations.c.id, generations.c.dictionary).filter_by(model=model).order_by(generations.c.id.desc())
    last = connection.execute(query.limit(1)).first()
    if last and (last.dictionary or len(encoded) < packing.MIN_SAMPLES):
        return last.id, last.dictionary
    dictionary = packing.train_dictionary(encoded) if len(encoded) >= packing.MIN_SAMPLES else None
    return connection.execute(insert(generations).values(model=model, dictionary=dictionary)).lastrowid, dictionary


def save(
    db: Database,
    rows: Sequence[Stored],
    dropped: Sequence[int] = (),
    done: Sequence[backlog.Ticket] = (),
    with_titles: bool = False,
) -> None:
    """Store one model's predictions, delete those of the `dropped` editions, and pass the works on to be listed."""
    packed = []
    if rows:
        encoded = [packing.encode(row.prediction, with_titles) for row in rows]
        day = date.fromisoformat(today()).toordinal()
        with db.begin() as connection:
            counts.take_turn(connection, "generations")
            generation, dictionary = generation_for(connection, rows[0].prediction.model, encoded)
        bodies = packing.compress(encoded, dictionary)
        for (edition, scan, said), body in zip(rows, bodies, strict=True):
            classes = " ".join(said.given_classes) or None
            packed.append((edition.id, scan, generation, day, body, edition.work, edition.digest, classes))
    with db.begin() as connection:
        remove(connection, [*dropped, *(row.edition.id for row in rows)])
        replace(connection, predictions, sorted(packed))
        counts.add(connection, Counter(f"{_TOTAL}{row[2]}" for row in packed))
        backlog.close(connection, done)
        backlog.add(connection, backlog.TO_LIST, [*(row.edition.work for row in rows), *(work for _, work, _ in done)])


def remove(connection: Connection, ids: Sequence[int]) -> None:
    if ids:
        counts.take_turn(connection, "predictions")
    for batch in batches(ids):
        own = predictions.c.edition.in_(batch)
        if before := Counter(connection.scalars(select(predictions.c.generation).where(own)).all()):
            counts.add(connection, {f"{_TOTAL}{generation}": -count for generation, count in before.items()})
            connection.execute(delete(predictions).where(own))


def remove_stale(db: Database, ids: Iterable[int]) -> None:
    """Delete the predictions of these editions, which `find` has not returned. Any that they have no longer hold."""
    for batch in batches(ids):
        if stored := [
            row.edition for row in db.rows(select(predictions.c.edition).where(predictions.c.edition.in_(batch)))
        ]:
            stale = set(stored) - find(db, stored, brief=True).keys()  # another worker may have just redone one
            with db.begin() as connection:
                remove(connection, list(stale))


def remove_of_records(db: Database) -> int:
    """Delete every prediction that was made with no text, and return how many there were."""
    removed = 0
    while ids := [row.edition for row in db.rows(select(predictions.c.edition).filter_by(scan=None).limit(20_000))]:
        with db.begin() as connection:
            remove(connection, ids)
            backlog.add_works_of(connection, backlog.TO_LIST, editions.c.id.in_(ids))
        removed += len(ids)
    return removed


@lru_cache(maxsize=64)
def _generation(db: Database, id: int) -> tuple[str, zstandard.ZstdCompressionDict | None]:
    ((model, dictionary),) = db.rows(select(generations.c.model, generations.c.dictionary).filter_by(id=id))
    return model, zstandard.ZstdCompressionDict(dictionary) if dictionary else None


def _unpacked(db: Database, rows: Sequence[Any], brief: bool) -> list[tuple[Edition, Prediction]]:
    """Unpack the rows of `_stored` whose predictions still hold."""
    known = {id: _generation(db, id) for id in {row.generation for row in rows}}
    inflate = {id: zstandard.ZstdDecompressor(dictionary).decompress for id, (_, dictionary) in known.items()}
    found = []
    for *fields, generation, body, digest, classes in rows:
        if (edition := Edition(*fields)).digest == digest:
            said = packing.decode(inflate[generation](body), known[generation][0], brief)
            said.given_classes = (classes or "").split()
            found.append((edition, said))
    untitled = defaultdict(list)
    for precedent in (p for _, said in found for number in said.numbers for p in number.precedents if not p.title):
        if precedent.edition.startswith("/books/"):  # a model from elsewhere may name its books otherwise
            untitled[precedent.edition].append(precedent)
    for keys in batches(untitled):
        by_id = {parse_key(key): untitled[key] for key in keys}
        for id, title in db.rows(select(editions.c.id, editions.c.title).where(editions.c.id.in_(by_id))):
            for precedent in by_id[id]:
                precedent.title = title
    return found


def _stored() -> Select[Any]:
    given_classes = predictions.c.classes.label("given_classes")
    query = select(editions, predictions.c.generation, predictions.c.body, predictions.c.record, given_classes)
    return query.select_from(editions).join(predictions, _has_same_source())


def current(
    db: Database, classed_too: bool = False, model: str | None = None, since: date | None = None, by_work: bool = False
) -> Iterator[tuple[Edition, Prediction]]:
    """Yield the stored predictions in order of edition. `by_work`, a work's come together, if any one is selected."""
    query = _stored().order_by(editions.c.work, editions.c.id) if by_work else _stored().order_by(editions.c.id)
    if not classed_too:
        query = query.where(~has_class())
    made, edition = (predictions.alias(), editions.alias()) if by_work else (predictions, editions)
    conditions: list[Any] = [made.c.generation.in_(select(generations.c.id).filter_by(model=model))] if model else []
    conditions += [made.c.day >= since.toordinal()] if since else []
    if by_work and conditions:
        conditions = [exists().where(edition.c.work == editions.c.work, made.c.edition == edition.c.id, *conditions)]
    query = query.where(*conditions)
    for rows in batches(db.stream(query)):
        yield from _unpacked(db, rows, False)


def find(db: Database, ids: Iterable[int], brief: bool = False) -> dict[int, Prediction]:
    """Return those of these editions' predictions that still hold."""
    rows = [row for batch in batches(ids) for row in db.rows(_stored().where(editions.c.id.in_(batch)))]
    return {edition.id: said for edition, said in _unpacked(db, rows, brief)}


def by_model(db: Database) -> dict[str, int]:
    totals: Counter[str] = Counter()
    for generation, count in counts.starting(db, _TOTAL).items():
        totals[_generation(db, int(generation))[0]] += count
    return dict(totals)
