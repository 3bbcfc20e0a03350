"""Find stored books: by key or ISBN, by the words of a title or a name, and by shelf."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lcc_mapping import CallNumber, Node, Outline, parse
from lcc_mapping.sorting import key_range, shelf_key
from olclassify.analysis.identifiers import isbn13
from olclassify.analysis.search_words import query_words
from olclassify.errors import InputError, NotFound
from olclassify.listing.relisting import author_word, isbn_word
from olclassify.records import parse_key
from olclassify.store import Database, catalogue, listings, search


class Found(NamedTuple):
    editions: list[int]  # the best first
    is_complete: bool  # or there are more


def edition_of(db: Database, name: str) -> int:
    """Return the edition that a key, a work's key or an ISBN names. Of several, one with a scan comes first."""
    if re.search(r"OL\d+W", name, re.I):
        editions = sorted(catalogue.editions_of(db, [parse_key(name, "W")]), key=lambda e: (not e.title, not e.scan))
        found = [edition.id for edition in editions]
    elif re.fullmatch(r"(?i)(isbn:?)?[\d xX-]{9,20}", name.strip()):
        if not (isbn := isbn13(name.strip().upper().removeprefix("ISBN").lstrip(": "))):
            raise InputError(f"'{name}' is no ISBN: its length or its check digit is wrong")
        found = [hit.edition for hit in search.find(db, [isbn_word(isbn)], limit=1)]
    else:
        return parse_key(name)
    if not found:
        raise NotFound(f"{name[:80]} is not among the stored books")
    return found[0]


def by_words(db: Database, query: str, with_text: bool = False) -> Found:
    """Return the books whose title and authors have a word that begins with each word of the query.

    Whole words come before beginnings, a title that starts with the words before one that only has them, a title
    before an author, and a short title before a long one.
    """
    if isbn := isbn13(query.strip()):
        return Found([hit.edition for hit in search.find(db, [isbn_word(isbn)], with_text=with_text)], True)
    words = query_words(query)

    def order(hit: search.Hit) -> tuple[bool, bool, int]:
        title = hit.words[: hit.words.index(search.END_OF_TITLE)]
        return title != words, title[: len(words)] != words, -len(set(words).intersection(title))

    hits = sorted(search.find(db, words, with_text=with_text), key=order)
    if len(hits) < search.MAX_HITS:
        hits += search.find(db, words, as_prefixes=True, with_text=with_text)
    editions = list(dict.fromkeys(hit.edition for hit in hits))
    return Found(editions[: search.MAX_HITS], len(editions) < search.MAX_HITS)


def by_author(db: Database, author: int) -> list[int]:
    return [hit.edition for hit in search.find(db, [author_word(author)])]


def call_number_on(node: Node, typed: str) -> CallNumber:
    """Read a call number that was typed at a shelf, where its letters may be left out."""
    if call_number := parse(typed) or parse(f"{node.subclass}{typed}"):
        return call_number
    raise InputError(f"'{typed[:40]}' is no call number; try one such as {node.subclass or 'QK'}500")


def on_shelf(
    db: Database, node: Node, outline: Outline, sources: Sequence[str], start: str, limit: int, after: str = ""
) -> dict[int, str]:
    """Return the first books under a node in call-number order, each with its place.

    They start at the call number `start`, or `after` a place that an earlier call gave.
    """
    first, last = key_range(node, outline)
    edition, _, key = after.partition("_")
    if after:
        first = max(first, key)
    elif start:
        first = max(first, shelf_key(call_number_on(node, start)).removesuffix("+"))
    places: dict[int, str] = {}
    for own_key, id in listings.on_shelf(db, first, last, sources, limit, after=int(edition or 0)):
        places.setdefault(id, f"{id}_{own_key}")
    return places
