"""Nights over a catalogue of records with no text."""

import io
import json

import pandas as pd
import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from lcc_mapping import CallNumber, builtin_outline
from lcc_mapping.sorting import key_range, shelf_key
from olclassify import demo
from olclassify.listing import finding, relisting
from olclassify.prediction import ClassNumber, PathNode, Precedent, Prediction, Subclass, Subject
from olclassify.records import Edition
from olclassify.services.lists import load_curator
from olclassify.settings import Settings
from olclassify.store import catalogue, counts, listings, open_database, packing, predictions
from tests.books import records
from tests.predicted import predict
from tests.program import Program

CLASSED = 300


def publish(folder, date, count=1_400, changed=None):
    editions = [
        {
            "key": book.id,
            "title": book.title,
            "subjects": book.subjects if n < CLASSED else [],
            "dewey_decimal_class": book.dewey,
        }
        | {"works": [{"key": f"/works/OL{n + 1}W"}], "lc_classifications": book.classes if n < CLASSED else []}
        | (changed or {}).get(n + 1, {})
        for n, book in enumerate(records(count))
    ]
    demo.write_dump(folder, "editions", date, editions)


@pytest.fixture(params=["sqlite"])
def home(request, tmp_path):
    publish(tmp_path, "2026-01-31")
    database = {"database": request.getfixturevalue("mariadb").new_database()} if request.param == "mariadb" else {}
    return Program(tmp_path / "home", dumps=tmp_path, model="linear", records=True, **database)


def test_a_pass_reaches_its_end_and_a_new_model_does_not_restart_it(home, tmp_path):
    home("run", "--set", "max_records=500")
    assert "Done: 45.5%, with 600 books to go; nights left: 2" in home("status")
    first = home.predictions()
    home("run", "--set", "max_records=700", "--set", "precision=0.9")
    second = home.predictions()
    assert len(second) == 1_100
    assert [key for key in first if first[key]["model"] != second[key]["model"]] == list(first)[:100]
    home("run", "--set", "max_records=400", "--set", "precision=0.8")
    assert first["/books/OL700M"]["model"] not in home.json("status")[0]["predictions"]

    home("models", "pin")
    home("models", "rollback")
    assert "pinned" in home("status")
    home("run", "--set", "precision=0.7")
    assert not home.last_run()["trained"]
    assert home.json("status")[0]["progress"] | {"nights_left": 0} == {
        "classified": 1_100,
        "waiting": 0,
        "outdated": 0,
        "share_done": 1,
        "nights_left": 0,
    }


@pytest.mark.parametrize("home", ["sqlite", "mariadb"], indirect=True)
def test_a_new_dump_costs_its_changes_and_totals_stay_as_a_recount_gives_them(home, tmp_path):
    home("run")
    changed = {
        400: {"revision": 2, "title": "Warbler nest plumage"},
        401: {"revision": 2, "lc_classifications": ["TX715", "QK524"]},
        402: {"revision": 2, "works": [{"key": "/works/OL1W"}]},
    }
    publish(tmp_path, "2026-02-28", 1_398, changed)
    home("run")
    run = home.last_run()
    assert (run["trained"], run["counts"]["predictions"], run["stages"]["list"]["counts"]) == (False, 1, {"books": 4})
    assert home.json("status")[0]["progress"]["classified"] == len(home.predictions("--all")) == 1_096
    settings = Settings(**home.settings | {"authority": str(home.settings["authority"])})
    db = open_database(settings)
    kept = counts.starting(db, listings.TOTALS), listings.on_shelf(db, "A", "~", listings.SOURCES, 9_999)
    listings.start_anew(db)
    relisting.catch_up(db, load_curator(settings))
    assert kept == (counts.starting(db, listings.TOTALS), listings.on_shelf(db, "A", "~", listings.SOURCES, 9_999))
    assert "/books/OL401M" not in home.predictions()
    assert 400 in finding.by_words(db, "warbler nest plumage").editions


def test_predictions_as_parquet_and_by_filter(home, tmp_path):
    home("run")
    every = home.predictions()
    assert every["/books/OL301M"]["numbers"][0]["precedents"][0]["title"]
    home("predictions", "--output", "all.parquet")
    table = pd.read_parquet(tmp_path / "all.parquet")
    assert (list(table.edition), table.numbers[0][0]["number"]) == (list(every), "QK524")
    sure = home.predictions("--class", "q", "--accepted", "--since", "2026-01-01", "--model", table.model[0])
    assert sure.keys() == {key for key, said in every.items() if (said["accepted"] or " ")[0] == "Q"} != set()
    assert home("predictions", "--since", "2999-01-01") == ""
    assert "the models are: linear-" in home.fails("predictions", "--model", "x")


