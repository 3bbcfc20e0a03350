"""Search, shelves and a book's page say what is so."""

import re
from datetime import UTC, datetime, timedelta
from html import unescape
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import expect
from sqlalchemy import update

from olclassify.listing import finding, relisting
from olclassify.listing.status import status_of
from olclassify.records import Edition, Work
from olclassify.services.lists import load_curator
from olclassify.store import alerts, catalogue, reviews, schema
from olclassify.store.reviews import APPROVED, CLASS, Decision
from olclassify.web import pages
from olclassify.web.library import Library
from tests.web.reviewing import sign_in

TITLES = [
    "Archaeology of the Nile",
    "L'Assommoir",
    "Jeanne d'Arc",
    "Pride and prejudice",
    "Pride and fall",
    "Darwin's origin of species",
    "The origin of species by means of natural selection",
]


@pytest.fixture
def stocked(keyed):
    db, settings = keyed
    catalogue.save(db, [Work(n, 1, "2026-01-01") for n in range(500, 507)])
    catalogue.save(db, [Edition(n, 1, "2026-01-01", n, f"QL{n}.A1", title) for n, title in enumerate(TITLES, 500)])
    relisting.list_works(db, load_curator(settings), range(500, 507))
    return db


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("archaeol", 0),
        ("Assommoir", 1),
        ("lassommoir", 1),
        ("Jeanne Arc", 2),
        ("pride and pr", 3),
        ("Origin of Species", 6),
    ],
)
def test_what_a_search_puts_first(stocked, query, first):
    assert finding.by_words(stocked, query).editions[:1] == [500 + first]


def test_the_map_searches_only_the_books_that_it_holds(stocked):
    assert finding.by_words(stocked, "origin", with_text=True).editions == []
    assert 9 in finding.by_words(stocked, "ferns", with_text=True).editions


def test_a_shelf_goes_on_past_its_last_numbered_page(stocked, keyed, monkeypatch):
    monkeypatch.setattr(pages, "PAGE", 2)
    monkeypatch.setattr(pages, "MAX_PAGES", 2)
    library, query, seen = Library(keyed[1], stocked), {"from": "QL500"}, []
    while query:
        asked = {"page": int(query.get("page", 1)), "start": query["from"], "after": query.get("after", "")}
        html = bytes(pages.shelf("QL", library, **asked).body).decode()
        seen += re.findall(r'class="title" href="/books/OL(50\d)M', html)
        link = re.search(r'href="\?([^"]*)">Next', html)
        query = link and dict(parse_qsl(unescape(link[1])))
    assert seen == [str(n) for n in range(500, 507)]


@pytest.mark.parametrize(
    ("shelf", "start", "said"),
    [
        ("QK", "QK9999", "No book on this shelf stands at QK9999 or after it"),
        ("QK", "PS100", "PS100 is not on this shelf"),
        ("QK", "QA76", "QA76 is not on this shelf"),
        ("Q", "QA76", "No book of QA stands at QA76 or after it, so the list goes on with QB"),
    ],
)
def test_a_jump_that_lands_elsewhere_says_so(server, shelf, start, said):
    assert said in server.get(f"/shelves/{shelf}?from={start}").text


def test_a_catalogued_book_shows_its_call_number(page, server):
    (call_number,) = server.get("/api/books/OL2M").json()["call_numbers"]
    page.goto(f"{server.url}/books/OL2M")
    expect(page.locator("main section").first).to_contain_text(call_number)


def test_precedents_link_to_their_own_pages_and_unlikely_numbers_are_left_out(page, server):
    page.goto(f"{server.url}/books/OL9M")
    assert page.locator(".numbers a").first.get_attribute("href").startswith("/books/OL")
    assert all(code.startswith("QK") for code in page.locator(".numbers .code").all_inner_texts())


def test_a_call_number_that_a_reviewer_gave_is_shown_as_theirs(page, desk, keyed):
    reviews.save(keyed[0], [Decision(9, CLASS, "QK", APPROVED, ["QK524 .A1"])])
    page.goto(f"{desk.url}/books/OL9M")
    expect(page.locator("h2", has_text="Class number")).to_contain_text("reviewed")
    expect(page.locator(".numbers")).not_to_contain_text("%")


def test_one_missed_night_is_overdue(keyed):
    db, settings = keyed
    db.execute(update(schema.runs).values(started=(datetime.now(UTC) - timedelta(hours=31)).isoformat()))
    assert status_of(db, settings)["health"] == "overdue"


def test_a_signed_in_operator_sees_the_cause_of_a_failure(page, desk, keyed):
    alerts.add(keyed[0], "The disk is full")
    page.goto(f"{desk.url}/status")
    expect(page.locator("main")).not_to_contain_text("The disk is full")
    sign_in(page, desk)
    page.goto(f"{desk.url}/status")
    expect(page.locator("main")).to_contain_text("The disk is full")
