"""Read the cells of a workbook, and add to them. Run as a program, it does so within the limits of `confined`.

New cells go straight into a sheet's XML, so that all else stays byte for byte. A library would save no chart.
"""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from html import escape, unescape
from typing import Any
from xml.etree import ElementTree

import msgspec

from olclassify.errors import InputError, TooBig
from olclassify.formats import confined

MAX_UNPACKED_BYTES = 300_000_000
MAX_CELL_BYTES = 100_000_000  # of all the cells' values

Cell = str | int | float
_ROW = re.compile(rb"<((?:\w+:)?)row\b([^>]*?)(?:/>|>(.*?)</\1row>)", re.S)
_CELL = re.compile(rb"<((?:\w+:)?)c\b([^>]*?)(?:/>|>(.*?)</\1c>)", re.S)
_POSITION = re.compile(rb"""\br=["']([A-Z]*)(\d+)""")
_RANGE = re.compile(rb"""(<(?:\w+:)?(?:dimension|table|autoFilter|sortState)\b[^>]*?\bref=["'][A-Z]+(\d+):)([A-Z]+)""")


class Sheet(msgspec.Struct, array_like=True):
    name: str
    used_columns: set[int]  # from zero
    rows: list[msgspec.Raw]  # those that have a value, each as its number and its cells up to the last value


class Additions(msgspec.Struct, array_like=True):
    header: int  # the number of that row
    names: list[str]  # in the header, up to our last column
    start: int  # our first column, from zero
    rows: dict[int, msgspec.Raw]  # the new cells


def read_values(data: bytes) -> bytes:
    """Return the sheets of any kind of workbook, packed."""
    import python_calamine

    sheets = []
    size = 0
    try:
        if data.startswith(b"PK"):
            _opened(data)
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        for name in workbook.sheet_names:
            sheets.append(sheet := Sheet(name, set(), []))
            for number, cells in _rows_of(workbook.get_sheet_by_name(name)):
                sheet.used_columns.update(n for n, cell in enumerate(cells) if cell != "")
                sheet.rows.append(msgspec.Raw(packed := msgspec.msgpack.encode([number, cells])))
                if (size := size + len(packed)) > MAX_CELL_BYTES:
                    raise TooBig(f"has more than {MAX_CELL_BYTES // 10**6} MB in its cells; save it as CSV")
    except (python_calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"cannot be read as a workbook ({str(error)[:100]}); save it again as .xlsx or CSV") from error
    return msgspec.msgpack.encode(sheets)


def _rows_of(sheet: Any) -> Iterator[tuple[int, list[Cell]]]:
    for number, values in enumerate(sheet.to_python(skip_empty_area=False), 1):
        while values and values[-1] == "":
            values.pop()
        if values:
            yield number, [value if isinstance(value, str) else _plain(value) for value in values]


def _plain(value: object) -> Cell:
    if isinstance(value, float):
        return int(value) if value.is_integer() and abs(value) < 2**53 else value
    return str(value)


