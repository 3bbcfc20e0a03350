"""A book as a model sees it."""

from typing import Any

from msgspec import Struct

from olclassify.analysis import cells
from olclassify.analysis.identifiers import language_codes, year_in

LIST_FIELDS = "authors subjects dewey classes publishers series isbns other_titles languages genres".split()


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
    genres: list[str] = []  # its forms and genres, such as "Fiction" or "Love poetry"
    keywords: list[str] = []  # the most telling words of its text; a model fills them in

    def __post_init__(self) -> None:
        """Read fields as a table or a data frame holds them. Every way into the model passes here."""
        for name in ("title", "description", "contents"):
            if type(value := getattr(self, name)) is not str:
                setattr(self, name, cells.text_in(value))
        self.title = cells.title_proper(self.title)
        if self.year is not None and type(self.year) is not int:
            self.year = year_in(cells.text_in(self.year))
        for name in LIST_FIELDS:
            value = getattr(self, name)
            if type(value) is not list or (value and set(map(type, value)) != {str}):
                setattr(self, name, cells.values_in(value, name))
        if self.languages:
            self.languages = [code for name in self.languages for code in language_codes(name[:40])]
        if self.dewey:
            self.dewey = list(map(cells.dewey_as_typed, self.dewey))
        if any(map(cells.dewey_in_shelf_mark, self.classes)):
            self.dewey = [*self.dewey, *filter(None, map(cells.dewey_in_shelf_mark, self.classes))]
            self.classes = [mark for mark in self.classes if not cells.dewey_in_shelf_mark(mark)]
        if self.text is not None:
            is_blank = isinstance(self.text, str) and not self.text.strip()
            if (is_blank and (self.title or self.subjects or self.dewey)) or cells.is_missing(self.text):
                self.text = None

    @property
    def is_foreign(self) -> bool:
        return bool(self.languages) and "eng" not in self.languages


class Example(Book, gc=False, omit_defaults=True):
    """A book to learn from. Its `classes` and `subjects` are the labels."""

    id: str = ""  # shown where it is a precedent, such as /books/OL1M
    groups: list[str] = []  # books that share one are never on both sides in cross-validation
    text_key: str | None = None  # in place of `text`, where texts are too many to hold and are loaded by key
    text_language: str = ""  # of the text with that key
    marc_headings: list[str] = []  # its Library of Congress headings with their tags and subfields, packed
