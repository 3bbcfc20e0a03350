"""A prediction is about the book as it was classified, and nothing is written once that has changed."""

import pytest

from olclassify.store import reviews
from olclassify.store.reviews import APPROVED, CLASS, Decision
from tests.export.test_accidents import race
from tests.export.test_subjects import added
from tests.export.test_writing import BIRDS, FERNS, apply

EDITION = "/books/OL9M"


@pytest.mark.parametrize(
    "edit",
    [
        {"ocaid": "demobook019"},
        {"ocaid": None},
        {"works": [{"key": BIRDS}]},
        {"title": "Sonnets to my garden"},
        {"type": {"key": "/type/delete"}},
    ],
    ids=str,
)
def test_an_edition_that_changed_after_the_run_gets_nothing(keyed, services, edit):
    services.edit(EDITION, **edit)
    apply(keyed)
    assert "subjects" not in services.records[FERNS]
    assert "Ferns" not in services.records[BIRDS].get("subjects", [])


def test_a_dry_run_sees_the_same_change(trained, services):
    services.edit(EDITION, ocaid="demobook019")
    assert FERNS not in [change["work"] for change in trained.json("export")[:-1] if change.get("added")]


def test_the_next_night_classifies_the_changed_book_anew(bot, services):
    services.add_text("rescanned", services.files["demobook019"]["demobook019_djvu.txt"])
    services.edit(EDITION, ocaid="rescanned")
    bot("export", "--apply")
    bot("run")
    assert bot.predictions()[EDITION]["subclasses"][0]["code"] == "QL"


def test_an_edit_that_leaves_it_the_same_book_stops_nothing(keyed, services):
    services.edit(EDITION, covers=[12], publishers=["A press"])
    services.edit(FERNS, description="Of ferns.")
    apply(keyed)
    assert "Ferns" in services.records[FERNS]["subjects"]


def test_a_work_that_was_given_another_title_gets_nothing(keyed, services):
    services.edit(FERNS, title="Sonnets to my garden")
    _, changes = apply(keyed)
    assert changes[FERNS].outcome == "on Open Library it is another book"


def test_a_record_that_is_retitled_loses_its_prediction_on_plain_nights(trained, services):
    services.edit("/works/OL300W", title="Ferns and their fronds")
    services.edit("/books/OL300M", title="Ferns and their fronds", works=[{"key": "/works/OL300W"}])
    trained("run", "--records")
    assert "/books/OL300M" in trained.predictions()
    services.edit("/books/OL300M", title="Sonnets to my garden")
    trained("run")
    assert "/books/OL300M" not in trained.predictions()
    trained("review", "export", "queue.csv")
    assert "Sonnets" not in (trained.home.parent / "queue.csv").read_text()


@pytest.mark.parametrize(
    "other_book", [{"title": "Tax Law of Ohio"}, {"authors": [{"author": {"key": "/authors/OL777A"}}]}], ids=str
)
@pytest.mark.parametrize("earlier_races", [[], [{"description": "Just now"}]], ids=len)
def test_a_work_that_becomes_another_book_in_a_race_keeps_none_of_ours(keyed, services, other_book, earlier_races):
    race(services, *earlier_races, other_book)
    job, _ = apply(keyed)
    assert other_book.items() <= services.records[FERNS].items()
    assert ("subjects" in services.records[FERNS], job.written) == (False, 19)


def test_a_new_class_redoes_the_prediction_and_one_taken_back_is_no_evidence(keyed, bot):
    db = keyed[0]
    (id,) = reviews.save(db, [Decision(9, CLASS, "QK", APPROVED)])
    bot("run")
    assert bot.last_run()["counts"]["predictions"] == 1
    assert FERNS in added(bot)

    bot("review", "undo", id)
    assert (bot.predictions()[EDITION]["subjects"], FERNS in added(bot)) == ([], False)
    bot("run")
    assert FERNS in added(bot)


@pytest.mark.parametrize("by_dump", [False, True])
def test_the_editions_of_a_deleted_work_get_no_prediction(trained, services, by_dump):
    for work in ("/works/OL1W", FERNS):  # one is classed, and one is not
        services.save({"key": work, "type": {"key": "/type/delete"}}, at="2026-02-01T00:00:00" if by_dump else None)
    if by_dump:
        services.edit("/books/OL2M", at="2026-02-02T00:00:00", covers=[1])
        services.changes.clear()
        services.publish("2026-02-28")
    trained("run")
    assert not {"/books/OL1M", EDITION} & trained.predictions("--all").keys()
    assert not {"/works/OL1W", FERNS} & added(trained).keys()
