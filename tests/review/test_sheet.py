import csv
import io
import re

import pymarc
import pytest

from olclassify.errors import InputError
from olclassify.export.writing import Export
from olclassify.listing.predictions import stored
from olclassify.records import Edition
from olclassify.review.corrections import CorrectionReader
from olclassify.review.queue import Filter, waiting
from olclassify.review.sheet import import_sheet, write_sheet
from olclassify.services.lists import load_curator
from olclassify.store import catalogue, labels, reviews
from tests.books import learned_from
from tests.predicted import predict

FERNS = "/works/OL9W"


@pytest.fixture
def rows(keyed):
    """A sheet in which the two scans of one work disagree."""
    db, settings = keyed
    catalogue.save(db, [Edition(n, 1, "2026-01-01", 9, title="=1+1 Fougères", scan=f"demobook{n:03}") for n in (9, 10)])
    predict(db, 9, "Fougères")
    predict(db, 10, "Gorges", code="PS")
    sheet = io.BytesIO()
    write_sheet(db, waiting(db, load_curator(settings), 100)[0], sheet)
    found = csv.DictReader(io.StringIO(sheet.getvalue().decode("utf-8-sig")))
    return {row["proposal"]: row for row in found if row["link"].endswith("OL9M")}


def hand_in(keyed, rows, encoding="utf-8", above="", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows["QK"]), **dialect)
    writer.writeheader()
    writer.writerows(rows.values())
    path = keyed[1].home / "sheet.csv"
    path.write_bytes((above + text.getvalue()).encode(encoding))
    return import_sheet(keyed[0], path, CorrectionReader(load_curator(keyed[1]), ["Fougères"]), "tester")


def known(keyed):
    return labels.of_works(keyed[0], [9])[9]


@pytest.mark.parametrize(
    "saved",
    [{}, {"encoding": "cp1252", "delimiter": ";"}, {"encoding": "utf-16", "delimiter": "\t"}, {"above": "March\n,,\n"}],
)
def test_decisions_take_effect(keyed, services, rows, saved):
    db, curator = keyed[0], load_curator(keyed[1])
    assert (rows["QK"]["title"], rows["QK"]["alternatives"][:2]) == ("'=1+1 Fougères", "SB")
    rows["Fougères"]["decision"], rows["Gorges"]["correction"] = " Yes", "new: Rivières; quebec"
    rows["PS"]["decision"], rows["QK"]["correction"] = "NO", "qk 524"
    hand_in(keyed, rows, **saved)

    list(Export(*keyed, limit=1).apply())
    assert sorted(services.records[FERNS]["subjects"]) == ["Fougères", "Québec", "Rivières"]
    assert [example.classes for example in learned_from(db, 9)] == [["QK", "QK524"]]
    assert [said.accepted for edition, _, said in stored(db, curator) if edition.work == 9] == ["QK504-638"] * 2
    assert 9 not in [card.edition.work for card in waiting(db, curator, 100)[0]]


@pytest.mark.parametrize(
    ("row", "cells", "cause"),
    [
        ("QK", {"decision": "maybe"}, "neither yes nor no"),
        ("QK", {"correction": "Biology T"}, "not a Library of Congress call number"),
        ("QK", {"decision": "yes", "proposal": "QL"}, "under 'correction'"),
        ("QK", {"decision": "yes", "id": "c-1"}, "from no sheet"),
        ("QK", {"decision": "no", "correction": "NA"}, "not applicable"),
        ("Gorges", {"decision": "yes", "correction": "looks fine"}, "no known heading"),
        ("Gorges", {"decision": "skip", "correction": "ask Pat"}, "skipped, but"),
        ("Gorges", {"correction": "yes"}, "a decision, not a correction"),
        ("Gorges", {"decision": "no", "correction": "n/a"}, "no known heading"),
        ("Gorges", {"correction": "Cicerro, Marcus Tullius"}, "nearest is 'Cicero, Marcus Tullius'"),
        ("Gorges", {"correction": "Québec".encode("mac_roman").decode("cp1252")}, "nearest is 'Québec'"),
        ("Gorges", {"correction": "Illegal aliens"}, "choose Illegal immigration or Noncitizens"),
    ],
)
def test_an_unclear_row_changes_nothing(keyed, rows, row, cells, cause):
    rows["Fougères"]["decision"] = "yes"
    rows[row] |= cells
    with pytest.raises(InputError, match=rf"line {list(rows).index(row) + 2}: .*{cause}"):
        hand_in(keyed, rows)
    assert not reviews.of_works(keyed[0], [9])


