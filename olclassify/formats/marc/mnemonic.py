"""MarcEdit's text form of MARC, .mrk."""

import re
import unicodedata
from collections.abc import Iterator
from html.entities import html5

from olclassify.formats.marc import marc8
from olclassify.formats.marc.files import MarcFile, Source
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import MAX_RECORD_BYTES, Item
from olclassify.formats.text_files import lines_of, open_text

_FIELD = re.compile(r"\ufeff?=(\w{3})  ?(.*)", re.S)
_LEADER = ("LDR", "000")
# The names of MARCMaker that are not also those of HTML. Such an accent comes before its letter.
_ACCENTS = {
    **{"acute": "\u0301", "grave": "\u0300", "circ": "\u0302", "tilde": "\u0303", "macr": "\u0304", "breve": "\u0306"},
    **{"dot": "\u0307", "uml": "\u0308", "caron": "\u030c", "ring": "\u030a", "cedil": "\u0327", "ogon": "\u0328"},
    **{"dblac": "\u030b", "dotb": "\u0323", "commab": "\u0326", "llig": "\ufe20", "rlig": "\ufe21", "under": "\u0332"},
}
_LETTERS = {"Ostrok": "Ø", "ostrok": "ø", "Ohorn": "Ơ", "ohorn": "ơ", "Uhorn": "Ư", "uhorn": "ư", "softsign": "ʹ"}
_ACCENTED = re.compile(rf"((?:\{{(?:{'|'.join(_ACCENTS)})\}})+)(\{{\w+\}}|.)")


class Mnemonic(MarcFile):
    def items(self) -> Iterator[Item]:
        text = open_text(self.file, self.name)
        number = 0
        self._encoding = text.encoding
        for lines in self._groups(lines_of(text, self.name)):
            if not any(map(_FIELD.match, lines)):
                yield Item(Source(lines))
            else:
                number += 1
                yield self.item_of(lines, _record_of(lines), f"record {number}")

    def _groups(self, lines: Iterator[str]) -> Iterator[list[str]]:
        """Yield the lines of each record, with the blank ones after it."""
        group: list[str] = []
        size = 0
        for number, line in enumerate(lines, 1):
            if group and line.startswith("=") and (line[1:4] in _LEADER or not group[-1].strip()):
                yield group
                group = []
                size = 0
            group.append(line)
            size += len(line)
            if size > MAX_RECORD_BYTES:
                raise self.too_big(f"line {number}")
        yield group

    def with_fields(self, raw: list[str], record: Record, added: list[tuple[int, Field]]) -> bytes:
        lines = list(raw)
        if added:
            ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
            starts = [n for n, line in enumerate(lines) if (found := _FIELD.match(line)) and found[1] not in _LEADER]
            end = max(n for n, line in enumerate(lines) if line.strip()) + 1
            is_unicode = self._encoding.startswith("utf") and record.leader[9:10] == "a"
            for place, field in reversed(added):
                at = [*starts, end][place]
                new = _line_of(field, is_unicode)
                lines.insert(at, new + ending if raw[at - 1].endswith(("\n", "\r")) or not at else ending + new)
        return "".join(lines).encode(self._encoding, "surrogateescape")


def _record_of(lines: list[str]) -> Record:
    texts: list[list[str]] = []  # each field's tag, and its text
    for line in lines:
        if found := _FIELD.match(line):
            texts.append([found[1], found[2].rstrip("\r\n")])
        elif texts and line.strip() and not line.startswith("#"):
            texts[-1].append(line.rstrip("\r\n"))
    leader = ""
    fields = []
    for tag, *parts in texts:
        start, *subfields = " ".join(parts).split("$")
        start = start.replace("\\", " ")
        if tag in _LEADER:
            leader = start
        else:
            fields.append(Field(tag, start[:2], [(own[0], _spelled_out(own[1:])) for own in subfields if own], start))
    return Record(leader, fields)


def _spelled_out(value: str) -> str:
    """Return a value with letters in place of mnemonics such as {aelig}."""

    def accented(found: re.Match[str]) -> str:
        return found[2] + "".join(_ACCENTS[name] for name in re.findall(r"\w+", found[1]))

    def letter(found: re.Match[str]) -> str:
        return _LETTERS.get(found[1]) or html5.get(f"{found[1]};", "")

    if "{" not in value and "&#" not in value:
        return value
    spelled = re.sub(r"\{(\w+)\}", letter, _ACCENTED.sub(accented, value))
    return unicodedata.normalize("NFC", marc8.with_references_read(spelled))


def _line_of(field: Field, is_unicode: bool) -> str:
    names = str.maketrans({"$": "{dollar}", "{": "{lcub}", "}": "{rcub}"})
    subfields = "".join(f"${code}{value.translate(names)}" for code, value in field.subfields)
    line = f"={field.tag}  " + field.indicators.replace(" ", "\\") + subfields
    return line if is_unicode else "".join(c if c.isascii() else f"&#x{ord(c):04X};" for c in line)
