"""Finding things, in a browser. The records are model-written, under real titles and names."""

import shutil

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from olclassify import demo
from tests.program import Program
from tests.web.conftest import Server

BOOKS = [  # title, subtitle, author, call numbers
    ("Art", "", "Clive Bell", ["N66"]),
    ("Medieval London", "", "William Benham", ["DA680"]),
    ("Either/Or", "", "Søren Kierkegaard", ["PT8142"]),
    ("Gulliver’s Travels", "", "Jonathan Swift", ["PR3724"]),
    ("The Time Machine", "", "H. G. Wells", ["PR5774"]),
    ("The Structure and Distribution of Coral Reefs", "", "Charles Darwin", ["QE565", "QL377"]),
    ("Emma", "", "Jane Austen", ["PR4034"]),
    *((f"Art and Artists {n}", "", "Various", [f"N{70 + 25 * n}"]) for n in range(40)),
    *(("Punch", f"Number {n}", "Various", ["AP101"]) for n in (1, 2)),
]


@pytest.fixture(scope="module", params=["sqlite"])
def site(request, first_night, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    made = {"editions": [], "works": [], "authors": []}
    for *given, _ in demo.books():
        for kind, record in zip(made, given, strict=True):
            made[kind].append(record)
    for n, (title, subtitle, name, classes) in enumerate(BOOKS, 500):
        made["authors"].append({"key": f"/authors/OL{n}A", "name": name})
        made["works"].append({"key": f"/works/OL{n}W", "subjects": ["Fiction"] * (classes[0][0] == "P")})
        links = {
            "works": [{"key": f"/works/OL{n}W"}],
            "authors": [{"key": f"/authors/OL{n}A"}],
            "isbn_10": ["0439023483"] * (title == "Emma"),
        }
        made["editions"].append(
            {"key": f"/books/OL{n}M", "title": title, "subtitle": subtitle, "lc_classifications": classes, **links}
        )
    for kind, rows in made.items():
        demo.write_dump(folder, kind, "2026-02-28", rows)
    database = {"database": request.getfixturevalue("mariadb").new_database()} if request.param == "mariadb" else {}
    if not database:
        shutil.copytree(first_night / "home", folder / "home")
    program = Program(folder / "home", **database)
    program("run", "--dumps", folder, "--texts", first_night / "library/texts")
    running = Server(program)
    yield running
    running.stop()


@pytest.mark.parametrize("site", ["sqlite", "mariadb"], indirect=True)
def test_search_finds_what_people_type(site):
    wanted = {
        "art": "Art",
        "mediaeval london": "Medieval London",
        "soren kierkegaard": "Either/Or",
        "gullivers travels": "Gulliver’s Travels",
        "HG Wells": "The Time Machine",
        "h.g. wells": "The Time Machine",
        "Coral Reefs by Charles Darwin": BOOKS[5][0],
        "gulliv": "Gulliver’s Travels",
        "978-0439023481": "Emma",
    }
    assert {q: site.get("/api/search", params={"q": q}).json()["books"][0]["title"] for q in wanted} == wanted
    assert site.get("/api/search", params={"q": '"* OR -_a500 NEAR('}).json()["count"] == 0


def test_search_counts_and_lists_show_subtitles(site, page):
    page.goto(f"{site.url}/search?q=punch")
    expect(page.locator("h1")).to_have_text("2 books for “punch”")
    expect(page.locator(".title")).to_have_text(["Punch: Number 1", "Punch: Number 2"])
    expect(page.get_by_role("link", name="Map", exact=True)).to_have_count(0)


def test_shelves_stand_in_call_number_order_and_hold_second_classes(site, page):
    for code in ("QE", "QL"):
        page.goto(f"{site.url}/shelves/{code}")
        expect(page.get_by_role("link", name="Coral Reefs")).to_have_count(1)
    page.goto(f"{site.url}/shelves/N1-9211")
    expect(page.locator(".books .tag")).to_contain_text(["N66", "N70", "N95", "N120"])
    page.get_by_label("Jump to a call number").fill("n 1000")
    page.keyboard.press("Enter")
    expect(page.locator(".books .tag")).to_have_text(["N1020", "N1045"])


def test_an_author_with_no_texts_has_similar_books_whose_authors_are_links(site, page):
    page.goto(f"{site.url}/authors/OL506A")
    page.get_by_role("link", name="H. G. Wells").click()
    expect(page.locator("h1")).to_have_text("H. G. Wells")
    readable = site.get("/similar/9780439023481.json?readable=true").json()["similar"]
    assert all(book["scan"] for book in readable)
    assert site.get("/similar/OL506W.json").json()["similar"][0]["scan"] is None


def test_the_form_names_what_it_read_and_keeps_what_was_typed(site, page):
    page.goto(f"{site.url}/classify")
    table = {"name": "backlog.csv", "mimeType": "text/csv", "buffer": b"title,subjects\nThe frond,Ferns\n"}
    page.locator("[type=file]").set_input_files(table)
    page.get_by_label("Subjects").fill("Birds")
    page.get_by_role("button", name="Classify", exact=True).click()
    expect(page.locator("h1")).to_have_text("Where your record belongs")
    expect(page.locator(".path")).to_contain_text("Zoology")
    expect(page.get_by_label("Subjects")).to_have_value("Birds")
    page.locator("[type=file]").set_input_files(table)
    page.get_by_role("button", name="Show the results").click()
    expect(page.locator("h1")).to_have_text("The 1 record of backlog.csv")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    assert download.value.path().read_text().startswith("title,subjects,olclassify_class")


@pytest.mark.parametrize(
    "path", ["/search?page=x", "/shelves/Q?source=x", "/shelves/Q?from=%25", "/books/x", "/nowhere"]
)
def test_errors_are_pages(site, path):
    reply = site.get(path)
    assert reply.status_code in (400, 404)
    assert "<h1>That did not work" in reply.text
    assert "<h1>That did not work" in site.post("/classify", data=b"x" * 20_000_001).text


def test_keys_that_the_api_returns_can_be_passed_back(server):
    book = server.get("/api/books/OL1M").json()
    paths = [
        f"/api/books/{book[key]}{end}"
        for key in ("edition", "work")
        for end in ("", "/similar", "/passages", "/citations")
    ]
    paths += [
        f"/similar/{book['edition']}.json",
        f"/api/authors/{book['authors'][0]['key']}",
        f"/api/shelves/{book['classes'][0][-1]['code']}",
    ]
    assert {path: server.get(path).status_code for path in paths} == dict.fromkeys(paths, 200)


def test_records_in_batches_and_annifs_metadata(site):
    records = [{"Title": "Notes", "subjects": "Ferns; Botany"}, {"title": "Notes", "subjects": ["Birds"]}, {}]
    found = site.post("/api/classify-records", json={"records": records}).json()["results"]
    assert [said["best"] for said in found] == ["QK504-638", "QL671-699", None]
    form = {"text": "", "metadata_title": "Notes", "metadata_subjects": "Birds"}
    assert site.post("/v1/projects/lcc/suggest", data=form).json()["results"][0]["notation"] == "QL"


def test_every_example_on_the_docs_page_works(server, page):
    page.goto(f"{server.url}/docs")
    examples = page.locator("details[data-address]").all()
    assert len(examples) > 20
    for example in examples:
        example.locator("summary").click()
        expect(example).to_have_attribute("data-status", "200")


def test_status_report_and_metrics(site, page):
    page.goto(f"{site.url}/status")
    expect(page.locator("main")).to_contain_text("The last run started")
    page.get_by_role("link", name="Read its report").click()
    expect(page.locator("header")).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("first guess at a subclass is right")
    families = {family.name: family.samples for family in text_string_to_metric_families(site.get("/metrics").text)}
    assert families["olclassify_last_success_timestamp_seconds"][0].value > 1.7e9
    assert {sample.labels["state"] for sample in families["olclassify_ledger_entries"]} >= {"written", "refused"}


def test_tabs_do_not_break_words_on_a_phone_and_a_passages_link_lands_on_it(server, page):
    page.set_viewport_size({"width": 320, "height": 400})
    page.goto(f"{server.url}/books/OL3M/passages")
    assert len({tab.bounding_box()["height"] // 10 for tab in page.locator(".tabs a").all()}) == 1
    page.locator("#elsewhere .title").first.click()
    expect(page.locator("#passage")).to_be_in_viewport()


def test_the_map_fits_the_window_and_keeps_its_state_in_the_address(server, page):
    page.goto(f"{server.url}/map")
    expect(page.locator("#labels")).to_contain_text("Birds")
    page.locator("#find").fill("comet")
    page.locator("#year").fill("1890")
    page.wait_for_url("**/map?q=comet&year=1890")
    page.reload()
    expect(page.locator("#listed h2")).to_contain_text(" for “comet”")
    for part in ("#in", "#out", "#listed h2", "#cells rect.lit >> nth=0"):
        expect(page.locator(part)).to_be_in_viewport()
