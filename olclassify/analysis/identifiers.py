"""Dewey numbers, ISBNs, people's names, languages and dates, as catalogues really write them."""

import re
import unicodedata
from functools import lru_cache
from itertools import accumulate

_DEWEY = re.compile(r"(?:[A-Za-z]{1,3}\W?)?(\d{3})(?: ?\.(\d+))?(?!\d)")
_ISBN = re.compile(r"(?<!\d)(?:97[89]\d{10}|\d{9}[\dXx])(?!\d)", re.ASCII)
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_BETWEEN_ISBNS = re.compile(r"[\s;,|/]+")
_YEAR = re.compile(r"(?<!\d)(?:1[4-9]|20)\d\d(?!\d)", re.ASCII)
_LANGUAGES = {  # any other name starts with its code
    **{"en": "eng", "de": "ger", "deu": "ger", "deutsch": "ger", "fr": "fre", "fra": "fre", "es": "spa", "it": "ita"},
    **{"nl": "dut", "nld": "dut", "pt": "por", "fi": "fin", "sv": "swe", "da": "dan", "ru": "rus", "hu": "hun"},
    **{"japanese": "jpn", "romanian": "rum", "serbian": "srp"},
}
_SEGMENTS = re.compile(r"[/'’′*]")  # they mark where a small library may cut the number short
_NO_NUMBER = {"fic": "Fic", "f": "Fic", "e": "E", "b": "B", "92": "B"}  # fiction, easy reading and biography


@lru_cache(maxsize=100_000)
def dewey_number(text: str) -> str | None:
    """Return the number in "820.9/9287/0966", "C813/.54" or "823.914 20"; or Fic, E or B; or None."""
    text = _SEGMENTS.sub("", text).strip("[]() ")
    if found := _DEWEY.match(text):
        return f"{found[1]}.{found[2]}" if found[2] else found[1]
    return _NO_NUMBER.get(re.split(r"[\s.\]]", text.lower())[0])


def isbn13(text: str) -> str | None:
    """Return the ISBN in a text in 13 digits, also if it is written in 10; None if its check digit is wrong."""
    if not (found := _ISBN.search(text.replace("-", "").replace(" ", "", 4 * text[:5].count(" ")))):
        return None
    digits = [10 if digit in "xX" else int(digit) for digit in found[0]]
    if len(digits) == 13:
        return None if (sum(digits) + 2 * sum(digits[1::2])) % 10 else found[0]
    if sum(accumulate(digits)) % 11:
        return None
    return f"978{found[0][:9]}{-(38 + sum(digits[:9]) + 2 * sum(digits[:9:2])) % 10}"


def isbns_in(cell: str) -> list[str]:
    """Return every ISBN in a cell of a table, in 13 digits. A spreadsheet may have dropped the zeros before one."""
    cell = _DASHES.sub("-", cell).strip("=\"' \t\xa0").removesuffix(".0")
    if cell.isdecimal() and 7 <= len(cell) < 10:
        cell = cell.zfill(10)
    found = [isbn for isbn in map(isbn13, _BETWEEN_ISBNS.split(cell)) if isbn]
    return list(dict.fromkeys(found or filter(None, [isbn13(cell)])))


def name_key(name: str) -> str:
    """Return a key that "Darwin, Charles, 1809-1882" and "Charles Darwin" share."""
    plain = unicodedata.normalize("NFKD", re.sub(r"\(.*?\)|\b\d{4}\b", " ", name).casefold())
    return " ".join(sorted(re.findall(r"\w+", "".join(c for c in plain if not unicodedata.combining(c)))))


@lru_cache(maxsize=4_096)
def language_codes(name: str) -> tuple[str, ...]:
    """Return the MARC codes in "/languages/eng", "English", "en-US" or "engfre"."""
    name = re.split(r"[-_]", name.rpartition("/")[2].lower().strip(". \t\n"))[0]
    if not name.isalpha():
        return ()
    if len(name) in (6, 9) and "eng" in (name[:3], name[3:6], name[6:]):  # codes run together
        return tuple(re.findall("...", name))
    return (_LANGUAGES.get(name, name[:3]),)


@lru_cache(maxsize=4_096)
def year_in(date: str) -> int | None:
    found = _YEAR.search(date)
    return int(found[0]) if found else None
