"""Excel workbooks. New cells go straight into a sheet's XML: openpyxl would save no formula's value and no chart."""

import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, groupby, islice
from typing import IO, Any

from lxml import etree

from olclassify.errors import InputError, TooBig
from olclassify.formats.record_file import Answered
from olclassify.formats.tables import HEADER_WITHIN, Addition, Delimited, IsHeader, Row, Table, header_score

MAX_WORKBOOK_BYTES = 300_000_000  # unpacked
_ROWS = "olclassify:rows"  # stands for them, once they have been written


def read_sheets(file: IO[bytes], name: str, is_header: IsHeader) -> list[Table]:
    """Return each sheet that has such a header."""
    import openpyxl

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(file).infolist()) > MAX_WORKBOOK_BYTES:
            raise TooBig(f"{name} unpacks to more than {MAX_WORKBOOK_BYTES // 10**6} MB; save it as CSV")
        sheets = openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{name} is a damaged workbook: {error}") from error
    tables = []
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        rows = (Row(n, list(cells)) for n, cells in enumerate(sheet.iter_rows(values_only=True), 1))
        start = list(islice(rows, HEADER_WITHIN))
        if start and header_score(header := max(start, key=lambda row: header_score(row, is_header)), is_header):
            above, below = start[: header.number - 1], chain(start[header.number :], rows)
            place = f"{sheet.title}, row" if len(sheets) > 1 else "row"
            tables.append(Table(above, header, below, sheet=sheet._worksheet_path, place=place))
    return tables


class Workbook(Delimited):
    def read(self) -> list[Table]:
        return read_sheets(self.file, self.name, self.is_header)

    def write(self, answered: Answered, output: IO[bytes], best_guess: bool) -> None:
        old, sheets = zipfile.ZipFile(self.file), {}
        with ExitStack() as stack:
            for part, additions in groupby(self.additions(answered, best_guess), lambda one: one.table.sheet):
                rows = stack.enter_context(tempfile.TemporaryFile())
                sheets[part] = rows, _write_rows(old.open(part), additions, rows)
            new = stack.enter_context(zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED))
            for part in old.namelist():
                with new.open(part, "w") as target:
                    source, (before, after) = sheets.get(part) or (old.open(part), (b"", b""))
                    source.seek(0)
                    target.write(before)
                    shutil.copyfileobj(source, target)
                    target.write(after)


def _write_rows(sheet: IO[bytes], additions: Iterator[Addition], output: IO[bytes]) -> tuple[bytes, bytes]:
    """Write a sheet's rows with their new cells. Return the XML that stands before them and after them."""
    parser, number = etree.iterparse(sheet, tag="{*}row", resolve_entities=False), 0
    wanted = (addition for addition in additions if addition.cells)
    addition = next(wanted, None)
    for _, row in parser:
        if row.getparent().tag.endswith("sheetData"):
            number = int(row.get("r") or number + 1)
            if addition and addition.row.number == number:
                _add_cells(row, addition)
                addition = next(wanted, None)
            output.write(etree.tostring(row, encoding="UTF-8"))
            row.getparent().remove(row)
    etree.strip_elements(parser.root, "{*}dimension")  # it is optional, and now wrong
    parser.root.find("{*}sheetData").text = _ROWS
    before, _, after = etree.tostring(parser.root, encoding="UTF-8", xml_declaration=True).partition(_ROWS.encode())
    return before, after


def _add_cells(row: Any, addition: Addition) -> None:
    """Put new cells into a row, in order of column. One that holds a formula stays."""
    from openpyxl.utils import coordinate_to_tuple, get_column_letter

    cells, column, prefix = {}, 0, row.tag.removesuffix("row")
    for cell in row.iterchildren("{*}c"):
        column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
        cells[column] = cell
    for column, value in enumerate(addition.cells, addition.start + 1):
        if value != "" and (column not in cells or cells[column].find("{*}f") is None):
            cell = cells[column] = etree.Element(f"{prefix}c", r=f"{get_column_letter(column)}{addition.row.number}")
            if isinstance(value, str):
                cell.set("t", "inlineStr")
                text = etree.SubElement(etree.SubElement(cell, f"{prefix}is"), f"{prefix}t")
                text.text = re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", value)
            else:
                etree.SubElement(cell, f"{prefix}v").text = str(value)
    row[:] = [*(cells[column] for column in sorted(cells)), *row.iterchildren("{*}extLst")]
    row.attrib.pop("spans", None)
