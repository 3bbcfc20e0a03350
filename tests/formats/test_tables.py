"""CSV, TSV and JSON, in and out."""
# ruff: noqa: E501

import csv
import io
import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olclassify import Book
from olclassify.errors import InputError, NoTitles, TooBig
from olclassify.formats.columns import ADDED
from olclassify.formats.detection import open_records
from olclassify.formats.fields import book_of_object
from olclassify.formats.record_file import Options
from olclassify.headings.whole import WholeHeading
from olclassify.prediction import Prediction
from tests.record_files import as_csv

ROWS = [
    ["Title", "Author", "DDC", "Call number", "Shelf"],
    ["Fern, frond & spore: naïve notes", "Émile Roux", "587.3", "", "007"],
    ['The "warbler" nest', "", "598.07", "QL676 .A1", "=1+1"],
    ["Pastry\nrecipes", "", "", "", ""],
]


@pytest.mark.parametrize(
    ("separator", "encoding", "above", "name"),
    [
        (",", "utf-8", "", "a.csv"),
        (";", "cp1252", "Backlog;;\r\n\r\n", "A.CSV"),
        ("\t", "utf-16", "", "a.txt"),
        ("|", "utf-8-sig", "", "-"),
    ],
)
def test_a_table_comes_back_with_every_cell_as_it_was(enrich, separator, encoding, above, name):
    data = enrich((above + as_csv([*ROWS, []], separator)).encode(encoding), name)
    assert enrich.said == ["QK", "QL", "TX"]
    assert data.decode(encoding).startswith(above)
    rows = list(csv.reader(io.StringIO(data.decode(encoding).removeprefix(above), newline=""), delimiter=separator))
    assert [row[:5] for row in rows] == [*ROWS, []]
    ferns, birds, _ = (dict(zip(ADDED, row[5:], strict=True)) for row in rows[1:4])
    assert (ferns["olclassify_class"], ferns["olclassify_subjects"]) == ("QK504-638", "Ferns")
    assert ferns["olclassify_numbers"].startswith("QK524 (")
    assert (birds["olclassify_class"], birds["olclassify_numbers"], birds["olclassify_status"]) == (
        "",
        "",
        "already classed",
    )
    assert enrich(data, name) == data


CELLS = st.text('fern ,;"\n\r\té=', max_size=8)


@given(st.lists(st.tuples(CELLS, CELLS), max_size=4), st.sampled_from(",;|"), st.sampled_from(["utf-8", "utf-16"]))
def test_the_output_less_our_columns_is_the_input(enrich, rows, separator, encoding):
    rows = [("Title", "Notes"), *rows]
    output = enrich(as_csv(rows, separator).encode(encoding), "a.csv").decode(encoding)
    assert [tuple(row[:2]) for row in csv.reader(io.StringIO(output, newline=""), delimiter=separator)] == rows


def test_a_bad_row_is_named_and_marked_and_a_new_one_is_filled_in(enrich):
    heading = ["title=heading"]
    first = enrich(b'Heading,x\nfern frond,1\n"bird" nest,2\nbird nest,2,3\nbird nest\n', "a.csv", heading)
    problems = ["its quotation marks do not pair up", "it has more cells than the header"]
    assert enrich.said == ["QK", *problems, "QL"]
    statuses = [row["olclassify_status"] for row in csv.DictReader(io.StringIO(first.decode()))]
    assert statuses == ["accepted", *(f"not read: {problem}" for problem in problems), "accepted"]
    again = enrich(first + b"pastry supper,9,,\n", "a.csv", heading)
    assert again.removeprefix(first).startswith(b"pastry supper,9,TX")
    with pytest.raises(NoTitles):
        enrich(first, "a.csv")


@pytest.mark.parametrize("line", ["Chapter on herons", "Chapter 1, herons, and nests"])
def test_a_cell_may_have_any_number_of_lines(enrich, line):
    rows = [["Title", "Contents", "Barcode"], ["fern frond", "\n".join([line] * 3_000), "1"], ["bird nest", "", "2"]]
    output = enrich(as_csv(rows).encode(), "a.csv").decode()
    assert (len(enrich.books), [row[:3] for row in csv.reader(io.StringIO(output))]) == (2, rows)


def test_nothing_is_written_within_a_long_cell_whose_row_is_broken(enrich):
    broken = '"fern\nbird nest\nbird nest"s,1\n'
    assert broken.encode()[:-1] in enrich(f"Title,Barcode\n{broken}pastry,2\n".encode(), "a.csv")
    assert enrich.said == ["its quotation marks do not pair up", "TX"]


