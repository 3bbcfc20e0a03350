"""Open Library is wrong for one night, somebody edits at the same moment, or the ledger is lost."""

import shutil

import pytest

from olclassify.errors import ServiceError
from olclassify.export.undoing import undo
from olclassify.jobs.status import status_of
from olclassify.store import alerts, ledger
from tests.export.test_writing import BIRDS, FERNS, MORE_FERNS, apply, content, record_in
from tests.services import HTML


@pytest.mark.parametrize(
    ("refusal", "cause"),
    [((403, b"Permission Denied."), "a bot's rights"), ((403, HTML), "firewall"), ((405, HTML), "405")],
)
def test_a_night_on_which_every_write_is_refused_closes_no_work(bot, services, refusal, cause):
    services.trouble = lambda method, _: method == "PUT" and refusal
    assert cause in bot.fails("export", "--apply")
    assert cause in bot.json("status", code=1)[0]["problems"][0]
    services.trouble = None
    assert bot.json("export", "--apply")[-1]["written"] == 20
    assert bot.json("status")[0]["health"] == "ok"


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


@pytest.mark.parametrize(
    "gone", [{"type": {"key": "/type/delete"}}, {"type": {"key": "/type/redirect"}, "location": BIRDS}]
)
def test_a_work_that_was_deleted_or_merged_meanwhile_stays_so(keyed, services, gone):
    race(services, gone)
    job, changes = apply(keyed)
    assert gone.items() <= services.records[FERNS].items()
    assert ("subjects" in services.records[FERNS], changes[FERNS].outcome) == (
        False,
        "deleted or merged while we wrote",
    )
    assert job.written == 19


def test_a_race_is_repaired_even_if_the_reply_was_lost(keyed, services):
    def put(body):
        del services.scripts["PUT", f"{FERNS}.json"]
        services.edit(FERNS, description="Just now")
        services.save(record_in(body))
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
        del bot.settings["secret_key"]  # the night's edits name the account
        bot("run")
        assert bot.last_run()["counts"]["ledger entries restored"] == 6


def test_nothing_is_written_to_a_stranger_with_the_same_key(keyed, services):
    services.edit(FERNS, title="Tax Law of Ohio", authors=[{"author": {"key": "/authors/OL777A"}}])
    services.edit("/books/OL9M", title="Tax Law of Ohio", ocaid="taxlaw")
    services.edit(BIRDS, title="Les oiseaux")  # of which the stored edition is a translation
    job, changes = apply(keyed)
    assert (changes[FERNS].outcome, job.written) == ("on Open Library it is another book", 19)
