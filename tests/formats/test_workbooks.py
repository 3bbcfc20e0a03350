import io
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.styles import Font
from openpyxl.worksheet.table import Table

from olclassify.errors import InputError, TooBig
from olclassify.formats.columns import ADDED
from tests.record_files import parts_of, workbook, zipped

SHEET = "xl/worksheets/sheet1.xml"
BACKLOG = [["Title", "Shelf"], ["fern frond", 1], ["bird nest", 2]]
ROWS = [
    ["Title", "Author", "DDC", "Call number", "Shelf"],
    ["Fern, frond & spore: naïve notes", "Émile Roux", "587.3", "", "007"],
    ['The "warbler" nest', "", "598.07", "QL676 .A1", "=1+1"],
    ["Pastry\nrecipes", "", "", "", ""],
]


def test_a_workbook_keeps_its_sheets_types_and_formulas(enrich):
    book = openpyxl.Workbook()
    book.active["A1"] = "Read me"
    sheet = book.create_sheet("Backlog")
    for row in [["The backlog"], *ROWS, ["Essays", None, 759.4]]:
        sheet.append(row)
    book.save(file := io.BytesIO())
    data = enrich(enrich(file.getvalue(), "upload"), "a.xlsx")
    assert enrich.said == ["QK", "QL", "TX", "ND"]
    rows = list(openpyxl.load_workbook(io.BytesIO(data))["Backlog"].values)
    assert (list(rows[1]), rows[2][4:6], rows[3][4], rows[5][2]) == (
        ROWS[0] + ADDED,
        ("007", "QK504-638"),
        "=1+1",
        759.4,
    )


def test_every_sheet_is_classified_and_nothing_else_in_the_workbook_changes(enrich):
    book = openpyxl.Workbook()
    for row in [["Title", "Price"], ["Box 1"], ['="fern frond"', "=2*3"]]:
        book.active.append(row)
    book.active.merge_cells("A2:F2")
    second = book.create_sheet("More")
    for row in [["Subjects", "Shelf", "Title"], [None, None, "warbler nest"]]:
        second.append(row)
    book.save(file := io.BytesIO())
    parts = parts_of(file.getvalue()) | {"xl/media/cover.png": b"a picture"}
    sheet = "xl/worksheets/sheet1.xml"  # a spreadsheet program stores each formula's value
    parts[sheet] = re.sub(rb'"A3">(<f>"(.*?)"</f>)<v ?(/>|></v>)', rb'"A3" t="str">\1<v>\2</v>', parts[sheet])
    data = enrich(zipped(parts), "a.xlsx")
    assert enrich.said[1:] == ["QK", "QL"]
    values = openpyxl.load_workbook(io.BytesIO(data), data_only=True, read_only=True)
    assert (values["Sheet"]["A3"].value, values["Sheet"]["C3"].value[:2]) == ("fern frond", "QK")
    assert list(values["More"].values)[1][3][:2] == "QL"
    assert {name for name, part in parts_of(data).items() if parts[name] != part} == {sheet, sheet.replace("1", "2")}
    assert parts_of(data).keys() == parts.keys()


@settings(max_examples=6)
@given(st.lists(st.lists(st.none() | st.integers(0, 9) | st.text("fern <&é", max_size=6), max_size=2), max_size=4))
def test_the_output_less_our_cells_is_the_input(enrich, rows):
    given = workbook([*BACKLOG, *rows])
    parts = parts_of(enrich(given, "a.xlsx"))
    sheet = re.sub(rb'<c r="[C-M]\d+".*?</c>', b"", parts[SHEET]).replace(b'ref="A1:M', b'ref="A1:B')
    assert parts | {SHEET: sheet} == parts_of(given)


def sheet_of(data):
    return openpyxl.load_workbook(io.BytesIO(data)).active


def test_a_table_takes_in_our_columns(enrich):
    given = workbook(BACKLOG, lambda sheet: sheet.add_table(Table(displayName="Books", ref="A1:B3")))
    table = sheet_of(enrich(given, "a.xlsx")).tables["Books"]
    assert (table.ref, table.autoFilter.ref, table.column_names) == ("A1:M3", "A1:M3", BACKLOG[0] + ADDED)


def test_a_filter_takes_in_our_columns(enrich):
    output = enrich(workbook(BACKLOG, lambda sheet: setattr(sheet.auto_filter, "ref", "A1:B3")), "a.xlsx")
    assert sheet_of(output).auto_filter.ref == "A1:M3"
    assert b"$A$1:$M$3" in parts_of(output)["xl/workbook.xml"]


def test_our_columns_follow_the_last_named_one_and_overwrite_nothing(enrich):
    def bold_to_z(sheet):
        for column in range(1, 27):
            sheet.cell(1, column).font = Font(bold=True)

    assert sheet_of(enrich(workbook(BACKLOG, bold_to_z), "a.xlsx"))["C1"].value == ADDED[0]
    sheet = sheet_of(enrich(workbook([*BACKLOG, ["pastry", 3, None, "a note"]]), "a.xlsx"))
    assert (sheet["D4"].value, sheet["E1"].value, sheet["E4"].value[:2]) == ("a note", ADDED[0], "TX")


@pytest.mark.parametrize(
    ("part", "old", "new"),
    [
        ("xl/styles.xml", b'<fills count="2">', b'<fills count="3"><fill/>'),
        (SHEET, b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml"),
    ],
    ids=["an empty fill", "strict"],
)
def test_a_workbook_from_another_program_is_read(enrich, part, old, new):
    parts = parts_of(workbook(BACKLOG))
    assert old in parts[part]
    enrich(zipped(parts | {part: parts[part].replace(old, new)}), "a.xlsx")
    assert enrich.said == ["QK", "QL"]


def test_an_open_document_is_read_but_not_written(enrich):
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="string"><text:p>{title}</text:p></table:table-cell>'
        "</table:table-row>"
        for title, _ in BACKLOG
    )
    content = f'<office:document-content><table:table table:name="A">{rows}</table:table></office:document-content>'
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<a/>"}
    with pytest.raises(InputError, match=r"save it as \.xlsx"):
        enrich(zipped(parts | {"content.xml": content}), "a.ods")
    assert enrich.said == ["QK", "QL"]


def test_a_workbook_that_would_take_all_memory_is_refused(enrich):
    with pytest.raises(TooBig, match="700 MB"):
        enrich(workbook(BACKLOG, lambda sheet: sheet.cell(50_000, 1_900, "far")), "a.xlsx")


def test_a_cut_workbook_is_refused(enrich):
    parts = parts_of(workbook(BACKLOG))
    with pytest.raises(InputError, match="cannot be read as a workbook"):
        enrich(zipped(parts | {SHEET: parts[SHEET][:-140]}), "a.xlsx")
