"""Text and tables as people save them."""

import csv
import io
from collections.abc import Iterator, Sequence

_HEADER_WITHIN = 20  # lines; a title may stand above it


def decode(data: bytes) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
    text = min(
        readings, key=lambda reading: "utf_8" not in reading.could_be_from_charset, default=None
    )  # if it is valid
    if text is None or "\0" in str(text):
        raise ValueError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)


def read_table(text: str, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and the named cells of each row that has any. Raises ValueError."""
    lines = list(io.StringIO(text, newline=""))
    for start, line in enumerate(lines[:_HEADER_WITHIN], 1):
        for separator in "\t,;|":
            header = [name.strip().lower() for name in line.replace('"', "").split(separator)]
            if all(header.count(name) == 1 for name in columns):
                reader = csv.DictReader(lines[start:], header, restval="", delimiter=separator, strict=True)
                try:
                    for row in reader:
                        cells = {name: " ".join(row[name].split()) for name in columns}
                        if any(cells.values()) and [cell.lower() for cell in cells.values()] != list(columns):
                            yield start + reader.line_num, cells
                except csv.Error as error:
                    raise ValueError(f"line {start + reader.line_num + 1}: {error}") from error
                return
    raise ValueError(f"it has no header with the columns {', '.join(columns)}, once each")
