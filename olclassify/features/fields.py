"""What is read from each field of a book, as plain text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np

from olclassify.analysis.identifiers import dewey_number
from olclassify.book import Book
from olclassify.kernels import Bytes, Offsets

Source = Literal[
    "title", "other_titles", "description", "series", "imprint", "authors", "names", "subjects", "first_subject",
    "dewey", "classes", "period", "genres", "keywords",
]  # fmt: skip
SOURCES: tuple[Source, ...] = get_args(Source)

_MAX_VALUES = 60  # of one field
_MAX_LETTERS = 3_000
_PREFIX = re.compile(r"^(subject|place|person|time):", re.I)
_LIFE_DATES = re.compile(r"\(.*?\)|\d{3,4}")
_CALL_NUMBER = re.compile(r"([A-Z]+) ?(\d*)(\.\d+)?(?: ?\.?([A-Z]\d+))?")


class Cells(NamedTuple):
    """The fields of some books as folded UTF-8: a cell for each source and book, and a line for each value."""

    text: Bytes
    starts: Offsets  # of each cell: all the books' first source, then their second, and so on
    books: int

    def sizes(self, source: Source) -> Offsets:
        """Return how many bytes each book has from a source."""
        first = SOURCES.index(source) * self.books
        return np.diff(self.starts[first : first + self.books + 1]) - 1


def values_of(book: Book, source: Source) -> list[str]:
    """Return what a book has from one source."""
    return _READERS[source](book)[:_MAX_VALUES]


def read_cells(books: Sequence[Book]) -> Cells:
    """Return the books' fields in lower case, with accents parted from their letters."""
    cells = [_cell(values) if values else "" for source in SOURCES for values in map(_READERS[source], books)]
    folded = [cell.lower() if cell.isascii() else unicodedata.normalize("NFKD", cell.casefold()) for cell in cells]
    text = np.frombuffer("\0".join([*folded, ""]).encode(errors="replace"), np.uint8)
    return Cells(text, np.concatenate([[0], np.flatnonzero(text == 0) + 1]), len(books))


def _cell(values: list[str]) -> str:
    if len(values) == 1:
        return values[0][:_MAX_LETTERS].replace("\n", " ").replace("\0", " ")
    return "\n".join([value[:_MAX_LETTERS].replace("\n", " ") for value in values[:_MAX_VALUES]]).replace("\0", " ")


def _subjects(book: Book) -> list[str]:
    return [part for subject in book.subjects for part in _PREFIX.sub("", subject).split("--")]


def _dewey_prefixes(book: Book) -> list[str]:
    prefixes: list[str] = []
    for number in filter(None, map(dewey_number, book.dewey)):
        ends = (1, 2, 3, 5, 6, 7, 8, 10) if number[0].isdigit() else (3,)
        prefixes += dict.fromkeys(number[:end] for end in ends)
    return prefixes


def _class_prefixes(book: Book) -> list[str]:
    """Return "QA", "QA7x", "QA76", "QA76.9" and "QA76.9 D3" for "QA76.9.D3"."""
    prefixes: list[str] = []
    for found in filter(None, (_CALL_NUMBER.match(call_number.upper()) for call_number in book.classes)):
        letters, whole, decimals, cutter = found.groups("")
        number = letters + whole + decimals
        prefixes += dict.fromkeys([letters, f"{letters}{whole[:-1]}x", letters + whole, number, f"{number} {cutter}"])
    return prefixes


def _period_and_language(book: Book) -> list[str]:
    language = book.languages[0] if book.languages else "unknown"
    if not book.year:
        return [language]
    return [language, f"{book.year // 5}a", f"{book.year // 20}b", f"{language} {book.year // 30}"]


_READERS: dict[Source, Callable[[Book], list[str]]] = {
    "title": lambda book: [book.title],
    "other_titles": lambda book: book.other_titles,
    "description": lambda book: [book.description, book.contents] if book.description or book.contents else [],
    "series": lambda book: book.series,
    "imprint": lambda book: book.publishers + [isbn.replace("-", "")[:8] for isbn in book.isbns],
    "authors": lambda book: [_LIFE_DATES.sub("", name) for name in book.authors[:3]],
    "names": lambda book: [_LIFE_DATES.sub("", name) for name in book.authors[:1]],
    "subjects": _subjects,
    "first_subject": lambda book: _subjects(book)[:1] if book.subjects else [],
    "dewey": _dewey_prefixes,
    "classes": _class_prefixes,
    "period": _period_and_language,
    "genres": lambda book: book.genres,
    "keywords": lambda book: book.keywords,
}
