"""A bad night and then a good one end as two good nights do."""

import json
import shutil
import signal
import sqlite3
import time

import pytest

from olclassify import demo
from olclassify.settings import Settings
from olclassify.store import open_database, state
from tests.pipelines.test_nights import add_book, day
from tests.program import NOWHERE, Program
from tests.services import HTML, SILENT, Drip

NEW = {f"/books/OL{n}M" for n in range(200, 230)}


def add_books(services):
    for n in range(200, 230):
        add_book(services, n, like=n - 200)


def on(prefix, reply):
    return lambda _, path: path.startswith(prefix) and reply


@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (on("/node/", (403, HTML)), "answered 403"),
        (on("/node/", (404, HTML)), "answered 404"),
        (on("/node/", (200, HTML)), "seems to be down"),
        (on("/metadata/", (200, {})), "empty metadata"),
        (on("/download/new20", (302, HTML, {"Location": NOWHERE})), "Cannot reach the Internet Archive at"),
        (on("/node/new", (200, Drip())), "max_hours"),
        (on("/metadata/", SILENT), "max_hours"),
        (on("/metadata/", (429, HTML, {"Retry-After": 86400})), "Retry-After: 86400"),
    ],
    ids=["403", "404", "page", "empty", "dead node", "drip", "silence", "wait"],
)
def test_the_archive_is_wrong_for_a_night(trained, services, trouble, cause):
    add_books(services)
    services.trouble, trained.settings["max_hours"] = trouble, 0.002
    assert cause in trained.fails("run")
    status = trained.json("status", code=1)[0]
    assert cause in status["problems"][0]
    assert not {"restricted", "missing", "no text", "not text"} & set(status["scans"])
    assert len(NEW & set(trained.predictions())) == (20 if "Cannot reach" in cause else 0)
    services.trouble, trained.settings["max_hours"] = None, 8
    trained("run")
    assert set(trained.predictions()) > NEW


def test_a_model_trained_without_some_texts_gives_way_when_they_come(tmp_path, services, first_night):
    services.stock(demo.books()).publish(demo.DATE)
    services.trouble = on("/download/demobook001", (302, HTML, {"Location": NOWHERE}))
    program = Program(tmp_path / "home", services.url)
    program.fails("run")
    services.trouble = None
    program("run")
    assert program("predictions") == Program(first_night / "home")("predictions")


