"""Open Library's JSON, in all the shapes that twenty years of imports have left."""

import json
import re
import unicodedata
from collections.abc import Collection
from datetime import date
from itertools import starmap
from typing import Any

import msgspec

from lcc_mapping.call_numbers import MAX_LENGTH, parse, subclasses
from olclassify.analysis.identifiers import isbn13, language_codes, year_in
from olclassify.headings import FIELDS, filed_headings, with_prefix
from olclassify.records import HASH_RANGE, Author, Details, Edition, Work, sample_hash, stand_in

MAX_TITLE = 1_000  # characters kept
MAX_DESCRIPTION = 2_000
MAX_CONTENTS = 800
_MAX_DETAILS = 10  # values kept of one field
MAX_LIST = 100  # authors, call numbers, subjects or languages kept of one record

LIKELY_OPEN, UNDATED, LIKELY_RESTRICTED = range(3)
_COPYRIGHT_YEARS = 95
_THIS_YEAR = date.today().year

_KEY = re.compile(r"/(?:books|works|authors|b|a)/OL(\d{1,15})[MWA]", re.ASCII)
_USUAL_CALL_NUMBER = re.compile(r"(([A-Z]{1,3})[1-9]\d{0,3}(?:\.\d{0,5}[1-9])?) ?(\.[A-Z]\d+)(?: |$)", re.ASCII)
_SCAN = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Fields(msgspec.Struct, gc=False):
    """The fields that we read. Any of them may hold anything."""

    title: Any = None
    title_prefix: Any = None
    subtitle: Any = None
    description: Any = None
    lc_classifications: Any = None
    ocaid: Any = None
    languages: Any = None
    language: Any = None
    works: Any = None
    authors: Any = None
    publish_date: Any = None
    name: Any = None
    location: Any = None
    dewey_decimal_class: Any = None
    dewey_number: Any = None
    table_of_contents: Any = None
    series: Any = None
    publishers: Any = None
    isbn_10: Any = None
    isbn_13: Any = None
    other_titles: Any = None
    work_titles: Any = None
    translation_of: Any = None
    covers: Any = None
    genres: Any = None
    subjects: Any = None
    subject_places: Any = None
    subject_people: Any = None
    subject_times: Any = None


_DECODER = msgspec.json.Decoder(Fields)


def decode(data: bytes) -> Fields:
    """Read a row's JSON. Raises ValueError or RecursionError for anything but an object."""
    try:
        return _DECODER.decode(data)
    except ValueError:
        return msgspec.convert(json.loads(data), Fields)  # msgspec refuses lone surrogates, which real rows have


def fields_of(document: dict[str, Any]) -> Fields:
    return msgspec.convert(document, Fields)


def id_of(key: Any) -> int | None:
    """Return the id in a key, or in a reference to one."""
    if type(key) is dict:
        if "author" in key:
            key = key["author"]
        if type(key) is dict:
            key = key.get("key")
    found = _KEY.fullmatch(key) if type(key) is str else None
    return int(found[1]) if found else None


def listed(value: Any) -> list[Any]:
    return value[:MAX_LIST] if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any, limit: int = MAX_TITLE) -> str:
    if type(value) is dict:
        value = value.get("value")
    if type(value) is not str:
        return ""
    value = value[:limit].strip()
    return (
        value if value.isascii() and value.isprintable() else unicodedata.normalize("NFC", _UNSTORABLE.sub("", value))
    )


def _texts(values: Any, limit: int = 200) -> list[str]:
    return [text for value in listed(values)[:_MAX_DETAILS] if (text := _text(value, limit))] if values else []


def _subjects(fields: Fields) -> list[str]:
    """Return the headings of all the subject fields, each with its field's prefix."""
    given = [with_prefix(_text(s, 200), name) for name in FIELDS if (own := getattr(fields, name)) for s in listed(own)]
    return list(starmap(with_prefix, filed_headings(given).items())) if given else []


def isbns_of(fields: Fields) -> list[str]:
    """Return an edition's ISBNs, each once, in 13 digits."""
    written = _texts(fields.isbn_13, 40) + _texts(fields.isbn_10, 40)
    return list(dict.fromkeys(filter(None, map(isbn13, written))))


def _edition_details(fields: Fields) -> bytes | None:
    entries = (e.get("title") or e if type(e) is dict else e for e in listed(fields.table_of_contents))
    return Details(
        _texts(fields.other_titles) + _texts(fields.work_titles) + _texts(fields.translation_of),
        _texts(fields.publishers, 100),
        isbns_of(fields),
        next((cover for cover in listed(fields.covers) if type(cover) is int and 0 < cover < 2**53), None),
        _subjects(fields),
        _texts(fields.dewey_decimal_class, 40),
        _texts(fields.series),
        ". ".join([_text(entry, 200) for entry in entries])[:MAX_CONTENTS],
        _texts(fields.genres, 100),
        _texts(fields.lc_classifications, 60),
    ).pack()


