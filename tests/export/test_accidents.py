"""Open Library is wrong for one night, somebody edits at the same moment, or the ledger is lost."""

import json
import math
import shutil

import pytest

from olclassify.errors import ServiceError
from olclassify.export.undoing import undo
from olclassify.export.writing import Export
from olclassify.listing.status import status_of
from olclassify.services.openlibrary.changes import read_recent
from olclassify.store import alerts, ledger, state
from olclassify.store.runs import days_from_today, today
from tests.export.test_writing import BIRDS, FERNS, MORE_FERNS, apply, content, record_in
from tests.services import HTML


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [
        ((403, b"Permission Denied."), "a bot's rights"),
        ((403, HTML), "firewall"),
        ((405, HTML), "405"),
        ((400, {"error": "bad_data"}), "bad_data"),
    ],
)
def test_a_night_on_which_every_write_is_refused_closes_no_work(bot, services, refusal, cause):
    services.trouble = lambda method, _: method == "PUT" and refusal
    assert cause in bot.fails("export", "--apply")
    assert cause in bot.json("status", code=1)[0]["problems"][0]
    services.trouble = None
    assert bot.json("export", "--apply")[-1]["written"] == 20
    assert bot.json("status")[0]["health"] == "ok"


@pytest.mark.parametrize("reply", [(404, {"error": "notfound"}), (200, {}), (200, {"error": "internal_error"})])
def test_a_night_on_which_no_work_can_be_read_closes_none_and_undoes_none(bot, services, reply):
    before = content(services)
    run = bot.json("export", "--apply", "--limit", 3)[-1]["run"]
    services.trouble = lambda _, path: path.startswith("/works/") and reply
    bot.fails("undo", run)
    bot.fails("export", "--apply")
    services.trouble = None
    bot("undo", run)
    assert content(services) == before
    assert bot.json("export", "--apply")[-1]["written"] == 17


def test_works_that_are_blocked_on_two_days_stop_failing_the_export(keyed, services, monkeypatch):
    monkeypatch.setattr("olclassify.export.job.MAX_BLOCKED", 2)
    for key in (FERNS, MORE_FERNS):
        services.scripts["PUT", f"{key}.json"] = 403, HTML
    for _ in range(2):
        with pytest.raises(ServiceError, match="stay due"):
            apply(keyed)
    for id in (9, 10):
        ledger.save(keyed[0], ledger.touching(keyed[0], id), time=days_from_today(-1))
    assert apply(keyed)[0].written == 18


def test_a_reviewed_list_does_not_resume_another_export(keyed):
    interrupted = Export(*keyed).apply()
    next(interrupted)
    interrupted.close()
    assert [change.work for change in Export(*keyed, only={10: {"fern"}}).apply()] == [MORE_FERNS]


def test_an_expired_session_logs_in_once_more(keyed, services):
    replies = [(403, b"Permission Denied.")]
    services.scripts["PUT", f"{BIRDS}.json"] = lambda _: replies and replies.pop()
    assert (apply(keyed)[0].written, len(services.asked("/account/login.json"))) == (20, 2)


def test_the_refusal_of_one_work_expires(keyed, services):
    services.scripts["PUT", f"{BIRDS}.json"] = 403, HTML
    assert [apply(keyed)[0].written for _ in range(2)] == [19, 0]
    services.scripts.clear()
    assert apply(keyed)[0].written == 0
    ledger.save(keyed[0], ledger.touching(keyed[0], 19), retry=None)  # as the released commit left them
    assert apply(keyed)[0].written == 1


def race(services, *edits, then=None):
    """A person saves each of these just before one of our writes lands."""
    waiting = list(edits)

    def put(_):
        return services.edit(FERNS, **waiting.pop(0)) and None if waiting else then

    services.scripts["PUT", f"{FERNS}.json"] = put


def test_a_lost_race_is_repaired_at_once_and_so_is_the_next(keyed, services):
    race(services, {"title": "Ferns of the Gorge", "subjects": ["Gorges"]}, {"description": "Just now"})
    job, changes = apply(keyed, limit=1)
    work = services.records[FERNS]
    assert (work["title"], work["description"]) == ("Ferns of the Gorge", "Just now")
    assert (sorted(work["subjects"]), "restored at once" in changes[FERNS].raced) == (
        ["Botany", "Ferns", "Gorges"],
        True,
    )
    race(services, {"subtitle": "During the undo"})
    list(undo(*keyed, job.run))
    assert (services.records[FERNS]["subjects"], services.records[FERNS]["subtitle"]) == (["Gorges"], "During the undo")
    assert status_of(*keyed)["health"] == "ok"


def test_two_people_who_add_subjects_during_our_write_both_keep_them(keyed, services):
    race(services, {"subjects": ["Gorges"]}, {"subjects": ["Ferns", "Botany", "Rocks"]})
    apply(keyed, limit=1)
    assert sorted(services.records[FERNS]["subjects"]) == ["Botany", "Ferns", "Gorges", "Rocks"]


