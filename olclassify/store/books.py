"""Stored records as the books that a model reads. Training and predicting both build them here."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any

from lcc_mapping import parse, parse_whole
from olclassify.book import Book, Example
from olclassify.headings import with_prefix
from olclassify.records import Author, Edition, Work, details_of, edition_key
from olclassify.store import Database, catalogue, labels
from olclassify.work_labels import WorkLabels

_MAX_POOLED = 20  # editions of a work whose fields count for each of them
_MAX_AUTHORS = 3


@dataclass(slots=True)
class StoredWork:
    work: Work
    editions: list[Edition]
    known: WorkLabels
    authors: dict[int, str]  # names by id; a key stands in for a name that is not stored

    @property
    def lacks_labels(self) -> bool:
        """Whether the catalogue gives it no class, or no subjects. A deleted work needs neither."""
        is_stored = bool(self.work.modified or self.work.revision)
        return not self.work.deleted and (not self.known.catalogued_classes or (is_stored and not self.work.subjects))

    def book(self, edition: Edition) -> Book:
        """Return an edition with all that its work and the work's other editions say, but nothing that we wrote."""
        return Book(**self._fields(edition))

    def example(self, edition: Edition, scan: str | None, language: str) -> Example:
        """Return the same to learn from. A subject that we wrote counts only if a person approved it."""
        fields = self._fields(edition)
        fields["subjects"] += self.known.subjects[len(self.known.catalogued_subjects) :]
        written = [text for own in self.editions[:_MAX_POOLED] for text in details_of(own).call_numbers]
        wholes = {str(parse(text)): parse_whole(text) for text in reversed(written)}
        fields["classes"] = [
            own if "-" in own else str(wholes.get(own) or parse_whole(own)) for own in fields["classes"]
        ]
        return Example(**fields, id=edition_key(edition.id), text_key=scan, text_language=language)

    def _fields(self, edition: Edition) -> dict[str, Any]:
        pooled = self.editions[:_MAX_POOLED]
        details = [details_of(self.work), *map(details_of, pooled)]
        titles = _distinct([[other.title for other in pooled], *(own.other_titles for own in details)])
        own_title = edition.full_title.casefold()
        subjects = starmap(with_prefix, self.known.catalogued_subjects.items())
        return {
            "title": edition.full_title,
            "description": self.work.description or next((e.description for e in pooled if e.description), ""),
            "authors": list(self.authors.values())[:_MAX_AUTHORS],
            "year": min((other.year for other in pooled if other.year), default=None),
            "languages": edition.languages.split(),
            "subjects": _distinct([subjects, *(own.subjects for own in details)]),
            "classes": sorted(self.known.classes),
            "dewey": _distinct(own.dewey for own in details),
            "contents": next((own.contents for own in details if own.contents), ""),
            "other_titles": [title for title in titles if title.casefold() not in own_title],
            "series": _distinct(own.series for own in details),
            "publishers": _distinct(own.publishers for own in details),
            "isbns": _distinct(own.isbns for own in details),
            "genres": _distinct(own.genres for own in details),
        }


def _distinct(lists: Iterable[Iterable[str]]) -> list[str]:
    return list({value: None for values in lists for value in values})


def stored_works(db: Database, ids: Sequence[int]) -> dict[int, StoredWork]:
    """Return each of these works, with its editions. An edition with no work counts as a work of its own."""
    editions: dict[int, list[Edition]] = defaultdict(list)
    for edition in catalogue.editions_of(db, ids):
        editions[edition.work].append(edition)
    found = catalogue.find(db, Work, ids)
    works = [found.get(id) or Work(id, 0, "") for id in ids]
    known = labels.of_records(db, works, {id: [e.classes for e in own if e.classes] for id, own in editions.items()})
    credited = {
        w.id: list(map(int, " ".join([*(e.authors for e in editions[w.id]), w.authors]).split())) for w in works
    }
    authors = catalogue.find(db, Author, {id for own in credited.values() for id in own[:20]})
    names = {id: author.name for id, author in authors.items()}
    return {
        w.id: StoredWork(w, editions[w.id], known[w.id], {a: names.get(a) or f"OL{a}A" for a in credited[w.id][:20]})
        for w in works
    }
