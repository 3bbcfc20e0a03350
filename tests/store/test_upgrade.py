"""Homes that the released commits wrote."""

import csv

import pytest

from olclassify import demo
from olclassify.store.runs import days_from_today
from tests.conftest import KEYS
from tests.program import Program
from tests.released import Released
from tests.web.conftest import Server


@pytest.mark.parametrize("database", ["sqlite", "mariadb"])
def test_a_released_home_opens_whole_and_its_export_can_be_undone(request, database, tmp_path, services):
    settings = KEYS | ({"database": request.getfixturevalue("mariadb").new_database()} if database == "mariadb" else {})
    services.stock(demo.books()).publish(demo.DATE)
    old = Released("0.1.0", tmp_path / "home", services.url, **settings)
    old("run")
    services.edit("/books/OL19M", works=[{"key": "/works/OL29W"}])  # whose editions then differ, and need review
    old("run")
    run = old.json("export", "--apply", "--limit", 3)[-1]["run"]
    old("review", "export", "queue.csv")
    with (tmp_path / "queue.csv").open(encoding="utf-8-sig") as file:
        rows = {row["proposal"]: row for row in csv.DictReader(file)}

    def hand_in(program, **decisions):
        lines = [f"{rows[proposal]['id']},{proposal},{cells}" for proposal, cells in decisions.items()]
        (tmp_path / "decided.csv").write_text("\n".join(["id,proposal,decision,correction", *lines]))
        program("review", "import", "decided.csv")

    hand_in(old, Birds="no,", Planets="yes,", QL=",QB601")
    before = old.predictions()

    new = Program(tmp_path / "home", services.url, **settings)
    after = new.predictions()
    assert after.keys() == before.keys()
    assert after["/books/OL9M"]["subclasses"] == before["/books/OL9M"]["subclasses"]
    assert (after["/books/OL19M"]["subclasses"][0]["code"], after["/books/OL19M"]["reviewed"]) == ("QB", True)
    assert len(new.json("review", "history")) == 4
    hand_in(new, Birds="yes,")  # on a sheet from before
    reviewed = [s["heading"] for s in new.predictions()["/books/OL19M"]["subjects"] if s["reviewed"]]
    assert reviewed == ["Birds", "Planets"]

    its_export_can_be_undone(new, services, run)
    its_pages_work_before_the_upgrade(new)
    its_model_is_rebuilt_with_no_download(new, services, before["/books/OL9M"]["model"])


def its_export_can_be_undone(new, services, run):
    assert "Ferns" in services.records["/works/OL9W"]["subjects"]
    assert new.json("undo", run)[-1]["undone"] == 3
    assert "subjects" not in services.records["/works/OL9W"]
    assert new.json("status")[0]["exports"][0]["subjects"] == {"undone": 6}


def its_pages_work_before_the_upgrade(new):
    assert "olclassify upgrade" in new.fails("classify", "queue.csv")
    server = Server(new)
    pages = ["/", "/shelves/QK", "/search?q=ferns", "/books/OL9M", "/books/OL1M", "/authors/OL2A", "/status", "/review"]
    assert [server.get(path).status_code for path in pages] == [200] * len(pages)
    server.stop()
    assert new.json("export", "--offline")[0]["added"]


def its_model_is_rebuilt_with_no_download(new, services, version):
    services.requests.clear()
    new("upgrade")
    assert not services.requests
    rebuilt, released = new.json("models")
    assert (rebuilt["current"], rebuilt["texts"], released["version"]) == (True, 81, version)
    assert new.json("classify", "-", input=next(iter(demo.books()))[3])[0]["best"] == "QK504-638"
    assert "up to date" in new("upgrade")
    new("run")
    assert "rows" in new.last_run()["counts"], "the dump is read again, for the fields that were not kept"
    assert not services.asked("/download/demo")
    assert "/works/OL9W" not in [change.get("work") for change in new.json("export")]


@pytest.mark.parametrize("database", ["sqlite", "mariadb"])
def test_a_home_of_0_2_keeps_what_is_true_and_ours(request, database, tmp_path, services):
    settings = {"database": request.getfixturevalue("mariadb").new_database()} if database == "mariadb" else {}
    services.stock(demo.books()).publish(days_from_today(-1)).is_lenient = True
    comment = "Add predicted subjects (olclassify 0.2.0, model m, run 20260101-000000-aaaa)"
    services.save(services.records["/works/OL1W"] | {"subjects": ["Mosses"]}, by="other", comment=comment)
    services.edit("/works/OL300W", title="Ferns and their fronds")
    services.edit("/books/OL300M", title="Ferns and their fronds", works=[{"key": "/works/OL300W"}])
    old = Released("0.2.0", tmp_path / "home", services.url, **settings)
    old("run", "--records")
    services.edit("/books/OL300M", title="Sonnets to my garden")
    old("run")
    before = old.predictions()
    assert before["/books/OL300M"]["subjects"]
    assert old.json("status")[0]["exports"], "it took the other account's edit for its own"

    services.is_lenient = False
    new = Program(tmp_path / "home", services.url, **settings | KEYS)
    after = new.predictions()
    assert after.keys() == before.keys()
    assert after.pop("/books/OL300M")["subjects"] == []
    for key, said in after.items():
        waiting = [subject | {"unattended": False, "precedents": []} for subject in before[key]["subjects"]]
        assert (before[key] | {"subjects": waiting}).items() <= said.items()
    assert new.json("status")[0]["exports"] == []
    new("upgrade")
    assert new.json("classify", "--title", "Ferns and their fronds")[0]["subclasses"][0]["code"] == "QK"
    new("run")
    assert new.json("export", "--apply")[-1]["written"] >= 15
