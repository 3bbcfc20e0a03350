"""Classify the store's editions with the current model."""

import time
from collections import Counter
from collections.abc import Sequence

import msgspec

from olclassify.analysis.document import Document
from olclassify.analysis.reading import analyser_version
from olclassify.book import Book
from olclassify.jobs import registry
from olclassify.jobs.books import stored_works
from olclassify.model.classifier import Model
from olclassify.model.spec import RECORD
from olclassify.prediction import Prediction
from olclassify.progress import Progress
from olclassify.records import Edition
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, predictions, scans
from olclassify.store.database import batches
from olclassify.store.predictions import Stored

_TEXTS_AT_ONCE, _RECORDS_AT_ONCE = 200, 2_000


def plan(db: Database, settings: Settings) -> tuple[list[int], list[int]]:
    """Return tonight's editions: those with a text, and those with only a record."""
    model = registry.home_model(db, settings)
    predictions.remove_orphans(db)
    records = settings.max_records if settings.records and RECORD in model.spec.bases else 0
    # Classifying is quick beside fetching, so a new model gets through old books faster than they came.
    limits = {True: 10 * settings.max_books, False: records}
    texts, others = (predictions.pending(db, model.version, analyser_version(), *kind) for kind in limits.items())
    return texts, others


def predict_editions(
    db: Database, model: Model, editions: Sequence[Edition], counts: Counter[str]
) -> list[tuple[str | None, Prediction]]:
    """Return for each edition the scan that was read, if any, and the prediction.

    The editions of a work that agree in title, language and text are classified once.
    """
    works = stored_works(db, list({edition.work for edition in editions}))
    scanned = list({edition.scan for edition in editions if edition.scan})
    texts = {scan: packed for scan, packed in zip(scanned, scans.packed_ngrams(db, scanned), strict=True) if packed}
    keys = [(e.work, e.full_title.casefold(), e.languages, e.scan if e.scan in texts else None) for e in editions]
    books: dict[tuple[int, str, str, str | None], Book] = {}
    for key, edition in zip(keys, editions, strict=True):
        if key not in books:
            book = books[key] = works[edition.work].book(edition)
            book.text = Document.unpack(texts[key[3]]) if key[3] else None
            if (
                book.text
                and book.title
                and RECORD in model.spec.bases
                and (reason := model.rejection_reason(book.text))
            ):
                counts[f"from the record, since {reason}"] += 1
                book.text = None
    found = dict(zip(books, model.predict_uncurated(books.values()), strict=True))
    return [(key[3], found[key]) for key in keys]


def classify(db: Database, settings: Settings, wanted: Sequence[int], deadline: float, with_text: bool) -> Counter[str]:
    """Classify and store until the deadline; the rest waits for another night."""
    counts: Counter[str] = Counter()
    progress = Progress(f"Classifying {'texts' if with_text else 'records'}", len(wanted))
    model = registry.home_model(db, settings)
    for batch in batches(wanted, _TEXTS_AT_ONCE if with_text else _RECORDS_AT_ONCE):
        if time.time() > deadline:
            break
        editions, rows = list(catalogue.find(db, Edition, batch).values()), []
        for edition, (scan, said) in zip(editions, predict_editions(db, model, editions, counts), strict=True):
            body = msgspec.json.encode(said).decode()
            rows.append(Stored(edition.id, edition.revision, scan, said.model, said.best, said.accepted, body))
            counts[f"skipped: {said.reason}" if said.reason else "predictions"] += 1
            counts["accepted"] += bool(said.accepted)
        predictions.save(db, rows)
        progress.advance(len(batch))
    return counts
