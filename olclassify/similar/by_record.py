"""Books like a record: its precedents and its neighbours on the shelf, ranked by the model."""

from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
from msgspec.structs import replace

from lcc_mapping import parse
from lcc_mapping.sorting import shelf_key
from olclassify.analysis.search_words import query_words
from olclassify.book import Book
from olclassify.curation.curator import Curator
from olclassify.headings import heading_key, headings_in
from olclassify.model.classifier import Model
from olclassify.prediction import Prediction
from olclassify.services.openlibrary.parsing import id_of
from olclassify.similar.books import FLOOR, SimilarBook, Why, similar_books
from olclassify.store import Database, listings
from olclassify.store.books import stored_works
from olclassify.store.listings import PREDICTED, SOURCES

_EACH_SIDE = 20
_MIN_SCORE = 0.05
_OF_A_PREDICTED_CLASS = 0.8  # which may be wrong


def like_record(
    db: Database,
    model: Model,
    curator: Curator,
    book: Book,
    said: Prediction | None,
    limit: int,
    per_author: int,
    own_work: int | None = None,
    not_by: Collection[int] = (),
) -> list[SimilarBook]:
    """Return the stored books most like a record. What the record lacks is taken from its prediction, if it has one."""
    found = [pair for pair in listings.find(db, _candidates(db, model, book, said)) if pair[0].work != own_work]
    if not found:
        return []
    works = stored_works(db, list({edition.work for edition, _ in found}))
    others = [replace(works[e.work].book(e), classes=listed.classes.split()) for e, listed in found]
    scores = model.likeness(book, said, others)
    scores *= [1 if SOURCES[listed.source] != PREDICTED else _OF_A_PREDICTED_CLASS for _, listed in found]

    chosen = []
    by_author = Counter(dict.fromkeys(not_by, per_author or limit))
    taken: set[object] = {book.title.casefold()}
    for n in np.argsort(-scores, kind="stable").tolist():
        edition, listed = found[n]
        other = others[n]
        authors = works[edition.work].authors
        marks = {edition.work, other.title.casefold()}
        if scores[n] >= _MIN_SCORE and not marks & taken and all(by_author[a] < (per_author or limit) for a in authors):
            chosen.append((edition, float(scores[n]), _shared(book, said, other, curator), listed.has_text))
            by_author.update(list(authors))
            taken |= marks
        if len(chosen) == limit:
            break
    return similar_books(db, [chosen])[0]


def like_record_in_model(model: Model, curator: Curator, book: Book, said: Prediction, limit: int) -> list[SimilarBook]:
    """Return the same among the model's own records, where there is no store. It shows no authors of those."""
    lines = list({line.title.casefold(): line for line in model.precedents_of(book, said)}.values())
    others = [Book(line.title, classes=[line.call_number]) for line in lines]
    scores = model.likeness(book, said, others) if others else np.empty(0)
    return [
        SimilarBook(
            edition=lines[n].id,
            title=lines[n].title,
            authors=[],
            year=None,
            score=round(float(scores[n]), 4),
            why=_shared(book, said, others[n], curator),
            subtitle="",
            author_keys=[],
            cover=None,
            scan=None,
            recommended=bool(scores[n] >= FLOOR),
        )
        for n in np.argsort(-scores, kind="stable")[:limit].tolist()
        if scores[n] >= _MIN_SCORE
    ]


def _classes_of(book: Book, said: Prediction | None) -> list[str]:
    if book.classes or not said:
        return book.classes
    return [said.call_number or said.numbers[0].number] if said.numbers else [own.code for own in said.subclasses[:1]]


def _candidates(db: Database, model: Model, book: Book, said: Prediction | None) -> list[int]:
    ids = [id for line in model.precedents_of(book, said) if (id := id_of(line.id))]
    sources = SOURCES[:3]
    for call_number in filter(None, map(parse, _classes_of(book, said)[:2])):
        if call_number.number or not ids:  # bare letters would give all their books the same neighbours
            key = shelf_key(call_number)
            beside = listings.on_shelf(db, key, key[:3] + "~", sources, _EACH_SIDE)
            ids += [id for _, id in beside + listings.on_shelf(db, key[:3], key, sources, _EACH_SIDE, backwards=True)]
    return list(dict.fromkeys(ids))


def _shared(book: Book, said: Prediction | None, other: Book, curator: Curator) -> Why:
    def paths(classes: Sequence[str]) -> list[str]:
        return [step.caption for node in curator.nodes(list(classes)) for step in reversed(node.path)]

    captions = set(paths(_classes_of(book, said)))
    words = query_words(" ".join([book.title, *book.keywords]))
    subjects = book.subjects or [subject.heading for subject in (said.subjects if said else [])]
    headings = set(map(heading_key, headings_in(subjects)))
    return Why(
        list(dict.fromkeys(caption for caption in paths(other.classes) if caption in captions)),
        curator.blocklist.allowed(h for h in headings_in(other.subjects) if heading_key(h) in headings),
        curator.blocklist.allowed(word for word in query_words(other.title) if word in words),
    )