def _opened(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise TooBig(f"unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB; save it as CSV")
    return archive


def add_cells(packed: bytes) -> bytes:
    """Return an .xlsx file with more cells. It is given packed with the additions to each sheet, by name."""
    data, additions = msgspec.msgpack.decode(packed, type=tuple[bytes, dict[str, Additions]])
    try:
        with _opened(data) as old, zipfile.ZipFile(output := io.BytesIO(), "w") as new:
            parts = _parts_of_sheets(old)
            of_sheets = {parts[name]: own for name, own in additions.items()}
            of_tables = {part: own for sheet, own in of_sheets.items() for part in _related(old, sheet).values()}
            for entry in old.infolist():
                content = old.read(entry)
                if own := of_sheets.get(entry.filename):
                    content = _widened(_with_cells(content, own), own)
                elif "/tables/" in entry.filename and (own := of_tables.get(entry.filename)):
                    content = _with_columns(content, own)
                elif entry.filename == "xl/workbook.xml":
                    content = _with_wider_filters(content, additions)
                new.writestr(entry, content, compresslevel=3)
    except (zipfile.BadZipFile, zlib.error, ElementTree.ParseError, KeyError) as error:
        raise InputError(f"is a damaged workbook: {error}") from error
    return output.getvalue()


def _related(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """Return the parts that one part refers to, by their ids."""
    folder, name = posixpath.split(part)
    if (listing := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    targets = {own.attrib["Id"]: own.attrib["Target"] for own in ElementTree.fromstring(archive.read(listing))}
    return {id: posixpath.normpath(posixpath.join(folder, target)).lstrip("/") for id, target in targets.items()}


def _parts_of_sheets(archive: zipfile.ZipFile) -> dict[str, str]:
    related = _related(archive, "xl/workbook.xml")
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    return {
        sheet.attrib["name"]: related[id]
        for sheet in sheets.iterfind("{*}sheets/{*}sheet")
        for attribute, id in sheet.attrib.items()
        if attribute.endswith("}id")
    }


def _letters(column: int) -> bytes:
    """Return A for column 0, and AA for 26."""
    return (_letters(column // 26 - 1) if column >= 26 else b"") + bytes([ord("A") + column % 26])


def _column(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _with_cells(sheet: bytes, additions: Additions) -> bytes:
    number = 0

    def changed(row: re.Match[bytes]) -> bytes:
        nonlocal number
        prefix, attributes, content = row.groups(b"")
        number = int(stated[2]) if (stated := _POSITION.search(attributes)) else number + 1
        if number not in additions.rows:
            return row[0]
        values = enumerate(msgspec.msgpack.decode(additions.rows[number]), additions.start)
        new = {column: _cell(prefix, column, number, value) for column, value in values if value != ""}
        attributes = re.sub(rb'\sspans="[^"]*"', b"", attributes)  # they are optional, and now wrong
        return b"<%srow%s>%s</%srow>" % (prefix, attributes, _merged(content, new, additions.start), prefix)

    return _ROW.sub(changed, sheet)


def _merged(content: bytes, new: dict[int, bytes], start: int) -> bytes:
    """Put cells among a row's own, in order of column. One takes the place of an empty one, but not of a formula."""
    cells = dict(new)
    column = -1
    first = None
    end = 0
    for cell in _CELL.finditer(content):
        stated = _POSITION.search(cell[2])
        column = _column(stated[1]) if stated else column + 1
        end = cell.end()
        if column >= start:
            first = cell.start() if first is None else first
            if column not in new or re.search(rb"<(\w+:)?f\b", cell[0]):
                cells[column] = cell[0]
    return content[: end if first is None else first] + b"".join(cells[n] for n in sorted(cells)) + content[end:]


def _cell(prefix: bytes, column: int, row: int, value: Cell) -> bytes:
    at = f"{_letters(column).decode()}{row}"
    own = prefix.decode()
    if not isinstance(value, str):
        return f'<{own}c r="{at}"><{own}v>{value}</{own}v></{own}c>'.encode()
    text = escape(re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", value), quote=False)
    return f'<{own}c r="{at}" t="inlineStr"><{own}is><{own}t>{text}</{own}t></{own}is></{own}c>'.encode()


def _widened(xml: bytes, additions: Additions) -> bytes:
    """Let the ranges over the header take in our columns, or a sort would part them from their books."""

    def wider(found: re.Match[bytes]) -> bytes:
        is_ours = int(found[2]) <= additions.header + (b"sortState" in found[1])
        return found[1] + _letters(max(_column(found[3]), len(additions.names) - 1)) if is_ours else found[0]

    return _RANGE.sub(wider, xml)


def _with_columns(table: bytes, additions: Additions) -> bytes:
    """Return a table's definition with our columns, if it has our header. Each of its columns must have a name."""
    span = _RANGE.search(table)
    end = re.search(rb"</((?:\w+:)?)tableColumns>", table)
    if not span or not end or int(span[2]) != additions.header:
        return table
    names = additions.names[_column(span[3]) + 1 :]
    if not names or not all(names):
        return table
    ids = [int(id) for id in re.findall(rb"""tableColumn\b[^>]*?\bid=["'](\d+)""", table)]
    new = (
        f'<{end[1].decode()}tableColumn id="{n}" name="{escape(name)}"/>' for n, name in enumerate(names, max(ids) + 1)
    )
    table = table[: end.start()] + "".join(new).encode() + table[end.start() :]
    table = re.sub(rb"""(tableColumns\b[^>]*?\bcount=["'])\d+""", rb"\g<1>%d" % (len(ids) + len(names)), table)
    return _widened(table, additions)


def _with_wider_filters(workbook: bytes, additions: dict[str, Additions]) -> bytes:
    def wider(found: re.Match[bytes]) -> bytes:
        own = additions.get(unescape(found[2].decode()).removeprefix("'").removesuffix("'").replace("''", "'"))
        return found[1] + _letters(max(_column(found[3]), len(own.names) - 1)) if own else found[0]

    return re.sub(rb"(_xlnm\._FilterDatabase[^>]*>([^<]*)!\$[A-Z]+\$\d+:\$)([A-Z]+)", wider, workbook)


if __name__ == "__main__":
    confined.serve({"read": read_values, "add": add_cells})