def _ids(references: Any) -> str:
    if type(references) is list and len(references) == 1:
        return str(id_of(references[0]) or "")
    return " ".join([str(found) for found in map(id_of, listed(references)) if found])


def classes_of(values: Any) -> str | None:
    """Return each call number once, and without the variants that only repeat it less fully."""
    if type(values) is list and len(values) == 1 and type(text := values[0]) is str:  # as most of 25 million are
        usual = _USUAL_CALL_NUMBER.match(text)
        if usual and usual[2] in subclasses() and len(text) <= MAX_LENGTH:
            return usual[1] + usual[3]
    if not values:
        return None
    found = {parse(value) for value in listed(values) if isinstance(value, str)}
    if len(found) > 1:
        found -= {vaguer for c in found if c for vaguer in {c._replace(cutter=""), type(c)(c.subclass)} - {c}}
    return " ".join(sorted([str(call_number) for call_number in found if call_number])) or None


def languages_of(fields: Fields) -> list[str]:
    """Return MARC codes. Unknown is empty, never English."""
    codes: list[str] = []
    for value in listed(fields.languages or fields.language):
        name = value.get("key") if type(value) is dict else value
        codes += language_codes(name[:40]) if type(name) is str else ()
    return codes


def work_of(edition: int, works: Any) -> int:
    return (id_of(works[0]) if works and isinstance(works, list) else None) or stand_in(edition)


def _openness(scan: str, year: int | None) -> int:
    if year:
        return LIKELY_OPEN if year < _THIS_YEAR - _COPYRIGHT_YEARS else LIKELY_RESTRICTED
    return LIKELY_OPEN if scan.endswith("goog") else LIKELY_RESTRICTED if scan.startswith("isbn_") else UNDATED


def to_edition(
    id: int, revision: int, modified: str, fields: Fields, read: Collection[str], known: tuple[int, str] | None = None
) -> Edition:
    """Return an edition, with its scan if it is in a language that is `read`.

    `known` is its work and its classes, if the caller has read them already.
    """
    work, classes = known or (work_of(id, fields.works), classes_of(fields.lc_classifications))
    languages = languages_of(fields)
    scan = _text(fields.ocaid).strip("/")
    title = _text(fields.title).strip()
    year = year_in(str(fields.publish_date)[:100]) if type(fields.publish_date) in (str, int) else None
    return Edition(
        id,
        revision,
        modified,
        work,
        classes,
        f"{_text(fields.title_prefix, 20)} {title}".strip() if fields.title_prefix else title,
        _text(fields.subtitle) if fields.subtitle else "",
        _text(fields.description, MAX_DESCRIPTION) if fields.description else "",
        " ".join(languages),
        _ids(fields.authors),
        year,
        scan if scan and any(own in read for own in languages) and _SCAN.fullmatch(scan) else None,
        _openness(scan, year) * HASH_RANGE + sample_hash(id),
        _edition_details(fields),
    )


def to_work(id: int, revision: int, modified: str, fields: Fields) -> Work:
    return Work(
        id,
        revision,
        modified,
        classes_of(fields.lc_classifications),
        _text(fields.description, MAX_DESCRIPTION),
        _ids(fields.authors),
        "\n".join(_subjects(fields)) or None,
        details=Details(dewey=_texts(fields.dewey_number, 40), genres=_texts(fields.genres, 100)).pack(),
    )


def to_author(id: int, revision: int, modified: str, fields: Fields) -> Author:
    return Author(id, revision, modified, _text(fields.name, 200))


def from_api(document: dict[str, Any], languages: Collection[str] = ()) -> Edition | Work | Author | None:
    """Return a record from the API. A merged or deleted one comes back empty, so that its revision is remembered.

    An edition keeps its scan only in one of the `languages`.
    """
    key = document["key"]
    kind = document.get("type", {})
    id = id_of(key)
    if not id:
        return None
    stamp = id, int(document.get("revision", 1)), _text(document.get("last_modified"), 10)
    gone = (kind.get("key") if isinstance(kind, dict) else kind) in ("/type/redirect", "/type/delete")
    fields = fields_of({} if gone else document)
    if key.endswith("W") and gone:
        survivor = id_of(document.get("location"))
        return Work(*stamp, merged_into=survivor, deleted=not survivor)
    if key.endswith("W"):
        return to_work(*stamp, fields)
    return to_edition(*stamp, fields, languages) if key.endswith("M") else to_author(*stamp, fields)
