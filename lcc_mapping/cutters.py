"""Cutters by the Library of Congress's table, which is sheet G 63 of its Classification and Shelflisting Manual."""

import re
import unicodedata
from bisect import bisect_right
from functools import lru_cache

# Each row gives the first letters of the runs that share a digit, and then those digits.
_AFTER_VOWEL = (["a", "d", "l", "n", "p", "r", "s", "u"], "23456789")
_AFTER_S = (["a", "ch", "e", "h", "m", "t", "u", "w"], "23456789")
_AFTER_QU = (["a", "e", "i", "o", "r", "t", "y"], "3456789")
_AFTER_CONSONANT = (["a", "e", "i", "o", "r", "u", "y"], "3456789")
_EXPANSION = (["a", "e", "i", "m", "p", "t", "w"], "3456789")
_CRITICISM = (["a", "f", "l", "q", "v"], "56789")  # Z5 to Z999 hold the books about a literary author
_UNDECOMPOSED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "æ": "ae", "œ": "oe", "þ": "th", "ı": "i"})


def filing_letters(words: str) -> str:
    """Return the letters and digits that a name or a title is filed by, in lower case and with no accents."""
    if not words.isascii():
        words = unicodedata.normalize("NFKD", words.casefold().translate(_UNDECOMPOSED))
    return re.sub(r"[^a-z0-9]+", "", words.lower())


def _digit(row: tuple[list[str], str], letters: str) -> str:
    starts, digits = row
    return digits[max(bisect_right(starts, letters) - 1, 0)] if letters else ""


@lru_cache(maxsize=50_000)
def cutter_for(letters: str) -> str:
    """Return a Cutter of two digits for some filing letters: C36 for "campbell"."""
    first, rest = letters[0], letters[1:]
    if first.isdigit():  # numerals come before every letter, in A12 to A19
        return f"A1{max(first, '2')}"
    if first == "q" and not rest.startswith("u"):
        return f"Q2{_digit(_EXPANSION, rest)}"
    if first == "q":
        row = _AFTER_QU
        rest = rest[1:]
    else:
        row = _AFTER_VOWEL if first in "aeiou" else _AFTER_S if first == "s" else _AFTER_CONSONANT
    following = rest[2:] if first == "s" and rest.startswith("ch") else rest[1:]
    return first.upper() + _digit(row, rest or "a") + _digit(_EXPANSION, following)


def cutter_for_criticism(letters: str) -> str:
    """Return the second Cutter of a book about a literary author, from the filing letters of its own author."""
    return "Z" + _digit(_CRITICISM, letters) + _digit(_EXPANSION, letters[1:])
