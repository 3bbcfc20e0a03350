"""Books like one that has no text: its neighbours on the shelf and its precedents, ranked by their whole records."""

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
from olclassify.similar.books import SimilarBook, Why, similar_books
from olclassify.store import Database, listings
from olclassify.store.books import stored_works

_EACH_SIDE = 20
_MIN_SCORE = 0.05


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
    """Return the books most like a record. What the record lacks is taken from its prediction, if it has one."""
    if said:
        subjects = book.subjects or [subject.heading for subject in said.subjects]
        book = replace(book, subjects=subjects, classes=book.classes or [number.number for number in said.numbers[:2]])
    found = [pair for pair in listings.find(db, _candidates(db, model, book)) if pair[0].work != own_work]
    if not found:
        return []
    works = stored_works(db, list({edition.work for edition, _ in found}))
    others = [replace(works[e.work].book(e), classes=listed.classes.split()) for e, listed in found]
    scores = model.similarities(book, others)

    chosen, by_author = [], Counter(dict.fromkeys(not_by, per_author or limit))
    taken: set[object] = {book.title.casefold()}
    for n in np.argsort(-scores, kind="stable").tolist():
        (edition, listed), other = found[n], others[n]
        authors, marks = works[edition.work].authors, {edition.work, other.title.casefold()}
        if scores[n] >= _MIN_SCORE and not marks & taken and all(by_author[a] < (per_author or limit) for a in authors):
            chosen.append((edition, float(scores[n]), _shared(book, other, curator), listed.has_text))
            by_author.update(list(authors))
            taken |= marks
        if len(chosen) == limit:
            break
    return similar_books(db, [chosen])[0]


def _candidates(db: Database, model: Model, book: Book) -> list[int]:
    ids, sources = [], listings.SOURCES[:3]
    for call_number in filter(None, map(parse, book.classes[:2])):
        key = shelf_key(call_number)
        beside = listings.on_shelf(db, key, key[:3] + "~", sources, _EACH_SIDE)
        ids += [id for _, id in beside + listings.on_shelf(db, key[:3], key, sources, _EACH_SIDE, backwards=True)]
    return ids + [id for key in model.precedents_of(book) if (id := id_of(key))]


def _shared(book: Book, other: Book, curator: Curator) -> Why:
    def paths(classes: Sequence[str]) -> list[str]:
        return [step.caption for node in curator.nodes(list(classes)) for step in reversed(node.path)]

    captions, headings, words = (
        set(paths(book.classes)),
        set(map(heading_key, headings_in(book.subjects))),
        query_words(book.title),
    )
    return Why(
        list(dict.fromkeys(caption for caption in paths(other.classes) if caption in captions)),
        curator.blocklist.allowed(h for h in headings_in(other.subjects) if heading_key(h) in headings),
        curator.blocklist.allowed(word for word in query_words(other.title) if word in words),
    )
