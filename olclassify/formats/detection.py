"""Tell a file of records from a text."""

import re
import zipfile
from collections.abc import Mapping
from typing import IO

from olclassify.errors import InputError
from olclassify.formats import marc, tables
from olclassify.formats.record_file import RecordFile
from olclassify.formats.workbooks import Workbook

_BY_START = {
    rb"\s*\d{5}[a-z ]{3}.{2}[2 ]{2}\d{5}": marc.Binary,
    rb"\s*=LDR  ": marc.Mnemonic,
    rb"(?s)\s*<.*(MARC21/slim|<(\w+:)?leader>)": marc.Xml,
    rb'\s*\{\s*"[^\n]*\}\s*(\n|$)': tables.JsonLines,
}
_BY_SUFFIX = {
    **dict.fromkeys(("mrc", "marc"), marc.Binary),
    **dict.fromkeys(("csv", "tsv", "tab"), tables.Delimited),
    **dict.fromkeys(("jsonl", "ndjson"), tables.JsonLines),
    "mrk": marc.Mnemonic,
    "xlsx": Workbook,
}


def open_records(file: IO[bytes], name: str, columns: Mapping[str, str]) -> RecordFile | None:
    """Return a reader for a file of records, or None for a file that holds one text."""
    raw = file.read(4_096)
    start = raw.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # as it is in any encoding
    kind = next((kind for pattern, kind in _BY_START.items() if re.match(pattern, start)), None)
    if raw.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(f"{name} is in an old Office format; save it as .xlsx, CSV or plain text")
    if raw.startswith(b"PK\3\4") and is_workbook(file):
        kind = Workbook
    kind = kind or kind_by_suffix(name)
    file.seek(0)
    if not kind and not raw.startswith((b"PK\3\4", b"%PDF")):
        # A text may well start with a line that says "Title", so a table with no such suffix needs two known columns.
        sniffed = tables.Delimited(file, name, columns)
        found = tables.read_delimited(file, name, lambda names: score if (score := sniffed.is_header(names)) > 1 else 0)
        kind = tables.Delimited if found and found.header.number <= 3 else None
        file.seek(0)
    return kind(file, name, columns) if kind else None


def kind_by_suffix(name: str) -> type[RecordFile] | None:
    return _BY_SUFFIX.get(name.lower().rpartition(".")[2])


def is_workbook(file: IO[bytes]) -> bool:
    try:
        return "xl/workbook.xml" in zipfile.ZipFile(file).namelist()
    except zipfile.BadZipFile:
        return False
    finally:
        file.seek(0)
