"""Tables of records. Columns are only ever added."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from lcc_mapping import parse
from olclassify.analysis.cells import dewey_in_shelf_mark, may_be_dewey, text_in
from olclassify.analysis.identifiers import isbns_in
from olclassify.errors import InputError, NoTitles
from olclassify.formats.columns import ADDED, STATUS, added_cells, written_in_table
from olclassify.formats.delimited import IsHeader, Row, Table, read_delimited
from olclassify.formats.fields import book_of, fields_of, unusual_names
from olclassify.formats.record_file import Item, RecordFile, Written
from olclassify.formats.spreadsheet import safe_cell
from olclassify.prediction import Prediction

_NOT_READ = "not read: "
_ROWS_COMPARED = 300  # to tell whether a column of call numbers is Dewey's


class Placed(NamedTuple):
    """A row, and where its table has our columns."""

    table: Table
    row: Row
    start: int  # from zero
    width: int  # of our columns; an earlier release wrote fewer


class Tabular(RecordFile):
    def is_header(self, names: list[str]) -> int:
        fields = {self.options.columns[name] for name in names if name in self.options.columns}
        return len(fields) if fields & {"title", "subjects", "dewey", "text", "isbns", "file"} else 0

    def tables(self, is_header: IsHeader) -> list[Table]:
        raise NotImplementedError

    def items(self) -> Iterator[Item]:
        tables = self.tables(self.is_header) or list(map(_headed, self.tables(is_an_isbn)))
        if not tables:
            raise NoTitles(f"{self.name} has no column that is headed Title, or ISBN")
        if absent := unusual_names(self.options.columns) - {name for table in tables for name in table.header.names}:
            raise InputError(f"{self.name} has no column '{min(absent)}'")
        self.remarks = list(map(self._remark_on, tables))
        return chain.from_iterable(map(self._items_of, tables))

    def _remark_on(self, table: Table) -> str:
        fields = fields_of(table.header.names, self.options.columns)
        columns = [(text_in(cell)[:40], field) for cell, field in zip(table.header.cells or [], fields, strict=True)]
        used = ", ".join(name if name.lower() == field else f"{name} (as {field})" for name, field in columns if field)
        ignored = ", ".join(name for name, field in columns if name and not field and name not in ADDED)
        return f"Columns used{f' in {table.sheet}' if table.sheet else ''}: {used}. Ignored: {ignored or 'none'}."

    def _items_of(self, table: Table) -> Iterator[Item]:
        names = table.header.names
        our_columns = self._our_columns(table)
        fields = fields_of(names, self.options.columns)
        titles = [name for name, field in zip(names, fields, strict=True) if field == "title"]
        if len(titles) > len(set(titles)):
            raise InputError(f"{self.name} has two columns of titles; rename one")
        first = list(islice(table.rows, _ROWS_COMPARED))
        of_dewey = [n for n, field in enumerate(fields) if field == "classes" and _has_dewey_marks(first, n)]
        for row in [*table.above, table.header]:
            yield Item(Placed(table, row, *our_columns))
        for row in chain(first, table.rows):
            raw = Placed(table, row, *our_columns)
            place = f"{table.place} {row.number}"
            if problem := _problem_of(raw):
                yield Item(raw, place, problem=problem)
            elif row.cells and any(str(cell).strip() for cell in row.cells) and row.cells != table.header.cells:
                values = list(zip(names, fields, row.cells, strict=False))
                for n in of_dewey:
                    if n < len(values) and (number := may_be_dewey(text_in(row.cells[n]))):
                        values[n] = names[n], "dewey", number
                text_file = next((text_in(value) for _, field, value in values if field == "file"), "")
                yield Item(raw, place, book_of(values), text_file=text_file)
            else:
                yield Item(raw)

    def _our_columns(self, table: Table) -> tuple[int, int]:
        """Return where our columns start, and how many there are."""
        header = table.header.cells or []
        present = [name for name in header if name in ADDED]
        if not present:
            start = len(header)
            while not table.used_columns.isdisjoint(range(start, start + len(ADDED))):
                start += 1
            return start, len(ADDED)
        start = header.index(present[0])
        if len(present) <= STATUS or header[start : start + len(present)] != ADDED[: len(present)]:
            raise InputError(f"{self.name} has only some of the olclassify columns; delete them, and try again")
        return start, len(present)

    def new_cells(self, item: Item, said: Prediction | None) -> Sequence[Any]:
        """Return what goes into a row's part of our columns, which is nothing if an earlier pass has filled it."""
        table, row, start, count = item.raw
        if row is table.header:
            return [] if ADDED[0] in row.cells else ADDED
        if any((row.cells or [])[start : start + count]):
            return []
        if item.problem:
            return [*[""] * STATUS, _NOT_READ + item.problem]
        if said and item.book:
            return list(map(safe_cell, added_cells(item.book, said, self.options.best_guess)[:count]))
        return []

    def written(self, item: Item, said: Prediction) -> Written:
        _, row, start, count = item.raw
        if not item.book or any(row.cells[start : start + count]):
            return Written("filled in earlier")
        return written_in_table(item.book, said, self.options.best_guess)