def test_a_race_that_an_outage_hides_is_repaired_by_the_next_night(keyed, services, bot):
    def put(body):
        services.edit(FERNS, description="Just now")
        services.save(record_in(body), by="bot", comment=json.loads(body)["_comment"])
        services.trouble = lambda *_: (503, HTML)
        return 504, HTML

    services.scripts["PUT", f"{FERNS}.json"] = put
    with pytest.raises(ServiceError):
        apply(keyed, limit=1)
    services.trouble, services.scripts = None, {}
    bot("acknowledge")
    assert FERNS in status_of(*keyed)["problems"][0]
    bot("run")
    assert (services.records[FERNS]["description"], status_of(*keyed)["health"]) == ("Just now", "ok")


def test_undo_leaves_the_own_subjects_of_a_work_that_ours_was_merged_into(keyed, services):
    services.edit(BIRDS, subjects=["Ferns"], at="2020-01-01T00:00:00")
    job, _ = apply(keyed, limit=1)
    services.edit(BIRDS, subjects=["Ferns", "Botany"])
    services.save({"key": FERNS, "type": {"key": "/type/redirect"}, "location": BIRDS})
    state.WATERMARK.put(keyed[0], today())
    read_recent(*keyed, math.inf)
    list(undo(*keyed, job.run))
    assert services.records[BIRDS]["subjects"] == ["Ferns"]


@pytest.mark.parametrize(
    "gone", [{"type": {"key": "/type/delete"}}, {"type": {"key": "/type/redirect"}, "location": BIRDS}]
)
def test_a_work_that_was_deleted_or_merged_meanwhile_stays_so(keyed, services, gone):
    race(services, gone)
    job, changes = apply(keyed)
    assert gone.items() <= services.records[FERNS].items()
    assert ("subjects" in services.records[FERNS], changes[FERNS].outcome) == (
        False,
        "deleted, merged or made another book while we wrote",
    )
    assert job.written == 19


def test_a_race_is_repaired_even_if_the_reply_was_lost(keyed, services):
    def put(body):
        del services.scripts["PUT", f"{FERNS}.json"]
        services.edit(FERNS, description="Just now")
        services.save(record_in(body), by="bot")
        return 502, HTML

    services.scripts["PUT", f"{FERNS}.json"] = put
    apply(keyed, limit=1)
    assert (services.records[FERNS]["description"], len(services.records[FERNS]["subjects"])) == ("Just now", 2)


def test_a_race_that_cannot_be_repaired_needs_acknowledging(keyed, services, bot):
    race(services, {"description": "Just now"}, then=(403, HTML))
    with pytest.raises(ServiceError, match="revision 2, which could not be restored"):
        apply(keyed, limit=1)
    apply(keyed)
    assert status_of(*keyed)["health"] == "failed"
    assert FERNS in bot("acknowledge")
    assert (status_of(*keyed)["health"], alerts.raised(keyed[0])) == ("ok", [])


@pytest.mark.parametrize("first", ["export", "undo", "run"])
def test_a_restored_backup_learns_what_was_written(bot, services, tmp_path, first):
    shutil.copytree(bot.home, tmp_path / "backup")
    before = content(services)
    run = bot.json("export", "--apply", "--limit", 3)[-1]["run"]
    services.edit(FERNS, subjects=[])
    services.edit("/books/OL10M", lc_classifications=["QK524"])
    shutil.rmtree(bot.home)
    (tmp_path / "backup").rename(bot.home)
    if first == "export":
        assert (bot.json("export", "--apply")[-1]["written"], "subjects" in services.records[FERNS]) == (17, False)
    elif first == "undo":
        assert bot.json("undo", run)[-1]["undone"] == 2
        assert content(services)[MORE_FERNS] == before[MORE_FERNS]
    else:
        bot("run")
        assert bot.last_run()["counts"]["ledger entries restored"] == 6


def test_a_home_with_no_keys_adopts_no_accounts_edits(trained, services):
    comment = "Add predicted subjects (olclassify 0.2.0, model m, run 20260101-000000-aaaa)"
    services.save(services.records["/works/OL1W"] | {"subjects": ["Mosses"]}, by="other", comment=comment)
    trained("run")
    assert trained.json("status")[0]["exports"] == []


@pytest.mark.parametrize("title", ["Tax Law of Ohio", "Ferns of the River Gorge: A Novel"])
def test_nothing_is_written_to_a_stranger_with_the_same_key(keyed, services, title):
    services.edit(FERNS, title=title, authors=[{"author": {"key": "/authors/OL777A"}}])
    services.edit("/books/OL9M", title="Tax Law of Ohio", ocaid="taxlaw")
    services.records[BIRDS]["title"] = "Les oiseaux"  # of which the stored edition has always been a translation
    job, _ = apply(keyed)
    assert ("subjects" in services.records[FERNS], job.written) == (False, 19)
