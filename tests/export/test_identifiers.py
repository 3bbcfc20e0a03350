import pytest

from olclassify import demo
from tests.export.test_writing import content, killed_again_and_again

ISBNS = {
    1: "0439023483",
    2: "9780439554930",
    3: "0316015849",
    4: "0316015849",
    5: "0061120081",
    6: "0743273567",
    7: "0525478817",
}
TABLE = """Books to match
ISBN;isbn13;Goodreads Book ID
439023483;9.78043902348e+12;2767052
0-439-55493-4;;3.0
316015849;;41865
61120081;;2657
743273567;;4671
525478817;;1
525478817;;2
;9.78043902348e+12;9
0439023484;;10
043965548X;;11
"""
ARGUMENTS = "identifiers", "ids.csv", "--name", "goodreads", "--column", "goodreads_book_id"


def test_only_checked_one_to_one_matches_are_added_once_and_undone(bot, services, tmp_path):
    for n, isbn in ISBNS.items():
        services.edit(f"/books/OL{n}M", **{f"isbn_{len(isbn)}": [isbn]})
    services.edit("/books/OL2M", identifiers={"librarything": ["5"]})
    services.publish("2026-12-31")
    services.edit("/books/OL5M", identifiers={"goodreads": ["77"]})
    services.edit("/books/OL6M", isbn_10=None)
    (tmp_path / "ids.csv").write_text(TABLE)
    before, edits = content(services), len(services.changes)
    *changes, summary = bot.json(*ARGUMENTS)
    assert {change["line"]: change["outcome"] for change in changes} == {
        3: "proposed",
        4: "proposed",
        5: "its ISBN is on several editions",
        6: "it has another goodreads id",
        7: "it no longer has that ISBN",
        8: "the table gives its edition several ids",
        9: "the table gives its edition several ids",
        10: "a spreadsheet has rounded its ISBN to 9.78043902348e+12",
        11: "'0439023484' is no ISBN: its length or its check digit is wrong",
        12: "no edition has its ISBN",
    }
    assert (summary["written"], summary["skipped"], len(services.changes)) == (0, 8, edits)

    services.faults = 0.2
    run = bot.json(*ARGUMENTS, "--apply")[-1]["run"]
    assert bot.json(*ARGUMENTS, "--apply")[-1]["written"] == 0
    assert services.records["/books/OL2M"]["identifiers"] == {"librarything": ["5"], "goodreads": ["3"]}
    assert len(services.changes) == edits + 2
    assert bot.json("undo", run)[-1]["undone"] == 2
    assert content(services) == before


def test_kills_and_a_race_lose_nothing(bot, services, tmp_path):
    isbns = [f"97800000000{n:01}{-(38 + 3 * n) % 10}" for n in range(10)] + [
        f"97800000001{n}{-(39 + 3 * n) % 10}" for n in range(10)
    ]
    for n, isbn in enumerate(isbns, 1):
        services.edit(f"/books/OL{n}M", isbn_13=[isbn])
    demo.write_dump(tmp_path, "editions", demo.DATE, [services.records[f"/books/OL{n}M"] for n in range(1, 21)])
    (tmp_path / "ids.csv").write_text(
        "isbn,goodreads_book_id\n" + "".join(f"{isbn},{n}\n" for n, isbn in enumerate(isbns, 1))
    )

    def race(_):
        del services.scripts["PUT", "/books/OL1M.json"]
        services.edit("/books/OL1M", identifiers={"oclc": ["1"]})

    services.scripts["PUT", "/books/OL1M.json"] = race
    killed_again_and_again(bot, services, *ARGUMENTS, "--dumps", tmp_path, "--apply")
    assert [services.records[f"/books/OL{n}M"]["identifiers"]["goodreads"] for n in range(1, 21)] == [
        [str(n)] for n in range(1, 21)
    ]
    assert services.records["/books/OL1M"]["identifiers"]["oclc"] == ["1"]
    assert {services.records[f"/books/OL{n}M"]["revision"] for n in range(2, 21)} == {3}


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "readable online") for name in ("librivox", "project_runeberg", "openstax", "cita_press")),
        *((name, "a field of its own") for name in ("lccn", "oclc_numbers", "ocaid", "isbn_10", "isbn_13")),
        ("godreads", "goodreads"),
    ],
)
def test_only_a_name_that_open_library_shows_is_written(program, name, cause):
    assert cause in program.fails("identifiers", "ids.csv", "--name", name, "--column", "x")


def test_every_isbn_of_a_cell_counts_and_an_option_names_its_column(bot, services, tmp_path):
    for n in (1, 3):
        services.edit(f"/books/OL{n}M", isbn_10=[ISBNS[n]])
    services.publish("2026-12-31")
    (tmp_path / "ids.csv").write_text(f"Numbers,Goodreads Book ID\n{ISBNS[1]} {ISBNS[3]},7\n")
    change, _ = bot.json(*ARGUMENTS, "--isbn-column", "Numbers")
    assert "several editions" in change["outcome"]
