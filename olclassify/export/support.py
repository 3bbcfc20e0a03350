"""Check that the precedents of an unattended heading still have it."""

from collections.abc import Iterable, Mapping, Sequence

from olclassify.curation.curator import Curator
from olclassify.headings import headings_in
from olclassify.headings.unattended import MIN_AUTHORS
from olclassify.prediction import Prediction, Subject
from olclassify.records import Edition, edition_key, work_key
from olclassify.services.openlibrary.parsing import id_of
from olclassify.store import Database, catalogue, predictions
from olclassify.store.books import stored_works
from olclassify.store.predictions import Stored


def _precedents(subjects: Iterable[Subject]) -> set[int]:
    """Return the ids of the precedents that are Open Library's. A model from elsewhere may have others."""
    keys = (key for subject in subjects if subject.unattended for key in subject.precedents)
    return {id for key in keys if key.startswith("/books/") and (id := id_of(key))}


def keys_of(db: Database, said: Iterable[Prediction]) -> list[str]:
    """Return the keys of the editions and the works that these predictions' unattended headings rest on."""
    ids = _precedents(subject for prediction in said for subject in prediction.subjects)
    works = {work_key(edition.work) for edition in catalogue.find(db, Edition, ids).values()}
    return [*map(edition_key, sorted(ids)), *sorted(filter(None, works))]


def mark_unsupported(db: Database, curator: Curator, subjects: Sequence[Subject]) -> bool:
    """Leave for review each subject that too few of its stored precedents have. Return whether there was any."""
    editions = catalogue.find(db, Edition, _precedents(subjects))
    works = stored_works(db, list({edition.work for edition in editions.values()}))
    found = False
    for subject in (subject for subject in subjects if subject.unattended):
        cited = [editions[id] for id in _precedents([subject]) if id in editions]
        books = [works[edition.work].example(edition, None, "") for edition in cited]
        having = [book for book in books if curator.authority.is_among(subject.heading, headings_in(book.subjects))]
        if len({book.authors[0] for book in having if book.authors}) < MIN_AUTHORS:
            subject.unattended, found = False, True
    return found


def withdraw_unsupported(
    db: Database, curator: Curator, editions: Mapping[int, Edition], said: Mapping[int, Prediction]
) -> None:
    """Store again each of these editions' predictions that has lost the support of a subject."""
    for id, prediction in said.items():
        if mark_unsupported(db, curator, prediction.subjects):
            scan = None if prediction.basis == "record" else editions[id].scan
            predictions.save(db, [Stored(editions[id], scan, prediction)], with_titles=True)
