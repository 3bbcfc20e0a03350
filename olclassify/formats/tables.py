"""Tables of records: CSV, TSV and JSON Lines. Columns are only ever added."""

import csv
import io
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import msgspec

from olclassify.book import Book
from olclassify.errors import InputError
from olclassify.formats.fields import book_of, book_of_object, plain_name, unusual_names
from olclassify.formats.record_file import Answered, Item, RecordFile, has_class, new_subjects
from olclassify.formats.spreadsheet import safe_cell
from olclassify.formats.text_files import open_text
from olclassify.prediction import Prediction

ADDED = [f"olclassify_{name}" for name in "class caption score status numbers subjects subject_scores reasons".split()]
HEADER_WITHIN = 20  # rows; a title may stand above it
_MAX_LINES = 500  # of one row


class Row(NamedTuple):
    number: int
    cells: list[Any] | None  # None if its quotation marks do not pair up
    text: str = ""


class Table(NamedTuple):
    above: list[Row]
    header: Row
    rows: Iterator[Row]
    separator: str = ""
    encoding: str = ""
    sheet: str = ""  # its part of a workbook's archive
    place: str = "line"  # what stands before a row's number


class Addition(NamedTuple):
    table: Table
    row: Row
    start: int  # the column of its first new cell, from zero
    cells: Sequence[Any]


IsHeader = Callable[[list[str]], int]  # how many of these plain names are wanted ones; zero if it is no header


def _lines_as_rows(lines: Iterator[str], separator: str, number: int) -> Iterator[Row]:
    """Yield each row with its own text. A row that cannot be read takes only its first line with it."""
    ahead: deque[str] = deque()
    while first := ahead.popleft() if ahead else next(lines, ""):
        taken = [first]

        def feed(taken: list[str] = taken) -> Iterator[str]:
            yield taken[0].lstrip("\ufeff")
            while len(taken) < _MAX_LINES and (line := ahead.popleft() if ahead else next(lines, "")):
                taken.append(line)
                yield line

        try:
            cells: list[str] | None = next(
                csv.reader(feed(), delimiter=separator, strict=True, skipinitialspace=separator != "\t"), []
            )
        except csv.Error:
            ahead.extendleft(reversed(taken[1:]))
            taken, cells = [first], first.rstrip("\r\n").split("\t") if separator == "\t" else None
        yield Row(number, cells, "".join(taken))
        number += len(taken)


def header_score(row: Row, is_header: IsHeader) -> int:
    return is_header([plain_name(cell or "") for cell in row.cells or []])


def read_delimited(file: IO[bytes], name: str, is_header: IsHeader) -> Table | None:
    """Return a CSV or TSV file from its header on, or None if it has no such header."""
    text = open_text(file, name)
    start = list(islice(text, HEADER_WITHIN))
    choices = [
        (score, len(row.cells or []), -n, separator)
        for n in range(len(start))
        for separator in ",\t;|"
        if (score := header_score(row := next(_lines_as_rows(iter(start[n:]), separator, 0)), is_header))
    ]
    if not choices:
        return None
    _, _, above, separator = max(choices, key=lambda choice: choice[:3])
    rows = _lines_as_rows(chain(start[-above:], text), separator, 1 - above)
    return Table(
        [Row(n, [], line) for n, line in enumerate(start[:-above], 1)], next(rows), rows, separator, text.encoding
    )


def added_cells(book: Book, said: Prediction, best_guess: bool) -> list[Any]:
    """Return a row's new cells, in the order of ADDED. A cataloguer's own class gets no rival."""
    subjects, is_classed = new_subjects(book, said), has_class(book)
    path = [] if is_classed else said.path if best_guess else said.accepted_path
    status = "accepted" if path and path[-1].code == said.accepted else "best guess" if path else "unsure"
    return [
        path[-1].code if path else "",
        " / ".join(node.caption for node in path),
        round(path[-1].score, 2) if path else "",
        "already classed" if is_classed else f"no class: {said.reason}" if said.reason else status,
        "; ".join(f"{number.number} ({number.score:.0%})" for number in said.numbers if not is_classed),
        "; ".join(subject.heading for subject in subjects),
        "; ".join(f"{subject.score:.0%}" for subject in subjects),
        "; ".join(said.evidence),
    ]


