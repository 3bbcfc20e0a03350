"""Undo takes back what we wrote, and nothing that a person did."""

import pytest

from olclassify.export.undoing import undo
from olclassify.services.openlibrary.client import OpenLibrary
from tests.export.test_accidents import race
from tests.export.test_writing import FERNS, MORE_FERNS, apply


def test_a_heading_that_a_person_took_off_and_added_again_is_theirs(keyed, services):
    job, _ = apply(keyed, limit=1)
    for subjects in (["Botany"], ["Botany", "Ferns"], ["Botany", "Ferns", "Gorges"]):
        services.edit(FERNS, subjects=subjects)
    list(undo(*keyed, job.run))
    assert services.records[FERNS]["subjects"] == ["Ferns", "Gorges"]


@pytest.mark.parametrize("theirs", [["Ferns"], ["Ferns", "Botany"], ["Botany", "Ferns"]], ids=str)
def test_a_heading_that_a_person_added_during_our_write_is_theirs(bot, services, theirs):
    race(services, {"subjects": theirs})
    run = bot.json("export", "--apply", "--limit", 2)[-1]["run"]
    bot("undo", run)
    assert sorted(services.records[FERNS]["subjects"]) == sorted(theirs)
    assert "subjects" not in services.records[MORE_FERNS]


def test_a_heading_that_was_added_again_after_a_merge_is_theirs(keyed, services):
    job, _ = apply(keyed, limit=1)
    services.edit(MORE_FERNS, subjects=["Ferns", "Botany"])
    services.save({"key": FERNS, "type": {"key": "/type/redirect"}, "location": MORE_FERNS})
    for subjects in (["Botany"], ["Botany", "Ferns"]):
        services.edit(MORE_FERNS, subjects=subjects)
    list(undo(*keyed, job.run))
    assert services.records[MORE_FERNS]["subjects"] == ["Ferns"]


def test_a_subject_that_was_written_or_undone_is_no_longer_unattended(bot):
    def unattended():
        return [s["heading"] for s in bot.predictions()["/books/OL9M"]["subjects"] if s["unattended"]]

    assert sorted(unattended()) == ["Botany", "Ferns"]
    run = bot.json("export", "--apply", "--limit", 1)[-1]["run"]
    assert unattended() == []
    bot("undo", run)
    assert unattended() == []


def test_a_history_of_more_edits_than_one_listing_holds_is_read_whole(settings, services):
    for n in range(24_000):
        services.save({"key": f"/works/OL{n + 1}W"}, at=f"2026-03-0{1 + n // 8_000}T00:00:00", by="bot")
    history = OpenLibrary(settings).history_of("/people/bot", since="")
    assert (len(history.changesets), history.is_whole) == (24_000, True)


def test_undo_works_after_a_day_of_more_edits_than_can_be_listed(bot, services):
    run = bot.json("export", "--apply", "--limit", 1)[-1]["run"]
    services.edit(FERNS, description="Of ferns.")
    for n in range(11_500):
        services.save({"key": f"/authors/OL{n + 1_000}A"}, by="bot")
    bot("undo", run)
    assert "subjects" not in services.records[FERNS]


def test_a_page_that_new_accounts_have_shortened_is_not_the_last(settings, services):
    for n in range(1, 2_501):
        services.save({"key": f"/books/OL{n}M"}, at="2026-03-01T00:00:00")
        services.changes[-1]["kind"] = "edit-book" if n % 10 else "new-account"
    found, is_whole = OpenLibrary(settings).changes("2026-03-01")
    assert (len(found), is_whole) == (2_250, True)


def test_a_failed_login_gives_open_librarys_own_reason(bot, services):
    reply = {"error": "account_locked", "errorDisplayString": "This account has been <b>locked</b>"}
    services.scripts["POST", "/account/login.json"] = 400, reply
    line = bot.fails("export", "--apply")
    assert "This account has been locked" in line
    assert "OLCLASSIFY_ACCESS_KEY" not in line
