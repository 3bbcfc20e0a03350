"""MARCXML, alone or in any envelope. The parser says where each field stands, and the bytes between are copied."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from html import escape
from typing import NamedTuple
from xml.parsers import expat

from olclassify.errors import InputError
from olclassify.formats.marc.files import MarcFile, Source
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import MAX_RECORD_BYTES, Item
from olclassify.formats.text_files import open_text

NAMESPACE = "http://www.loc.gov/MARC21/slim"
MAX_DEPTH = 100
_DECLARED = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_PARTS = ("leader", "controlfield", "datafield")


class _Raw(NamedTuple):
    data: bytes  # in UTF-8
    starts: tuple[int, ...] = ()  # of each field of a record, and then of its end tag
    prefix: str = ""  # of its elements


@dataclass
class _Open:
    """A record that is being read."""

    start: int
    depth: int
    prefix: str
    leader: str = ""
    fields: list[Field] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)
    size: int = 0  # of its text, which entities can make larger than its bytes


class Xml(MarcFile):
    def items(self) -> Iterator[Item]:
        declared = _DECLARED.match(self.file.read(200))
        self.file.seek(0)
        encoding = declared[1].decode().lower() if declared else "utf-8"
        text = open_text(self.file, self.name, "utf-8" if encoding.startswith("utf") else encoding)
        self._encoding, reader = text.encoding, _Reader(self)
        try:
            for chunk in iter(partial(text.read, 1 << 16), ""):
                yield from reader.feed(chunk.encode(errors="surrogateescape"))
            yield from reader.feed(b"")
        except (expat.ExpatError, UnicodeError) as error:
            raise InputError(f"{self.name} is not well-formed XML: {error}") from error

    def with_fields(self, raw: _Raw, record: Record, added: list[tuple[int, Field]]) -> bytes:
        data = raw.data
        for place, new in reversed(added):
            indent = raw.data[len(raw.data[: raw.starts[0]].rstrip()) : raw.starts[0]]
            at = len(raw.data[: raw.starts[place]].rstrip())
            data = data[:at] + indent + xml_of(new, raw.prefix).encode() + data[at:]
        return data if self._encoding == "utf-8" else data.decode().encode(self._encoding, "xmlcharrefreplace")


def xml_of(field: Field, prefix: str = "") -> str:
    if not field.subfields:
        return f'<{prefix}controlfield tag="{field.tag}">{escape(field.data, False)}</{prefix}controlfield>'
    subfields = (
        f'<{prefix}subfield code="{code}">{escape(value, False)}</{prefix}subfield>' for code, value in field.subfields
    )
    attributes = f'tag="{field.tag}" ind1="{escape(field.indicators[0])}" ind2="{escape(field.indicators[1])}"'
    return f"<{prefix}datafield {attributes}>{''.join(subfields)}</{prefix}datafield>"


class _Reader:
    def __init__(self, file: Xml) -> None:
        self._file = file
        self._parser = expat.ParserCreate("utf-8")
        self._parser.buffer_text = True
        self._parser.StartElementHandler, self._parser.EndElementHandler = self._start, self._end
        self._parser.CharacterDataHandler = self._text
        self._parser.EntityDeclHandler = self._entity
        self._parser.SkippedEntityHandler = self._unknown_entity
        self._data, self._done = bytearray(), 0  # what has not been yielded, and how many bytes have
        self._items: list[Item] = []
        self._record: _Open | None = None
        self._depth = self._count = 0
        self._texts: list[str] = []
        self._code = ""
        self._subfields: list[tuple[str, str]] = []

    def feed(self, data: bytes) -> list[Item]:
        """Return the parts of the file that end within some more of its bytes. No bytes mean its end."""
        self._data += data
        self._parser.Parse(data, not data)
        if not data:
            self._pass_on(self._done + len(self._data))
        elif len(self._data) > MAX_RECORD_BYTES:
            raise self._file.too_big(f"line {self._parser.CurrentLineNumber}")
        items = self._items
        self._items = []
        return items

    def _take(self, end: int) -> bytes:
        taken = bytes(self._data[: end - self._done])
        del self._data[: len(taken)]
        self._done += len(taken)
        return taken

    def _pass_on(self, end: int) -> None:
        if taken := self._take(end):
            self._items.append(Item(Source(_Raw(taken))))

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._texts.clear()
        local = name.rpartition(":")[2]
        record = self._record
        at = self._parser.CurrentByteIndex
        if local == "subfield":
            self._code = attributes.get("code") or " "
        elif record and self._depth == record.depth + 1 and local in _PARTS:
            if local != "leader":
                indicators = f"{attributes.get('ind1', ''):1.1}{attributes.get('ind2', ''):1.1}"
                self._subfields = []
                record.fields.append(Field(attributes.get("tag", "999"), indicators, self._subfields))
                record.starts.append(at - record.start)
        elif self._depth > MAX_DEPTH:
            raise InputError(f"{self._file.name} is nested more than {MAX_DEPTH} deep")
        elif not (record and record.fields):  # an envelope has elements called record too
            self._pass_on(at)
            self._record = _Open(at, self._depth, name.removesuffix(local)) if local == "record" else None

    def _text(self, text: str) -> None:
        if self._record:
            self._texts.append(text)
            self._record.size += len(text)
            if self._record.size > MAX_RECORD_BYTES:
                raise self._file.too_big(f"line {self._parser.CurrentLineNumber}")

    def _end(self, name: str) -> None:
        local = name.rpartition(":")[2]
        record = self._record
        self._depth -= 1
        if not record:
            return
        if local == "subfield":
            self._subfields.append((self._code, "".join(self._texts)))
        elif local == "leader":
            record.leader = "".join(self._texts)
        elif local == "controlfield" and record.fields:
            record.fields[-1] = record.fields[-1]._replace(data="".join(self._texts))
        elif self._depth < record.depth:
            self._record = None
            if record.fields:
                self._close(record)

    def _close(self, record: _Open) -> None:
        end_tag = self._parser.CurrentByteIndex
        data = self._take(self._done + self._data.index(b">", end_tag - self._done) + 1)
        raw = _Raw(data, (*record.starts, end_tag - record.start), record.prefix)
        self._count += 1
        self._items.append(self._file.item_of(raw, Record(record.leader, record.fields), f"record {self._count}"))

    def _entity(self, name: str, _is_parameter: bool, value: str | None, *_: object) -> None:
        if value is None or "<" in value:
            raise InputError(f"{self._file.name} has the entity '{name[:40]}', which stands for more than text")

    def _unknown_entity(self, name: str, _is_parameter: bool) -> None:
        raise InputError(f"{self._file.name} has the entity '{name[:40]}', which it does not define")
