"""MARC files: binary, MARCXML and MarcEdit's text form. Fields are only ever inserted, so the rest stays as it was."""

import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, groupby
from typing import IO, Any

from lxml import etree
from pymarc import Field, Indicators, MARCMakerReader, RawField, Record, Subfield, marc8_to_unicode
from pymarc.exceptions import PymarcException
from pymarc.marc8_mapping import CODESETS

from olclassify.errors import InputError, TooBig
from olclassify.formats.marc_fields import added_fields, book_in, our_links
from olclassify.formats.record_file import MAX_RECORD_BYTES, Answered, Item, RecordFile
from olclassify.formats.text_files import open_text
from olclassify.prediction import Prediction

_END_OF_RECORD, _MAX_LENGTH = b"\x1d", 99_999
_NAMESPACE = "http://www.loc.gov/MARC21/slim"
_ANSEL = {chr(point): byte for byte, (point, _) in CODESETS[0x45].items()}


def _additions(
    item: Item, record: Record, said: Prediction | None, best_guess: bool, decode: Callable[[Any], str] = str
) -> list[Field]:
    """Return the fields to add, which are none if an earlier pass has added its own."""
    if not said or not item.book or our_links(record, decode):
        return []
    links = [decode(link) for field in record.fields if not field.control_field for link in field.get_subfields("8")]
    return added_fields(item.book, said, best_guess, links)


def _place(tags: list[str], tag: str) -> int:
    """Return where a field goes: after the last one whose tag is no higher, short of any local block at the end."""
    return next((n for n, other in enumerate(tags) if other.isdigit() and tag < other), len(tags))


class Binary(RecordFile):
    def _chunks(self) -> Iterator[bytes]:
        """Split at the terminators, and not by the stated lengths, so that a bad record takes no other with it."""
        rest = b""
        for block in iter(partial(self.file.read, 1 << 20), b""):
            *whole, rest = (rest + block).split(_END_OF_RECORD)
            yield from (chunk + _END_OF_RECORD for chunk in whole)
            if len(rest) > MAX_RECORD_BYTES:
                raise TooBig(f"{self.name} has a record of more than {MAX_RECORD_BYTES // 10**6} MB")
        yield rest

    def items(self) -> Iterator[Item]:
        for number, chunk in enumerate(self._chunks(), 1):
            data = chunk.lstrip()  # some systems put a line break between records
            yield Item((chunk[: len(chunk) - len(data)], None))
            try:
                if data.strip(b"\x1a\0"):
                    _fields_of(data)
                    with warnings.catch_warnings(action="ignore"):
                        record = Record(data, to_unicode=False)
                    yield Item((data, record), f"record {number}", book_in(record, _decoder(record)))
                else:
                    yield Item((data, None))
            except (PymarcException, ValueError, IndexError) as error:
                yield Item((data, None), f"record {number}", problem=f"it is damaged ({error})")

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        for item, said in answered:
            data, record = item.raw
            added = _additions(item, record, said, best_guess, _decoder(record)) if record else []
            output.write(_with_fields(data, added) if added else data)


def _decoder(record: Record) -> Callable[[Any], str]:
    def decode(value: bytes | str) -> str:
        if isinstance(value, str):
            return value
        is_marc8 = record.leader[9] != "a" and not (value.isascii() and b"\x1b" not in value)
        return marc8_to_unicode(value, hide_utf8_warnings=True) if is_marc8 else value.decode(errors="replace")

    return decode


def _to_marc8(text: str) -> bytes:
    """Encode Latin text, in which an accent comes before its letter. Anything else becomes a character reference."""
    letters = re.sub(r"(.)([\u0300-\u036f]+)", r"\2\1", unicodedata.normalize("NFD", text))
    return b"".join(
        c.encode() if c.isascii() else bytes([_ANSEL[c]]) if c in _ANSEL else b"&#x%04X;" % ord(c) for c in letters
    )


def _fields_of(data: bytes) -> list[tuple[str, bytes]]:
    """Return each field's tag and bytes. Raises ValueError unless they account for the whole record."""
    base = int(data[12:17])
    entries = (data[at : at + 12] for at in range(24, base - 1, 12))
    fields = [(entry[:3].decode(), data[base + int(entry[7:]) :][: int(entry[3:7])]) for entry in entries]
    if base + sum(len(own) for _, own in fields) + 1 != len(data) or any(own[-1:] != b"\x1e" for _, own in fields):
        raise ValueError("its fields are not where its directory says")
    return fields


