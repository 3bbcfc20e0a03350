import math
import random
from datetime import date, timedelta

from olclassify import demo
from olclassify.files import locked
from olclassify.records import Edition
from olclassify.services.openlibrary import client
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.changes import read_recent
from olclassify.store import catalogue, profiles, state
from olclassify.store.books import stored_works
from olclassify.store.runs import today
from tests.program import Program
from tests.web.conftest import Server

BOOKS = list(demo.books())


def day(offset):
    return str(date.fromisoformat(today()) + timedelta(offset))


def add_book(services, n, like, at=None, **fields):
    edition, _, _, text = BOOKS[like]
    services.add_text(f"new{n}", text)
    services.edit(f"/works/OL{n}W", at, title=edition["title"])
    own = {"key": f"/books/OL{n}M", "works": [{"key": f"/works/OL{n}W"}], "ocaid": f"new{n}", "authors": None}
    services.save(edition | own | {"lc_classifications": None, **fields}, at)


def test_three_nights_do_only_each_nights_work(tmp_path, services):
    program = Program(tmp_path / "home", services.url)
    a_first_night_fetches_everything(program, services)
    a_night_of_edits_fetches_only_the_new_texts(program, services)
    a_night_with_a_new_dump_changes_nothing(program, services)


def a_first_night_fetches_everything(program, services):
    services.stock(demo.books()).publish(day(-5))
    program("run")
    assert program.last_run()["trained"]
    assert (len(services.asked("/metadata/demo")), len(services.asked("/recentchanges"))) == (100, 6)


def a_night_of_edits_fetches_only_the_new_texts(program, services):
    for n in range(200, 220):
        add_book(services, n, like=n - 200)
    services.edit("/books/OL9M", lc_classifications=["QK524"])
    services.save({"key": "/books/OL10M", "type": {"key": "/type/delete"}})
    services.save({"key": "/books/OL19M", "type": {"key": "/type/redirect"}, "location": "/books/OL20M"})
    services.save({"key": "/works/OL29W", "type": {"key": "/type/redirect"}, "location": "/works/OL21W"})
    services.edit("/books/OL39M", ocaid="demobook049", works=[{"key": "/works/OL49W"}])
    services.requests.clear()
    program("run")
    run, predicted = program.last_run(), program.predictions()
    assert not run["trained"]
    assert (run["counts"]["texts"], run["stages"]["fetch"]["tasks"], run["stages"]["classify"]["tasks"]) == (20, 1, 1)
    assert (len(services.asked("/node")), len(services.asked("/recentchanges"))) == (20, 2)
    assert len(predicted) == 20 + 20 - 4
    assert not {f"/books/OL{n}M" for n in (9, 10, 19, 29)} & set(predicted)
    assert predicted["/books/OL39M"]["subclasses"][0]["code"] == "TX"


def a_night_with_a_new_dump_changes_nothing(program, services):
    predicted = program.predictions()
    services.publish(day(0)).requests.clear()
    program("run")
    assert len(services.asked("/node")) == len(services.asked("/node/ol_dump")) == 4
    assert not {"fetch", "count", "train", "classify"} & set(program.last_run()["stages"])
    assert program.predictions() == predicted
    assert [path.name for path in (program.home / "dumps").iterdir()] == [day(0)]


def test_missed_nights_are_caught_up_and_today_is_read_again(db, settings, services):
    state.put_together(db, state.WATERMARK.row(day(-40)), state.DUMP.row({"records": False}))
    add_book(services, 200, 0, at=f"{day(-39)}T10:00:00")
    add_book(services, 201, 0)
    services.edit("/books/OL202M", title="No scan, and no business of ours")
    read_recent(db, settings, math.inf)
    add_book(services, 203, 0)
    read_recent(db, settings, math.inf)
    assert sorted(catalogue.find(db, Edition, range(300))) == [200, 201, 203]
    assert state.WATERMARK.get(db) == today()


def test_a_day_too_busy_for_one_listing_is_read_in_parts(settings, services):
    for n in range(1, 24_001):
        services.save({"key": f"/books/OL{n}M"}, at="2026-03-01T00:00:00", by="bot" if n % 4 else "person")
        services.changes[-1]["kind"] = ("add-book", "unheard-of")[n % 2]
    found, complete = client.OpenLibrary(settings).changes("2026-03-01")
    assert (len(found), complete) == (23_000, False), "12,000 of one kind, by bots, are 1,000 too many"


def test_a_broken_dump_is_reported_and_the_night_goes_on(trained, services):
    before = trained.predictions()
    services.publish(day(-1))
    name = f"ol_dump_editions_{day(-1)}.txt.gz"
    services.files[f"ol_dump_{day(-1)}"][name] = demo.write_dump(services.folder, "editions", day(-1), []).read_bytes()
    add_book(services, 200, 0)
    assert trained.fails("run") == f"olclassify: {name} is empty"
    assert set(trained.predictions()) == {*before, "/books/OL200M"}
    assert trained.json("status", code=1)[0]["health"] == "failed"


