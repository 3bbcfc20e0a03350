"""Files of records, in and out. The records are model-written."""

import csv
import io
import json
import re
import zipfile
from collections import Counter

import openpyxl
import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymarc import Field, Indicators, Record, Subfield

import olclassify
from olclassify.browse.backlogs import classify_items
from olclassify.curator import Curator
from olclassify.errors import InputError
from olclassify.formats.detection import open_records
from olclassify.formats.fields import book_of_object, column_names
from olclassify.formats.marc import _to_marc8
from olclassify.formats.marc_fields import book_in
from olclassify.formats.tables import ADDED
from olclassify.headings.authority import build_authority
from olclassify.jobs.books import StoredWork
from olclassify.openlibrary.parsing import from_api
from olclassify.prediction import Prediction, Subject
from olclassify.records import Edition
from olclassify.slurs import Blocklist
from olclassify.work_labels import WorkLabels
from tests.books import TOPICS, records

ROWS = [
    ["Title", "Author", "DDC", "Call number", "Shelf"],
    ["Fern, frond & spore: naïve notes", "Émile Roux", "587.3", "", "007"],
    ['The "warbler" nest', "", "598.07", "QL676 .A1", "=1+1"],
    ["Pastry\nrecipes", "", "", "", ""],
]


@pytest.fixture(scope="module")
def enrich():
    model = olclassify.train(records(1_000), olclassify.TrainingConfig(model="linear"))
    authority = build_authority([(f"sh{n}", heading) for n, (_, heading, _) in enumerate(TOPICS.values())])
    curator = Curator(authority, Blocklist(), model.spec.labels.outline, 3, 0.9)

    def enrich(data, name, best_guess=False, columns=()):
        file = open_records(io.BytesIO(data), name, column_names(columns))
        answered = list(classify_items(model, curator, file.items(), Counter()))
        file.write(answered, output := io.BytesIO(), best_guess)
        enrich.said = [
            said.subclasses[0].code if said else item.problem for item, said in answered if said or item.problem
        ]
        return output.getvalue()

    return enrich


