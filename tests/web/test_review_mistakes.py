"""Review never leaves the wrong decision standing, whatever fails and whoever else is at work."""

import pytest
from playwright.sync_api import expect

from olclassify.store import reviews
from tests.predicted import predict
from tests.web.reviewing import known, press, row, sign_in


@pytest.fixture
def post(desk):
    token = (desk.program.home / "review-token").read_text().strip()
    headers = {"Authorization": f"Bearer {token}"}
    ids = {own["proposal"]: own["id"] for own in desk.get("/review/queue", headers=headers).json()}
    return lambda proposal, **body: desk.post("/review/decisions", json={"id": ids[proposal], **body}, headers=headers)


def test_an_undo_that_failed_is_tried_again(page, desk, keyed):
    sign_in(page, desk)
    press(page, "y", "approved “QK”", "y", "approved “Mosses”")
    page.route("**/take-back", lambda route: route.abort(), times=1)
    press(page, "u", "The server did not answer", "u", "Taken back")
    assert (known(keyed).approved_classes, known(keyed).approved_subjects) == (["QK"], [])


def test_an_open_history_keeps_up(page, desk):
    sign_in(page, desk)
    press(page, "y", "approved “QK”")
    page.get_by_text("History of decisions").click()
    expect(page.locator("#decisions li")).to_have_count(1)
    press(page, "y", "approved “Mosses”")
    expect(page.locator("#decisions li").first).to_contain_text("approved “Mosses”")


def test_the_class_of_whoever_overrules_is_the_only_one(keyed, post, desk):
    assert post("QK", correction="QA76", reviewer="First").ok
    other = reviews.Decision(9, reviews.CLASS, "SB", reviews.APPROVED, reviewer="Second")
    (id,) = reviews.save(keyed[0], [other])
    assert known(keyed).approved_classes == ["SB"]
    reviews.take_back(keyed[0], other._replace(id=id), "Second")
    assert known(keyed).approved_classes == ["QA76"]


def test_the_same_answer_is_no_conflict(post):
    assert post("Mosses", approve=True, reviewer="First", seen=0).ok
    assert post("Mosses", approve=True, reviewer="Second", seen=0).ok
    assert post("Mosses", approve=False, reviewer="Third", seen=0).status_code == 409


def test_two_reviewers_start_on_different_books(page, browser, desk):
    with browser.new_context() as context:
        other = context.new_page()
        sign_in(page, desk)
        sign_in(other, desk, "Second reviewer")
        expect(page.locator(".proposal")).to_have_text(["QK", "Mosses", "Gorges"])
        expect(other.locator(".proposal")).to_have_text(["Rivers"])


def test_the_mark_never_jumps_back_to_a_row_that_was_passed_over(page, desk, keyed):
    sign_in(page, desk)
    page.keyboard.press("ArrowDown")
    press(page, "y", "approved “Mosses”", "y", "approved “Gorges”", "y", "No row is marked")
    assert known(keyed).approved_classes == []
    page.keyboard.press("ArrowUp")
    press(page, "y", "approved “QK”")


def test_the_next_book_comes_with_its_title_on_the_screen(page, desk, keyed):
    predict(keyed[0], 10, unsure=["Rivers", "Lakes", "Ponds", "Brooks"])
    page.set_viewport_size({"width": 380, "height": 500})
    sign_in(page, desk)
    press(page, "y", "approved “QK”", "y", "approved “Mosses”", "y", "approved “Gorges”")
    expect(row(page, "Rivers")).to_be_visible()
    expect(page.locator("#title")).to_be_in_viewport()


def correct(page, proposal, text):
    row(page, proposal).get_by_role("button", name="Correct").click()
    row(page, proposal).get_by_role("textbox").fill(text)


def test_a_heading_that_is_called_new_twice_is_saved_plain(page, desk, keyed):
    sign_in(page, desk)
    correct(page, "Gorges", "new: Fern gullies")
    row(page, "Gorges").get_by_label("This is a new heading").check()
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("corrected")
    assert known(keyed).approved_subjects == ["Fern gullies"]


def test_a_correction_answers_the_row_that_it_duplicates(page, desk, post):
    sign_in(page, desk)
    correct(page, "Gorges", "Mosses")
    page.keyboard.press("Enter")
    expect(row(page, "Mosses")).to_contain_text("Approved by your correction")
    assert post("Mosses", approve=False, reviewer="First reviewer").status_code == 409
    press(page, "u", "Taken back")
    expect(row(page, "Mosses").get_by_role("button", name="Reject")).to_be_visible()


def test_a_typed_correction_outlasts_a_click_elsewhere(page, desk):
    sign_in(page, desk)
    correct(page, "Gorges", "Canyons")
    row(page, "Mosses").get_by_role("button", name="Approve").click()
    expect(row(page, "Mosses")).to_contain_text("You approved")
    page.get_by_role("button", name="Skip this book").click()
    expect(page.locator("#message")).to_contain_text("Save or cancel")
    expect(row(page, "Gorges").get_by_role("textbox")).to_have_value("Canyons")


def test_a_filter_outlasts_a_reload_and_never_bars_the_door(page, desk):
    sign_in(page, desk)
    page.get_by_placeholder("Such as QK").fill("ZZZ9")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("no class of the outline")
    page.reload()
    expect(page.get_by_placeholder("Such as QK")).to_have_value("ZZZ9")
    page.get_by_role("button", name="Sign out").click()
    page.get_by_label("Your name").fill("First reviewer")
    page.locator("#token").fill((desk.program.home / "review-token").read_text())
    page.keyboard.press("Enter")
    expect(page.get_by_placeholder("Such as QK")).to_be_visible()


@pytest.mark.parametrize(("body", "status"), [({"aprove": False}, 400), ({}, 409)], ids=["misspelt", "empty"])
def test_no_slip_in_a_request_takes_back_what_another_decided(keyed, post, body, status):
    assert post("Mosses", approve=True, reviewer="First").ok
    assert post("Mosses", reviewer="Second", **body).status_code == status
    assert known(keyed).approved_subjects == ["Mosses"]


def test_the_examples_name_no_real_decision(desk):
    assert "/review/history/DECISION_ID/take-back" in desk.get("/docs").text
