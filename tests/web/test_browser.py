import gzip
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from olclassify import demo
from olclassify.similar.site import WIDGET
from tests.documents import pdf
from tests.web.conftest import HOSTILE

NOT_FOUND = """Page not found. Sorry, the page that you were looking for does not exist. It may have been
moved or deleted. Please go back to the home page or try the search box."""
COMETS = "A small telescope will show the planets, and the tail of a comet in its orbit round the sun."

ABOUT_ASTRONOMY = re.compile("about (Descriptive )?Astronomy")


@pytest.fixture
def embed(page, server, tmp_path):
    """Opens a page of another origin that has the widget, and a copy of the static files."""
    shutil.copytree(server.program.home / "site", tmp_path / "books")
    site = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()

    def embed(attributes="", text="", script=f"{server.url}/widget.js", kind="async"):
        watch = "<script>addEventListener('settled', () => document.title = 'settled', true)</script>"
        style = "<style>a, h2 { display: none !important }</style>"
        widget = f'<script src="{script}" {kind}></script><pages-like-this {attributes}></pages-like-this>'
        (tmp_path / "index.html").write_text(f"{watch}{style}<p>{text}<p hidden>ferns fronds spores</p>{widget}")
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        expect(page).to_have_title("settled", timeout=15_000)
        return page.locator("pages-like-this")

    yield embed
    site.shutdown()


@pytest.mark.parametrize("static", [False, True])
def test_the_widget_for_an_edition(embed, page, static):
    widget = embed('edition="/books/OL1M" limit="10"', **({"script": "/books/widget.js"} if static else {}))
    expect(widget.get_by_role("link", name=HOSTILE).first).to_be_visible()
    page.keyboard.press("Tab")
    expect(widget.get_by_role("link").first).to_be_focused()
    assert widget.get_by_role("link").first.get_attribute("href").startswith("https://openlibrary.org/books/OL")
    assert len(gzip.compress(WIDGET.read_bytes())) < 10_000


def test_the_widget_reads_the_visible_page(embed):
    widget = embed(text=COMETS * 4)
    expect(widget).to_contain_text(ABOUT_ASTRONOMY)
    expect(widget.locator("li")).to_have_count(6)


def test_the_widget_reads_the_main_part_and_fills_a_flex_row(embed):
    aside = f"<aside><article>{'The fertile frond of the fern. ' * 9}</article></aside>"
    widget = embed(text=f"{aside}<main>{COMETS * 4}</main><div style='display: flex'>")
    expect(widget).to_contain_text(ABOUT_ASTRONOMY)
    assert widget.bounding_box()["width"] > 250


def test_the_widget_reads_every_article(embed):
    widget = embed(text=f"<article>Welcome.</article><article>{COMETS * 4}</article>")
    expect(widget).to_contain_text(ABOUT_ASTRONOMY)


@pytest.mark.parametrize(("scheme", "background", "is_ink_dark"), [("dark", "white", True), ("light", "#123", False)])
def test_the_widgets_ink_follows_its_background(embed, page, scheme, background, is_ink_dark):
    page.emulate_media(color_scheme=scheme)
    widget = embed(f'edition="OL1M" style="--plt-background: {background}"')
    green = """element => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d");
        pen.fillStyle = getComputedStyle(element).color;
        pen.fillRect(0, 0, 1, 1);
        return pen.getImageData(0, 0, 1, 1).data[1];
    }"""
    assert [widget.locator(part).first.evaluate(green) < 128 for part in ("h2", ".title")] == [is_ink_dark] * 2


def test_the_widget_reads_again_when_a_notice_gives_way_to_the_page(embed):
    notice = f"<div id=late>{'Please wait a moment while we load this for you. ' * 3}</div>"
    late = f"<script>setTimeout(() => late.textContent = '{COMETS * 4}', 1500)</script>"
    expect(embed(text=notice + late)).to_contain_text(ABOUT_ASTRONOMY)


def test_an_empty_form_comes_back_as_it_was_typed(page, server):
    page.goto(f"{server.url}/classify")
    page.get_by_label("Authors").fill("Roux")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Give a title")
    expect(page.get_by_label("Authors")).to_have_value("Roux")


def test_the_widget_waits_for_a_late_page_and_reads_nothing_unseen(embed):
    unseen = "".join(
        f'<div style="{style}">{"The fertile frond of the fern. " * 30}</div>'
        for style in ("opacity: 0", "visibility: hidden")
    )
    late = f"<div id=late></div><script>setTimeout(() => late.textContent = '{COMETS * 4}', 700)</script>"
    expect(embed(text=unseen + late, kind='type="module"')).to_contain_text(ABOUT_ASTRONOMY)