class Delimited(RecordFile):
    def is_header(self, names: list[str]) -> int:
        fields = {self.columns[name] for name in names if name in self.columns}
        return len(fields) if fields & {"title", "subjects", "dewey", "text"} else 0

    def read(self) -> list[Table]:
        return list(filter(None, [read_delimited(self.file, self.name, self.is_header)]))

    def items(self) -> Iterator[Item]:
        """Yield every row. Each one's `raw` is its table and itself."""
        if not (tables := self.read()):
            raise InputError(f"{self.name} has no column of titles; name it, as in --column title=Heading")
        found = {plain_name(cell or "") for table in tables for cell in table.header.cells or []}
        if absent := unusual_names(self.columns) - found:
            raise InputError(f"{self.name} has no column '{min(absent)}'")
        return chain.from_iterable(map(self._items_of, tables))

    def _items_of(self, table: Table) -> Iterator[Item]:
        names = [plain_name(cell or "") for cell in table.header.cells or []]
        fields = [self.columns.get(name) for name in names]
        if fields.count("title") > 1 and len({name for name in names if self.columns.get(name) == "title"}) == 1:
            raise InputError(f"{self.name} has two columns of titles; rename one")
        yield from (Item((table, row)) for row in [*table.above, table.header])
        for row in table.rows:
            raw, place, cells = (table, row), f"{table.place} {row.number}", row.cells
            if cells is None:
                yield Item(raw, place, problem="its quotation marks do not pair up")
            elif any(cells[len(fields) :]):
                yield Item(raw, place, problem="it has more cells than the header")
            elif any(str(cell or "").strip() for cell in cells) and cells != table.header.cells:
                yield Item(raw, place, book_of(zip(fields, cells, strict=False)))
            else:
                yield Item(raw)

    def additions(self, answered: Answered, best_guess: bool) -> Iterator[Addition]:
        for item, said in answered:
            table, row = item.raw
            header = table.header.cells
            cells: Sequence[Any] = []
            start = header.index(ADDED[0]) if ADDED[0] in header else len(header)
            if header[start:][: len(ADDED)] not in ([], ADDED):
                raise InputError(f"{self.name} has only some of the olclassify columns; delete them, and try again")
            if row is table.header and start == len(header):
                cells = ADDED
            elif said and item.book and not any(row.cells[start:][: len(ADDED)]):
                cells = list(map(safe_cell, added_cells(item.book, said, best_guess)))
            yield Addition(table, row, start, cells)

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        text = None
        for table, row, start, added in self.additions(answered, best_guess):
            text = text or io.TextIOWrapper(output, table.encoding, "surrogateescape", newline="")
            line, cells, separator = row.text.rstrip("\r\n"), row.cells or [], table.separator
            new = _joined(added, separator).encode(text.encoding, "replace").decode(text.encoding)
            if added and len(cells) > start:  # an earlier pass left the columns
                before, after = _joined(cells[:start], separator), _joined(cells[start + len(added) :], separator)
                line = separator.join(filter(None, [before, new, after]))
            elif added:
                line += separator * (start - len(cells) + 1) + new
            text.write(line + row.text[len(row.text.rstrip("\r\n")) :])
        if text:
            text.detach()


def _joined(cells: Iterable[Any], separator: str) -> str:
    csv.writer(line := io.StringIO(), delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


class JsonLines(RecordFile):
    def items(self) -> Iterator[Item]:
        for number, line in enumerate(open_text(self.file, self.name), 1):
            try:
                values = msgspec.json.decode(line.lstrip("\ufeff"), type=dict[str, Any]) if line.strip() else None
                book = None if values is None else book_of_object(values, self.columns)
                yield Item((line, bool(values) and "olclassify" not in (values or {})), f"line {number}", book)
            except (ValueError, RecursionError):
                yield Item((line, False), f"line {number}", problem="it is no JSON object")

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        for item, said in answered:
            line, is_open = item.raw
            if said and is_open:
                start, _, end = line.rpartition("}")
                line = f'{start}, "olclassify": {msgspec.json.encode(said).decode()}}}{end}'
            output.write(line.encode(errors="surrogateescape"))
