import copy
import json
import math
import threading

from olclassify.export.undoing import undo
from olclassify.export.writing import Export
from olclassify.records import Edition, Work
from olclassify.services.openlibrary.changes import read_recent
from olclassify.store import catalogue, ledger, models, reviews, state
from olclassify.store.runs import today
from tests.books import learned_from
from tests.predicted import predict
from tests.services import HTML

FERNS, MORE_FERNS, BIRDS = "/works/OL9W", "/works/OL10W", "/works/OL19W"


def content(services):
    stamps = ("revision", "last_modified")
    return {
        key: {k: v for k, v in record.items() if k not in stamps}
        for key, record in copy.deepcopy(services.records).items()
    }


def record_in(body):
    return {name: value for name, value in json.loads(body).items() if name != "_comment"}


def apply(keyed, limit=None, **changes):
    job = Export(keyed[0], keyed[1].model_copy(update=changes), limit)
    return job, {change.work: change for change in job.apply()}


def test_a_dry_run_shows_the_exact_change_and_makes_none(trained, services):
    services.edit(FERNS, subject_places=["fern."])
    *changes, summary = trained.json("export")
    assert (changes[0]["before"], changes[0]["after"], summary["written"]) == (
        {"subjects": []},
        {"subjects": ["Botany"]},
        0,
    )
    assert [json.loads(line) for line in (trained.home / "exports/dry-run.jsonl").read_text().splitlines()] == changes
    assert {method for method, _ in services.requests} == {"GET"}


def test_export_adds_only_subjects_and_undo_keeps_later_edits(bot, services):
    before = content(services)
    summary = bot.json("export", "--apply")[-1]
    assert summary["written"] == 20
    assert content(services)[FERNS] == before[FERNS] | {"subjects": services.records[FERNS]["subjects"]}
    assert sorted(services.records[FERNS]["subjects"]) == ["Botany", "Ferns"]
    assert all(part in services.changes[0]["comment"] for part in ("olclassify", "model ensemble-", summary["run"]))

    services.edit(FERNS, title="Corrected", subjects=[*services.records[FERNS]["subjects"], "Gorges"])
    bot("undo", summary["run"])
    before[FERNS] |= {"title": "Corrected", "subjects": ["Gorges"]}
    assert content(services) == before
    assert bot.json("export", "--apply")[-1]["written"] == 0


def test_wrong_keys_stop_at_once_and_no_key_is_kept(bot, services):
    bot.settings["secret_key"] = "wrong-secret"
    assert "Invalid keys" in bot.fails("export", "--apply")
    assert services.requests == [("POST", "/account/login.json")]
    bot.settings |= {"secret_key": "the-secret", "nightly_export": True}
    bot("--verbose", "run")
    assert "Ferns" in services.records[FERNS]["subjects"]
    kept = b"".join(path.read_bytes() for path in bot.home.rglob("*") if path.is_file())
    assert b"the-secret" not in kept + (bot.out + bot.err).encode()


def test_the_cap_counts_all_runs_until_approval(keyed, monkeypatch):
    monkeypatch.setattr("olclassify.export.job.UNAPPROVED_WORKS", 5)
    assert [apply(keyed, limit=3)[0].written for _ in range(3)] == [3, 2, 0]
    assert apply(keyed, bot_approval="https://example.org/review")[0].written == 15


def test_refused_works_are_reported_and_the_rest_are_written(keyed, services):
    services.edit(MORE_FERNS, description='"A fine tale."--')
    services.scripts["PUT", f"{BIRDS}.json"] = 400, {"error": "bad_data", "message": "expected /type/author"}
    job, changes = apply(keyed)
    assert "firewall" in changes[MORE_FERNS].outcome
    assert "subjects" not in services.records[MORE_FERNS]
    assert all("expected /type/author" in entry.note for entry in ledger.of_works(keyed[0], [19])[19])
    assert (job.written, len(services.asked("/account/login"))) == (18, 1)
    apply(keyed)
    assert services.requests.count(("PUT", f"{MORE_FERNS}.json")) == 1


def test_what_a_person_removed_is_never_written_again(keyed, services):
    apply(keyed)
    services.edit(FERNS, title="Corrected", subjects=[])
    assert apply(keyed)[1] == {}
    assert services.records[FERNS]["title"] == "Corrected"


def test_nor_is_a_subject_that_somebody_else_had_put_there(keyed, services):
    state.WATERMARK.put(keyed[0], today())
    for subjects in (["Botany"], []):
        services.edit(FERNS, subjects=subjects)
        read_recent(*keyed, math.inf)
    apply(keyed)
    assert services.records[FERNS]["subjects"] == ["Ferns"]


