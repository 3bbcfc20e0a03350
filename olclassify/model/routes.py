"""Which way a book takes through a model. Every interface gets its fallback from a text to the record here."""

from collections.abc import Callable
from typing import NamedTuple

from olclassify.analysis.document import Document
from olclassify.analysis.identifiers import dewey_number
from olclassify.analysis.languages import name_of
from olclassify.book import Book
from olclassify.model.spec import BOOK, KEYWORDS, RECORD, TEXT_ALONE, ModelSpec

_NO_MORE = "so nothing is accepted beyond what its record earns alone"


class Route(NamedTuple):
    basis: str
    reason: str | None = None  # why it gets no class
    note: str | None = None
    is_calibrated: bool = True


def has_record(book: Book) -> bool:
    """Tell whether a book can be classified with no text."""
    has_words = any(map(str.isalpha, book.title + book.description if book.title else ""))
    return has_words or bool(book.subjects) or any(map(dewey_number, book.dewey))


def route_of(book: Book, spec: ModelSpec, rejection_reason: Callable[[Document], str | None]) -> Route:
    if book.text is None:
        return Route(RECORD, None if has_record(book) else _why_no_record(book))
    if why := rejection_reason(book.text):
        if has_record(book):
            return Route(RECORD, note=f"from the record, since {why}")
        return Route(TEXT_ALONE, why)
    if book.text.language not in spec.text_languages:
        note = f"the model has learned from no texts in {name_of(book.text.language)}, {_NO_MORE}"
        return Route(KEYWORDS, note=note, is_calibrated=False)
    basis = BOOK if book.title else TEXT_ALONE
    if len(book.text.sequence) < spec.design.min_words_to_accept:
        return Route(basis, note=f"the text is very short, {_NO_MORE}", is_calibrated=False)
    return Route(basis)


def _why_no_record(book: Book) -> str:
    if book.title:
        return "its record has no words"
    return "its ISBN is not among the model's records" if book.isbns else "it has no title"
