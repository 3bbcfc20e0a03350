"""Classify the store's editions with the current model."""

import time
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import chain

from olclassify.analysis.document import Document
from olclassify.book import Book
from olclassify.model.classifier import Model
from olclassify.model.spec import RECORD
from olclassify.progress import Progress
from olclassify.records import Edition
from olclassify.registry import home_models
from olclassify.settings import Settings
from olclassify.store import Database, backlog, catalogue, predictions, scans, state
from olclassify.store.books import StoredWork, stored_works
from olclassify.store.database import batches
from olclassify.store.predictions import Stored

_TEXTS_AT_ONCE, _RECORDS_AT_ONCE = 200, 2_000


def plan(db: Database, settings: Settings) -> tuple[list[int], list[int]]:
    """Return tonight's works: those with a text, and those with only records.

    Works with a book that was never classified come first, then those that have changed, then an older model's.
    """
    model = home_models.home_model(db, settings)
    if settings.records and not state.RECORDS_QUEUED.get(db):
        catalogue.queue_all(db)
        state.RECORDS_QUEUED.put(db, True)
    # Classifying is quick beside fetching, so a new model gets through old books faster than they came.
    limits = {True: 10 * settings.max_books, False: settings.max_records if settings.records else 0}
    chosen: dict[bool, dict[int, None]] = {True: {}, False: {}}
    first = {edition.work for edition in catalogue.chosen(db)}
    for batch in batches(first):
        for work, has_text in predictions.needing_any(db, batch).items():
            chosen[has_text][work] = None
    keeps_records = state.RECORDS_QUEUED.get(db)  # they wait for a night with --records
    for tickets in chain(backlog.pages(db, backlog.NEW), backlog.pages(db, backlog.CHANGED)):
        needing = predictions.needing_any(db, [work for _, work, _ in tickets])
        needing = {work: has_text for work, has_text in needing.items() if has_text or keeps_records or work in first}
        backlog.pass_on(db, [ticket for ticket in tickets if ticket[1] not in needing])
        for work, has_text in sorted(needing.items()):
            if len(chosen[has_text]) < limits[has_text]:
                chosen[has_text][work] = None
    for has_text, limit in limits.items():
        chosen[has_text] |= dict.fromkeys(
            predictions.outdated(db, model.version, has_text, max(limit - len(chosen[has_text]), 0))
        )
    return list(chosen[True]), [work for work in chosen[False] if work not in chosen[True]]


def predict_editions(
    db: Database, model: Model, works: Mapping[int, StoredWork], editions: Sequence[Edition]
) -> list[Stored]:
    """Return a prediction for each of these works' editions.

    The editions of a work that agree in title, language and text are classified once.
    """
    scanned = list({edition.scan for edition in editions if edition.scan})
    texts = {scan: packed for scan, packed in zip(scanned, scans.packed_ngrams(db, scanned), strict=True) if packed}
    keys = [(e.work, e.full_title.casefold(), e.languages, e.scan if e.scan in texts else None) for e in editions]
    books: dict[tuple[int, str, str, str | None], Book] = {}
    for key, edition in zip(keys, editions, strict=True):
        if key not in books:
            book = books[key] = works[edition.work].book(edition)
            book.text = Document.unpack(texts[key[3]]) if key[3] else None
    found = dict(zip(books, model.predict_uncurated(books.values()), strict=True))
    return [Stored(edition, key[3], found[key]) for edition, key in zip(editions, keys, strict=True)]


def classify(db: Database, settings: Settings, wanted: Sequence[int], deadline: float, with_text: bool) -> Counter[str]:
    """Classify these works' editions and store the predictions. Past the deadline, the rest waits."""
    counts: Counter[str] = Counter()
    progress = Progress(f"Classifying {'texts' if with_text else 'records'}", len(wanted))
    model = home_models.home_model(db, settings)
    first = {edition.id for edition in catalogue.chosen(db)}
    with_titles = model.version in state.IMPORTED_MODELS.get(db)  # whose precedents this store may lack
    for batch in batches(wanted, _TEXTS_AT_ONCE if with_text else _RECORDS_AT_ONCE):
        if time.time() > deadline:
            break
        tickets = backlog.tickets(db, [backlog.NEW, backlog.CHANGED], batch)
        works = stored_works(db, batch)
        editions = [edition for stored in works.values() for edition in stored.editions]
        counted = scans.counted(db, {edition.scan for edition in editions if edition.scan})
        lacking = [edition for edition in editions if works[edition.work].lacks_labels]
        due = [
            e for e in lacking if e.scan in counted or e.id in first or (settings.records and (e.title or e.details))
        ]
        rows = predict_editions(db, model, works, due)
        dropped = [edition.id for edition in editions if not works[edition.work].lacks_labels]
        predictions.save(db, rows, dropped, tickets, with_titles)
        counts.update(f"skipped: {said.reason}" if said.reason else "predictions" for *_, said in rows)
        counts.update(said.note for *_, said in rows if said.note and said.basis == RECORD)
        counts["accepted"] += sum(bool(said.accepted) for *_, said in rows)
        progress.advance(len(batch))
    return counts
