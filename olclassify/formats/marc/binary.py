"""Binary MARC, which is ISO 2709."""

import codecs
from collections.abc import Iterator
from functools import partial

from olclassify.formats.marc import marc8
from olclassify.formats.marc.files import MarcFile, Source
from olclassify.formats.marc.reading import READ_TAGS
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import MAX_RECORD_BYTES, Item

_END_OF_RECORD, _END_OF_FIELD, _SUBFIELD = b"\x1d", b"\x1e", b"\x1f"
_MAX_LENGTH, _MAX_FIELD_LENGTH = 99_999, 9_999


class Binary(MarcFile):
    def _chunks(self) -> Iterator[bytes]:
        """Split at the terminators, and not by the stated lengths, so that a bad record takes no other with it."""
        rest, count = b"", 0
        for block in iter(partial(self.file.read, 1 << 20), b""):
            *whole, rest = (rest + block).split(_END_OF_RECORD)
            yield from (chunk + _END_OF_RECORD for chunk in whole)
            count += len(whole)
            if len(rest) > MAX_RECORD_BYTES:
                raise self.too_big(f"record {count + 1}")
        yield rest

    def items(self) -> Iterator[Item]:
        place = self.options.call_number_field
        tags = READ_TAGS | {place.tag} if place else READ_TAGS
        for number, chunk in enumerate(self._chunks(), 1):
            data = chunk.removeprefix(codecs.BOM_UTF8).lstrip()  # some systems put a line break between records
            if not data.strip(b"\x1a\0"):
                data = b""
            if between := chunk[: len(chunk) - len(data)]:
                yield Item(Source(between))
            try:
                if data:
                    yield self.item_of(data, _record_of(data, tags), f"record {number}")
            except UnicodeError:
                yield Item(Source(data), f"record {number}", problem="it is not in the encoding that its leader names")
            except ValueError:
                yield Item(Source(data), f"record {number}", problem="it is damaged, and does not fit its directory")

    def with_fields(self, raw: bytes, record: Record, added: list[tuple[int, Field]]) -> bytes:
        """Return a record with more fields, and each old one byte for byte; or as it was, if it would be too long."""
        if not added:
            return raw
        fields = _fields_of(raw)
        is_utf8 = _is_utf8(raw)
        for place, field in reversed(added):
            fields.insert(place, (field.tag, _bytes_of(field, is_utf8)))
        return _joined(raw[:24], fields) or raw


def _is_utf8(data: bytes) -> bool:
    """Tell a record's encoding. Many are in UTF-8 whose leaders say otherwise; MARC-8 is hardly ever valid as that."""
    if data[9:10] == b"a" or data.isascii():
        return data[9:10] == b"a"
    return data.decode(errors="ignore").encode() == data


def _fields_of(data: bytes) -> list[tuple[str, bytes]]:
    """Return each field's tag and bytes. Raises ValueError unless they account for the whole record."""
    base = int(data[12:17])
    fields = []
    size = 0
    for at in range(24, base - 1, 12):
        length, start = divmod(int(data[at + 3 : at + 12]), 100_000)
        own = data[base + start : base + start + length]
        if own[-1:] != _END_OF_FIELD:
            raise ValueError("a field does not end where it should")
        fields.append((data[at : at + 3].decode("latin-1"), own))
        size += length
    if not fields or base + size + 1 != len(data):
        raise ValueError("the fields are not all of the record")
    return fields


def _record_of(data: bytes, tags: set[str]) -> Record:
    """Return a record. Only the fields with these tags, and those that are linked, have their subfields."""
    fields = []
    is_utf8 = _is_utf8(data)
    for tag, own in _fields_of(data):
        if tag not in tags and _SUBFIELD + b"8" not in own:
            fields.append(Field(tag))
            continue
        if is_utf8 or (own.isascii() and b"\x1b" not in own and b"&#x" not in own):
            start, *parts = own[:-1].decode().split("\x1f")
        else:
            start, *parts = (part[:1].decode("latin-1") + marc8.decode(part[1:]) for part in own[:-1].split(_SUBFIELD))
        fields.append(Field(tag, start[:2], [(part[0], part[1:]) for part in parts if part], start))
    return Record(data[:24].decode("latin-1"), fields)


def _bytes_of(field: Field, is_utf8: bool) -> bytes:
    encode = str.encode if is_utf8 else marc8.encode
    subfields = b"".join(_SUBFIELD + code.encode() + encode(value) for code, value in field.subfields)
    return field.indicators.encode() + subfields + _END_OF_FIELD


def _joined(leader: bytes, fields: list[tuple[str, bytes]]) -> bytes | None:
    """Return a record made of a leader and of fields, or None if the format cannot hold so much."""
    directory = []
    size = 0
    for tag, own in fields:
        directory.append(b"%s%04d%05d" % (tag.encode("latin-1"), len(own), size))
        size += len(own)
    base = 24 + 12 * len(fields) + 1
    if base + size + 1 > _MAX_LENGTH or any(len(own) > _MAX_FIELD_LENGTH for _, own in fields):
        return None
    leader = b"%05d%s%05d%s" % (base + size + 1, leader[5:12], base, leader[17:24])
    return b"".join([leader, *directory, _END_OF_FIELD, *(own for _, own in fields), _END_OF_RECORD])