def test_merges_are_followed_and_the_deleted_stay_deleted(keyed, services):
    services.save({"key": FERNS, "type": {"key": "/type/redirect"}, "location": MORE_FERNS})
    services.save({"key": BIRDS, "type": {"key": "/type/delete"}})
    before = content(services)
    job, changes = apply(keyed)
    assert sorted(services.records[MORE_FERNS]["subjects"]) == ["Botany", "Ferns"]
    assert (changes[BIRDS].outcome, content(services)[FERNS]) == ("deleted", before[FERNS])
    list(undo(*keyed, job.run))
    assert content(services) == before


def test_a_lost_reply_is_neither_repeated_nor_forgotten(keyed, services):
    services.scripts["PUT", f"{FERNS}.json"] = lambda body: services.save(record_in(body), by="bot") and (502, HTML)
    job, _ = apply(keyed, limit=1)
    assert (job.written, services.records[FERNS]["revision"]) == (1, 2)


def test_what_is_written_unattended(keyed, services):
    db = keyed[0]
    predict(db, 9, "History", "19th century")
    predict(db, 10, "History", "Ferns", "Mosses", "Gorges")
    predict(db, 19, code="QL")
    predict(db, 20)
    for id in (29, 30):
        catalogue.save(db, [Edition(id, 1, "2026-01-01", 29, title="Two scans", scan=f"demobook0{id}")])
    predict(db, 29, "Comets", "Planets")
    predict(db, 30, "Planets")
    apply(keyed)
    written = [services.records[f"/works/OL{n}W"].get("subjects") for n in (9, 10, 19, 20, 29)]
    assert written == [None, ["Ferns", "Mosses", "Gorges"], None, None, ["Planets"]]


def test_what_we_wrote_is_no_label_unless_a_person_approved_it(keyed, services):
    db = keyed[0]
    reviews.save(db, [reviews.Decision(9, reviews.SUBJECT, "Ferns", reviews.APPROVED)])
    apply(keyed)
    services.edit("/books/OL9M", lc_classifications=["QK524"])
    state.WATERMARK.put(db, today())
    read_recent(*keyed, math.inf)
    assert [example.subjects for example in learned_from(db, 9)] == [["Ferns"]]


def killed_again_and_again(bot, services, *arguments):
    """Kills the command at a later request each time: some just before a write lands, some just after."""
    answer, killed = services.answer, 0
    for kill in range(8):
        process, seen = bot.start(*arguments), threading.Semaphore(4 + kill % 5 * 2)

        def answer_and_kill(*request, process=process, seen=seen, early=kill % 2):
            if seen.acquire(blocking=False):
                return answer(*request)
            process.kill()
            return (503, HTML) if early else answer(*request)

        services.answer = answer_and_kill
        process.communicate()
        killed += process.returncode < 0
    assert killed >= 3
    services.answer = answer
    bot(*arguments)


def test_faults_and_kills_neither_repeat_nor_lose_a_write(bot, services):
    before, services.faults = content(services), 0.2
    killed_again_and_again(bot, services, "export", "--apply")
    (summary,) = bot.json("status")[0]["exports"]
    assert summary["subjects"].keys() == {"written"}
    assert sorted(change["changes"][0]["revision"] for change in services.changes) == [2] * 20
    killed_again_and_again(bot, services, "undo", summary["run"])
    assert content(services) == before


def test_a_write_that_lands_after_its_timeout_stays_in_the_ledger(keyed, services):
    late = []

    def put(body):
        late.append(record_in(body))
        return (504, HTML) if len(late) == 1 else services.save(late[0]) and (200, {})

    services.scripts["PUT", f"{FERNS}.json"] = put
    job, _ = apply(keyed, limit=1)
    assert [entry.work for entry in ledger.of_run(keyed[0], job.run)] == [9, 9]


def test_works_with_nothing_to_add_are_not_read_again(keyed, services):
    services.edit(FERNS, subjects=["Ferns", "Botany"])
    services.save({"key": BIRDS, "type": {"key": "/type/delete"}})
    assert [len(apply(keyed)[1]) for _ in range(2)] == [20, 0]


def test_a_model_that_was_rolled_back_exports_nothing(keyed):
    models.set_verdict(keyed[0], models.current(keyed[0]), models.Verdict.ROLLED_BACK)
    assert apply(keyed)[1] == {}


def test_a_decision_can_be_changed_after_a_merge(keyed):
    reviews.save(keyed[0], [reviews.Decision(9, reviews.SUBJECT, "Gorges", reviews.APPROVED)])
    catalogue.save(keyed[0], [Work(9, 2, "2026-02-01", merged_into=10)])
    catalogue.follow_merges(keyed[0])
    reviews.save(keyed[0], [reviews.Decision(10, reviews.SUBJECT, "Gorges", reviews.REJECTED)])
    assert [review.verdict for review in reviews.of_works(keyed[0], [10])[10]] == [reviews.REJECTED]
