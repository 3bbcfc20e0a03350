"""Classify a cataloguer's file of records, as a stream."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from olclassify.book import Book
from olclassify.curation.curator import Curator
from olclassify.formats.record_file import Item, has_class
from olclassify.headings import filed_headings
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction
from olclassify.progress import Progress, amount
from olclassify.work_labels import WorkLabels

_RECORDS_AT_ONCE = 2_000
_BYTES_AT_ONCE = 20_000_000


@dataclass
class Tally:
    records: int = 0
    classed: int = 0  # already
    accepted: int = 0
    main_classes: int = 0  # accepted, with nothing narrower
    call_numbers: int = 0  # copied or accepted
    passed_over: int = 0

    def add(self, item: Item, said: Prediction | None) -> None:
        self.passed_over += bool(item.problem)
        if said and item.book:
            self.records += 1
            if has_class(item.book):
                self.classed += 1
            elif said.accepted:
                self.accepted += 1
                self.main_classes += len(said.accepted_path) == 1
                self.call_numbers += said.call_number_status in ("copied", "accepted")

    def __str__(self) -> str:
        text = f"{amount(self.records, 'records')}, of which {self.accepted:,} got an accepted class"
        if self.main_classes:
            text += f" (only a main class for {self.main_classes:,})"
        if self.call_numbers:
            text += f", and {self.call_numbers:,} a call number to shelve by"
        if self.classed:
            text += f"; {self.classed:,} had a class already"
        if self.passed_over:
            text += f"; {self.passed_over:,} more could not be read as books"
        return f"{text}."


def classify_books(model: Model, curator: Curator, books: Sequence[Book]) -> list[Prediction]:
    """Return a curated prediction for each book, given the classes and subjects that it has."""
    predictions = zip(books, model.predict_uncurated(books), strict=True)
    return [
        curator.curate(said, WorkLabels(book.classes, catalogued_subjects=filed_headings(book.subjects)))
        for book, said in predictions
    ]


def classify_items(model: Model, curator: Curator, items: Iterable[Item]) -> Iterator[tuple[Item, Prediction | None]]:
    """Yield each part of a file with its prediction, if it is a record that could be read."""
    progress = Progress("Classifying records")
    for batch in _batches(items):
        books = [item.book for item in batch if item.book]
        found = iter(classify_books(model, curator, books))
        yield from ((item, next(found) if item.book else None) for item in batch)
        progress.advance(len(books))


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch = []
    records = 0
    size = 0
    for item in items:
        batch.append(item)
        records += bool(item.book)
        size += 100 + len(item.book.text or "") if item.book else 1_000
        if records == _RECORDS_AT_ONCE or size > _BYTES_AT_ONCE:
            yield batch
            batch = []
            records = 0
            size = 0
    yield batch


def result_of(item: Item, said: Prediction | None) -> dict[str, Any] | None:
    """Return a record's place in its file, with its prediction or its problem; None for a part that is no record."""
    if said and item.book:
        return {"place": item.place, "title": item.book.title, **said.to_dict()}
    return {"place": item.place, "problem": item.problem} if item.problem else None
