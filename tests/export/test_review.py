import csv
import io

import pytest

from olclassify.books import Edition
from olclassify.errors import InputError
from olclassify.export.queue import queue
from olclassify.export.sheet import import_sheet, write_sheet
from olclassify.export.writing import Export
from olclassify.models.examples import gather
from olclassify.results.formats import stored
from olclassify.store import catalogue, reviews
from tests.export.test_writing import FERNS, predict


@pytest.fixture
def rows(keyed):
    """A sheet in which the two scans of one work disagree."""
    db, settings = keyed
    catalogue.save(db, [Edition(n, 1, "2026-01-01", 9, title="=1+1 Fougères", scan=f"demobook{n:03}") for n in (9, 10)])
    predict(db, 9, "Fougères", path=(("Q", "Science"), ("QK", "Botany")))
    predict(db, 10, "Gorges")
    sheet = io.BytesIO()
    write_sheet(db, queue(db, settings, 100), sheet)
    return {row["proposal"]: row for row in csv.DictReader(io.StringIO(sheet.getvalue().decode("utf-8-sig")))}


def hand_in(keyed, rows, encoding="utf-8", above="", **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows["QK"]), **dialect)
    writer.writeheader()
    writer.writerows(rows.values())
    path = keyed[1].home / "sheet.csv"
    path.write_bytes((above + text.getvalue()).encode(encoding))
    return import_sheet(keyed[0], path, keyed[1].load_outline())


@pytest.mark.parametrize(
    "saved",
    [{}, {"encoding": "cp1252", "delimiter": ";"}, {"encoding": "utf-16", "delimiter": "\t"}, {"above": "March\n,,\n"}],
)
def test_decisions_take_effect(keyed, services, rows, saved):
    db = keyed[0]
    assert rows["QK"]["title"] == "'=1+1 Fougères"
    rows["Fougères"]["decision"], rows["Gorges"]["correction"] = " Yes", "Rivières"
    rows["PS"]["decision"], rows["QK"]["correction"] = "NO", "qk 524"
    hand_in(keyed, rows, **saved)

    list(Export(*keyed, limit=1).apply())
    assert sorted(services.records[FERNS]["subjects"]) == ["Fougères", "Rivières"]
    assert [example.classes for example in gather(db, 99, 99).all if example.work == 9] == [["QK", "QK524"]]
    assert [said.accepted for edition, said in stored(db) if edition.work == 9] == ["QK", None]
    assert [question.review.value for question in queue(*keyed, 100) if question.review.work == 9] == ["Botany"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"decision": "maybe"}, "neither yes nor no"),
        ({"correction": "Biology T"}, "not a Library of Congress call number"),
        ({"decision": "yes", "proposal": "QL"}, "under 'correction'"),
        ({"decision": "yes", "id": "c-1"}, "from no sheet"),
    ],
)
def test_an_unclear_row_changes_nothing(keyed, rows, cells, cause):
    rows["Gorges"]["decision"] = "yes"
    rows["QK"] |= cells
    with pytest.raises(InputError, match=rf"line \d+: .*{cause}"):
        hand_in(keyed, rows)
    assert not reviews.of_works(keyed[0], [9])


def test_the_commands(trained, rows, tmp_path):
    trained("review", "export", "queue.csv")
    assert "may hold somebody's decisions" in trained.fails("review", "export", "queue.csv")
    sheet = tmp_path / "queue.csv"
    sheet.write_text(
        sheet.read_text(encoding="utf-8").replace(",,subject,Gorges", "no,,subject,Gorges"), encoding="utf-8"
    )
    assert trained.json("review", "import", sheet) == [{"rejected subject": 1}]
