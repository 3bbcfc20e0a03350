"""The review page, in real browsers."""

from playwright.sync_api import expect

from olclassify.export.writing import Export
from olclassify.records import Edition
from olclassify.store import catalogue, reviews
from tests.predicted import predict
from tests.web.conftest import HOSTILE
from tests.web.reviewing import known, press, row, sign_in


def test_a_book_by_keyboard_and_its_page_and_shelf_at_once(page, desk, keyed):
    sign_in(page, desk)
    expect(page.locator(".proposal")).to_have_text(["QK", "Mosses", "Gorges"])
    page.keyboard.press("c")
    page.keyboard.type("SB429\n")
    expect(page.locator("#message")).to_contain_text("corrected “QK” to “SB429”")
    press(page, "n", "rejected “Mosses”", "u", "Taken back", "y", "approved “Mosses”", "n", "rejected “Gorges”")
    expect(page.locator(".proposal")).to_have_text(["Rivers"])
    assert (known(keyed).approved_subjects, known(keyed).refused_subjects) == (["Mosses"], ["Gorges"])

    page.goto(f"{desk.url}/books/OL9M")
    expect(page.locator("h2", has_text="reviewed")).to_have_count(3)
    expect(page.locator(".path")).to_contain_text("SB")
    expect(page.locator("main section").first).not_to_contain_text("Gorges")
    page.goto(f"{desk.url}/shelves/SB?source=reviewed")
    expect(page.locator(".books li")).to_contain_text(["Ferns of the River Gorge"])
    assert "River Gorge" not in desk.get("/shelves/QK").text


def test_two_reviewers_do_not_overwrite_each_other_unawares(page, browser, desk, keyed):
    with browser.new_context() as context:
        other = context.new_page()
        sign_in(page, desk)
        sign_in(other, desk, "Second reviewer")
        press(other, "s", "Skipped")
        for proposal in ("Mosses", "Gorges"):
            row(page, proposal).get_by_role("button", name="Approve").click()
            expect(row(page, proposal)).to_contain_text("You approved")
            row(other, proposal).get_by_role("button", name="Reject").click()
            expect(other.locator("#message")).to_contain_text(f"First reviewer has meanwhile approved “{proposal}”")
            assert proposal in known(keyed).approved_subjects
            other.get_by_role("button", name="Keep theirs" if proposal == "Mosses" else "Overrule them").click()
        expect(row(other, "Gorges")).to_contain_text("You rejected")
    assert (known(keyed).approved_subjects, known(keyed).refused_subjects) == (["Mosses"], ["Gorges"])

    page.get_by_text("History of decisions").click()
    expect(page.locator("#decisions li").first).to_contain_text("Second reviewer rejected “Gorges”")
    page.get_by_role("button", name="Take back").first.click()
    expect(page.locator("#decisions li").first).to_contain_text("Taken back by First reviewer")
    assert known(keyed).approved_subjects == ["Gorges", "Mosses"]


def test_a_correction_by_mouse(page, desk, keyed):
    sign_in(page, desk)
    row(page, "Mosses").get_by_role("button", name="Approve").click()
    expect(row(page, "Mosses")).to_contain_text("You approved")
    gorges = row(page, "Gorges")
    gorges.get_by_role("button", name="Correct").click()
    expect(gorges.get_by_role("button", name="Approve")).to_be_hidden()
    for typed, outcome in ((" ", "Type the right one"), ("Moses", "nearest is 'Mosses'"), ("Mosses", "corrected")):
        gorges.get_by_role("textbox").fill(typed)
        gorges.get_by_role("button", name="Save correction").click()
        expect(page.locator("#message")).to_contain_text(outcome)
    assert known(keyed).refused_subjects == ["Gorges"]
    page.get_by_role("button", name="Undo").click()
    expect(page.locator("#message")).to_have_text("Taken back.")
    assert (known(keyed).approved_subjects, known(keyed).refused_subjects) == (["Mosses"], []), "the approval stays"
    row(page, "QK").get_by_role("button", name="Take SB").click()
    expect(row(page, "QK")).to_contain_text("corrected “QK” to “SB”")


def test_a_double_click_answers_once(page, desk, keyed):
    predict(keyed[0], 9, unsure=["Mosses"])
    sign_in(page, desk)
    page.get_by_role("button", name="Approve").dblclick(delay=120)
    expect(page.locator(".proposal")).to_have_text(["Rivers"])
    expect(page.get_by_role("button", name="Approve")).to_be_enabled()
    assert len(reviews.history(keyed[0], 9)) == 1


def test_skipping_reaches_the_end_of_a_long_queue(page, desk, keyed):
    catalogue.save(keyed[0], [Edition(n, 1, "2026-01-01", n, title=f"{HOSTILE} {n}") for n in range(1_000, 1_210)])
    for edition in range(1_000, 1_210):
        predict(keyed[0], edition, unsure=["Crickets"])
    sign_in(page, desk)
    page.get_by_label("Heading", exact=True).fill("crick")
    page.keyboard.press("Enter")
    for edition in range(1_000, 1_210):
        expect(page.locator("#title")).to_have_text(f"{HOSTILE} {edition}")
        page.keyboard.press("s")
    expect(page.locator("#message")).to_contain_text("210 that you skipped")


def test_a_bad_token_locks_nothing_and_one_can_sign_out(page, desk):
    sign_in(page, desk, token="“curly”")
    expect(page.locator("#message")).to_have_text("That is not the review token")
    sign_in(page, desk)
    page.get_by_role("button", name="Sign out").click()
    page.reload()
    expect(page.locator("#token")).to_be_visible()
    expect(page.locator("#book")).to_be_hidden()


def test_what_we_wrote_is_never_shown_as_catalogued(desk, keyed, bot):
    list(Export(*keyed).apply())
    bot("run")
    book = desk.get("/api/books/OL19M").json()
    assert (book["subjects"], sorted(book["written_subjects"])) == ([], ["Birds", "Zoology"])


def test_the_marked_row_and_the_message_are_on_a_small_screen(page, desk):
    page.set_viewport_size({"width": 380, "height": 500})
    sign_in(page, desk)
    press(page, "y", "approved “QK”", "y", "approved “Mosses”")
    expect(page.locator("#message")).to_be_in_viewport()
    expect(row(page, "Gorges").locator(".proposal")).to_be_in_viewport()


def test_a_filter_that_is_wrong_or_matches_nothing_says_so(page, desk):
    sign_in(page, desk)
    for code, message in (("ZZZ9", "no class of the outline"), ("TX", "No waiting book matches")):
        page.get_by_placeholder("Such as QK").fill(code)
        page.keyboard.press("Enter")
        expect(page.locator("#message")).to_contain_text(message)
        expect(page.locator("#book")).to_be_hidden()
