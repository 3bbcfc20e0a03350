"""Call numbers as people and catalogues write them."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple

from lcc_mapping.builtin import captions

MAX_LENGTH = 200

_LOCATION = re.compile(
    r"(?:(?:OVERSIZED?|OVSZ|FOLIO|QUARTO|REFERENCE|REF|ATLAS|RARE|JUVENILE|JUV|RESERVE|STACKS|\+)\.? )+"
)
# A United States government document has a colon, or a second number after a slash: D 101.11:9-1005, C 13.44/3-2.
# So has a map, G3804.N4:2C4, but only after a cutter.
_GOVERNMENT = re.compile(r"[A-Z]+ ?\d+\.(?:\d+[A-Z]?(?: ?:|/[\dA-Z])|[A-Z]{1,3} \d+(?:/\d+)* ?:)")
_CALL_NUMBER = re.compile(
    r"""(?P<letters>[A-Z]{1,3})
        (?: \.? $ | [ ]?\.[A-Z]\d                             # bare subclass letters
          | [ -]{0,2} \(? (?P<number>\d{1,4} (?:\.\d+)?) (?!\d|/\d)
            (?: [ ]?\.?[ ]? (?P<cutter>[A-Z]\d+) )?
        )""",
    re.VERBOSE | re.ASCII,
)


class CallNumber(NamedTuple):
    """The part of a call number that says what a book is about."""

    subclass: str
    number: float | None = None
    cutter: str = ""

    def __str__(self) -> str:
        if self.number is None:
            return self.subclass
        number = f"{self.number:.8f}".rstrip("0").rstrip(".")
        return f"{self.subclass}{number}.{self.cutter}" if self.cutter else f"{self.subclass}{number}"


@cache
def subclasses() -> frozenset[str]:
    """Return the letters that a call number can start with. A alone is a class, never a shelf mark."""
    return frozenset(code.rstrip("0123456789-") for code in captions("classes")) - {"A"}


def parse(text: str) -> CallNumber | None:
    """Read a call number, or None for shelf numbers, placeholders, other schemes and free text."""
    if len(text) > MAX_LENGTH:
        return None
    text = unicodedata.normalize("NFKC", text).replace("\\", " ")
    text = " ".join(text.upper().split()).strip("[]()\"' \ufeff")
    text = text[location.end() :] if (location := _LOCATION.match(text)) else text
    found = _CALL_NUMBER.match(text)
    if not found or found["letters"] not in subclasses() or _GOVERNMENT.match(text):
        return None
    number = round(float(found["number"]), 8) if found["number"] else 0
    # Open Library's sortable form writes a missing number as zero.
    return CallNumber(found["letters"], number, found["cutter"] or "") if number else CallNumber(found["letters"])


def subclass_letters(call_numbers: str) -> str:
    """Return the letters that a call number in its normal form starts with, or the first of several."""
    return call_numbers[:3].partition(" ")[0].partition(".")[0].rstrip("0123456789-")