def test_the_owner_sets_the_heading_the_links_the_covers_and_the_colours(embed, page, server):
    reply = server.get("/similar/OL11W.json")
    assert server.get("/similar/OL11W.json", headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
    books = [book | {"cover": n} for n, book in enumerate(reply.json()["similar"], 1)]
    page.route(
        "**/similar/*/*",
        lambda route: route.fulfill(json={"similar": books}, headers={"Access-Control-Allow-Origin": "*"}),
    )
    page.route(
        "**/covers/1.svg",
        lambda route: route.fulfill(content_type="image/svg+xml", body='<svg xmlns="http://www.w3.org/2000/svg"/>'),
    )
    page.emulate_media(color_scheme="dark")
    widget = embed(
        'work="OL11W" limit="2" heading="More" link="/b/{edition}" covers="/covers/{cover}.svg" style="--plt-link: red"'
    )
    expect(widget.locator("h2")).to_have_text("More")
    expect(widget.locator("img")).to_have_count(1)
    expect(widget.locator(".title").first).to_have_attribute("href", "/b/" + books[0]["edition"][7:])
    expect(widget.locator(".title").first).to_have_css("color", "rgb(255, 0, 0)")
    expect(widget.locator("section")).to_have_css("background-color", "rgb(28, 26, 23)")
    expect(widget.locator(".read").first).to_have_attribute("href", f"https://archive.org/details/{books[0]['scan']}")
    expect(embed('work="OL11W" covers="none"').locator(".cover")).to_have_count(0)
    expect(embed('work="OL11W" hidden')).to_be_hidden()


def test_the_widget_stays_quiet(embed, page):
    for arguments in (
        ['edition="OL999M"'],
        ["", "Sorry, the page that you asked for was not found on this server. " * 3],
        ["", NOT_FOUND],
    ):
        expect(embed(*arguments).locator("section")).to_have_count(0)
    page.route("**/similar/*/*", lambda route: None)  # a server that never answers
    expect(embed('edition="OL1M"').locator("section")).to_have_count(0)


def test_search_to_book_to_author(page, server):
    page.goto(server.url)
    page.get_by_role("searchbox").fill("green walk")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="A Walk among Green Things").click()
    expect(page.locator("main")).to_contain_text("Cryptogams")
    page.get_by_role("link", name="Demo author 10").click()
    expect(page.get_by_role("link", name="Spores and Fronds")).to_be_visible()


def test_an_upload(page, server):
    page.goto(f"{server.url}/classify")
    page.locator("[type=file]").set_input_files(
        {"name": "draft.pdf", "mimeType": "application/pdf", "buffer": pdf(COMETS)}
    )
    page.get_by_role("button", name="Show the results").click()
    expect(page.locator(".path")).to_contain_text("Astronomy")


def test_the_map_by_zoom_slider_search_and_click(page, server):
    page.set_viewport_size({"width": 340, "height": 800})  # on which even the demo's few cells start small
    page.goto(f"{server.url}/map")
    expect(page.locator("#shown")).to_have_text("All 100 books")
    expect(page.locator("#labels span").first).to_be_visible()
    expect(page.locator("#dots a")).to_have_count(0)
    page.get_by_role("button", name="Zoom in").click()
    expect(page.locator("#dots a").first).to_be_attached()
    page.get_by_role("button", name="Zoom out").click()
    expect(page.locator("#dots a")).to_have_count(0)

    page.get_by_role("slider").fill("1870")
    early = sum(int(edition["publish_date"]) <= 1870 for edition, *_ in demo.books())
    expect(page.locator("#shown")).to_have_text(f"{early} books up to 1870")
    page.get_by_role("slider").press("End")

    page.get_by_label("Light up books").fill("onerror")
    expect(page.locator("#listed")).to_contain_text(HOSTILE)
    page.get_by_label("Light up books").fill("green walk")
    expect(page.locator("#listed h2")).to_contain_text("1 book for")
    page.locator("rect.lit").click()
    page.locator("#dots a.lit").click()
    expect(page.locator("h1")).to_have_text("A Walk among Green Things")


def test_the_map_keeps_its_zoom_on_back(page, server):
    page.goto(f"{server.url}/map")
    expect(page.locator("#shown")).to_have_text("All 100 books")
    page.get_by_role("button", name="Zoom in").click()
    page.wait_for_timeout(100)
    zoomed = page.locator("#cells").get_attribute("transform")
    page.goto(f"{server.url}/status")
    page.go_back()
    expect(page.locator("#cells")).to_have_attribute("transform", zoomed)


def test_the_map_keeps_its_lit_book_on_reload(page, server):
    page.goto(f"{server.url}/map?book=OL9M")
    expect(page.locator("#dots a.lit")).to_have_count(1)
    page.reload()
    expect(page.locator("#dots a.lit")).to_have_count(1)


def test_a_chosen_passage_stays_on_the_screen(page, server):
    page.set_viewport_size({"width": 380, "height": 500})
    page.goto(f"{server.url}/books/OL9M/passages")
    page.locator(".passages a").nth(1).click()
    expect(page.locator("#passage")).to_be_in_viewport()


def test_a_passage_lights_the_books_that_it_links_to(page, server):
    page.goto(f"{server.url}/books/OL9M")
    page.get_by_role("link", name="Passages").click()
    page.locator(".passages a").nth(1).click()
    expect(page.locator("#cells .lit").first).to_be_attached()
    linked = [link.get_attribute("href").split("/")[2] for link in page.locator("#elsewhere .title").all()]
    assert int(linked[0][2:-1]) <= 10, "the shelf of ferns"
    assert not {"OL9M", "OL19M"} & set(linked), "its own work"


def test_what_a_draft_might_cite(page, server):
    page.goto(f"{server.url}/classify")
    page.locator("textarea").fill("The spore cases of the fern stand on the frond. See Demo's Spores and Fronds.")
    page.get_by_role("button", name="Classify").click()
    expect(page.locator("h2:text('It cites') + ul .title")).to_have_text(["Spores and Fronds"])
    suggested = page.locator("h2:text('Its nearest books cite') + ul .title")
    expect(suggested.first).to_have_text("Ferns of the Limestone Hills")
    expect(suggested.filter(has_text="Spores and Fronds")).to_have_count(0)
