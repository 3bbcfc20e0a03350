"""A similar book as lists give it."""

import re
from collections.abc import Sequence

from msgspec import Struct

from olclassify.analysis.search_words import search_words
from olclassify.records import Author, Edition, author_key, details_of, edition_key
from olclassify.store import Database, catalogue

LIMIT, MAX_LIMIT = 10, 200
PER_AUTHOR = 2
FLOOR = 0.15  # below this score, a book is listed but not recommended; docs/figures.md says why
_VOLUME = re.compile(r"(?i)\b(vol(ume)?|v|part|pt|book|no|number|band|bd|tome)\b\.? ?(\d+|[ivxl]+|one|two|three)\b.*")


class Why(Struct):
    classes: list[str]
    subjects: list[str]
    phrases: list[str]


class SimilarBook(Struct):
    edition: str
    title: str
    authors: list[str]
    year: int | None
    score: float
    why: Why
    subtitle: str
    author_keys: list[str]
    cover: int | None  # its id at covers.openlibrary.org
    scan: str | None  # its id at the Internet Archive, if its text is open
    recommended: bool  # it is alike enough to show to a reader, and no further volume of a set in the same list


def similar_books(db: Database, lists: Sequence[Sequence[tuple[Edition, float, Why, bool]]]) -> list[list[SimilarBook]]:
    """Return lists of books, from each one's edition, score and reasons, and whether it can be read."""
    names = catalogue.find(
        db, Author, {int(a) for own in lists for edition, *_ in own for a in edition.authors.split()}
    )
    found: list[list[SimilarBook]] = []
    for own in lists:
        sets: set[tuple[str, ...]] = set()
        found.append([])
        for edition, score, why, is_readable in own:
            authors = [names[id] for id in map(int, edition.authors.split()) if id in names]
            its_set = (edition.authors.partition(" ")[0], *search_words(_VOLUME.sub("", edition.title)))
            book = SimilarBook(
                edition_key(edition.id),
                edition.title,
                [author.name for author in authors],
                edition.year,
                round(min(score, 1), 4),
                why,
                edition.subtitle,
                [author_key(author.id) for author in authors],
                details_of(edition).cover,
                edition.scan if is_readable else None,
                score >= FLOOR and its_set not in sets,
            )
            found[-1].append(book)
            sets.add(its_set)
    return found
