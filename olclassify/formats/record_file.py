"""What the files of records have in common: they are read one record at a time, and written back with additions."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import IO, Any, NamedTuple

from lcc_mapping import parse
from olclassify.analysis.identifiers import name_key
from olclassify.book import Book
from olclassify.errors import InputError, TooBig
from olclassify.formats.fields import column_names
from olclassify.headings import heading_key, headings_in
from olclassify.headings.whole import WholeHeading
from olclassify.prediction import Prediction

MAX_RECORD_BYTES = 2_000_000


class Place(NamedTuple):
    """Where a MARC record has its call number."""

    tag: str
    code: str = ""  # of the one subfield that holds it all

    @staticmethod
    def named(text: str) -> "Place":
        if not (found := re.fullmatch(r"((?!00)\d{3}) ?\$?([a-z]?)", text.strip().lower())):
            raise InputError(f"'{text[:20]}' is no MARC field; give a tag such as 090, or a subfield such as 949a")
        return Place(found[1], found[2])


@dataclass(frozen=True)
class Options:
    columns: Mapping[str, str] = field(default_factory=column_names)  # the field for each plain name
    call_number_field: Place | None = None  # beside the usual ones; it is also where one is written
    best_guess: bool = False  # also add what is not accepted
    notes: bool = False  # add a note of the evidence to a MARC record


class Item(NamedTuple):
    """A part of a file. One that is no record, such as a header, has neither a book nor a problem."""

    raw: Any  # as it is to be written back
    place: str = ""  # such as "line 12"
    book: Book | None = None
    problem: str | None = None
    id: str = ""  # the record's own, if it has one
    marc_headings: Sequence[str] = ()
    text_file: str = ""  # as a table names it. Only a command may open it


class Written(NamedTuple):
    """What a record gains, in words for a person."""

    status: str
    code: str = ""  # its class
    call_number: str = ""
    headings: Sequence[str] = ()
    is_changed: bool = False


ALREADY_CLASSED, UNSURE = "already classed", "unsure"
Answered = Iterable[tuple[Item, Prediction | None]]


class RecordFile:
    can_be_divided = True  # so that some of its records make a file of their own

    def __init__(self, file: IO[bytes], name: str, options: Options) -> None:
        self.file, self.name, self.options = file, name, options
        self.remarks: list[str] = []  # on how it is read. They are there once `items` has been called

    def items(self) -> Iterator[Item]:
        raise NotImplementedError

    def written(self, item: Item, said: Prediction) -> Written:
        """Return what `write` adds to a record."""
        raise NotImplementedError

    def render(self, item: Item, said: Prediction | None) -> bytes:
        """Return an item as it was read, with what is predicted for it added."""
        raise NotImplementedError

    def write(self, answered: Answered, output: IO[bytes], unsure: IO[bytes] | None = None) -> None:
        """Write every item. The records that are left with no class go to `unsure` too, within the same frame."""
        for item, said in answered:
            rendered = self.render(item, said)
            output.write(rendered)
            if unsure and (self._is_left_unsure(item, said) if said else not item.problem):
                unsure.write(rendered)

    def _is_left_unsure(self, item: Item, said: Prediction) -> bool:
        written = self.written(item, said)
        return written.status not in (ALREADY_CLASSED, "accepted", "copied")

    def too_big(self, place: str) -> TooBig:
        return TooBig(f"{self.name} has a record of more than {MAX_RECORD_BYTES // 10**6} MB, at {place}")


def has_class(book: Book) -> bool:
    return any(map(parse, book.classes))


def status_of(book: Book, said: Prediction, is_accepted: bool, is_guessed: bool) -> str:
    if has_class(book):
        return ALREADY_CLASSED
    if said.reason:
        return f"no class: {said.reason}"
    if said.call_number_status == "copied":
        return "copied"
    return "accepted" if is_accepted else "best guess" if is_guessed else UNSURE


def new_headings(book: Book, headings: Sequence[WholeHeading]) -> list[WholeHeading]:
    """Return the longest heading for each first part that a record does not have yet."""
    if not headings:
        return []
    present = {key for part in headings_in(book.subjects) for key in (heading_key(part), name_key(part))}
    by_first: dict[str, WholeHeading] = {}
    for whole in headings:
        first = whole.heading.partition(" -- ")[0]
        is_there = heading_key(first) in present or (whole.tag == "600" and name_key(first) in present)
        if not is_there and len(whole.heading) > len(by_first[first].heading if first in by_first else ""):
            by_first[first] = whole
    return list(by_first.values())
