"""Results about a single book: its n-grams, its class, and books like it."""

import dataclasses
from typing import Any

import msgspec
import numpy as np

from olclassify.analysis.document import Document
from olclassify.analysis.reading import read_text
from olclassify.book import Book
from olclassify.classify.files import classify_books
from olclassify.curation.curator import Curator
from olclassify.errors import InputError
from olclassify.model.classifier import Model
from olclassify.model.spec import BOOK, KEYWORDS, RECORD, TEXT_ALONE
from olclassify.prediction import Prediction
from olclassify.records import Edition, edition_key
from olclassify.registry import home_models
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.similar.books import LIMIT, PER_AUTHOR, SimilarBook
from olclassify.similar.by_record import like_record, like_record_in_model
from olclassify.similar.describing import Description
from olclassify.similar.finder import Finder
from olclassify.store import Database, catalogue, scans
from olclassify.work_labels import WorkLabels

_MIN_MAIN_CLASS, _MIN_SUBCLASS = 0.75, 0.5  # the scores that show a text to be about anything
_MIN_PHRASES = 2  # that a book must share with a text of no accepted class, to be recommended


def document_of(db: Database, id: int) -> Document:
    """Return a stored edition's n-grams."""
    edition = catalogue.find(db, Edition, [id]).get(id)
    if not edition or not edition.scan:
        raise InputError(f"{edition_key(id)} is not among the stored editions whose scans are read")
    if packed := next(scans.packed_ngrams(db, [edition.scan])):
        return Document.unpack(packed)
    scan = scans.find(db, [edition.scan]).get(edition.scan)
    raise InputError(
        f"{edition_key(id)} has no n-grams: its scan {edition.scan} is {scan.state if scan else 'not fetched yet'}"
    )


def commonest_ngrams(document: Document, order: int, limit: int | None) -> list[tuple[str, str, int]]:
    """Return the commonest n-grams of an order: as stems, as words, and how often each occurs."""
    _, counts, places = document.ngrams(order)
    best = np.argsort(-counts, kind="stable")[:limit]
    return [(document.term(places[n], order), document.phrase(places[n], order), int(counts[n])) for n in best]


def curator_for(model: Model, settings: Settings) -> Curator:
    """Return the home's curator. Where there is no authority, a model file brings what it knows of its headings."""
    curator = load_curator(settings)
    if settings.model_file and not curator.authority.terms:
        authority = msgspec.structs.replace(
            model.spec.authority, held=model.spec.authority.held | curator.authority.held
        )
        return dataclasses.replace(curator, authority=authority, outline=model.spec.labels.outline)
    return curator


def classify_and_match(
    db: Database | None,
    settings: Settings,
    book: Book,
    limit: int = LIMIT,
    per_author: int = PER_AUTHOR,
    known: WorkLabels | None = None,
) -> tuple[Prediction, list[SimilarBook]]:
    """Return a book's prediction, and the books most like it: the stored ones, or else the model's own."""
    model = home_models.current_model(db, settings)
    curator = curator_for(model, settings)
    book.text = read_text(book.text) if isinstance(book.text, str) else book.text
    if known:
        said = curator.curate(model.predict_uncurated([book])[0], known)
    else:
        (said,) = classify_books(model, curator, [book])
    if said.reason:
        return said, []
    if db and said.basis in (BOOK, TEXT_ALONE):
        query = Description([], WorkLabels(), said).profile(book.text, model)
        similar = Finder(db, settings.home, curator).like(query, limit, per_author)
    else:
        record = model.as_record(book)
        similar = like_record(db, model, curator, record, said, limit, per_author) if db else []
        similar = similar or like_record_in_model(model, curator, record, said, limit)
    if said.basis != RECORD and not said.accepted:
        _recommend_only_the_evident(similar, said)
    return said, similar


def _recommend_only_the_evident(similar: list[SimilarBook], said: Prediction) -> None:
    """A page of errors or of terms gets guesses too, and some book always has those."""
    has_a_topic = said.path[0].score >= _MIN_MAIN_CLASS and said.subclasses[0].score >= _MIN_SUBCLASS
    for other in similar:
        other.recommended &= has_a_topic and len(other.why.phrases) >= (1 if said.basis == KEYWORDS else _MIN_PHRASES)


def classify_book(
    db: Database | None, settings: Settings, book: Book, limit: int = LIMIT, known: WorkLabels | None = None
) -> dict[str, Any]:
    """Return a prediction with `similar`, the books most like it."""
    said, similar = classify_and_match(db, settings, book, limit, known=known)
    return said.to_dict() | {"similar": msgspec.to_builtins(similar)}
