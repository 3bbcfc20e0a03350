"""Which books and call numbers a model's catalogue holds, so that one is copied and the other never repeated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lcc_mapping import Outline, WholeCallNumber, class_number, subclass_letters
from olclassify.analysis.identifiers import isbn13
from olclassify.arrays import locate
from olclassify.book import Book
from olclassify.features.identity import author_key, main_title, short_key_of, title_key, words_of
from olclassify.kernels import Ints, Keys, ShortKeys, is_within, require
from olclassify.model.labels import nodes_of, whole_number
from olclassify.model.lines import Line, Lines
from olclassify.prediction import ClassNumber, PathNode, Precedent, Prediction, Subclass

_MAX_COMPARED = 30  # books with one key


def keys_of(book: Book, title: int, author: int) -> list[int]:
    """Return a book's ISBNs, and then a key made from those of its title and its author, if it has a title."""
    isbns = [int(isbn) for isbn in map(isbn13, book.isbns) if isbn]
    return [*isbns, title << 32 | author] if title else isbns


class Holding(NamedTuple):
    line: Line
    is_certain: bool  # by ISBN, or by title and author; a title alone may be another book's


class Holdings(NamedTuple):
    keys: Keys  # sorted
    lines: Ints  # of the book with each key
    call_numbers: ShortKeys  # sorted

    def check(self, lines: int) -> None:
        require(self.keys.ndim == 1 and self.keys.shape == self.lines.shape, "its holdings")
        require(self.call_numbers.ndim == 1 and is_within(self.lines, lines), "its holdings' lines")

    def find(self, books: Sequence[Book], lines: Lines) -> dict[int, Holding]:
        """Return by place the books that the catalogue holds too."""
        asked = [(n, key) for n, book in enumerate(books) for key in keys_of(book, title_key(book), author_key(book))]
        keys = np.array([key for _, key in asked], np.uint64)
        starts, is_held = locate(self.keys, keys)
        found: dict[int, Holding] = {}
        for place in np.flatnonzero(is_held).tolist():
            n, key = asked[place]
            some = slice(starts[place], starts[place] + _MAX_COMPARED)
            book = books[n]
            held = lines.read(self.lines[some][self.keys[some] == keys[place]])
            is_isbn = str(key) in map(isbn13, book.isbns)
            same = _sharing_a_word(book, held) if is_isbn else _of_same_title(book, held)
            if same and n not in found:
                is_agreed = len({subclass_letters(line.call_number) for line in same}) == 1
                best = max(same, key=lambda line: (f" {book.year}" in line.call_number, " " in line.call_number))
                found[n] = Holding(best, is_agreed and (is_isbn or bool(book.authors)))
        return found

    def made_new(self, call_numbers: Sequence[WholeCallNumber]) -> list[str]:
        """Return call numbers, with a digit added to the last Cutter of any that a catalogued book has."""
        written = list(map(str, call_numbers))
        is_held = locate(self.call_numbers, np.array(list(map(short_key_of, written)), np.uint32))[1]
        if taken := np.flatnonzero(is_held).tolist():
            longer = self.made_new([call_numbers[n].with_digit("5") for n in taken])
            for n, call_number in zip(taken, longer, strict=True):
                written[n] = call_number
        return written


def copy_class(prediction: Prediction, line: Line, outline: Outline) -> None:
    """Give a prediction the call number that the catalogue has for the same book."""
    node = nodes_of([line.call_number], outline)[0][0]
    letters = subclass_letters(line.call_number)
    others = [Subclass(other.code, 0.0) for other in prediction.subclasses if other.code != letters]
    prediction.subclasses = [Subclass(letters, 1.0), *others[:4]]
    prediction.path = [PathNode(step.code, step.caption, 1.0) for step in node.path]
    prediction.best = prediction.accepted = node.code
    prediction.evidence = ["the same book is catalogued"]
    prediction.reason = None
    prediction.numbers = []
    prediction.call_number = prediction.call_number_score = prediction.call_number_status = None
    if whole_number(line.call_number):
        precedent = Precedent(line.id, line.title, line.call_number)
        prediction.numbers = [ClassNumber(class_number(line.call_number), 1.0, [precedent])]
        prediction.call_number = line.call_number
        prediction.call_number_score = 1.0
        prediction.call_number_status = "copied"


def _sharing_a_word(book: Book, held: list[Line]) -> list[Line]:
    """Leave out the books whose titles show that an ISBN was mistyped or used twice."""
    words = set(words_of(book.title)) - {"a", "an", "and", "of", "the"}
    return [line for line in held if not words or not words.isdisjoint(words_of(line.title))]


def _of_same_title(book: Book, held: list[Line]) -> list[Line]:
    """Return the books with the same subtitle too; or else the one book, where only one side has a subtitle."""
    words = words_of(book.title)

    def is_same(title: str) -> bool:
        theirs = words_of(title)
        return theirs == (words[: len(theirs)] if title.endswith("…") else words)

    if same := [line for line in held if is_same(line.title)]:
        return same
    if main_title(book.title) != book.title:
        return [line for line in held if main_title(line.title) == line.title and not line.title.endswith("…")]
    return held if len({line.title for line in held}) == 1 else []