def test_an_unclosed_quotation_mark_takes_no_other_row(enrich):
    enrich(b'Title\tYear\n"fern frond\t1999\nbird nest\t2001\npastry at 12"\t2003\n', "a.tsv")
    assert enrich.said == ["QK", "QL", "TX"]
    enrich(b'Title,Year\n"fern frond,1999\nbird nest,2001\n', "a.csv")
    assert enrich.said == ["its quotation marks do not pair up", "QL"]


@pytest.mark.parametrize("row", ["x," * 2_001, "x" * 2_000_001, '"' + "x\n" * 1_000_001], ids=["wide", "long", "tall"])
def test_a_row_has_limits(enrich, row):
    with pytest.raises(TooBig, match="line 2"):
        enrich(f"Title,Year\n{row}\n".encode(), "a.csv")


HERONS = Book("A quiet year", description="On herons.", subjects=["Birds", "Marshes -- Maine"], classes=["QL676 .R6"])
EXPORTS = {
    "Alma": "MMS Id,Title,Summary,Subjects,Permanent Call Number\n9,A quiet year /,On herons.,Birds; Marshes -- Maine,QL676 .R6",
    "Koha": "biblionumber;title;abstract;subject;itemcallnumber\n1;A quiet year /;On herons.;Birds | Marshes -- Maine;QL676 .R6",
    "Sierra": '"TITLE","SUMMARY","SUBJECT","CALL #(BIBLIO)"\n"A quiet year / Al Roe.","On herons.","Birds";"Marshes -- Maine","QL676 .R6"',
    "carets": "RECORD #(BIBLIO)^TITLE^SUMMARY^SUBJECT^CALL #(ITEM)\nb1^A quiet year^On herons.^Birds~Marshes -- Maine^QL676 .R6",
    "KBART": "publication_title\tsummary\tsubject\tlcc\nA quiet year\tOn herons.\tBirds; Marshes -- Maine\tQL676 .R6",
    "Zotero": "Publication Title,Title,Abstract Note,Call Number,Manual Tags\nNature,A quiet year,On herons.,QL676 .R6,Birds; Marshes -- Maine",
    "Calibre": 'comments,tags,title,lcc\nOn herons.,"Birds, Marshes -- Maine",A quiet year,QL676 .R6',
    "LibraryThing": "Title\tSummary\tLC Classification\tSubjects\nA quiet year\tOn herons.\tQL676 .R6\tBirds|Marshes > Maine",
    "MarcEdit": "245$a\t520$a\t650\t050\nA quiet year /\tOn herons.\t\\0$aBirds;\\0$aMarshes$zMaine\t00$aQL676$b.R6",
    "an array": json.dumps([{"title": HERONS.title, "summary": "On herons.", "subjects": HERONS.subjects, "lcc": "QL676 .R6"}], indent=1),
}  # fmt: skip


@pytest.mark.parametrize("system", EXPORTS)
def test_the_exports_of_other_systems_give_the_same_book(enrich, system):
    enrich(EXPORTS[system].encode(), "export.txt")
    assert enrich.books == [HERONS]


def test_the_columns_that_are_used_and_ignored_are_named(enrich):
    enrich(b"Barcode,Title,Permanent Call Number\n1,Ferns,\n", "a.csv")
    assert enrich.remarks == ["Columns used: Title, Permanent Call Number (as classes). Ignored: Barcode."]


def test_a_column_of_dewey_marks_is_dewey_throughout(enrich):
    marks = ["J 599.8", "R 587.3 S642f", "J 92 LIN", "J 599.5 SMI 2004"]
    enrich(as_csv([["Title", "Call number"], *(["A", mark] for mark in marks)]).encode(), "a.csv")
    assert [(book.classes, book.dewey) for book in enrich.books] == [([], [own.split()[1]]) for own in marks]
    enrich(b"Title,Call number\nA,E 185.6\nB,QL676 .B6\n", "a.csv")
    assert enrich.books[0].classes == ["E 185.6"]


def test_a_row_of_a_data_frame_is_read_as_the_command_reads_it(enrich):
    table = "title,dewey,year,subjects,languages\nFerns /,587.3,c1999,Ferns; Moss,English\nCode,005.133,,,\n"
    enrich(table.encode(), "a.csv")
    for frame in (pd.read_csv(io.StringIO(table)), pd.read_csv(io.StringIO(table)).convert_dtypes()):
        assert [Book(**row) for row in frame.to_dict("records")] == enrich.books
    assert Book("Ferns", dewey=[587.3], authors=pd.NA, text=pd.NA) == Book("Ferns", dewey=["587.3"])