def test_ctrl_c_ends_a_night_that_waits(trained, services):
    add_books(services)
    services.trouble, trained.settings["workers"] = on("/node/new", (200, Drip())), 2
    # A shell's background job inherits an ignored Ctrl-C.
    process = trained.start("run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not services.asked("/node/new"):
        assert process.poll() is None
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode


def test_skipped_scans_are_asked_for_again_on_request(trained, services):
    add_book(services, 200, like=0)
    services.scripts["GET", "/metadata/new200"] = 200, {"is_dark": True}
    trained("run")
    services.scripts.clear()
    assert "the reasons so far: dark" in trained.fails("retry", "restricted")
    trained("retry", "Dark")
    trained("run")
    assert "/books/OL200M" in trained.predictions()


def test_a_slow_dump_resumes_tomorrow_and_the_night_goes_on(trained, services):
    trained("run")
    services.publish(day(-1))
    add_book(services, 200, like=0)
    data = services.files[f"ol_dump_{day(-1)}"][f"ol_dump_editions_{day(-1)}.txt.gz"]
    services.trouble, trained.settings["max_hours"] = on("/node/ol_dump", (200, Drip(data[:500], data[500:]))), 0.004
    assert "the next run resumes" in trained.fails("run")
    assert "/books/OL200M" in trained.predictions()
    services.trouble = None
    trained("run")
    assert trained.json("status")[0]["dump"] == day(-1)


def test_a_first_run_with_a_broken_latest_takes_the_newest_whole_dump(tmp_path, services):
    services.stock(demo.books()).publish(day(-40)).publish(day(-9)).latest = day(-1)
    program = Program(tmp_path / "home", services.url, model="linear")
    assert f"the dump of {day(-9)} was taken instead" in program.fails("run")
    assert len(program.predictions()) == 20


@pytest.mark.parametrize(
    ("field", "lost"), [("ocaid", "scans"), ("lc_classifications", "classes"), ("subjects", "subjects")]
)
def test_a_dump_that_has_lost_a_field_is_refused(trained, services, field, lost):
    before = trained("predictions")
    for record in services.records.values():
        record.pop(field, None)
    services.publish(day(-1))
    assert f"has lost 100% of its {lost}" in trained.fails("run")
    assert trained("predictions") == before


def test_a_night_with_the_clock_a_year_ahead_leaves_no_trace(trained, services):
    with sqlite3.connect(trained.home / "olclassify.sqlite") as db:
        db.execute("UPDATE runs SET started = ?1, finished = ?1", [f"{day(365)}T02:00:00+00:00"])
        db.execute("UPDATE state SET value = ? WHERE name = 'watermark'", [json.dumps(day(365))])
    assert "clock" in trained.json("status", code=1)[0]["problems"][0]
    add_book(services, 200, like=0, at=f"{day(-2)}T10:00:00")
    trained("run")
    assert "/books/OL200M" in trained.predictions()
    assert trained.json("status")[0]["watermark"] == day(0)


def test_edits_that_open_library_leaves_out_for_a_night_are_read_the_next(trained, services):
    add_book(services, 200, like=0, at=f"{day(-2)}T10:00:00")
    services.trouble = on("/api/get_many", (200, {"status": "ok", "result": {}}))
    assert "left out" in trained.fails("run")
    services.trouble = None
    trained("run")
    assert "/books/OL200M" in trained.predictions()


def test_lost_files_are_rebuilt(trained):
    before = trained("predictions"), trained("similar", "OL1M")
    next((trained.home / "models").glob("*/members/ridges/stems/*/values.npy")).unlink()
    index = trained.home / "books.usearch"
    index.write_bytes(index.read_bytes()[:20_000])
    shutil.rmtree(trained.home / "site")
    next(trained.home.glob("authority/*.msgpack")).write_bytes(b"\x85")
    assert "has lost a file" in trained.fails("classify", "-")
    trained("run")
    assert (trained("predictions"), trained("similar", "OL1M")) == before
    assert len(list((trained.home / "site").rglob("*.json"))) == 100


def test_training_resumes_though_a_book_has_come_and_the_current_model_classifies_meanwhile(trained, services):
    for n in range(200, 206):
        add_book(services, n, like=n - 200, lc_classifications=["QK524"])
    add_book(services, 300, like=0)
    first = trained.json("models")[0]["version"]
    process = trained.start("run")
    assert any("Training" in line for line in process.stderr)
    db = open_database(Settings(home=trained.home))
    while (planned := state.PLANNED_MODEL.get(db)) == first:
        assert process.poll() is None
        time.sleep(0.01)
    begun = trained.home / "models" / planned
    process.kill()
    process.communicate()

    add_book(services, 206, like=6, lc_classifications=["QK524"])
    shutil.rmtree(begun / "rerankers", ignore_errors=True)
    (begun / "rerankers").touch()  # in the way of a folder
    assert "failed" in trained.fails("run")
    assert trained.predictions()["/books/OL300M"]["model"] == first
    (begun / "rerankers").unlink()
    trained("run")
    assert trained.json("models")[0]["version"] == begun.name


def test_a_scan_that_is_noise_or_foreign_is_classified_by_its_record_and_not_learned_from(trained, services):
    french = "Les fougères sont des plantes sans fleurs qui se reproduisent par des spores sous la fronde. " * 9
    for n, like, classes in ((200, 0, None), (201, 30, ["TX"])):
        add_book(services, n, like=like, lc_classifications=classes)
        services.add_text(f"new{n}", french)
    trained("run", "--retrain")
    said = trained.predictions()["/books/OL200M"]
    assert (said["basis"], said["subclasses"][0]["code"]) == ("record", "QK")
    assert trained.json("models")[0]["texts"] == 80


def test_machines_cannot_share_sqlite(program):
    assert "needs MySQL or MariaDB" in program.fails("run", "--scheduler", NOWHERE)
