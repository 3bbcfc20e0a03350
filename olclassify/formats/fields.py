"""A book from named fields, under the names that catalogues, spreadsheets and Open Library give them."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from olclassify.analysis import cells
from olclassify.book import LIST_FIELDS, Book
from olclassify.errors import InputError

NAMES = {
    "title": "title, titles, book title, main title, full title, title complete, titel, titre, titulo, 245, 245a, "
    "dc title, publication title",
    "subtitle": "subtitle, sub title, untertitel, 245b",
    "authors": "author, authors, author name, creator, creators, autor, auteur, 100, 100a, dc creator, first author, "
    "primary author, main author, secondary author, add author, first editor",
    "subjects": "subject, subjects, subject headings, lcsh, keywords, topics, schlagworte, 600, 650, 650a, 651, "
    "dc subject, tags, manual tags, automatic tags",
    "dewey": "dewey, ddc, dewey number, dewey decimal, dewey decimal class, dewey class, 082, 082a, "
    "dewey classification",
    "classes": "lcc, class, classes, classification, call, call number, call no, callnumber, shelfmark, shelf mark, "
    "050, 050a, 090, 090a, lc call, lc call number, lc call no, lc class, lc number, lc classification, "
    "lc classifications, permanent call number, item call number, itemcallnumber, call biblio, call item, "
    "other call number, lc classification number",
    "description": "description, summary, abstract, abstract note, comments, 520, 520a, dc description",
    "contents": "contents, table of contents, toc, 505",
    "publishers": "publisher, publishers, publisher name, publishercode, verlag, dc publisher",
    "series": "series, series title, seriestitle, 490",
    "isbns": "isbn, isbns, isbn10, isbn13, isbn 10, isbn 13, isbn issn, isbn normalized, ean, 020, 020a, "
    "print identifier, online identifier",
    "other_titles": "other title, other titles, original title, alternative title, uniform title, unititle, 246",
    "year": "year, date, publish date, publication date, publication year, year published, pub year, pub date, jahr, "
    "dc date, pubdate, copyrightdate, publicationyear, date monograph published print",
    "languages": "language, languages, lang, language code, sprache, dc language",
    "genres": "genre, genres, form, literary form, genre form, form genre, gattung, 655, 655a",
    "text": "text, full text",
    "file": "file, file name, filename, path, text file",  # that holds the text, for training and evaluating
}
_FIELD_OF = {name: field for field, names in NAMES.items() for name in names.split(", ")}
# These count only if no other column has their field. Zotero's "Publication Title" is the journal's.
_WEAK_NAMES = {"publication title", "comments", "date"}
_WITH_COMMAS = {"tags"}  # between their values, as Calibre and LibraryThing write them


@lru_cache(maxsize=4_096)
def plain_name(name: str) -> str:
    """Return a column's name in lower case, with a space for any punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(s\)|\$", "", name[:200].casefold())))


def column_names(given: Iterable[str] = ()) -> dict[str, str]:
    """Return the field that each column's plain name stands for. `given` adds others, as FIELD=COLUMN."""
    own = {}
    for pair in given:
        field, _, column = pair.partition("=")
        if not plain_name(column) or plain_name(field) not in _FIELD_OF:
            raise InputError(f"--column takes FIELD=COLUMN, where the field is one of: {', '.join(NAMES)}")
        own[plain_name(column)] = _FIELD_OF[plain_name(field)]
    return {name: field for name, field in _FIELD_OF.items() if field not in own.values()} | own


def unusual_names(columns: Mapping[str, str]) -> set[str]:
    """Return the columns that a user has named."""
    return {name for name, field in columns.items() if _FIELD_OF.get(name) != field}


def fields_of(names: list[str], columns: Mapping[str, str]) -> list[str | None]:
    """Return the field that each of a record's plain names gives, or None for one that is ignored."""
    taken = {columns.get(name) for name in names if name not in _WEAK_NAMES}
    return [None if name in _WEAK_NAMES and columns.get(name) in taken else columns.get(name) for name in names]


def book_of(values: Iterable[tuple[str, str | None, Any]]) -> Book:
    """Return a book from the plain name, the field and the value of each of its cells."""
    lists: dict[str, list[str]] = {}
    texts: dict[str, Any] = {}
    for name, field, value in values:
        if not field or field == "file" or value is None or value == "":
            continue
        if field in LIST_FIELDS:
            given = value.replace(",", ";") if name in _WITH_COMMAS and isinstance(value, str) else value
            lists.setdefault(field, []).extend(cells.values_in(given, field))
        elif not texts.get(field):
            texts[field] = str(value) if field == "text" else _text_of(value, field)
    if (subtitle := texts.pop("subtitle", "")) and texts.get("title"):
        texts["title"] = f"{cells.title_proper(texts['title'])}: {subtitle}"
    return Book(**texts, **lists)  # type: ignore[arg-type]


def _text_of(value: Any, field: str) -> str:
    if not isinstance(value, list):
        return cells.text_in(value)
    return ". ".join(cells.values_in(value if field == "contents" else value[:1], field))


def book_of_object(values: Mapping[str, Any], columns: Mapping[str, str] = _FIELD_OF) -> Book:
    """Return a book from an object whose keys are the usual names of fields."""
    names = list(map(plain_name, values))
    return book_of(zip(names, fields_of(names, columns), values.values(), strict=True))