def test_budgets_bound_a_night_and_the_backlog_carries_over(tmp_path, services):
    services.stock(demo.books()).publish(day(0))
    program = Program(tmp_path / "home", services.url, model="linear", max_hours=1e-6, shard_size=40)
    program("run")
    status = program.json("status")[0]
    assert (status["scans"], len(program.predictions())) == ({"counted": 40, "waiting": 60}, 20)
    program.settings |= {"max_hours": 1, "max_books": 2, "retrain_share": 0.5}
    program("run")
    assert program.json("status")[0]["scans"] == {"counted": 42, "waiting": 58}


def test_a_worse_model_is_rejected_and_a_promoted_one_can_be_rolled_back(trained, services):
    (first,) = trained.json("models")
    spoilt = [edition["key"] for edition, *_ in BOOKS if "lc_classifications" in edition][::2]
    for key in spoilt:
        services.edit(key, lc_classifications=[random.Random(key).choice(["PS", "PR", "HD"])])
    trained("run")
    worse, kept = trained.json("models")
    assert worse["verdict"].startswith("rejected")
    assert (kept["version"], kept["current"]) == (first["version"], True)
    trained("run")
    assert not trained.last_run()["trained"]

    trained.settings |= {"model": "linear", "keep_models": 2}
    trained("run")
    assert {said["model"][:6] for said in trained.predictions().values()} == {"linear"}
    assert not (trained.home / "models" / worse["version"]).exists()
    assert first["version"] in trained("models", "rollback")
    trained("run")
    assert {said["model"] for said in trained.predictions().values()} == {first["version"]}


def test_a_second_run_at_once_changes_nothing(trained, services):
    with locked(trained.home, "run"):
        assert "Another run is in progress" in trained.fails("run", code=75)
    assert not services.requests


def test_a_new_model_gives_catalogued_books_new_profiles(keyed, bot, services):
    before = profiles.find(keyed[0], [1])
    for n in range(200, 206):
        add_book(services, n, like=n - 200, title=f"Ferns of valley {n}", lc_classifications=["QK524"])
    bot("run")
    assert "It accepted a class for" in bot.err
    assert bot.json("models")[0]["current"]
    assert profiles.find(keyed[0], [1]) != before


def test_a_version_that_returns_after_a_revert_is_judged_again(trained, services):
    (first,) = trained.json("models")
    for classes in (["QK650"], BOOKS[0][0]["lc_classifications"]):
        services.edit("/books/OL1M", lc_classifications=classes)
        trained("run", "--retrain")
    second, again = trained.json("models")
    assert (again["version"], again["current"]) == (first["version"], True)
    assert second["version"] in again["verdict"]


def test_a_model_file_classifies_with_no_home_and_can_be_imported(trained, tmp_path, first_night):
    trained("models", "export", "shared.model")
    (at_home,) = trained.json("classify", "-", input=BOOKS[8][3])
    laptop = Program(tmp_path / "laptop", model_file="shared.model")
    del laptop.settings["authority"]
    (away,) = laptop.json("classify", "-", input=BOOKS[8][3])
    assert away == at_home | {"similar": away["similar"]}
    assert "Botany" in away["similar"][0]["why"]["classes"]
    server = Server(laptop)
    assert server.post("/api/classify", json={"text": BOOKS[8][3]}).json()["path"] == at_home["path"]
    assert [server.get(path).status_code for path in ("/", "/v1/projects", "/search?q=a")] == [200, 200, 404]
    server.stop()
    assert not laptop.home.exists()

    other = Program(tmp_path / "elsewhere", model="linear")
    other("models", "import", "shared.model", "--home", "other")
    other("run", "--home=other", "--dumps", first_night / "library", "--texts", first_night / "library/texts")
    assert other.predictions("--home", "other") == trained.predictions()


def test_editions_share_their_works_evidence_but_never_our_subjects(keyed, bot, services):
    bot("export", "--apply")
    details = {
        "subjects": ["Mosses -- Identification"],
        "dewey_decimal_class": ["587/.3"],
        "isbn_10": ["0-439-02348-3"],
    }
    services.edit(
        "/books/OL300M", title="Les fougères", works=[{"key": "/works/OL9W"}], ocaid="x", language="eng", **details
    )
    bot("run")
    stored = stored_works(keyed[0], [9])[9]
    book = stored.book(stored.editions[0])
    assert "Ferns" in stored.work.headings
    assert (book.subjects, book.dewey) == (["Mosses", "Identification"], ["587/.3"])
    assert (book.other_titles, book.isbns) == (["Les fougères"], ["9780439023481"])


def test_the_cap_on_a_subclass_follows_from_the_budget():
    assert [Budget(records).cap([10, 50, 1_000, 5_000]) for records in (40, 260, 10_000)] == [10, 100, 10_000]
    assert Budget(260, per_class=7).cap([10, 50]) == 7
