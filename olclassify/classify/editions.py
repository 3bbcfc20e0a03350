"""Editions that a user names: from the store, or fetched from Open Library and the Internet Archive."""

import re
from collections import Counter
from pathlib import Path

from lcc_mapping.delimited import decode
from olclassify.analysis.document import Document
from olclassify.analysis.languages import LANGUAGES
from olclassify.analysis.reading import read_text
from olclassify.book import Book
from olclassify.errors import InputError, NotFound
from olclassify.listing.finding import edition_of
from olclassify.progress import log
from olclassify.records import Author, Edition, Work, author_key, edition_key, parse_key, work_key
from olclassify.services.archive.client import Archive, NoText
from olclassify.services.openlibrary.client import OpenLibrary
from olclassify.services.openlibrary.lookup import fetch_works_and_authors
from olclassify.services.openlibrary.parsing import from_api, id_of
from olclassify.settings import Settings
from olclassify.store import Database, backlog, catalogue, scans, state
from olclassify.store.books import StoredWork, stored_works
from olclassify.work_labels import WorkLabels

NAME = re.compile(r"(?i)\bOL\d{1,15}[MW]\b|\b(?:\d-?){9}(?:(?:\d-?){3})?[\dX]\b")  # a key or an ISBN
MAX_CHOSEN = 100_000


def book_named(db: Database | None, settings: Settings, name: str) -> tuple[int, Book, WorkLabels]:
    """Return the edition that a key or an ISBN names, with its text if it has one. Nothing is stored."""
    if not db and not re.search(r"(?i)OL\d+M", name):
        raise InputError(f"{name[:80]} can be looked up only in a home; give an edition's key, such as OL123M")
    id = edition_of(db, name) if db else parse_key(name)
    if db and (edition := catalogue.find(db, Edition, [id]).get(id)) and edition.title:
        stored = stored_works(db, [edition.work])[edition.work]
        packed = next(scans.packed_ngrams(db, [edition.scan]))
        text = Document.unpack(packed) if packed else None
    else:
        edition, stored = _fetched(OpenLibrary(settings), id)
        text = _text(settings, edition.scan) if edition.scan else None
    book = stored.book(edition)
    book.text = text
    return edition.id, book, stored.known


def _fetched(service: OpenLibrary, id: int) -> tuple[Edition, StoredWork]:
    document = service.record(edition_key(id))
    if document and (merged_into := id_of(document.get("location"))):
        document = service.record(edition_key(merged_into))
    if not document or not isinstance(edition := from_api(document, LANGUAGES), Edition) or not edition.title:
        raise NotFound(f"Open Library has no edition {edition_key(id)}")
    works = (from_api(found) for found in service.records(filter(None, [work_key(edition.work)])))
    work = next((work for work in works if isinstance(work, Work)), Work(edition.work, 0, ""))
    authors = map(
        from_api, service.records(author_key(int(a)) for a in f"{edition.authors} {work.authors}".split()[:10])
    )
    known = WorkLabels(f"{edition.classes or ''} {work.classes or ''}".split(), catalogued_subjects=work.filed)
    return edition, StoredWork(work, [edition], known, {a.id: a.name for a in authors if isinstance(a, Author)})


def _text(settings: Settings, scan: str) -> Document | None:
    try:
        return read_text(Archive(settings).text(scan).decode(errors="replace"))
    except NoText as reason:
        log.info("Its text cannot be had (%s), so it is classified from its record", reason)
        return None


def read_chosen(path: Path) -> list[str]:
    """Return the keys and ISBNs in a list or a table, however it is laid out."""
    try:
        names = list(dict.fromkeys(NAME.findall(decode(path.read_bytes()))))
    except ValueError as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if not 0 < len(names) <= MAX_CHOSEN:
        raise InputError(f"{path} must name from 1 to {MAX_CHOSEN:,} books, by keys such as OL123M or by ISBNs")
    return names


def put_first(db: Database, settings: Settings, deadline: float) -> Counter[str]:
    """Note the editions of the setting `editions` as the first for tonight, fetching any that are not stored."""
    ids = []
    counts = Counter[str]()
    for name in read_chosen(settings.editions) if settings.editions else []:
        try:
            ids.append(edition_of(db, name))
        except InputError as error:
            log.warning("%s", error)
            counts["skipped: chosen book not found"] += 1
    state.CHOSEN_EDITIONS.put(db, ids)
    stored = catalogue.find(db, Edition, ids)
    if (missing := [id for id in ids if id not in stored or not stored[id].title]) and not settings.dumps:
        service = OpenLibrary(settings, deadline)
        found = (from_api(own, settings.languages) for own in service.records(map(edition_key, missing)))
        fetched = [edition for edition in found if isinstance(edition, Edition)]
        fetch_works_and_authors(db, service, fetched)
        catalogue.save(db, fetched)
        stored = catalogue.find(db, Edition, ids)
    with db.begin() as connection:
        backlog.add(connection, backlog.NEW, (edition.work for edition in stored.values()))
    return counts + Counter(
        {"chosen books": len(stored), "skipped: chosen book not found": len(set(ids)) - len(stored)}
    )
