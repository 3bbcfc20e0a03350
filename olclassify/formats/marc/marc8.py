"""MARC-8, the older encoding of MARC, in which an accent comes before its letter."""

import html
import re
import unicodedata

from pymarc import marc8_to_unicode
from pymarc.marc8_mapping import CODESETS

_ANSEL = {chr(point): byte for byte, (point, _) in CODESETS[0x45].items()}
_ANSEL |= {"\ufe20": 0xEB, "\ufe21": 0xEC, "\ufe22": 0xFA, "\ufe23": 0xFB}  # the halves of marks over two letters
_HALVES = {"\u0361": ("\ufe20", "\ufe21"), "\u0360": ("\ufe22", "\ufe23")}
_HORNED = {"o": "ơ", "O": "Ơ", "u": "ư", "U": "Ư"}  # letters of their own, which Unicode takes apart
_MARKS = "[\u0300-\u036f\ufe20-\ufe2f]"


def decode(value: bytes) -> str:
    return with_references_read(marc8_to_unicode(value, hide_utf8_warnings=True))


def with_references_read(text: str) -> str:
    return re.sub(r"&#x[0-9A-Fa-f]{4,6};", lambda found: html.unescape(found[0]), text)


def encode(text: str) -> bytes:
    """Encode Latin text. Anything else becomes a character reference."""
    text = unicodedata.normalize("NFD", text)
    text = re.sub("([oOuU])\u031b", lambda found: _HORNED[found[1]], text)
    for mark, (left, right) in _HALVES.items():
        text = re.sub(f"{mark}({_MARKS}*.)", rf"{left}\1{right}", text)
    encoded = b""
    for letter, marks in re.findall(f"(?s)(.)({_MARKS}*)", text):
        known = [mark for mark in marks if mark in _ANSEL]
        encoded += b"".join(map(_byte_of, [*known, letter, *(mark for mark in marks if mark not in known)]))
    return encoded


def _byte_of(letter: str) -> bytes:
    if letter.isascii():
        return letter.encode()
    return bytes([_ANSEL[letter]]) if letter in _ANSEL else b"&#x%04X;" % ord(letter)
