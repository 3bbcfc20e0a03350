"""Text and tables as people save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from typing import Any

_ENCLOSED = re.compile(r'"([^"]|"")*"')
_HEADER_WITHIN = 20  # lines; a title may stand above it


def encoding_of(data: bytes) -> str:
    """Return the encoding that text was saved in; UTF-8 if it is valid as that. Raises ValueError."""
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    text = min(readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None)
    if text is None or "\0" in str(text):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return "utf_8" if "utf_8" in text.could_be_from_charset else text.encoding


def decode(data: bytes) -> str:
    return data.decode(encoding_of(data)).removeprefix("\ufeff")


def read_table(
    text: str, columns: Sequence[str], optional: Sequence[str] = (), bare_tabs: bool = False
) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield the first line's number and the named cells of each row that has any. Raises ValueError.

    A line break within a cell stays; other runs of white space become one space. With `bare_tabs`, a table of tabs
    has a row on each line, and a quotation mark is text unless a pair of them encloses the whole cell.
    """
    lines = list(io.StringIO(text, newline=""))
    for start, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for separator in "\t,;|":
            header = [name.strip().lower() for name in line.replace('"', "").split(separator)]
            if all(header.count(name) == 1 for name in columns):
                places = {name: header.index(name) if name in header else None for name in [*columns, *optional]}
                quoting: Any = csv.QUOTE_NONE if bare_tabs and separator == "\t" else csv.QUOTE_MINIMAL
                yield from _rows(
                    csv.reader(lines[start:], delimiter=separator, quoting=quoting, strict=True), start, places
                )
                return
    raise ValueError(f"it has no header with the columns {', '.join(columns)}, once each")


def _rows(reader: Any, start: int, places: dict[str, int | None]) -> Iterator[tuple[int, dict[str, str]]]:
    line = start + 1
    try:
        for row in reader:
            if reader.dialect.quoting == csv.QUOTE_NONE:
                row = [cell[1:-1].replace('""', '"') if _ENCLOSED.fullmatch(cell) else cell for cell in row]
            cells = {name: _tidy(row[at]) if at is not None and at < len(row) else "" for name, at in places.items()}
            if any(cell and cell.lower() != name for name, cell in cells.items()):  # a header may be repeated
                yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"line {line}: {error}") from error


def _tidy(cell: str) -> str:
    return "\n".join(filter(None, (" ".join(line.split()) for line in cell.splitlines())))
