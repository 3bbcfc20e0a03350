"""Views of the fields whose values count whole: headings, Dewey numbers, authors, publishers, dates and languages."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b

import numpy as np

from lcc_mapping import parse
from olclassify.analysis.identifiers import dewey_number, isbn13, name_key
from olclassify.arrays import Array
from olclassify.book import Book
from olclassify.features.terms import Terms, TfIdf
from olclassify.features.view import Batch, View
from olclassify.headings import heading_key, headings_in

_PERIODS = (1, 1800, 1850, *range(1900, 2030, 10))  # when each starts
_LANGUAGES = "eng ger fre spa ita rus chi jpn por ara pol dut swe lat heb kor cze hun tur".split()
_MAX_VALUES = 30  # of one field


def _subjects(value: str) -> Iterator[tuple[str, str]]:
    return ((heading_key(heading), f"subject: {heading}") for heading in headings_in([value]))


def _dewey(value: str) -> Iterator[tuple[str, str]]:
    """Return a Dewey number's terms. Each digit narrows the one before, so every prefix is a term."""
    number = dewey_number(value) or ""
    digits = number.replace(".", "")[:8]
    ends = range(1, len(digits) + 1) if digits.isdigit() else [len(digits)] if digits else []
    return ((digits[:end], f"Dewey {number}") for end in ends)


def _classes(value: str) -> Iterator[tuple[str, str]]:
    if found := parse(value):
        number = f"{int(found.number):04}" if found.number else ""
        terms = [found.subclass[0] + "*", found.subclass, *(found.subclass + number[:end] for end in (2, 3, 4))]
        terms += [str(found._replace(cutter="")), str(found)]
        yield from ((term, f"class {found}") for term in dict.fromkeys(terms))


def _isbns(value: str) -> Iterator[tuple[str, str]]:
    """Return an ISBN's terms. A publisher's prefix is of no fixed length, so two lengths stand in for it."""
    digits = isbn13(value)
    return ((digits[:end], "the ISBN's publisher") for end in (7, 9) if digits)


def _named(kind: str) -> Callable[[str], Iterator[tuple[str, str]]]:
    def terms(value: str) -> Iterator[tuple[str, str]]:
        name = re.split(r" ?[;#]| -- |,? (?:v|vol|no|Bd|Band)\.? ?\d|,? \d+$", value)[0].strip(" ,.")
        return iter([(key, f"{kind}: {name[:80]}")] if (key := heading_key(name.replace(",", ""))) else [])

    return terms


_READERS = {  # each yields a value's terms, and how to name them as evidence
    "subjects": _subjects,
    "dewey": _dewey,
    "classes": _classes,
    "isbns": _isbns,
    "authors": lambda name: iter([(key, f"other books by {name[:80]}")] if (key := name_key(name)) else []),
    "publishers": _named("publisher"),
    "series": _named("series"),
}


@lru_cache(maxsize=200_000)
def _terms_of(field: str, value: str) -> list[tuple[int, str]]:
    found = _READERS[field](value[:300])
    return [(hash_of(f"{field}:{term}"), shown) for term, shown in found]


def hash_of(text: str) -> int:
    """Return a 64-bit hash that is the same in every process."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


@dataclass(kw_only=True)
class FieldValues(TfIdf):
    """The values of some fields. With `mark_first`, the first value also has a term of its own, since it says most."""

    fields: list[str]
    mark_first: bool = False

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return set(self.fields)

    def _of_book(self, book: Book) -> list[tuple[int, str]]:
        terms = [
            t for name in self.fields for value in getattr(book, name)[:_MAX_VALUES] for t in _terms_of(name, value)
        ]
        return [*terms, (terms[0][0] ^ 1, terms[0][1])] if self.mark_first and terms else terms

    def terms(self, batch: Batch) -> Terms:
        each = list(map(self._of_book, batch.books))
        terms = [term for own in each for term in own]
        rows, keys = (
            np.repeat(np.arange(len(each)), list(map(len, each))),
            np.array([key for key, _ in terms], np.uint64),
        )
        return Terms(rows, keys, np.ones(len(keys), np.intp), lambda place: terms[place][1])


@dataclass
class PeriodAndLanguage(View):
    """A column for each period and each common language, and one for any other language."""

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {"year", "languages"}

    def transform(self, batch: Batch) -> Array:
        periods = np.digitize([book.year or 0 for book in batch.books], _PERIODS)
        codes = np.array(["".join(book.languages[:1]) for book in batch.books], str)
        languages = codes[:, None] == _LANGUAGES
        others = (codes != "") & ~languages.any(axis=1)
        return np.column_stack([periods[:, None] == np.arange(1, len(_PERIODS) + 1), languages, others]).astype(
            np.float32
        )
