"""Tell a file of records from a text. The command, the page and the API all ask here."""

import re
import zipfile
from typing import IO

from olclassify.errors import InputError, TooBig
from olclassify.formats.delimited import read_delimited
from olclassify.formats.fields import plain_name, unusual_names
from olclassify.formats.json_files import JsonArray, JsonLines
from olclassify.formats.marc.binary import Binary
from olclassify.formats.marc.mnemonic import Mnemonic
from olclassify.formats.marc.xml import Xml
from olclassify.formats.record_file import Options, RecordFile
from olclassify.formats.tables import Delimited, is_an_isbn
from olclassify.formats.texts import is_html, is_pdf, opening_of
from olclassify.formats.workbooks import OtherWorkbook, Workbook

_OPENING = 65_536  # bytes
_BY_START: dict[bytes, type[RecordFile]] = {
    rb"\s*\d{5}[a-z ]{3}.{2}[2 ]{2}\d{5}": Binary,
    rb"(\s*#.*\n)*\s*=(LDR|00[01])  ": Mnemonic,
    rb"(?s)\s*<(?!html|!doctype html|!DOCTYPE html).*(MARC21/slim|marcxchange|<(\w+:)?(leader|datafield)[ >])": Xml,
    rb'\s*\{\s*"[^\n]*\}[ \t\r]*(\n|$)': JsonLines,
    rb'\s*(\[\s*)?\{\s*"': JsonArray,
}
_BY_SUFFIX: dict[str, type[RecordFile]] = {
    **dict.fromkeys(("mrc", "marc"), Binary),
    **dict.fromkeys(("csv", "tsv", "tab"), Delimited),
    **dict.fromkeys(("jsonl", "ndjson"), JsonLines),
    "mrk": Mnemonic,
    "xlsx": Workbook,
    **dict.fromkeys(("xls", "ods"), OtherWorkbook),
}
# Files of records that are not read. None of them may pass for the text of one book.
_REFUSED = {
    rb"(?s)\s*<.*urn:schemas-microsoft-com:office:spreadsheet": "a workbook in Excel's XML of 2003",
    rb"(?s)\s*<.{0,2000}<(\w+:)?(mods|modsCollection|ONIXMessage|OAI-PMH|RDF|dc)[ >]": "XML that is no MARCXML",
    rb"\s*TY  - ": "a list of references in RIS",
    rb"(\s*%.*\n)*\s*@[A-Za-z]+\{[^\s,]*,": "a list of references in BibTeX",
    rb"/type/(edition|work|author)\t": "a dump of Open Library's, whose folder 'run --dumps' and 'train' take",
}
_SAVE_AS = "save its records as CSV, XLSX or MARC"
_FIRST_ROW = re.compile(rb"(?is)<tr\b.*?</tr>")


def open_records(file: IO[bytes], name: str, options: Options) -> RecordFile | None:
    """Return a reader for a file of records, or None for a file that holds one text."""
    try:
        kind = _kind_of(file, name, options)
    finally:
        file.seek(0)
    return kind(file, name, options) if kind else None


def _kind_of(file: IO[bytes], name: str, options: Options) -> type[RecordFile] | None:
    raw = file.read(_OPENING)
    start = opening_of(raw)
    if raw.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return workbook_kind(file)
    if raw.startswith(b"\x1f\x8b"):
        raise InputError(f"{name} is compressed; unpack it first")
    if is_pdf(raw):
        return None
    if kind := next((kind for pattern, kind in _BY_START.items() if re.match(pattern, start)), None):
        return kind
    if refused := next((what for pattern, what in _REFUSED.items() if re.match(pattern, start)), None):
        raise InputError(f"{name} is {refused}; {_SAVE_AS}")
    table = Delimited(file, name, options)
    if is_html(raw, name):
        first_row = _FIRST_ROW.search(start[:8_000])
        cells = re.split(r"<[^>]*>", first_row[0].decode(errors="replace")) if first_row else []
        if table.is_header(list(map(plain_name, cells))) > 1:
            raise InputError(f"{name} is a table in HTML; {_SAVE_AS}")
        return None
    kind = kind_by_suffix(name)
    if kind in (Workbook, OtherWorkbook):  # some systems give that name to a TSV
        return Delimited
    return kind or (Delimited if _starts_as_a_table(table) else None)


def _starts_as_a_table(table: Delimited) -> bool:
    """Tell a table by its header. A text may well start with a line that says "Title", so one column is too few."""
    named = unusual_names(table.options.columns)

    def is_header(names: list[str]) -> int:
        is_evident = table.is_header(names) > 1 or not named.isdisjoint(names) or names == ["isbn"]
        is_beside_others = len(names) > 2 and "title" in names and all(len(name.split()) < 5 for name in names)
        return is_evident or is_beside_others

    for is_first_row, within in ((is_header, 3), (is_an_isbn, 1)):
        table.file.seek(0)
        try:
            found = read_delimited(table.file, table.name, is_first_row)
        except TooBig:  # a text may be one long line
            return False
        if found and found.header.number <= within:
            return True
    return False


def kind_by_suffix(name: str) -> type[RecordFile] | None:
    return _BY_SUFFIX.get(name.lower().rpartition(".")[2])


def workbook_kind(file: IO[bytes]) -> type[Workbook] | type[OtherWorkbook] | None:
    """Return the reader of a file that is a workbook."""
    try:
        file.seek(0)
        if file.read(4) == b"\xd0\xcf\x11\xe0":
            return OtherWorkbook
        with zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            is_ods = "mimetype" in names and b"opendocument.spreadsheet" in archive.open("mimetype").read(100)
        return (
            Workbook if "xl/workbook.xml" in names else OtherWorkbook if is_ods or "xl/workbook.bin" in names else None
        )
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError):
        return None
    finally:
        file.seek(0)