def test_added_cells_are_no_formulas():
    file = open_records(io.BytesIO(b"title\nFerns\n"), "a.csv", Options())
    said = Prediction("m", "record", headings=[WholeHeading("650", " 4", [], "=cmd()", authorised=False)])
    file.write(((item, said) for item in file.items()), output := io.BytesIO())
    (row,) = csv.DictReader(io.StringIO(output.getvalue().decode()))
    assert row["olclassify_subjects"] == row["olclassify_unauthorised_subjects"] == "'=cmd()"


def test_the_output_of_an_earlier_release_is_filled_in_as_it_is(enrich):
    header = ",".join(["Title", *ADDED[:8]])
    (row,) = csv.DictReader(io.StringIO(enrich(f"{header}\nfern frond,,,,,,,,\n".encode(), "a.csv").decode()))
    assert (list(row), row["olclassify_status"]) == (header.split(","), "accepted")


@pytest.mark.parametrize("header", ["LC Call No.", "Call #", "LC Class", "050$a", '"Call\nnumber"'])
def test_a_call_number_is_a_class_or_a_dewey_number(enrich, header):
    data = enrich(f"Title,{header}\nEssays,R587.3 .S6\nEssays,R 587.3 SMI\nEssays,759.4 Rou\n".encode(), "a.csv")
    assert (data.count(b"already classed"), enrich.said[1:]) == (1, ["QK", "ND"])


def test_a_named_column_must_be_there(enrich):
    with pytest.raises(InputError, match="no column 'headnig'"):
        enrich(b"Title,Subjects\nFerns,Ferns\n", "a.csv", columns=["title=Headnig"])


def test_json_lines_gain_one_key(enrich):
    lines = b'{"title":  "Essays", "dewey_decimal_class": ["759/.4"]}\n\n[1]\n'
    data = enrich(lines, "a.jsonl")
    assert enrich.said == ["ND", "it is no JSON object of a record"]
    assert json.loads(data.splitlines()[0])["olclassify"]["subclasses"][0]["code"] == "ND"
    assert re.sub(rb', "olclassify": .*}}', b"}", data) == lines
    assert enrich(data, "a.jsonl") == data


NOTES = st.recursive(
    st.text('a{}[]",\\\né', max_size=5) | st.integers(), lambda inner: st.lists(inner, max_size=2), max_leaves=3
)


@given(st.lists(NOTES, min_size=1, max_size=3), st.sampled_from([None, 0, 2]), st.booleans())
def test_json_less_our_key_is_the_input(enrich, notes, indent, is_array):
    objects = [{"title": "Fern and frond", "notes": own} for own in notes]
    text = json.dumps(objects, indent=indent) if is_array else "".join(json.dumps(own) + "\r\n" for own in objects)
    before, *after = enrich(text.encode(), "upload").decode().split(', "olclassify": ')
    results = [json.JSONDecoder().raw_decode(part) for part in after]
    assert [said["subclasses"][0]["code"] for said, _ in results] == ["QK"] * len(objects)
    assert before + "".join(part[end:] for part, (_, end) in zip(after, results, strict=True)) == text


def test_a_json_array_gains_one_key_in_each_object(enrich):
    array = b'[\n {"title": "fern frond"\n },\n 7, {"title": "fern frond"\n }\n]\n'
    output = enrich(array, "a.json")
    assert enrich.said == ["QK", "it is no JSON object of a record", "QK"]
    assert re.sub(rb', "olclassify": .*}', b"", output) == array


@pytest.mark.parametrize(
    "text", ["Title\nA book of ferns, and more.\n", "<html><p>Title, author</p>", "12345 ferns were counted."]
)
def test_a_text_is_no_table(text):
    assert open_records(io.BytesIO(text.encode()), "a.txt", Options()) is None


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("<html><table><tr><th>Title</th><th>Subjects</th></tr></table>", "table in HTML"),
        ('<?xml version="1.0"?><modsCollection><mods/></modsCollection>', "no MARCXML"),
        ("TY  - BOOK\nTI  - Ferns\n", "RIS"),
        ("@book{ferns,\n title={Ferns}}", "BibTeX"),
    ],
)
def test_a_file_of_records_is_never_taken_for_one_book(content, format):
    with pytest.raises(InputError, match=format):
        open_records(io.BytesIO(content.encode()), "export.xls", Options())


def test_a_column_gives_the_genre():
    assert book_of_object({"Title": "A", "Genre": "Fiction; Fantasy"}).genres == ["Fiction", "Fantasy"]


@pytest.mark.parametrize("data", [b"\xfe\xff\xdc\xff\x00\n", '[{"Title": "Ferns"}]'.encode("utf-16") + b'"'])
def test_damaged_utf16_is_refused_by_name(enrich, data):
    with pytest.raises(InputError, match="cut off or damaged"):
        enrich(data, "a.jsonl")
