"""The rows of a CSV or TSV file, each with its own text, so that it can be written back as it was."""

import csv
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from olclassify.errors import TooBig
from olclassify.formats.fields import plain_name
from olclassify.formats.record_file import MAX_RECORD_BYTES
from olclassify.formats.text_files import lines_of, open_text

HEADER_WITHIN = 20  # rows; a title may stand above it
MAX_COLUMNS = 2_000
_SEPARATORS = ",\t;|^"

IsHeader = Callable[[list[str]], int]  # how many of these plain names are wanted ones; zero if it is no header


class Row(NamedTuple):
    number: int
    cells: list[Any] | None  # None if its quotation marks do not pair up
    text: str = ""

    @property
    def names(self) -> list[str]:
        return [plain_name(str(cell)) for cell in self.cells or []]


class Table(NamedTuple):
    above: list[Row]
    header: Row
    rows: Iterator[Row]
    separator: str = ""
    encoding: str = ""
    sheet: str = ""  # its name in a workbook
    place: str = "line"  # what stands before a row's number
    used_columns: frozenset[int] = frozenset()  # those beyond the header that have a value in any row


def read_delimited(file: IO[bytes], name: str, is_header: IsHeader) -> Table | None:
    """Return a CSV or TSV file from its header on, or None if it has no such header."""
    csv.field_size_limit(MAX_RECORD_BYTES + 1)
    text = open_text(file, name)
    lines = lines_of(text, name)
    start = list(islice(lines, HEADER_WITHIN))
    choices = []
    for above in range(len(start)):
        for separator in _SEPARATORS:
            row = Row(above + 1, _cells(start[above:], separator))
            if score := is_header(row.names[: MAX_COLUMNS + 1]):
                choices.append((score, len(row.cells or []), -above, separator))
    if not choices:
        return None
    _, width, negated, separator = max(choices, key=lambda choice: choice[:3])
    above = -negated
    rows = _Reader(chain(start[above:], lines), separator, width, name).rows(above + 1)
    return Table(
        [Row(n, [], line) for n, line in enumerate(start[:above], 1)], next(rows), rows, separator, text.encoding
    )


def _cells(lines: Iterable[str], separator: str) -> list[str] | None:
    """Return the first row in some lines, or None if its quotation marks do not pair up."""
    unmarked = (line.removeprefix("\ufeff") for line in lines)
    try:
        return next(csv.reader(unmarked, delimiter=separator, strict=True, skipinitialspace=separator != "\t"), [])
    except csv.Error:
        return None


class _Reader:
    def __init__(self, lines: Iterator[str], separator: str, width: int, name: str) -> None:
        self._lines, self._separator, self._width, self._name = lines, separator, width, name
        self._ahead: deque[str] = deque()  # lines that were read as part of a row, and are none

    def _next_line(self) -> str:
        return self._ahead.popleft() if self._ahead else next(self._lines, "")

    def rows(self, number: int) -> Iterator[Row]:
        while first := self._next_line():
            taken = [first]
            cells = _cells(chain([first], self._more(taken, number)), self._separator)
            if len(taken) > 1 and (cells is None or self._separator == "\t") and self._are_rows(taken):
                self._ahead.extendleft(reversed(taken[1:]))
                taken = [first]
                cells = None
            if cells is None and len(taken) == 1:
                cells = self._loosely(first)
            if cells and len(cells) > MAX_COLUMNS:
                raise TooBig(f"{self._name} has more than {MAX_COLUMNS:,} columns, at line {number}")
            yield Row(number, cells, "".join(taken))
            number += len(taken)

    def _more(self, taken: list[str], number: int) -> Iterator[str]:
        """Yield the further lines of a cell in quotation marks, and add them to `taken`."""
        size = len(taken[0])
        while line := self._next_line():
            taken.append(line)
            size += len(line)
            if size > MAX_RECORD_BYTES:
                if self._are_rows(taken):
                    return
                raise TooBig(f"{self._name} has a row of more than {MAX_RECORD_BYTES // 10**6} MB, at line {number}")
            yield line

    def _are_rows(self, lines: list[str]) -> bool:
        """Tell whether each line is as wide as the table, so that the first only opened a quotation by mistake."""
        return all(line.count(self._separator) + 1 >= self._width for line in lines if line.strip())

    def _loosely(self, line: str) -> list[str] | None:
        """Read a line whose quotation marks are text, as in a TSV, or that repeats a field as Sierra does: "a";"b"."""
        if self._separator == "\t":
            return line.rstrip("\r\n").split("\t")
        return None if self._separator == ";" else _cells([line.replace('";"', ";")], self._separator)