def _with_fields(data: bytes, added: list[Field]) -> bytes:
    """Return a record with more fields, and every old one byte for byte; or as it was, if it would grow too long."""
    fields, encode = _fields_of(data), str.encode if data[9:10] == b"a" else _to_marc8
    for field in added:
        raw: Any = [Subfield(code, encode(value)) for code, value in field.subfields]  # type: ignore[arg-type]
        fields.insert(
            _place([tag for tag, _ in fields], field.tag),
            (field.tag, RawField(field.tag, field.indicators, raw).as_marc()),
        )
    directory, body = b"", b""
    for tag, own in fields:
        directory, body = directory + b"%s%04d%05d" % (tag.encode(), len(own), len(body)), body + own
    length = 24 + len(directory) + len(body) + 2
    leader = b"%05d%s%05d%s" % (length, data[5:12], 24 + len(directory) + 1, data[17:24])
    return leader + directory + b"\x1e" + body + _END_OF_RECORD if length <= _MAX_LENGTH else data


class Xml(RecordFile):
    def items(self) -> Iterator[Item]:
        try:
            parser = etree.iterparse(
                self.file, tag=(f"{{{_NAMESPACE}}}record", "record"), resolve_entities=False, load_dtd=False
            )
            for number, (_, element) in enumerate(parser, 1):
                record = Record()
                for child in element.iterchildren("{*}controlfield", "{*}datafield"):
                    subfields = [
                        Subfield(own.get("code") or " ", own.text or "") for own in child.iterchildren("{*}subfield")
                    ]
                    record.add_field(Field(child.get("tag", "999"), Indicators(" ", " "), subfields, child.text))
                if (parent := element.getparent()) is not None:
                    parent.remove(element)  # or the whole file would gather in memory
                yield Item((element, record), f"record {number}", book_in(record))
        except etree.XMLSyntaxError as error:
            raise InputError(f"{self.name} is not well-formed XML: {error.msg}") from error

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        output.write(f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{_NAMESPACE}">\n'.encode())
        for item, said in answered:
            element, record = item.raw
            prefix = element.tag.removesuffix("record")
            for field in _additions(item, record, said, best_guess):
                new = etree.Element(f"{prefix}datafield", tag=field.tag, ind1=field.indicator1, ind2=field.indicator2)
                new.tail = element[0].tail if len(element) else None
                for code, value in field.subfields:
                    etree.SubElement(new, f"{prefix}subfield", code=code).text = value
                element.insert(_place([child.get("tag") or "" for child in element], field.tag), new)
            output.write(etree.tostring(element, encoding="UTF-8", with_tail=False) + b"\n")
        output.write(b"</collection>\n")


class Mnemonic(RecordFile):
    """MarcEdit's text form, .mrk."""

    def items(self) -> Iterator[Item]:
        text, number = open_text(self.file, self.name), 0
        self._encoding = text.encoding
        leaders = 0

        def place_of(line: str) -> tuple[int, bool]:
            nonlocal leaders
            leaders += line.startswith("=LDR")
            return leaders, not line.strip("\ufeff \t\r\n")

        for (_, is_blank), group in groupby(text, place_of):
            lines, number = list(group), number + (not is_blank)
            try:
                plain = "\n".join(line.strip("\ufeff\r\n") for line in lines)
                record: Any = None if is_blank else next(MARCMakerReader(io.StringIO(plain)))  # type: ignore[arg-type]
                yield Item((lines, record), f"record {number}", book_in(record, _without_mnemonics) if record else None)
            except PymarcException as error:
                yield Item((lines, None), f"record {number}", problem=str(error)[:120].replace("Unable", "unable"))

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        first = next(remaining := iter(answered))
        text = io.TextIOWrapper(output, self._encoding, "surrogateescape", newline="")
        for item, said in chain([first], remaining):
            lines, record = item.raw
            ending = "\r\n" if lines[0].endswith("\r\n") else "\n"
            for field in _additions(item, record, said, best_guess):
                subfields = "".join(f"${code}{value.replace('$', '{dollar}')}" for code, value in field.subfields)
                line = f"={field.tag}  " + (field.indicator1 + field.indicator2).replace(" ", "\\") + subfields + ending
                if record.leader[9] != "a" or not self._encoding.startswith("utf"):
                    line = "".join(c if c.isascii() else f"&#x{ord(c):04X};" for c in line)
                lines[-1] = lines[-1].rstrip("\r\n") + ending
                lines.insert(_place([old[1:4] for old in lines], field.tag), line)
            text.writelines(lines)
        text.detach()


def _without_mnemonics(value: str) -> str:
    """Drop accents that are written as {acute}, since a title says as much without them."""
    return re.sub(r"\{\w+\}", "", value.replace("{dollar}", "$"))