def test_every_unclear_row_is_named(keyed, rows):
    for row in rows.values():
        row["correction"] = "ask Pat"
    with pytest.raises(InputError) as refusal:
        hand_in(keyed, rows)
    assert re.findall(r"line (\d)", str(refusal.value)) == ["2", "3", "4", "5"]


def test_lists_are_read_as_lists_and_a_yes_stores_no_rejection(keyed, rows):
    rows["Gorges"] |= {"decision": "yes", "correction": "Mosses\nRivers, Birds"}
    rows["PS"]["correction"] = "GV811, VK543"
    hand_in(keyed, rows)
    assert known(keyed).approved_subjects == ["Birds", "Gorges", "Mosses", "Rivers"]
    assert (known(keyed).approved_classes, known(keyed).refused_subjects) == (["GV811", "VK543"], [])


def test_a_second_import_replaces_the_first(keyed, rows):
    for correction in ("Mosses", "Rivers", "Rivers"):
        rows["Gorges"]["correction"] = correction
        hand_in(keyed, rows)
    assert known(keyed).approved_subjects == ["Rivers"]
    assert [decision.corrections for decision in reviews.history(keyed[0], 9)] == [["Rivers"], ["Mosses"]]


def test_filters(keyed, rows):
    def proposals(*only):
        cards, _ = waiting(keyed[0], load_curator(keyed[1]), 100, Filter(*only))
        return {question.review.value for card in cards for question in card.questions if card.edition.work == 9}

    assert proposals("class") == {"QK", "PS"}
    assert proposals("subject", "q") == {"Fougères", "Gorges"}
    assert proposals("", "", "GORG") == {"Gorges"}
    assert proposals("", "TX") == set()


def test_a_decision_is_the_truth_in_every_format_until_it_is_taken_back(bot, rows, tmp_path):
    bot("review", "export", "queue.csv")
    assert "may hold somebody's decisions" in bot.fails("review", "export", "queue.csv")
    sheet = tmp_path / "queue.csv"
    text = sheet.read_text(encoding="utf-8").replace(",,subject,Gorges", "yes,,subject,Gorges")
    sheet.write_text(text.replace(",,class,QK", ",SB429,class,QK"), encoding="utf-8")
    counts = bot.json("review", "import", sheet, "--reviewer", "tester")
    assert counts == [{"approved subject": 1, "rejected class": 1, "approved class": 1}]

    said = bot.predictions()["/books/OL9M"]
    assert (said["subclasses"], said["accepted"][:2], said["reviewed"]) == ([{"code": "SB", "score": 1}], "SB", True)
    assert [(s["heading"], s["reviewed"]) for s in said["subjects"]] == [("Gorges", True), ("Fougères", False)]
    row = next(csv.DictReader(io.StringIO(bot("predictions", "--format", "csv"))))
    assert (row["subclass"], row["reviewed"], row["reviewed_subjects"]) == ("SB", "True", "Gorges")
    record = pymarc.parse_xml_to_array(io.StringIO(bot("predictions", "--format", "marcxml")))[0]
    assert (record["050"]["a"][:2], record["650"]["a"], record["883"].indicator1) == ("SB", "Gorges.", "1")

    (corrected,) = [decision for decision in bot.json("review", "history") if decision["kind"] == "class"]
    assert (corrected["reviewer"], corrected["summary"]) == ("tester", "corrected “QK” to “SB429”")
    bot("review", "undo", corrected["id"])
    assert bot.predictions()["/books/OL9M"]["accepted"] == "QK"
    assert "already taken" in bot.fails("review", "undo", corrected["id"])


def test_a_reviewers_call_number_is_the_first_number(keyed, rows):
    rows["QK"]["correction"] = "QL684 .M3"
    hand_in(keyed, rows)
    said = next(one.prediction for one in stored(keyed[0], load_curator(keyed[1])) if one.edition.id == 9)
    assert (said.numbers[0].number, said.numbers[0].score) == ("QL684", 1)


@pytest.mark.parametrize(
    ("proposal", "decision", "correction"), [("Fougères", "no", "Fougères"), ("QK", "", "QK524 is wrong")]
)
def test_a_no_and_a_remark_approve_nothing(keyed, rows, proposal, decision, correction):
    rows[proposal] |= {"decision": decision, "correction": correction}
    with pytest.raises(InputError, match="Nothing was changed"):
        hand_in(keyed, rows)


def test_a_row_that_was_cleared_is_named_with_the_way_to_take_it_back(keyed, rows, caplog):
    for decision in ("yes", ""):
        rows["Fougères"]["decision"] = decision
        hand_in(keyed, rows)
    assert "olclassify review undo 1" in caplog.text
