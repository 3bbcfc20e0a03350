import random
import sqlite3

import pytest

from olclassify import demo
from tests.mariadb import free_port
from tests.program import Program


def local(folder):
    return "--dumps", folder, "--texts", folder / "texts"


def test_the_demo_runs_offline_and_ignores_the_environment(tmp_path):
    program = Program(tmp_path / "home", database="mysql://nobody@127.0.0.1:9/real")
    assert "Ferns of the River Gorge" in program("demo")
    assert not program.home.exists()
    del program.settings["authority"], program.settings["database"]
    assert program.json("--home", "olclassify-demo", "export")[-1]["proposed"] == 20, "it has an authority of its own"


def test_the_forests_over_http_with_faults(tmp_path, services):
    services.stock(demo.books()).publish(demo.DATE).faults = 0.2
    program = Program(tmp_path / "home", services.url, trees=15, workers=2, shard_size=30)
    program("run", "--model", "forest")
    predicted = program.predictions()
    assert len(predicted) == 20
    assert [predicted[f"/books/OL{n}M"]["best"] for n in (9, 59, 69)] == ["QK504-638", "F61-75", "F381-395"]
    assert "ferns" in predicted["/books/OL9M"]["evidence"]

    services.requests.clear()
    program("run", "--model", "forest")
    assert not services.asked("/download") + services.asked("/metadata")
    assert set(program.last_run()["stages"]) <= {
        "encoder",
        "profile",
        "ledger",
        "dump",
        "changes",
        "authority",
        "claims",
        "plan",
        "promote",
        "index",
        "publish",
    }


def test_mariadb_gives_the_predictions_that_sqlite_does(first_night, tmp_path, mariadb):
    program = Program(tmp_path / "home", database=mariadb.new_database(), workers=2, shard_size=7)
    program("run", *local(first_night / "library"))
    assert program("predictions") == Program(first_night / "home")("predictions")
    assert program("stats") == Program(first_night / "home")("stats")


def test_ngrams_can_be_asked_for_in_sql(first_night):
    with sqlite3.connect(first_night / "home/olclassify.sqlite") as db:
        assert db.execute("SELECT COUNT(DISTINCT edition) FROM top_ngrams WHERE term = 'frond'").fetchone()[0] >= 10
        assert db.execute("SELECT MIN(books) FROM features").fetchone() == (4,)
        assert db.execute("SELECT gain FROM features WHERE term = 'frond'").fetchone()[0] > 0.2


@pytest.mark.parametrize("model", ["forest", "ensemble"])
def test_shuffled_classes_cannot_be_learned(tmp_path, services, model):
    """If anything were learned from the books being scored, this would beat chance."""
    books = list(demo.books())
    for n, (edition, *_) in enumerate(books):
        edition["lc_classifications"] = [random.Random(n).choice(["QK", "QL", "TX", "VK"])]
    program = Program(tmp_path / "home", services.stock(books).publish(demo.DATE).url, trees=15)
    program("run", "--model", model)
    assert program.last_run()["accuracy"] < 0.45


def test_records_are_classified_with_no_scans_at_all(tmp_path):
    editions = [
        {k: v for k, v in edition.items() if k != "ocaid"} | {"description": text} for edition, *_, text in demo.books()
    ]
    editions[8]["languages"] = [{"key": "/languages/fre"}]
    demo.write_dump(tmp_path, "editions", demo.DATE, editions)
    program = Program(tmp_path / "home", max_records=15)
    assert "try --records" in program.fails("run", "--dumps", tmp_path)
    program("run", "--dumps", tmp_path, "--records")
    assert len(program.predictions()) == 15
    program("run", "--dumps", tmp_path, "--records")
    predicted = program.predictions()
    assert (len(predicted), predicted["/books/OL9M"]["basis"], predicted["/books/OL9M"]["best"]) == (
        20,
        "record",
        "QK504-638",
    )


def test_a_records_date_language_and_authors_count(tmp_path):
    """The titles say nothing here, and no author has two books."""
    kinds = {
        "PT": ("ger", "1900", "Meier"),
        "PQ": ("fre", "1900", "Meier"),
        "QA": ("ger", "2010", "Meier"),
        "QE": ("ger", "1900", "Geological Survey"),
    }
    editions, authors = [], []
    for n, (letters, (language, date, name)) in enumerate([*kinds.items()] * 31, 1):
        authors.append({"key": f"/authors/OL{n}A", "name": name})
        entry = {"title": f"Papers {n}", "language": language, "publish_date": date, "authors": [authors[-1]]}
        editions.append({"key": f"/books/OL{n}M", "lc_classifications": [letters] * (n > 4), **entry})
    demo.write_dump(tmp_path, "editions", demo.DATE, editions)
    demo.write_dump(tmp_path, "authors", demo.DATE, authors)
    program = Program(tmp_path / "home")
    program("run", "--dumps", tmp_path, "--records")
    predicted = program.predictions()
    assert [predicted[f"/books/OL{n}M"]["best"] for n in range(1, 5)] == list(kinds)
    program("run", "--dumps", tmp_path)
    assert program.predictions() == predicted, "a night without --records keeps the model"


def test_too_few_books(program, tmp_path):
    demo.lay_out(tmp_path / "library")
    assert "Too few books to train" in program.fails("run", *local(tmp_path / "library"), "--limit", 5)
    assert program.last_run(code=1)["problem"].startswith("Too few books")


def test_an_unreachable_service(program):
    assert "Cannot reach Open Library at http://127.0.0.1:9: Connection refused" in program.fails("run")


def test_an_unreachable_database_keeps_its_password(program):
    program.settings["database"] = f"mysql://ann:hunter2@127.0.0.1:{free_port()}/books"
    assert "Cannot use the database" in program.fails("run")
    assert "hunter2" not in program.err


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failed_task_fails_the_run(program, first_night, workers):
    program.home.mkdir()
    (program.home / "texts").touch()
    assert " failed: Not a directory" in program.fails("run", *local(first_night / "library"), "--workers", workers)


def test_an_encoder_that_cannot_be_downloaded_names_the_setting(program, first_night, services):
    program.settings["encoder"], program.environment["HF_ENDPOINT"] = "nobody/nothing", services.url
    assert "OLCLASSIFY_ENCODER=none" in program.fails("run", *local(first_night / "library"))
    assert program.json("status", code=1)[0]["dump"] is None, "before the long downloads"


def test_a_first_run_says_what_its_limit_bounds_and_why_nothing_is_due(program, first_night):
    del program.settings["authority"]
    assert "--limit bounds the editions" in program("run", *local(first_night / "library"), "--limit", 60) + program.err
    program("export", "--offline")
    assert "Nothing is due. " in program.err and "no list of headings" in program.err
