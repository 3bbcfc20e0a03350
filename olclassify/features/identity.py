"""Keys by which copies of one book, and books by one author, are known."""

import hashlib
import re
import unicodedata

from olclassify.analysis.identifiers import name_key
from olclassify.book import Book

_LONG_TITLE = 5  # words, from which on a title is a copy's even under another author
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_WORD = re.compile(r"\w+")
_SUBTITLE = re.compile(r"[:;(\[]")


def key_of(text: str) -> int:
    """Return a stable hash of 64 bits."""
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest())


def short_key_of(text: str) -> int:
    """Return a stable hash of 32 bits."""
    return key_of(text) >> 32


def words_of(text: str) -> list[str]:
    folded = text.lower() if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return _WORD.findall(folded)


def main_title(title: str) -> str:
    """Return a title without its subtitle."""
    return _SUBTITLE.split(title, 1)[0]


def title_key(book: Book) -> int:
    """Return a key of the title without its subtitle, or 0 for a book with none."""
    words = words_of(main_title(book.title))
    return short_key_of(" ".join(words)) if words else 0


def author_key(book: Book) -> int:
    """Return a key of the first author, or 0 for a book with none."""
    return short_key_of(name_key(book.authors[0])) if book.authors else 0


def copy_key(book: Book) -> int:
    """Return a key that unmerged copies of one work are likely to share, or 0 for a book with no title."""
    words = words_of(book.title)
    author = name_key(book.authors[0]) if book.authors and len(words) < _LONG_TITLE else ""
    return key_of(f"{' '.join(words)}/{author}") if words else 0
