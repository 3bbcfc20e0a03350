"""A server with a model file of records and no home. The command, the page, the API and `Book` read files alike."""

import base64
import json
import re

import pytest
from playwright.sync_api import expect

import olclassify
from olclassify.formats.texts import extract_text
from olclassify.headings.authority import build_authority
from tests.books import LINEAR, TOPICS, records
from tests.documents import epub, pdf
from tests.program import Program
from tests.record_files import as_csv, as_marc, as_xml, field, record, workbook
from tests.web.conftest import Server

FERNS = "The spore of the fern ripens under a frond, and the rhizome of bracken creeps below the moss. " * 4
ROWS = [["Title", "Call number"], ["Fern and frond", ""], ["Warbler nest", "QL676 .B6"]]
MARC = [record(field("245", "aFern and frond")), record(field("050", "aQL676", "b.B6"), field("245", "aWarbler nest"))]
TEXT_FILES = {
    "plain.txt": FERNS.encode(),
    "wide.txt": FERNS.encode("utf-16"),
    "one-bad-byte.html": f"<html><p>{FERNS}".encode() + b"\xff</p></html>",
    "central.html": f'<html><meta charset="windows-1250"><p>Kapraď, {FERNS}</p></html>'.encode("cp1250"),
    "a.pdf": pdf(FERNS),
    "a.epub": epub(FERNS),
}
RECORD_FILES = {
    "a.csv": as_csv(ROWS, ";").encode("cp1252"),
    "a.tsv": as_csv(ROWS, "\t").encode("utf-16"),
    "a.xlsx": workbook(ROWS),
    "a.jsonl": "".join(json.dumps(dict(zip(ROWS[0], row, strict=True))) + "\n" for row in ROWS[1:]).encode(),
    "a.mrc": as_marc(MARC),
    "a.xml": as_xml(MARC),
    "a.mrk": "\n".join(map(str, MARC)).encode(),
    "marc.json": json.dumps([own.as_dict() for own in MARC]).encode(),
}


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    program = Program(tmp_path_factory.mktemp("file") / "home", model_file="our.model")
    authority = build_authority([(f"sh{n}", heading) for n, (_, heading, _) in enumerate(TOPICS.values())])
    model = olclassify.train(records(1_000), LINEAR, authority=authority)
    model.save(program.home.parent / "our.model")
    server = Server(program)
    server.model = model
    yield server
    server.stop()


@pytest.mark.parametrize("name", TEXT_FILES)
def test_a_text_is_read_alike_by_every_way_in(served, tmp_path, name):
    data = TEXT_FILES[name]
    (tmp_path / name).write_bytes(data)
    (by_command,) = served.program.json("classify", tmp_path / name)
    by_api = served.post(f"/api/classify-file?name={name}", data=data).json()
    (by_book,) = served.model.predict([olclassify.Book(text=extract_text(data, name))])
    assert by_command["subclasses"] == by_api["subclasses"] == by_book.to_dict()["subclasses"]
    assert 'href="/shelves/QK504-638"' in served.post("/classify", files={"file": (name, data)}).text


@pytest.mark.parametrize("name", RECORD_FILES)
def test_records_are_read_alike_by_every_way_in(served, tmp_path, name):
    data = RECORD_FILES[name]
    (tmp_path / name).write_bytes(data)
    by_command = served.program.json("classify", tmp_path / name)
    by_api = served.post(f"/api/classify-file?name={name}", data=data).json()["results"]
    (by_book,) = served.model.predict([olclassify.Book("Fern and frond")])
    assert by_command[0]["subclasses"] == by_api[0]["subclasses"] == by_book.to_dict()["subclasses"]

    served.program("classify", tmp_path / name, "--output", tmp_path / f"out-{name}")
    page = served.post("/classify", files={"file": (name, data)}).text
    download = base64.b64decode(re.search(r'base64,([^"]+)', page)[1])
    assert "already classed" in page
    assert name == "a.xlsx" or download == (tmp_path / f"out-{name}").read_bytes()  # a zip holds the time


def test_the_widget_works_with_no_home(served, page):
    html = f'<p>{FERNS}</p><script src="/widget.js"></script><pages-like-this covers="none"></pages-like-this>'
    page.route("**/blog", lambda route: route.fulfill(content_type="text/html", body=html))
    page.goto(f"{served.url}/blog")
    expect(page.locator("pages-like-this li")).to_have_count(6, timeout=15_000)
    expect(page.locator("pages-like-this li").first).to_contain_text(
        re.compile("fern|frond|spore|bracken|moss|rhizome")
    )


@pytest.mark.parametrize("text", [FERNS, "Fern and frond"], ids=["a text", "a title"])
def test_annifs_subjects_have_the_librarys_uris(served, text):
    first, *_ = served.post("/v1/projects/subjects/suggest", data={"text": text}).json()["results"]
    assert (first["label"], first["uri"].rpartition("/")[0]) == ("Ferns", "http://id.loc.gov/authorities/subjects")


def test_annifs_limit_may_be_zero(served):
    assert served.post("/v1/projects/lcc/suggest", data={"text": FERNS, "limit": 0}).json() == {"results": []}


def test_a_caption_for_a_text_leaves_the_record_its_class(served):
    page = served.post("/classify", data={"title": "Warbler nest", "text": "Illustrated."}).text
    assert 'href="/shelves/QL"' in page and "from the record, since" in page


def test_a_table_with_no_titles_is_the_senders_fault(served):
    reply = served.post("/api/classify-file?name=a.csv", data=b"Colour,Size\nred,3\n")
    assert (reply.status_code, "no column that is headed Title" in reply.text) == (400, True)
