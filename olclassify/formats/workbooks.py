"""Workbooks as tables of records."""

from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice, takewhile
from typing import IO, Any

from msgspec import Raw, msgpack

from olclassify.errors import InputError, TooBig
from olclassify.formats import confined, sheets
from olclassify.formats.columns import ADDED
from olclassify.formats.delimited import HEADER_WITHIN, MAX_COLUMNS, IsHeader, Row, Table
from olclassify.formats.record_file import Answered
from olclassify.formats.tables import Tabular
from olclassify.formats.texts import MAX_FILE_BYTES

_ROW = msgpack.Decoder(tuple[int, list[Any]])


class Workbook(Tabular):
    """Excel's .xlsx."""

    can_be_divided = False

    @cached_property
    def _data(self) -> bytes:
        if len(data := self.file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise TooBig(f"{self.name} is larger than {MAX_FILE_BYTES // 10**6} MB; save it as CSV")
        return data

    @cached_property
    def _sheets(self) -> list[sheets.Sheet]:
        return msgpack.decode(confined.run(sheets.__name__, "read", self._data, self.name), type=list[sheets.Sheet])

    def tables(self, is_header: IsHeader) -> list[Table]:
        """Return each sheet that has such a header."""
        found = []
        for sheet in self._sheets:
            rows: Iterator[Row] = (Row(*_ROW.decode(packed)) for packed in sheet.rows)
            start = list(islice(rows, HEADER_WITHIN))
            header = max(start, key=lambda row: is_header(row.names), default=None)
            if header and is_header(header.names):
                if max(sheet.used_columns) >= MAX_COLUMNS:
                    raise TooBig(f"{self.name} has more than {MAX_COLUMNS:,} columns, in the sheet {sheet.name}")
                above = list(takewhile(header.__ne__, start))
                place = f"{sheet.name}, row" if len(self._sheets) > 1 else "row"
                below = chain(start[len(above) + 1 :], rows)
                used = frozenset(sheet.used_columns)
                found.append(Table(above, header, below, sheet=sheet.name, place=place, used_columns=used))
        return found

    def write(self, answered: Answered, output: IO[bytes], unsure: IO[bytes] | None = None) -> None:
        additions: dict[str, sheets.Additions] = {}
        for item, said in answered:
            table, row, start, count = item.raw
            if table.sheet not in additions:
                names = [*map(str, table.header.cells), *[""] * start][:start] + ADDED[:count]
                additions[table.sheet] = sheets.Additions(table.header.number, names, start, {})
            if cells := self.new_cells(item, said):
                additions[table.sheet].rows[row.number] = Raw(msgpack.encode(cells))
        output.write(confined.run(sheets.__name__, "add", msgpack.encode([self._data, additions]), self.name))


class OtherWorkbook(Workbook):
    """The kinds that are only read: .xls, .xlsb and .ods."""

    def write(self, answered: Answered, output: IO[bytes], unsure: IO[bytes] | None = None) -> None:
        raise InputError(f"Results cannot be added to {self.name}; save it as .xlsx or CSV first")
