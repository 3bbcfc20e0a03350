"""A book as a model sees it."""

import math
from collections.abc import Iterable
from typing import Any

from msgspec import Struct

LIST_FIELDS = "authors subjects dewey classes publishers series isbns other_titles languages genres".split()


def _given(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value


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
        """Take fields as a data frame holds them: None or NaN for a missing one, and a single value for a list."""
        self.title, self.description = str(_given(self.title) or ""), str(_given(self.description) or "")
        self.text, self.contents = _given(self.text), str(_given(self.contents) or "")
        self.year = int(year) if (year := _given(self.year)) else None
        for name in LIST_FIELDS:
            if type(value := getattr(self, name)) is not list:
                values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
                setattr(self, name, [str(one) for one in values if _given(one)])
        if isinstance(self.text, str) and not self.text.strip() and (self.title or self.subjects or self.dewey):
            self.text = None

    @property
    def is_foreign(self) -> bool:
        return bool(self.languages) and "eng" not in self.languages


class Example(Book, gc=False, omit_defaults=True):
    """A book to learn from. Its `classes` and `subjects` are the labels."""

    id: str = ""  # shown where it is a precedent, such as /books/OL1M
    groups: list[str] = []  # books that share one are never on both sides in cross-validation
    text_key: str | None = None  # in place of `text`, where texts are too many to hold and are loaded by key
