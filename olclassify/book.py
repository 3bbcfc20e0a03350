"""A book as a model sees it."""

from typing import Any

from msgspec import Struct


class Book(Struct, gc=False, omit_defaults=True):
    """All that is known of one book. Any field may be missing."""

    title: str = ""  # with its subtitle
    text: Any = None  # the full text: a string, or an analysed Document
    description: str = ""
    authors: list[str] = []  # names
    year: int | None = None
    languages: list[str] = []  # MARC codes, such as "eng"
    subjects: list[str] = []  # in the record's order; "place:", "person:" or "time:" may come before one
    classes: list[str] = []  # call numbers that it is known to have, which are evidence for its subjects
    dewey: list[str] = []
    contents: str = ""
    other_titles: list[str] = []
    series: list[str] = []
    publishers: list[str] = []
    isbns: list[str] = []

    @property
    def is_foreign(self) -> bool:
        return bool(self.languages) and "eng" not in self.languages


class Example(Book, gc=False, omit_defaults=True):
    """A book to learn from. Its `classes` and `subjects` are the labels."""

    id: str = ""  # shown where it is a precedent, such as /books/OL1M
    groups: list[str] = []  # books that share one are kept apart in cross-validation; by default, its authors
    text_key: str | None = None  # in place of `text`, where texts are too many to hold and are loaded by key