def as_csv(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(rows)
    return text.getvalue()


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


def test_a_bad_row_is_named_and_passed_through_and_a_new_one_is_filled_in(enrich):
    first = enrich(
        b'Heading,x\nfern frond,1\n"bird" nest,2\nbird nest,2,3\nbird nest\n', "a.csv", columns=["title=heading"]
    )
    assert enrich.said == ["QK", "its quotation marks do not pair up", "it has more cells than the header", "QL"]
    assert b'\n"bird" nest,2\nbird nest,2,3\nbird nest,,QL' in first
    lines = enrich(first + b"pastry supper,9,,\n", "a.csv", columns=["title=heading"]).splitlines()
    assert lines[-1].startswith(b"pastry supper,9,TX")
    with pytest.raises(InputError, match="--column title="):
        enrich(first, "a.csv")


def test_added_cells_are_no_formulas():
    file = open_records(io.BytesIO(b"title\nFerns\n"), "a.csv", column_names())
    said = Prediction("m", "record", subjects=[Subject("=cmd()", 0.9, False)])
    file.write(((item, said) for item in file.items()), output := io.BytesIO(), False)
    assert b",'=cmd()," in output.getvalue()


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


def parts_of(workbook):
    with zipfile.ZipFile(io.BytesIO(workbook)) as file:
        return {name: file.read(name) for name in file.namelist()}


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
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    data = enrich(file.getvalue(), "a.xlsx")
    assert enrich.said[1:] == ["QK", "QL"]
    values = openpyxl.load_workbook(io.BytesIO(data), data_only=True, read_only=True)
    assert (values["Sheet"]["A3"].value, values["Sheet"]["C3"].value[:2]) == ("fern frond", "QK")
    assert list(values["More"].values)[1][3][:2] == "QL"
    assert {name for name, part in parts_of(data).items() if parts[name] != part} == {sheet, sheet.replace("1", "2")}
    assert parts_of(data).keys() == parts.keys()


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
    assert enrich.said == ["ND", "it is no JSON object"]
    assert json.loads(data.splitlines()[0])["olclassify"]["subclasses"][0]["code"] == "ND"
    assert re.sub(rb', "olclassify": .*}}', b"}", data) == lines
    assert enrich(data, "a.jsonl") == data


def field(tag, *subfields):
    return Field(tag, Indicators(" ", "0"), [Subfield(one[0], one[1:]) for one in subfields])


def marc_records():
    made = [Record(force_utf8=True) for _ in range(3)]
    made[0].add_field(
        Field("001", data="a1"),
        field("082", "a587/.3"),
        field("245", "aFern frond spore :", "bnaïve notes"),
        field("500", "81\\c", "aA note"),
        field("949", "aLocal"),
    )
    made[1].add_field(field("090", "aQL676", "b.A1"), field("245", "aWarbler nest plumage"), field("650", "aBirds."))
    made[2].add_field(field("245", "aEssays"))
    return made


def as_xml(made):
    writer = pymarc.XMLWriter(file := io.BytesIO())
    for record in made:
        writer.write(record)
    writer.close(close_fh=False)
    return file.getvalue()


def as_marc8(made):
    data = b"".join(record.as_marc() for record in made).replace("ï".encode(), b"\xe8i")
    return b"\x1d".join(one[:9] + b" " + one[10:] if one else one for one in data.split(b"\x1d"))


FORMS = {
    "utf-8": (lambda made: b"".join(record.as_marc() for record in made), lambda data: list(pymarc.MARCReader(data))),
    "marc-8": (as_marc8, lambda data: list(pymarc.MARCReader(data))),
    "xml": (as_xml, lambda data: pymarc.parse_xml_to_array(io.BytesIO(data), strict=True)),
    "mrk": (lambda made: "\n".join(map(str, made)).encode(), lambda data: list(pymarc.MARCMakerReader(data.decode()))),
}


@pytest.mark.parametrize("form", FORMS)
def test_marc_differs_only_by_what_was_added(enrich, form):
    write, read = FORMS[form]
    data = enrich(write(marc_records()), "upload")
    assert enrich.said[:2] == ["QK", "QL"]
    ferns, birds, vague = read(data)
    assert [str(own) for own in ferns if own.tag not in ("050", "590", "650", "883")] == list(
        map(str, marc_records()[0])
    )
    assert [own.tag for own in ferns] == sorted(own.tag for own in ferns)
    assert re.fullmatch(r"QK(524)?", ferns["050"]["a"])
    assert (ferns["650"].indicator2, ferns["650"]["a"], ferns["650"]["0"][-4:]) == ("0", "Ferns", "/sh0")
    assert (
        [own["8"] for own in ferns.get_fields("883")]
        == [ferns[tag]["8"] for tag in ("050", "650", "590")]
        == ["2\\p", "3\\p", "4\\p"]
    )
    assert [list(map(str, record)) for record in (birds, vague)] == [
        list(map(str, record)) for record in marc_records()[1:]
    ]
    assert list(map(str, read(enrich(data, "upload", best_guess=True))[0])) == list(map(str, ferns))
    assert read(enrich(write(marc_records()), "upload", best_guess=True))[2]["883"]["a"].endswith("best guess")


def test_a_damaged_marc_record_takes_no_other_with_it(enrich):
    first, second, third = (record.as_marc() for record in marc_records())
    damaged = b"00x" + second[3:30] + b"\x1d"
    data = enrich(first + b"\n" + damaged + third + third[:40], "a.mrc")
    assert ["damaged" in said for said in enrich.said] == [False, True, False, True]
    assert data.endswith(b"\x1d\n" + damaged + third + third[:40])


def test_a_marc_record_that_does_not_fit_its_directory_is_passed_through(enrich):
    first, second, third = (record.as_marc() for record in marc_records())
    longer = first.replace(b"A note", "A noté".encode())
    for damaged in (first[:-4] + second, b"%05d" % len(longer) + longer[5:]):
        assert enrich(damaged + third, "a.mrc") == damaged + third
        assert "damaged" in enrich.said[0]


def test_marcedit_records_need_no_blank_line_between_them(enrich):
    enrich("".join(map(str, marc_records())).encode(), "a.mrk")
    assert enrich.said[:2] == ["QK", "QL"]


@given(st.text("aeiouñçéüøłÅ ,"))
def test_marc8_keeps_accents(text):
    assert pymarc.marc8_to_unicode(_to_marc8(text)) == text


@pytest.mark.parametrize(
    "text", ["Title\nA book of ferns, and more.\n", "<html><p>Title, author</p>", "12345 ferns were counted."]
)
def test_a_text_is_no_table(text):
    assert open_records(io.BytesIO(text.encode()), "a.txt", column_names()) is None


@pytest.mark.parametrize(
    ("leader", "code", "genre", "genres"),
    [
        ("am", "1", None, ["Fiction"]),
        ("am", "p", None, ["Poetry"]),
        ("am", "0", "Novels.", ["Novels"]),
        ("gm", "f", None, []),
    ],
)
def test_a_marc_record_gives_its_literary_form(leader, code, genre, genres):
    record = pymarc.Record(leader=f"00000n{leader} a2200000 a 4500")
    record.add_field(pymarc.Field("008", data=f"{' ' * 33}{code} eng d"))
    if genre:
        record.add_field(pymarc.Field("655", [" ", "7"], [pymarc.Subfield("a", genre)]))
    assert book_in(record).genres == genres


def test_a_column_or_open_librarys_field_gives_the_genre():
    assert book_of_object({"Title": "A", "Genre": "Fiction; Fantasy"}).genres == ["Fiction", "Fantasy"]
    work = from_api({"key": "/works/OL1W", "type": {"key": "/type/work"}, "genres": ["Fantasy"]})
    assert StoredWork(work, [], WorkLabels(), {}).book(Edition(1, 1, "", 1)).genres == ["Fantasy"]
