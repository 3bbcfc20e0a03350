"""Numeric ranges of the outline, such as QK474.8-495 or DT469.M21-.M38."""

import re
from typing import NamedTuple

from lcc_mapping.call_numbers import CallNumber

Position = tuple[float, str]  # class number, cutter
_LAST = "~"  # sorts after every cutter

_RANGE = re.compile(
    r"""(?P<letters>[A-Z]{1,3}) (?P<low>\d{1,4}(?:\.\d{1,8})?) (?:\.(?P<first>[A-Z]\d*))?
        (?: - (?: (?P=letters)? (?P<high>\d{1,4}(?:\.\d{1,8})?) )? (?:\.?(?P<last>[A-Z]\d*))? (?<!-) )?""",
    re.VERBOSE | re.ASCII,
)


class Range(NamedTuple):
    subclass: str
    low: Position
    high: Position

    def covers(self, other: "Range") -> bool:
        return self.subclass == other.subclass and self.low <= other.low and other.high <= self.high

    def holds(self, call_number: CallNumber) -> bool:
        subclass, number, cutter = call_number
        return subclass == self.subclass and number is not None and self.low <= (number, cutter) <= self.high

    @property
    def width(self) -> float:
        return self.high[0] - self.low[0]


def plain_code(code: str) -> str:
    """Return a code in full, with a plain hyphen, and without the brackets that mark retired numbers."""
    code = re.sub(r"[()\s]", "", re.sub(r"(?i)\s+to\s+|[\u2010-\u2015\u2212]|--", "-", code)).upper()
    if short := re.fullmatch(r"([A-Z]+)(\d+)(\.\d+)?-(\d*)(\.\d+)?", code):  # QK520-32 and JC328.6-.65
        letters, low, decimals, high, high_decimals = short.groups("")
        if len(high) < len(low) and (high or high_decimals):
            return f"{letters}{low}{decimals}-{low[: len(low) - len(high)]}{high}{high_decimals}"
    return code


def parse_range(code: str) -> Range | None:
    """Read a range within one subclass; None for anything else."""
    found = _RANGE.fullmatch(plain_code(code))
    if not found:
        return None
    low, high = float(found["low"]), float(found["high"] or found["low"])
    last = found["last"] or (not found["high"] and found["first"]) or ""
    if high.is_integer() and not last:
        high += 0.999999999  # a range that ends on 885 takes in 885.2
    span = Range(found["letters"], (low, found["first"] or ""), (high, last + _LAST))
    return span if span.low <= span.high else None
