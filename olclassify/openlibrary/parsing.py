"""Open Library's JSON, in all the shapes that twenty years of imports have left."""

import json
import re
import unicodedata
from datetime import date
from functools import lru_cache
from itertools import starmap
from typing import Any

import msgspec

from lcc_mapping.call_numbers import MAX_LENGTH, parse, subclasses
from olclassify.headings import FIELDS, filed_headings, with_prefix
from olclassify.records import HASH_RANGE, Author, Edition, Work, sample_hash

MAX_TITLE = 1_000  # characters kept
MAX_DESCRIPTION = 2_000
MAX_LIST = 100  # authors, call numbers, subjects or languages kept of one record

LIKELY_OPEN, UNDATED, LIKELY_RESTRICTED = range(3)
_COPYRIGHT_YEARS = 95
_THIS_YEAR = date.today().year

_KEY = re.compile(r"/(?:books|works|authors|b|a)/OL(\d{1,15})[MWA]", re.ASCII)
_USUAL_CALL_NUMBER = re.compile(r"(([A-Z]{1,3})[1-9]\d{0,3}(?:\.\d{0,5}[1-9])?) ?(\.[A-Z]\d+)(?: |$)", re.ASCII)
_SCAN = re.compile(r"[A-Za-z0-9][\w.-]{0,99}", re.ASCII)
_YEAR = re.compile(r"(?<!\d)(?:1[4-9]|20)\d\d(?!\d)", re.ASCII)
_UNSTORABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Other names start with their codes.
_LANGUAGE_NAMES = {"en": "eng", "japanese": "jpn", "romanian": "rum", "serbian": "srp"}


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


WorkFields = msgspec.defstruct("WorkFields", [(name, Any, None) for name in FIELDS], bases=(Fields,))
_DECODERS = {kind: msgspec.json.Decoder(kind) for kind in (Fields, WorkFields)}


def decode(data: bytes, kind: type = Fields) -> Any:
    """Raises ValueError or RecursionError for anything but a JSON object."""
    try:
        return _DECODERS[kind].decode(data)
    except ValueError:
        return msgspec.convert(json.loads(data), kind)  # msgspec refuses lone surrogates, which real rows have


def id_of(key: Any) -> int | None:
    """The id in a key, or in a reference to one."""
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


def _ids(references: Any) -> str:
    if type(references) is list and len(references) == 1:
        return str(id_of(references[0]) or "")
    return " ".join([str(found) for found in map(id_of, listed(references)) if found])


def classes_of(values: Any) -> str | None:
    """Each call number once, and without the variants that only repeat it less fully."""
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
    """MARC codes. Unknown is empty, never English."""
    codes: list[str] = []
    for value in listed(fields.languages or fields.language):
        name = value.get("key") if type(value) is dict else value
        codes += _language_codes(name[:40]) if type(name) is str else ()
    return codes


@lru_cache(maxsize=4_096)
def _language_codes(name: str) -> tuple[str, ...]:
    name = _text(name).rpartition("/")[2].lower().strip(". ")
    if not name.isalpha():
        return ()
    if len(name) in (6, 9) and "eng" in (name[:3], name[3:6], name[6:]):  # codes run together
        return tuple(re.findall("...", name))
    return (_LANGUAGE_NAMES.get(name, name[:3]),)


def work_of(edition: int, works: Any) -> int:
    return (id_of(works[0]) if works and isinstance(works, list) else None) or -edition


def _openness(scan: str, year: int | None) -> int:
    if year:
        return LIKELY_OPEN if year < _THIS_YEAR - _COPYRIGHT_YEARS else LIKELY_RESTRICTED
    return LIKELY_OPEN if scan.endswith("goog") else LIKELY_RESTRICTED if scan.startswith("isbn_") else UNDATED


@lru_cache(maxsize=4_096)
def _year(date: str) -> int | None:
    found = _YEAR.search(date)
    return int(found[0]) if found else None


def to_edition(id: int, revision: int, modified: str, fields: Fields, known: tuple[int, str] | None = None) -> Edition:
    """`known` is its work and its classes, if the caller has read them already."""
    work, classes = known or (work_of(id, fields.works), classes_of(fields.lc_classifications))
    languages, scan, title = languages_of(fields), _text(fields.ocaid).strip("/"), _text(fields.title).strip()
    year = _year(str(fields.publish_date)[:100]) if type(fields.publish_date) in (str, int) else None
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
        scan if scan and "eng" in languages and _SCAN.fullmatch(scan) else None,
        _openness(scan, year) * HASH_RANGE + sample_hash(id),
    )


def to_work(id: int, revision: int, modified: str, fields: Any) -> Work:
    subjects = [with_prefix(_text(subject, 200), name) for name in FIELDS for subject in listed(getattr(fields, name))]
    return Work(
        id,
        revision,
        modified,
        classes_of(fields.lc_classifications),
        _text(fields.description, MAX_DESCRIPTION),
        _ids(fields.authors),
        "\n".join(starmap(with_prefix, filed_headings(subjects).items())) or None,
    )


def to_author(id: int, revision: int, modified: str, fields: Fields) -> Author:
    return Author(id, revision, modified, _text(fields.name, 200))


def from_api(document: dict[str, Any]) -> Edition | Work | Author | None:
    """A record from the API. A merged or deleted one comes back empty, so that its revision is remembered."""
    key, kind = document["key"], document.get("type", {})
    id = id_of(key)
    if not id:
        return None
    stamp = id, int(document.get("revision", 1)), _text(document.get("last_modified"), 10)
    gone = (kind.get("key") if isinstance(kind, dict) else kind) in ("/type/redirect", "/type/delete")
    fields: Any = msgspec.convert({} if gone else document, WorkFields)
    if key.endswith("W"):
        return Work(*stamp, merged_into=id_of(document.get("location"))) if gone else to_work(*stamp, fields)
    return to_edition(*stamp, fields) if key.endswith("M") else to_author(*stamp, fields)
