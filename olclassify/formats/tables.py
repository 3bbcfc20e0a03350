"""Tables of records: CSV and TSV, Excel workbooks and JSON Lines. Columns are only ever added."""

import csv
import io
import re
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import msgspec

from olclassify.book import Book
from olclassify.errors import InputError, TooBig
from olclassify.formats.fields import book_of, book_of_object, plain_name
from olclassify.formats.record_file import Answered, Item, RecordFile, has_class, new_subjects
from olclassify.formats.spreadsheet import safe_cell
from olclassify.formats.text_files import open_text
from olclassify.prediction import Prediction

ADDED = [f"olclassify_{name}" for name in "class caption score status numbers subjects subject_scores reasons".split()]
MAX_WORKBOOK_BYTES = 300_000_000  # unpacked
_HEADER_WITHIN = 20  # rows; a title may stand above it
_MAX_LINES = 500  # of one row
_SEPARATORS = "\t,;|"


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
    sheet: str = ""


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


def _score(row: Row, is_header: IsHeader) -> int:
    return is_header([plain_name(cell or "") for cell in row.cells or []])


def read_delimited(file: IO[bytes], name: str, is_header: IsHeader) -> Table | None:
    """Return a CSV or TSV file from its header on, or None if it has no such header."""
    text = open_text(file, name)
    start = list(islice(text, _HEADER_WITHIN))
    choices = [
        (score, len(row.cells or []), -n, separator)
        for n, line in enumerate(start)
        for separator in ",\t;|"
        if (score := _score(row := next(_lines_as_rows(iter([line]), separator, 0)), is_header))
    ]
    if not choices:
        return None
    _, _, above, separator = max(choices, key=lambda choice: choice[:3])
    rows = _lines_as_rows(chain(start[-above:], text), separator, 1 - above)
    return Table(
        [Row(n, [], line) for n, line in enumerate(start[:-above], 1)], next(rows), rows, separator, text.encoding
    )


def load_workbook(file: IO[bytes], name: str, **options: bool) -> Any:
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise TooBig(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES // 10**6} MB; save it as CSV")
        return openpyxl.load_workbook(file, **options)
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{name} is a damaged workbook: {error}") from error


def read_sheet(file: IO[bytes], name: str, is_header: IsHeader) -> Table | None:
    """Return the first sheet of a workbook that has such a header, or None."""
    for sheet in load_workbook(file, name, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = (Row(n, list(cells)) for n, cells in enumerate(sheet.iter_rows(values_only=True), 1))
        start = list(islice(rows, _HEADER_WITHIN))
        if start and _score(header := max(start, key=lambda row: _score(row, is_header)), is_header):
            return Table(start[: header.number - 1], header, chain(start[header.number :], rows), sheet=sheet.title)
    return None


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

    def read(self) -> Table | None:
        return read_delimited(self.file, self.name, self.is_header)

    def items(self) -> Iterator[Item]:
        if not (table := self.read()):
            raise InputError(f"{self.name} has no column of titles; name it, as in --column title=Heading")
        self.table, names = table, [plain_name(cell or "") for cell in table.header.cells or []]
        fields = [self.columns.get(name) for name in names]
        if fields.count("title") > 1 and len({name for name in names if self.columns.get(name) == "title"}) == 1:
            raise InputError(f"{self.name} has two columns of titles; rename one")
        yield from map(Item, [*table.above, table.header])
        for row in table.rows:
            place, cells = f"{'row' if table.sheet else 'line'} {row.number}", row.cells
            if cells is None:
                yield Item(row, place, problem="its quotation marks do not pair up")
            elif any(cells[len(fields) :]):
                yield Item(row, place, problem="it has more cells than the header")
            elif any(str(cell or "").strip() for cell in cells) and cells != table.header.cells:
                yield Item(row, place, book_of(zip(fields, cells, strict=False)))
            else:
                yield Item(row)

    def additions(self, answered: Answered, best_guess: bool) -> Iterator[tuple[Row, int, Sequence[Any]]]:
        """Yield each row, the column at which its new cells start, and those cells."""
        for item, said in answered:
            row, header = item.raw, self.table.header.cells or []
            start = header.index(ADDED[0]) if ADDED[0] in header else len(header)
            if header[start:][: len(ADDED)] not in ([], ADDED):
                raise InputError(f"{self.name} has only some of the olclassify columns; delete them, and try again")
            if row is self.table.header and start == len(header):
                yield row, start, ADDED
            elif said and item.book and not any(row.cells[start:][: len(ADDED)]):
                yield row, start, list(map(safe_cell, added_cells(item.book, said, best_guess)))
            else:
                yield row, start, []

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        text = None
        for row, start, added in self.additions(answered, best_guess):
            text = text or io.TextIOWrapper(output, self.table.encoding, "surrogateescape", newline="")
            line, cells, separator = row.text.rstrip("\r\n"), row.cells or [], self.table.separator
            new = self._joined(added).encode(text.encoding, "replace").decode(text.encoding)
            if added and len(cells) > start:  # an earlier pass left the columns
                line = separator.join(
                    filter(None, [self._joined(cells[:start]), new, self._joined(cells[start + len(added) :])])
                )
            elif added:
                line += separator * (start - len(cells) + 1) + new
            text.write(line + row.text[len(row.text.rstrip("\r\n")) :])
        if text:
            text.detach()

    def _joined(self, cells: Iterable[Any]) -> str:
        csv.writer(line := io.StringIO(), delimiter=self.table.separator).writerow(cells)
        return line.getvalue().removesuffix("\r\n")


class Workbook(Delimited):
    def read(self) -> Table | None:
        return read_sheet(self.file, self.name, self.is_header)

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        workbook = load_workbook(self.file, self.name, rich_text=True)
        for row, start, added in self.additions(answered, best_guess):
            for column, value in enumerate(added, start + 1):
                workbook[self.table.sheet].cell(
                    row.number, column, re.sub(r"[\x00-\x1f]", " ", value) or None if isinstance(value, str) else value
                )
        workbook.save(output)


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
