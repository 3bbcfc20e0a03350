import json
import random

from olclassify.analysis.reading import read_text
from olclassify.similar.profile import profile_of
from tests.pipelines.test_nights import BOOKS, add_book


def listed(program, edition, *options):
    return [int(book["edition"][9:-1]) for book in program.json("similar", edition, *options)[0]["similar"]]


def test_no_list_has_the_same_work_the_same_text_or_too_much_of_one_author(trained, services):
    add_book(services, 200, like=0)
    services.edit("/books/OL2M", works=[{"key": "/works/OL1W"}])
    for n in range(3, 8):
        services.edit(f"/books/OL{n}M", authors=[{"key": "/authors/OL3A"}])
    services.save({"key": "/books/OL10M", "type": {"key": "/type/delete"}})
    trained("run")
    found = listed(trained, "OL1M", "--limit", 50)
    assert not {1, 2, 200, 10} & set(found)
    assert len(set(range(3, 8)) & set(found)) == 2
    assert len(set(range(3, 8)) & set(listed(trained, "OL1M", "--per-author", 0))) > 2

    lists = {path.stem: path.read_text() for path in (trained.home / "site/similar").glob("*/*")}
    assert "OL10M" not in lists
    assert not any('"/books/OL10M"' in text for text in lists.values())
    assert [int(book["edition"][9:-1]) for book in json.loads(lists["OL1M"])["similar"]] == found[:10]


def test_any_text_finds_its_shelf_but_not_itself(trained):
    (result,) = trained.json("similar", "--file", "-", "--limit", 5, input=BOOKS[20][3])
    assert {int(book["edition"][9:-1]) for book in result["similar"]} < set(range(22, 31))
    assert all(book["why"]["phrases"] and "Astronomy" in book["why"]["classes"] for book in result["similar"])


def test_two_scans_of_a_long_book_are_the_same_text_despite_ocr_errors():
    words, rng = " ".join(text for *_, text in BOOKS).split(), random.Random(0)
    book, other = (" ".join(rng.choices(words, k=5_000)) for _ in range(2))
    scans = ["".join("x" if rng.random() < 0.02 else letter for letter in text) for text in (book, book, other)]
    first, second, third = (profile_of(read_text(scan), [], {}, {}) for scan in scans)
    assert first.is_same_text(second)
    assert not first.is_same_text(third)
