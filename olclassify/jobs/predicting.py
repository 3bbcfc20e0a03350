"""Classify the store's editions with the current model."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import msgspec

from olclassify.analysis.document import Document
from olclassify.errors import ModelError
from olclassify.models.classifier import Book, Classifier
from olclassify.models.folder import ModelFolder
from olclassify.models.recipe import RECORD
from olclassify.progress import Progress
from olclassify.records import Edition, Work
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, models, predictions, scans
from olclassify.store.database import batches
from olclassify.store.predictions import Stored


def current_folder(db: Database, home: Path) -> ModelFolder:
    version = models.current(db)
    if not version:
        raise ModelError("There is no model yet; 'olclassify run' trains one")
    folder = ModelFolder(home, version)
    folder.manifest()
    return folder


load_classifier = lru_cache(maxsize=1)(Classifier)


def plan(db: Database, settings: Settings) -> tuple[list[int], list[int]]:
    """Tonight's editions: those with a text, and those with only a record."""
    folder = current_folder(db, settings.home)
    predictions.remove_orphans(db)
    records = settings.max_records if settings.records and RECORD in folder.plan.cases else 0
    # Classifying is quick beside fetching, so a new model gets through old books faster than they came.
    limits = {True: 10 * settings.max_books, False: records}
    texts, others = (
        predictions.pending(db, folder.version, folder.plan.recipe.analyser, *kind) for kind in limits.items()
    )
    return texts, others


def books_of(db: Database, editions: Sequence[Edition]) -> list[Book]:
    found = catalogue.find(db, Work, {edition.work for edition in editions})
    works = [found.get(edition.work) or Work(0, 0, "") for edition in editions]
    authors = [list(map(int, f"{e.authors} {work.authors}".split())) for e, work in zip(editions, works, strict=True)]
    texts = scans.packed_ngrams(db, (edition.scan for edition in editions))
    return [
        Book(
            edition.full_title,
            edition.description or work.description,
            Document.unpack(packed) if packed else None,
            edition.year,
            edition.languages,
            names,
        )
        for edition, work, names, packed in zip(editions, works, catalogue.credits(db, authors), texts, strict=True)
    ]


def classify(db: Database, home: Path, wanted: Sequence[int], deadline: float) -> Counter[str]:
    """Classify until the deadline; the rest waits for another night."""
    counts: Counter[str] = Counter()
    progress = Progress("Classifying", len(wanted), "books")
    folder = current_folder(db, home)
    for batch in batches(wanted, 300):
        if time.time() > deadline:
            break
        editions = list(catalogue.find(db, Edition, batch).values())
        books, rows = books_of(db, editions), []
        classifier = load_classifier(folder)
        for edition, book, said in zip(editions, books, classifier.classify(books), strict=True):
            if said.reason and book.text and book.title and RECORD in classifier.cases:
                counts[f"from the record, since {said.reason}"] += 1
                (said,) = classifier.classify([replace(book, text=None)])
            scan, body = edition.scan if book.text else None, msgspec.json.encode(said).decode()
            rows.append(Stored(edition.id, edition.revision, scan, said.model, said.best, said.accepted, body))
            counts[f"skipped: {said.reason}" if said.reason else "predictions"] += 1
        predictions.save(db, rows)
        progress.advance(len(batch))
    return counts
