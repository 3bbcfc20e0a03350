"""A book from named fields, under the names that catalogues, spreadsheets and Open Library give them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from olclassify.analysis.identifiers import language_codes, year_in
from olclassify.book import LIST_FIELDS, Book
from olclassify.errors import InputError

NAMES = {
    "title": "title, titles, book title, main title, full title, titel, titre, titulo, 245, 245a, dc title",
    "subtitle": "subtitle, sub title, untertitel, 245b",
    "authors": "author, authors, author name, creator, creators, autor, auteur, 100, 100a, dc creator",
    "subjects": "subject, subjects, subject headings, lcsh, keywords, topics, schlagworte, 650, 650a, dc subject",
    "dewey": "dewey, ddc, dewey number, dewey decimal, dewey decimal class, dewey class, 082, 082a",
    "classes": "lcc, class, classes, classification, call, call number, call no, shelfmark, shelf mark, 050, 050a, "
    "090, 090a, lc call, lc call number, lc call no, lc class, lc number, lc classification, lc classifications",
    "description": "description, summary, abstract, 520, dc description",
    "contents": "contents, table of contents, toc, 505",
    "publishers": "publisher, publishers, verlag, dc publisher",
    "series": "series, series title, 490",
    "isbns": "isbn, isbns, isbn10, isbn13, isbn 10, isbn 13, 020",
    "other_titles": "other title, other titles, original title, alternative title, 246",
    "year": "year, date, publish date, publication date, publication year, year published, pub year, jahr, dc date",
    "languages": "language, languages, lang, language code, sprache, dc language",
    "genres": "genre, genres, form, literary form, genre form, form genre, gattung, 655, 655a",
    "text": "text, full text",
}
_FIELD_OF = {name: field for field, names in NAMES.items() for name in names.split(", ")}
# A Dewey library's shelf mark, such as "R 587.3 SMI". An LC call number has digits in its Cutter.
_DEWEY_MARK = re.compile(r"(?:[A-Za-z]{1,4}\.? (?=.* [^\W\d]{2,}$))?(\d{3}(?:\.\d+|(?= [^\W\d])))(?: .*)?")
_MAX_TEXT, _MAX_VALUES = 2_000, 100


def plain_name(name: object) -> str:
    """Return a column's name in lower case, with a space for any punctuation."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(s\)|\$", "", str(name).casefold())))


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


def book_of(values: Iterable[tuple[str | None, Any]]) -> Book:
    """Return a book from pairs of a field and a value.

    In a string, a semicolon, a bar or a line parts a list's items.
    """
    found: dict[str, list[str]] = {field: [] for field in NAMES}
    for field, value in values:
        if field and value:
            is_joined = isinstance(value, str) and field in LIST_FIELDS
            items = re.split(r"[;|\n]", value) if is_joined else value if isinstance(value, list) else [value]
            found[field] += filter(None, (_text(item, field) for item in items[:_MAX_VALUES]))
    title, subtitle, description = ("".join(found[name][:1]) for name in ("title", "subtitle", "description"))
    lists: dict[str, Any] = {name: found[name] for name in LIST_FIELDS}
    marks = {text: _DEWEY_MARK.fullmatch(text) for text in found["classes"]}
    lists["classes"] = [text for text, mark in marks.items() if not mark]
    lists["dewey"] = [*map(_as_typed, found["dewey"]), *(mark[1] for mark in marks.values() if mark)]
    lists["languages"] = [code for name in found["languages"] for code in language_codes(name[:40])]
    return Book(
        f"{title}: {subtitle}" if title and subtitle else title,
        "".join(found["text"][:1]) or None,
        description,
        year=year_in(" ".join(found["year"])),
        contents=". ".join(found["contents"]),
        **lists,
    )


def book_of_object(values: Mapping[str, Any], names: Mapping[str, str] = _FIELD_OF) -> Book:
    """Return a book from an object whose keys are the usual names of fields."""
    return book_of((names.get(plain_name(key)), value) for key, value in values.items())


def _text(value: Any, field: str) -> str:
    if isinstance(value, dict):
        value = (
            value.get("title")
            or value.get("name")
            or value.get("value")
            or (value.get("key") if field == "languages" else "")
        )
    text = str(value or "")
    return text if field == "text" else unicodedata.normalize("NFC", " ".join(text[:_MAX_TEXT].split()))


def _as_typed(dewey: str) -> str:
    """Undo what a spreadsheet does to a Dewey number that it takes for a quantity: 5,133 was 005.133."""
    found = re.fullmatch(r"(\d{1,3})[.,](\d+)", dewey)
    return f"{found[1]:0>3}.{found[2]}" if found else dewey
