"""The values in one cell of a record, as catalogues, spreadsheets and data frames write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from numbers import Real

from olclassify.analysis.identifiers import isbns_in

MAX_VALUES = 100  # that are read of one field
MAX_CHARACTERS = 2_000  # and of one value

_BETWEEN_VALUES = re.compile(r"[;|\n~]")
_ALSO_BETWEEN = {"authors": re.compile(" & "), "languages": re.compile(",")}
_MARC_FIELD = re.compile(r"[\\\d #]{0,2}\$a")  # as MarcEdit exports a whole one
_SUBFIELD = re.compile(r"\$([a-z0-9])([^$]*)")
_RESPONSIBILITY = re.compile(r" /(?: *$| .*\.$| (?:by|edited|von|par) .*)")
# A Dewey library's shelf mark, such as "R 587.3 SMI" or "R 587.3 S642f". An LC Cutter has digits, and no more.
_DEWEY_MARK = re.compile(
    r"""(?: [A-Za-z]{1,4}\.?[ ] (?= \S+[ ] (?:[^\W\d]{2,}\b | [A-Z]\d{3}[a-z]) ) )?
        ( \d{3}\.\d+ | (?:\d{3}|92) (?=[ ][^\W\d]) ) (?:[ ].*)?""",
    re.VERBOSE,
)


def text_in(value: object) -> str:
    """Return a value as text on one line. What a data frame has for a missing one gives none."""
    if isinstance(value, dict):  # as Open Library has an author, a description or a chapter
        value = value.get("title") or value.get("name") or value.get("value") or _language_key(value)
    if is_missing(value):
        return ""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    text = " ".join(str(value)[:MAX_CHARACTERS].split())
    if "$" in text and _MARC_FIELD.match(text):
        parts = ((" -- " if code in "vxyz" else " ") + own for code, own in _SUBFIELD.findall(text) if code.isalpha())
        text = "".join(parts).strip()
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def _language_key(reference: Mapping[str, object]) -> object:
    return key if "/languages/" in (key := str(reference.get("key"))) else None


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return False
    return (
        value is None
        or type(value).__name__ in ("NAType", "NaTType")
        or (isinstance(value, Real) and math.isnan(value))
    )


def values_in(value: object, field: str) -> list[str]:
    """Return the items of a list, or those of a text that has a semicolon, a bar, a tilde or a line between them."""
    items: Iterable[object] = [value]
    if isinstance(value, str):
        items = _BETWEEN_VALUES.split(value, MAX_VALUES)
        if other := _ALSO_BETWEEN.get(field):
            items = [part for item in items for part in other.split(str(item))]
    elif isinstance(value, Iterable) and not isinstance(value, dict):
        items = value
    texts = [text for text in map(text_in, items) if text][:MAX_VALUES]
    if field == "isbns":
        return [isbn for text in texts for isbn in isbns_in(text)]
    if field == "subjects":
        return [text.replace(" > ", " -- ") for text in texts]
    return texts


def title_proper(title: str) -> str:
    """Return a title without the catalogue's closing marks, or the statement of who wrote it."""
    return (_RESPONSIBILITY.sub("", title) if " /" in title else title).rstrip(" :;=")


@lru_cache(maxsize=4_096)
def dewey_as_typed(dewey: str) -> str:
    """Undo what a spreadsheet does to a Dewey number that it takes for a quantity: 5,133 was 005.133."""
    found = re.fullmatch(r"(\d{1,3})[.,](\d+)", dewey)
    return f"{found[1]:0>3}.{found[2]}" if found else dewey


def dewey_in_shelf_mark(mark: str) -> str | None:
    """Return the Dewey number in a call number that cannot be the Library of Congress's."""
    return found[1] if (found := _DEWEY_MARK.fullmatch(mark)) else None


def may_be_dewey(mark: str) -> str | None:
    """Return the number in a mark such as "J 599.8", which only the marks beside it can tell from an LC class."""
    return found[1] if (found := re.fullmatch(r"[A-Za-z]{1,4}\.? (\d{3}(?:\.\d+)?|92)(?: [^.].*)?", mark)) else None
