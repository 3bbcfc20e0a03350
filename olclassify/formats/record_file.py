"""What the files of records have in common: they are read one record at a time, and written back with additions."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

from lcc_mapping import parse
from olclassify.book import Book
from olclassify.headings import heading_key, headings_in
from olclassify.prediction import Prediction, Subject

MAX_RECORD_BYTES = 2_000_000


class Item(NamedTuple):
    """A part of a file. One that is no record, such as a header, has neither a book nor a problem."""

    raw: Any  # as it is to be written back
    place: str = ""  # such as "line 12"
    book: Book | None = None
    problem: str | None = None


Answered = Iterable[tuple[Item, Prediction | None]]


@dataclass
class RecordFile:
    file: IO[bytes]
    name: str
    columns: Mapping[str, str]  # the field for each plain name

    def items(self) -> Iterator[Item]:
        raise NotImplementedError

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        """Write every item as it was read, with what is predicted for it added."""
        raise NotImplementedError


def has_class(book: Book) -> bool:
    return any(map(parse, book.classes))


def new_subjects(book: Book, said: Prediction) -> list[Subject]:
    """Return the predicted subjects that a record does not have yet."""
    present = set(map(heading_key, headings_in(book.subjects))) if said.subjects else set()
    return [subject for subject in said.subjects if heading_key(subject.heading) not in present]
