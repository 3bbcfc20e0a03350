"""Records as JSON objects, one on each line or all in an array. An object is plain fields, or MARC-in-JSON."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from olclassify.errors import InputError, TooBig
from olclassify.formats.columns import written_in_table
from olclassify.formats.fields import book_of_object, fields_of, plain_name
from olclassify.formats.marc.files import MarcFile
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import Item, Written
from olclassify.formats.text_files import decoding, lines_of, open_text
from olclassify.prediction import Prediction

MAX_ARRAY_BYTES = 200_000_000
_OURS = "olclassify"


class _Object(NamedTuple):
    text: str
    is_open: bool = False  # it is plain fields, and has no results yet


class _DataField(msgspec.Struct):
    ind1: str = " "
    ind2: str = " "
    subfields: list[dict[str, str]] = []


class _Marc(msgspec.Struct):
    fields: list[msgspec.Raw]
    leader: str = ""


class JsonLines(MarcFile):
    def items(self) -> Iterator[Item]:
        text = open_text(self.file, self.name)
        self._encoding = text.encoding
        for number, line in enumerate(lines_of(text, self.name), 1):
            yield self._item_of(line, f"line {number}") if line.strip() else Item(_Object(line))

    def _item_of(self, text: str, place: str) -> Item:
        try:
            values = msgspec.json.decode(text.removeprefix("\ufeff"), type=dict[str, Any])
            if "leader" in values and "fields" in values:
                return self.item_of(text, _record_of(text), place)
        except (ValueError, RecursionError):
            return Item(_Object(text), place, problem="it is no JSON object of a record")
        if not self.remarks:
            fields = dict(zip(values, fields_of(list(map(plain_name, values)), self.options.columns), strict=True))
            used, ignored = ([key[:40] for key, field in fields.items() if bool(field) == own] for own in (True, False))
            self.remarks = [
                f"Keys used in the first record: {', '.join(used)}. Ignored: {', '.join(ignored) or 'none'}."
            ]
        book = book_of_object(values, self.options.columns)
        text_file = next(
            (str(own) for key, own in values.items() if self.options.columns.get(plain_name(key)) == "file"), ""
        )
        return Item(_Object(text, bool(values) and _OURS not in values), place, book, text_file=text_file)

    def written(self, item: Item, said: Prediction) -> Written:
        if not isinstance(item.raw, _Object):
            return super().written(item, said)
        return (
            written_in_table(item.book, said, False) if item.raw.is_open and item.book else Written("filled in earlier")
        )

    def render(self, item: Item, said: Prediction | None) -> bytes:
        if not isinstance(item.raw, _Object):
            return super().render(item, said)
        text = item.raw.text
        if said and item.raw.is_open:
            members = text[: text.rindex("}")].rstrip()
            text = f'{members}, "{_OURS}": {self._as_json(said.to_dict())}{text[len(members) :]}'
        return text.encode(self._encoding, "surrogateescape")

    def with_fields(self, raw: str, record: Record, added: list[tuple[int, Field]]) -> bytes:
        if added:
            data = raw.encode()
            spans = _spans(data, _marc_in(raw).fields, data.index(b'"fields"'))
            for place, field in reversed(added):
                subfields = [{code: value} for code, value in field.subfields]
                new = self._as_json(
                    {field.tag: _DataField(field.indicators[0], field.indicators[1], subfields)}
                ).encode()
                at = spans[place - 1][1] if place else spans[0][0]
                data = data[:at] + (b", " + new if place else new + b", ") + data[at:]
            raw = data.decode()
        return raw.encode(self._encoding, "surrogateescape")

    def _as_json(self, value: object) -> str:
        return json.dumps(msgspec.to_builtins(value), ensure_ascii=not self._encoding.startswith("utf"))


class JsonArray(JsonLines):
    """It is read whole, since a record's end is known only by parsing it."""

    can_be_divided = False

    def items(self) -> Iterator[Item]:
        opened = open_text(self.file, self.name)
        with decoding(self.name):
            text = opened.read(MAX_ARRAY_BYTES + 1)
        self._encoding = opened.encoding
        if len(text) > MAX_ARRAY_BYTES:
            raise TooBig(f"{self.name} is larger than {MAX_ARRAY_BYTES // 10**6} MB; save it as JSON Lines")
        try:
            data = text.encode()
            body = text.removeprefix("\ufeff").strip()
            records = msgspec.json.decode(body if body.startswith("[") else f"[{body}]", type=list[msgspec.Raw])
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self.name} is not well-formed JSON: {error}") from error
        done = 0
        for number, (start, end) in enumerate(_spans(data, records, 0), 1):
            yield Item(_Object(data[done:start].decode()))
            yield self._item_of(data[start:end].decode(), f"record {number}")
            done = end
        yield Item(_Object(data[done:].decode()))


def _spans(data: bytes, values: list[msgspec.Raw], start: int) -> list[tuple[int, int]]:
    """Return where the values of an array stand in the JSON that they were read from."""
    spans = []
    for value in map(bytes, values):
        start = data.index(value, start) + len(value)
        spans.append((start - len(value), start))
    return spans


def _marc_in(text: str) -> _Marc:
    return msgspec.json.decode(text.removeprefix("\ufeff"), type=_Marc)


def _record_of(text: str) -> Record:
    marc = _marc_in(text)
    fields = []
    for raw in marc.fields:
        ((tag, own),) = msgspec.json.decode(raw, type=dict[str, str | _DataField]).items()
        if isinstance(own, str):
            fields.append(Field(tag, data=own))
        else:
            fields.append(
                Field(tag, f"{own.ind1:1}{own.ind2:1}", [pair for one in own.subfields for pair in one.items()])
            )
    return Record(marc.leader, fields)
