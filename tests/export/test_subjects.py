"""What may go out with no review."""

import gzip
import json
import os
import re

from olclassify import demo
from olclassify.export.undoing import undo
from olclassify.export.writing import Export
from olclassify.services.lists import NO_AUTHORITY
from olclassify.store import runs
from tests.predicted import predict
from tests.program import AUTHORITY, Program

FERNS = "/works/OL9W"


def added(program):
    return {c["work"]: [a["heading"] for a in c["added"]] for c in program.json("export", "--offline")[:-1]}


def test_predictions_show_exactly_what_an_export_writes(trained):
    shown = {
        p["work"]: [s["heading"] for s in p["subjects"] if s["unattended"]] for p in trained.predictions().values()
    }
    assert {work: set(own) for work, own in added(trained).items()} == {work: set(own) for work, own in shown.items()}
    assert len(shown) == 20


def test_with_no_authority_nothing_is_unattended_and_one_line_says_why(trained):
    del trained.settings["authority"]
    assert (added(trained), trained.err.count(NO_AUTHORITY)) == ({}, 1)
    subjects = trained.predictions()["/books/OL9M"]["subjects"]
    assert [subject["unattended"] for subject in subjects] == [False, False]


def test_junk_and_former_headings_in_the_catalogue(tmp_path, services):
    """The ferns carry spam, the cookery books a former heading, and the birds one that only looks like a country."""
    books = list(demo.books())
    planted = {"Ferns": ["Buy cheap pills online", "Illegal aliens"], "Birds": ["Turkeys"], "Cooking": ["Cookery"]}
    planted |= {"Texas": ["Turkey", "Texas"], "Massachusetts": ["Massachusetts, history"]}
    for _, work, *_ in books:
        work["subjects"] = planted.get(next(iter(work.get("subjects", [])), None), work.get("subjects"))
        if work["subjects"] == ["Phrenology"]:
            work["subject_people"] = work.pop("subjects")
    books[58][1]["subjects"] = ["Massachusetts, history"]
    services.stock(books).publish(demo.DATE).scripts["GET", "/lcsh.nt.gz"] = 200, gzip.compress(AUTHORITY.read_bytes())
    program = Program(tmp_path / "home", services.url, authority=f"{services.url}/lcsh.nt.gz")
    program("run")
    written, predicted = added(program), program.predictions()
    assert [written.get(f"/works/OL{n}W") for n in (9, 19, 49, 59)] == [None, ["Turkeys"], ["Cooking"], None]
    assert sorted(written["/works/OL60W"]) == ["History", "Massachusetts"]
    proposed = {subject["heading"] for subject in predicted["/books/OL9M"]["subjects"]}
    assert proposed == {"Buy cheap pills online", "Noncitizens", "Illegal immigration"}
    assert predicted["/books/OL79M"]["subjects"][0]["field"] == "subjects", "the authority overrules the catalogue"

    program("run")
    assert len(services.asked("/lcsh")) == 1
    (compiled,) = (program.home / "authority").iterdir()
    os.utime(compiled, (0, 0))
    services.scripts["GET", "/lcsh.nt.gz"] = 200, gzip.compress(AUTHORITY.read_bytes()[:400])
    program("run")
    assert (len(services.asked("/lcsh")), added(program)) == (2, written), "a cut list does not replace a whole one"


def test_an_operators_rules_take_effect_at_once(trained, tmp_path):
    (tmp_path / "rules.csv").write_text("heading,replacement\nBotany,\nferns,Mosses\n")
    trained.settings["heading_rules"] = tmp_path / "rules.csv"
    assert added(trained)[FERNS] == ["Mosses"]


def test_places_people_and_periods_go_to_their_fields_and_come_back(keyed, services):
    predict(keyed[0], 9, "Kentucky", "Lincoln, Abraham, 1809-1865", "19th century", code="E")
    before = services.edit(FERNS, subject_places=["Ohio"]) and dict(services.records[FERNS])
    job = Export(*keyed, limit=1)
    list(job.apply())
    fields = {name: value for name, value in services.records[FERNS].items() if name.startswith("subject")}
    assert fields == {
        "subject_places": ["Ohio", "Kentucky"],
        "subject_people": ["Lincoln, Abraham, 1809-1865"],
        "subject_times": ["19th century"],
    }
    list(undo(*keyed, job.run))
    assert services.records[FERNS].keys() == before.keys()
    assert services.records[FERNS]["subject_places"] == ["Ohio"]


def test_a_novel_gets_its_setting_only_with_its_form(keyed, services):
    predict(keyed[0], 9, "World War, 1914-1918", unsure=["Fiction"], code="PT")
    predict(keyed[0], 10, "World War, 1914-1918", "Fiction", code="PT")
    list(Export(*keyed).apply())
    written = [services.records[f"/works/OL{n}W"].get("subjects") for n in (9, 10)]
    assert written == [None, ["World War, 1914-1918", "Fiction"]]


def test_a_scan_that_two_works_claim_counts_only_for_the_title_that_it_bears_out(trained, services):
    services.edit("/books/OL39M", ocaid="demobook009")
    trained("run")
    assert ("/books/OL39M" in trained.predictions(), "Ferns" in added(trained)[FERNS]) == (False, True)
    assert trained.last_run()["skipped"] == {"another work's scan": 1}
    services.edit("/books/OL9M", title="Neither is this its title")
    trained("run")
    assert not {"/books/OL9M", "/books/OL39M"} & set(trained.predictions())
    services.edit("/books/OL39M", ocaid="demobook039")
    trained("run")
    assert {"/books/OL9M", "/books/OL39M"} < set(trained.predictions())


def test_only_what_a_reviewed_dry_run_lists_is_written(bot, services, tmp_path):
    summary = bot.json("export")[-1]
    page = (bot.home / "exports/dry-run.html").read_text()
    assert all(part in page for part in (f'href="https://openlibrary.org{FERNS}"', "<li>2 Ferns"))
    added, right, share = re.search(r"added (\d+) specific.*?given\s+(\d+) of them:\s+<b>(.*?)<", page, re.S).groups()
    assert share == f"{int(right) / int(added):.1%}"
    first, second, *_ = map(json.loads, (bot.home / "exports/dry-run.jsonl").read_text().splitlines())
    first["added"] = [one for one in first["added"] if one["heading"] == "Ferns"]
    (tmp_path / "reviewed.jsonl").write_text(f"{json.dumps(first)}\n\n{json.dumps(second)}\n")
    assert bot.json("export", "--apply", "reviewed.jsonl")[-1]["written"] == 2
    assert services.records[FERNS]["subjects"] == ["Ferns"]
    assert bot.json("export", "--apply", summary["page"])[-1]["written"] == 19


def test_at_the_cap_no_export_is_recorded(keyed, services, monkeypatch):
    monkeypatch.setattr("olclassify.export.job.UNAPPROVED_WORKS", 2)
    list(Export(*keyed).apply())
    services.requests.clear()
    job = Export(*keyed)
    assert (list(job.apply()), job.run, job.is_capped, services.requests) == ([], None, True, [])
    assert len(runs.latest(keyed[0], "export", 9)) == 1
