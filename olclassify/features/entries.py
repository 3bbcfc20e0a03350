"""The words of a record that a Cutter may be made from."""

import re
from functools import lru_cache
from typing import NamedTuple

from lcc_mapping.cutters import filing_letters
from olclassify.book import Book

_ARTICLES = "the an? l[aeo]s? il gli un[aeo]? eine? der die das el os? as um uma het een".split()
_ARTICLE = re.compile(rf"\W*(?:(?:{'|'.join(_ARTICLES)}) |l['’]|[ae]l-|ha-)?", re.I)
_BODY = re.compile(
    r" (of|on|for|and|the|in|für|&) |[a-z]{5}\. \w|(Society|University|Museum|Library|Association|Institut)"
)
_NOT_OF_A_NAME = re.compile(r"\(.*?\)|,? (Jr|Sr|II|III)\b\.?|,? \d.*|^OL\d+A$")
_CAPITALISED = re.compile(r" (?:[A-ZÀ-Þ][\w.-]* )*([A-ZÀ-Þ][\w-]{2,})")
_LETTERS = 4  # a Cutter is made from no more


class Entries(NamedTuple):
    """Each is in filing letters, and empty if the record has none."""

    surname: str
    earlier_surname: str  # García, of Gabriel García Márquez
    rest_of_surname: str  # where the class number stands for its initial, as PS3563 does for M
    title: str  # without its article
    named_in_title: str  # the person or place that it may be about

    @property
    def main(self) -> str:
        return self.surname or self.title


def entries_of(book: Book) -> Entries:
    surname, earlier = _surnames(book.authors[0]) if book.authors else ("", "")
    article = _ARTICLE.match(book.title)
    named = _CAPITALISED.search(book.title, 0, 200)
    start = article.end() if article else 0
    title = filing_letters(book.title[start : start + 3 * _LETTERS])[:_LETTERS]
    return Entries(
        surname[:_LETTERS], earlier, surname[1:], title, filing_letters(named[1])[:_LETTERS] if named else ""
    )


@lru_cache(maxsize=10_000)
def _surnames(name: str) -> tuple[str, str]:
    """Return the part of a name that it is filed by, and the part before that if it may be a surname too."""
    name = _NOT_OF_A_NAME.sub("", name[:200])
    words = name.split()
    if "," in name or len(words) < 2 or _BODY.search(name):
        return filing_letters(name)[: _LETTERS + 1], ""
    earlier = words[-2] if len(words) > 2 and not words[-2].endswith(".") else ""
    return filing_letters(words[-1])[: _LETTERS + 1], filing_letters(earlier)[:_LETTERS]
