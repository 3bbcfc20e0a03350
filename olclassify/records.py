"""Open Library's records, cut down to what we keep. Ids are the numbers in their keys."""

import re
import zlib

from msgspec import Struct, msgpack

from olclassify.errors import InputError
from olclassify.headings import filed_headings

HASH_RANGE = 1 << 31
FIRST_WORK = 1  # the ids below it are those of stand-ins


class Details(Struct, array_like=True, omit_defaults=True, gc=False):
    """The fields that no query asks about. They are stored as one packed value; the commonest come first."""

    other_titles: list[str] = []
    publishers: list[str] = []
    isbns: list[str] = []
    cover: int | None = None
    subjects: list[str] = []  # an edition's own
    dewey: list[str] = []
    series: list[str] = []
    contents: str = ""
    genres: list[str] = []
    call_numbers: list[str] = []  # as they are written, with all their Cutters and their dates

    def pack(self) -> bytes | None:
        packed = msgpack.encode(self)
        return packed if len(packed) > 1 else None


class Edition(Struct, array_like=True, gc=False):
    id: int
    revision: int
    modified: str  # the day, as YYYY-MM-DD
    work: int  # or its own `stand_in`, if it has no work
    classes: str | None = None  # call numbers, separated by spaces
    title: str = ""
    subtitle: str = ""
    description: str = ""
    languages: str = ""  # MARC codes, separated by spaces
    authors: str = ""  # ids, separated by spaces
    year: int | None = None
    scan: str | None = None  # the Internet Archive's id, for editions in the languages that are read
    priority: int = 0  # the lowest is fetched first
    details: bytes | None = None

    @property
    def full_title(self) -> str:
        return f"{self.title}: {self.subtitle}" if self.subtitle else self.title

    @property
    def digest(self) -> int:
        """A number that changes with what the edition says that it is about: its title, subjects or Dewey numbers."""
        details = details_of(self)
        return zlib.crc32(msgpack.encode([self.full_title.casefold(), details.subjects, details.dewey])) >> 1


class Work(Struct, array_like=True, gc=False):
    id: int
    revision: int
    modified: str
    classes: str | None = None
    description: str = ""
    authors: str = ""
    subjects: str | None = None  # one a line, with a prefix such as "place:" for the other subject fields
    merged_into: int | None = None
    details: bytes | None = None
    deleted: bool = False

    @property
    def headings(self) -> list[str]:
        return list(self.filed)

    @property
    def filed(self) -> dict[str, str]:
        """Each heading, with the field that it is in."""
        return filed_headings(self.subjects.split("\n")) if self.subjects else {}


class Author(Struct, array_like=True, gc=False):
    id: int
    revision: int
    modified: str
    name: str = ""


_DETAILS = msgpack.Decoder(Details)


def details_of(record: Edition | Work) -> Details:
    return _DETAILS.decode(record.details) if record.details else Details()


def sample_hash(number: int) -> int:
    """Return an id's place in a stable random order. The ids with the lowest hashes are always a fair sample."""
    mixed = number * 0x9E3779B97F4A7C15 & 0xFFFFFFFFFFFFFFFF
    return ((mixed ^ mixed >> 32) * 0xBF58476D1CE4E5B9 & 0xFFFFFFFFFFFFFFFF) >> 33


def stand_in(edition: int) -> int:
    """Return the id under which an edition stands in for a work: if it has none, or is itself written to."""
    return -edition


def is_work(id: int) -> bool:
    """Tell a work's id from a stand-in's."""
    return id >= FIRST_WORK


def edition_of(stand_in: int) -> int:
    return -stand_in


def edition_key(edition: int) -> str:
    return f"/books/OL{edition}M"


def work_key(work: int) -> str | None:
    return f"/works/OL{work}W" if is_work(work) else None


def author_key(author: int) -> str:
    return f"/authors/OL{author}A"


def parse_key(text: str, letter: str = "M") -> int:
    """Return the id in a key, a bare OL1M or an Open Library address, as a user types it."""
    found = re.search(rf"(?:^|/)OL(\d{{1,15}}){letter}(?:$|[/.?#])", text.strip(), re.I | re.ASCII)
    if not found:
        raise InputError(f"'{text[:80]}' is not a key such as OL123{letter}")
    return int(found[1])
