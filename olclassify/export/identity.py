"""Tell whether a live record is still the book that we took it for."""

import re
from collections.abc import Sequence

from olclassify.export.changes import Reader, Unwritable
from olclassify.headings import heading_key
from olclassify.records import Edition
from olclassify.services.openlibrary.client import Json
from olclassify.services.openlibrary.parsing import fields_of, id_of, isbns_of

_SAME_TITLE = 85  # of 100


def is_same_book(before: Json, after: Json) -> bool:
    """Tell whether a later revision of a work or an edition has kept its title, an author and its ISBNs."""
    titles = str(before.get("title", "")), str(after.get("title", ""))
    authors = _authors(before), _authors(after)
    return (
        (titles[0] == titles[1] or _is_same_title(*titles))
        and (not all(authors) or not authors[0].isdisjoint(authors[1]))
        and set(isbns_of(fields_of(before))) <= set(isbns_of(fields_of(after)))
    )


def check_same_book(work: Json, editions: Sequence[Edition], read: Reader) -> None:
    """Raise Unwritable unless a live work is the book whose editions these are.

    A work and its editions may have always differed in title, as a translation does, or in author, but not in both.
    So where one differs, the work must have been so from its first revision.
    """
    authors = _authors(work)
    has_title = any(_is_same_title(str(work.get("title", "")), edition.full_title) for edition in editions)
    has_author = not authors or any(not e.authors or authors & set(e.authors.split()) for e in editions)
    if has_title and has_author:
        return
    if not (has_title or has_author) or not is_same_book(read(work["key"], 1) or {}, work):
        raise Unwritable("on Open Library it is another book")


def _authors(record: Json) -> set[str]:
    return {str(id_of(author)) for author in record.get("authors") or []}


def _is_same_title(one: str, other: str) -> bool:
    from rapidfuzz import fuzz

    def forms(text: str) -> set[str]:
        keys = (heading_key(form.replace(",", "")) for form in (text, re.split(r"[:;(]", text)[0]))
        return {re.sub(r"^(the|an?) ", "", key) for key in keys} - {""}

    return any(fuzz.ratio(first, second) >= _SAME_TITLE for first in forms(one) for second in forms(other))
