"""Classify a cataloguer's file of records, as a stream."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from olclassify.book import Book
from olclassify.curator import Curator
from olclassify.formats.record_file import Item, has_class
from olclassify.headings import filed_headings
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction
from olclassify.progress import Progress
from olclassify.store.database import batches
from olclassify.work_labels import WorkLabels


def classify_books(model: Model, curator: Curator, books: Sequence[Book]) -> list[Prediction]:
    """Return a curated prediction for each book, given the classes and subjects that it has."""
    predictions = zip(books, model.predict_uncurated(books), strict=True)
    return [
        curator.curate(said, WorkLabels(book.classes, catalogued_subjects=filed_headings(book.subjects)))
        for book, said in predictions
    ]


def classify_items(
    model: Model, curator: Curator, items: Iterable[Item], counts: Counter[str]
) -> Iterator[tuple[Item, Prediction | None]]:
    """Yield each part of a file with its prediction, if it is a record that could be read."""
    progress = Progress("Classifying records")
    for batch in batches(items):
        found = iter(classify_books(model, curator, [item.book for item in batch if item.book]))
        for item in batch:
            said = next(found) if item.book else None
            counts.update(records=bool(said), unreadable=bool(item.problem))
            counts["accepted"] += bool(said and said.accepted and item.book and not has_class(item.book))
            progress.advance(bool(said))
            yield item, said


def result_of(item: Item, said: Prediction | None) -> dict[str, Any] | None:
    """Return a record's place in its file, with its prediction or its problem; None for a part that is no record."""
    if said and item.book:
        return {"place": item.place, "title": item.book.title, **said.to_dict()}
    return {"place": item.place, "problem": item.problem} if item.problem else None