def is_an_isbn(names: list[str]) -> int:
    """Tell whether a row holds one ISBN and no more. A list of them needs no header."""
    given = [name.replace(" ", "") for name in names if name]
    return len(given) == 1 and len(given[0]) <= 13 and bool(names[0]) and bool(isbns_in(given[0]))


def _headed(table: Table) -> Table:
    """Return a list of ISBNs with a header, as row 0, in place of the first one."""
    return table._replace(header=Row(0, ["ISBN"]), rows=chain([table.header], table.rows))


def _problem_of(placed: Placed) -> str | None:
    table, row, start, _ = placed
    if row.cells is None:
        return "its quotation marks do not pair up"
    for cell in row.cells[start + STATUS :]:
        if isinstance(cell, str) and cell.startswith(_NOT_READ):
            return cell.removeprefix(_NOT_READ)
    is_shifted = not table.sheet and any(row.cells[len(table.header.cells or []) :])
    return "it has more cells than the header" if is_shifted else None


def _has_dewey_marks(rows: list[Row], column: int) -> bool:
    """Tell whether a column has more call numbers that can only be Dewey's than ones that can only be LC's."""
    marks = [text_in(row.cells[column]) for row in rows if row.cells and column < len(row.cells)]
    others = [mark for mark in marks if not dewey_in_shelf_mark(mark)]
    return len(marks) - len(others) > sum(bool(parse(mark)) and not may_be_dewey(mark) for mark in others)


class Delimited(Tabular):
    """CSV and TSV."""

    def tables(self, is_header: IsHeader) -> list[Table]:
        self.file.seek(0)
        return list(filter(None, [read_delimited(self.file, self.name, is_header)]))

    def render(self, item: Item, said: Prediction | None) -> bytes:
        table, row, *_ = item.raw
        line = row.text.rstrip("\r\n")
        ending = row.text[len(line) :]
        if row.number == 0:
            line, ending = "ISBN", "\n"
        if item.problem and row.cells is not None and not any(_NOT_READ in cell for cell in row.cells):
            line += table.separator * max(item.raw.start + STATUS + 1 - len(row.cells), 1) + _NOT_READ + item.problem
        elif added := self.new_cells(item, said):
            line = _with_cells(line, item.raw, added)
        return (line + ending).encode(table.encoding, "surrogateescape")


def _with_cells(line: str, placed: Placed, added: Sequence[Any]) -> str:
    table, row, start, _ = placed
    cells = row.cells
    separator = table.separator
    if cells is None:
        if line.count('"') % 2:  # whatever followed would be within the quotation
            return line
        cells = next(csv.reader(io.StringIO(line, newline=""), delimiter=separator))
        if any(_NOT_READ in cell for cell in cells):
            return line
    new = _joined(added, separator).encode(table.encoding, "replace").decode(table.encoding)
    if len(cells) <= start or row.cells is None:
        return line + separator * max(start - len(cells) + 1, 1) + new
    if line.endswith(empty := separator * (len(cells) - start)):
        return line.removesuffix(empty) + separator + new
    return separator.join([_joined(cells[:start], separator), new, _joined(cells[start + len(added) :], separator)])


def _joined(cells: Iterable[Any], separator: str) -> str:
    csv.writer(line := io.StringIO(), delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")