def test_predictions_for_an_index_and_as_marc(trained, tmp_path):
    fields = [json.loads(line) for line in trained("predictions", "--format", "solr", "--class", "QK").splitlines()]
    assert {line["lcc_sort"] for line in fields} <= {"QK-0504.00000000", "QK-0000.00000000"}
    trained("predictions", "--output", "all.marcxml")
    assert (tmp_path / "all.marcxml").read_text().startswith("<?xml")
    assert "--format" in trained.fails("predictions", "--output", "all.xlsx")
    assert fields[0]["key"].startswith("/works/")
    for record in pymarc.parse_xml_to_array(io.StringIO(trained("predictions", "--format", "marcxml")), strict=True):
        assert (len(record["008"].data), record["035"]["a"]) == (40, f"({record['003'].data}){record['001'].data}")
        assert not any("-" in own["a"] for own in record.get_fields("050"))


def test_records_can_be_turned_off_and_their_space_comes_back(home, tmp_path):
    publish(tmp_path, "2026-01-31", 4_000)
    home("run")

    def size():
        return sum(path.stat().st_size for path in home.home.glob("olclassify.sqlite*"))

    before = size()
    del home.settings["records"]
    home("models", "pin")
    home("run", "--no-records")
    assert home("predictions") == ""
    assert size() < before / 2
    home("run", "--records")
    assert len(home.predictions()) == 4_000 - CLASSED


def test_a_sample_of_records_can_be_turned_off_too(home):
    home("run", "--limit", 500)
    del home.settings["records"]
    home("models", "pin")
    home("run", "--limit", 500, "--no-records")
    assert list(catalogue.revisions(open_database(Settings(home=home.home)), Edition, range(CLASSED + 1, 1_401))) == []


def test_turning_records_on_is_no_loss_of_subjects(trained, first_night, tmp_path):
    editions, works, _, _ = map(list, zip(*demo.books(), strict=True))
    for n in range(1_000, 1_100):
        editions.append({"key": f"/books/OL{n}M", "title": "Ferns", "works": [{"key": f"/works/OL{n}W"}]})
        works.append({"key": f"/works/OL{n}W", "title": "Ferns"})
    for kind, rows in (("editions", editions), ("works", works)):
        demo.write_dump(tmp_path / "dumps", kind, "2026-02-28", rows)
    trained("models", "pin")
    for flags in ([], ["--records"]):
        trained("run", "--dumps", tmp_path / "dumps", *flags)
    assert trained.last_run()["counts"]["editions"] == 100


def test_texts_that_wait_are_part_of_the_pass(program, first_night):
    library = first_night / "library"
    program("run", "--dumps", library, "--texts", library / "texts", "--model", "linear", "--set", "max_books=40")
    assert "with 60 books to go; nights left: 2" in program("status")


def test_the_search_index_gets_no_class_that_a_works_editions_disagree_on(keyed, bot):
    catalogue.save(keyed[0], [Edition(10, 2, "2026-02-01", 9, title="Birds", scan="demobook010")])
    predict(keyed[0], 10, code="QL")
    predict(keyed[0], 20, code="QK")
    for filters in ([], ["--class", "QK"], ["--class", "QL"]):
        assert '"/works/OL9W"' not in bot("predictions", "--format", "solr", *filters) != ""


def test_a_precedent_from_an_imported_model_needs_no_key_and_no_title(db):
    catalogue.save(db, [edition := Edition(1, 1, "2026-01-01", 1, title="Ferns")])
    said = Prediction("m", "record", numbers=[ClassNumber("QK524", 0.5, [Precedent("7", "", "QK524")])])
    predictions.save(db, [predictions.Stored(edition, None, said)], with_titles=True)
    assert predictions.find(db, [1]) == {1: said}


TEXT, SCORE = st.text(max_size=8), st.integers(0, 10_000).map(lambda n: n / 10_000)


@given(st.lists(st.builds(PathNode, st.uuids().map(str), TEXT, SCORE), max_size=4), st.integers(0, 4), TEXT, SCORE)
def test_a_prediction_survives_packing(path, depth, text, score):
    numbers = [ClassNumber("QK524", score, [Precedent("/books/OL1M", text, "QK524 .F4")])]
    said = Prediction("m", "book", [Subclass("QK", score)], path=path, evidence=[text], numbers=numbers)
    said = replace(said, subjects=[Subject(text, score, True, evidence=[text])], best=path[-1].code if path else None)
    said.unlisted = {text: score}
    said.accepted = path[:depth][-1].code if path[:depth] else None
    assert packing.decode(packing.encode(said, with_titles=True), "m") == said


@given(st.sampled_from(["Q", "QK", "E", "F", "KF", "KFA"]), st.integers(1, 99_999), st.sampled_from(["", "A1", "Z99"]))
def test_a_book_stands_on_the_shelf_of_every_node_above_it(letters, tenths, cutter):
    outline, call_number = builtin_outline(), CallNumber(letters, tenths / 10, cutter)
    for node in outline.locate(call_number).path:
        first, last = key_range(node, outline)
        assert first <= shelf_key(call_number) <= last
    assert shelf_key(call_number) < shelf_key(call_number._replace(number=tenths / 10 + 0.05, cutter=""))
