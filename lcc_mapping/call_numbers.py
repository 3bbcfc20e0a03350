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
_CUTTER = re.compile(r"[A-Z]\d+(?:[A-Z]{1,2}\b)?", re.ASCII)
_AFTER_NUMBER = re.compile(
    rf"""(?: [ ](?P<period>\d{{1,4}}[A-Z]{{0,2}}) (?=[ ]?\.?[ ]?[A-Z]\d) )?
        (?P<cutters> (?: [ ]?\.?[ ]? {_CUTTER.pattern} ){{0,3}} )
        (?: ,?[ ](?P<date>(?:1[4-9]|20)\d\d[A-Z]{{0,2}}) \b )?""",
    re.VERBOSE | re.ASCII,
)
_AFTER_CLASS_NUMBER = re.compile(r" |\.[A-Z]")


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


class WholeCallNumber(NamedTuple):
    """All that a book is shelved by, short of its volume and its copy."""

    number: str  # with its letters, such as QK525.5
    cutters: tuple[str, ...] = ()
    date: str = ""
    period: str = ""  # a year or an ordinal that comes before the Cutters, as in JK526 1912 .A3

    def subfields(self) -> tuple[str, str]:
        """Return the two parts that MARC has: the class number, and the last Cutter with the date."""
        number = f"{self.number} {self.period}" if self.period else self.number
        if len(self.cutters) < 2:
            return number, f"{'.' if self.cutters else ''}{' '.join([*self.cutters, self.date])}".rstrip()
        dot = " ." if self.period else "."
        return number + dot + " ".join(self.cutters[:-1]), f"{self.cutters[-1]} {self.date}".rstrip()

    def __str__(self) -> str:
        return " ".join(self.subfields()).rstrip()

    def with_digit(self, digit: str) -> "WholeCallNumber":
        """Return it with a digit added to its last Cutter."""
        return self._replace(cutters=(*self.cutters[:-1], self.cutters[-1] + digit))


def _match(text: str) -> re.Match[str] | None:
    if len(text) > MAX_LENGTH:
        return None
    text = unicodedata.normalize("NFKC", text).replace("\\", " ")
    text = " ".join(text.upper().split()).strip("[]()\"' \ufeff")
    text = text[location.end() :] if (location := _LOCATION.match(text)) else text
    found = _CALL_NUMBER.match(text)
    return found if found and found["letters"] in subclasses() and not _GOVERNMENT.match(text) else None


def _class_of(found: re.Match[str]) -> CallNumber:
    number = round(float(found["number"]), 8) if found["number"] else 0
    # Open Library's sortable form writes a missing number as zero.
    return CallNumber(found["letters"], number, found["cutter"] or "") if number else CallNumber(found["letters"])


def parse(text: str) -> CallNumber | None:
    """Read a call number, or None for shelf numbers, placeholders, other schemes and free text."""
    return _class_of(found) if (found := _match(text)) else None


def parse_whole(text: str) -> WholeCallNumber | None:
    """Read a call number with all its Cutters and its date. It takes the same texts as `parse`."""
    if not (found := _match(text)):
        return None
    subclass, number, _ = _class_of(found)
    if number is None or not (rest := _AFTER_NUMBER.match(found.string, found.end("number"))):
        return WholeCallNumber(subclass)
    cutters = tuple(map(str.capitalize, _CUTTER.findall(rest["cutters"])))
    date = (rest["date"] or "").lower()
    period = (rest["period"] or "").lower()
    return WholeCallNumber(str(CallNumber(subclass, number)), cutters, date, period)


def class_number(call_number: str) -> str:
    """Return "QA76.9" for a call number in either of its normal forms, such as "QA76.9.D3" or "QA76.9 .D3 1998"."""
    return _AFTER_CLASS_NUMBER.split(call_number, 1)[0]


def subclass_letters(call_numbers: str) -> str:
    """Return the letters that a call number in its normal form starts with, or the first of several."""
    return call_numbers[:3].partition(" ")[0].partition(".")[0].rstrip("0123456789-")
