"""Where listed books stand in the outline, and how many stand under each node."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

from lcc_mapping import Node, Outline, builtin_outline, parse
from lcc_mapping.sorting import first_key, shelf_key
from olclassify.store import Database, listings, state
from olclassify.store.listings import CATALOGUED, PREDICTED, SOURCES, TOTALS, Census, Listing

WITH_TEXT = "with_text"
CENSUS = (CATALOGUED, PREDICTED, WITH_TEXT)


def shelf_outline(db: Database, wanted: Outline, switch: bool = False) -> Outline:
    """Return the outline that the books are listed under.

    Only a run may `switch` it, since all are then listed anew.
    """
    stored = state.SHELF_OUTLINE.get(db)
    if stored == wanted.fingerprint:
        return wanted
    if stored and not switch:
        return _stored_outline(db, stored)
    if stored:
        listings.start_anew(db)
    state.put_together(
        db, state.SHELF_OUTLINE.row(wanted.fingerprint), state.SHELF_TABLES.row([wanted.classes, wanted.ranges])
    )
    return wanted


@lru_cache(maxsize=1)
def _stored_outline(db: Database, _fingerprint: str) -> Outline:
    return Outline(*state.SHELF_TABLES.get(db))


def nodes_of_listing(source: int, classes: str, outline: Outline) -> list[Node]:
    """Return the nodes of a listing's call numbers, or the one node that was predicted or approved."""
    is_code = SOURCES[source] != CATALOGUED and classes in outline
    return [outline[classes]] if is_code else list(dict.fromkeys(filter(None, map(outline.lookup, classes.split()))))


def keys_and_totals(listing: Listing, outline: Outline) -> tuple[list[str], list[str]]:
    """Return a listing's shelf keys, and the names of the totals that it counts towards."""
    _, source, classes, _, census = listing
    nodes = nodes_of_listing(source, classes, outline)
    if SOURCES[source] == CATALOGUED:
        keys = [shelf_key(found) for found in map(parse, classes.split()) if found]
    else:
        keys = list(map(first_key, nodes))
    builtin = nodes_of_listing(source, classes, builtin_outline()) if census != Census.NO else []
    return keys, _totals(tuple(nodes), tuple(builtin), source, census)


@lru_cache(maxsize=50_000)
def _totals(nodes: tuple[Node, ...], builtin: tuple[Node, ...], source: int, census: Census) -> list[str]:
    """Return the names of totals. A work is counted in the built-in outline too, since that one knows the states."""
    codes, builtin_codes = ({step.code for node in own for step in node.path} for own in (nodes, builtin))
    kinds = []
    if census != Census.NO:
        kinds.append(PREDICTED if SOURCES[source] == PREDICTED else CATALOGUED)
    if census == Census.WITH_TEXT:
        kinds.append(WITH_TEXT)
    names = [f"books {SOURCES[source]} {code}" for code in ("", *codes)]
    names += [f"works {kind} {code}" for kind in kinds for code in codes]
    names += [f"built-in {kind} {code}" for kind in kinds for code in builtin_codes]
    return [TOTALS + name.strip() for name in names]


def book_counts(db: Database, codes: Iterable[str]) -> dict[str, Counter[str]]:
    """Return editions by code, and then by the source of their class. The code "" is the whole collection."""
    return _counts(db, "books", SOURCES, codes)


def work_counts(db: Database, codes: Iterable[str], builtin: bool) -> dict[str, Counter[str]]:
    """Return works by code, and then by kind. A predicted class counts only as far as it is accepted."""
    return _counts(db, "built-in" if builtin else "works", CENSUS, codes)


def _counts(db: Database, table: str, kinds: Iterable[str], codes: Iterable[str]) -> dict[str, Counter[str]]:
    found = {code: Counter[str]() for code in codes}
    names = {(code, kind): f"{table} {kind} {code}".strip() for code, kind in product(found, kinds)}
    for (code, kind), total in listings.totals(db, names).items():
        found[code] += {kind: total}
    return found
