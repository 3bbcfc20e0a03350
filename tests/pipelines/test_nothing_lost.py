"""A run deletes only what is its own, and notices all that bears on its results."""

import pytest

from olclassify.files import locked
from olclassify.store import runs
from tests.export.test_subjects import FERNS, added
from tests.program import AUTHORITY
from tests.services import Drip


@pytest.mark.parametrize("folder", ["models", "dumps"])
def test_a_run_leaves_foreign_files_and_folders_in_the_home(trained, services, folder):
    kept = [trained.home / folder / name for name in ("0 backup/model.npz", "0 notes.txt", "linear-0123456789/mine")]
    for path in kept:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    services.publish("2026-02-28")
    trained("run")
    assert [path.read_text() for path in kept] == ["mine"] * 3


def test_no_records_checks_its_folders_first_and_says_what_it_deleted(trained, services):
    services.edit("/books/OL300M", title="Ferns and their fronds")
    trained("run", "--records")
    for option in ("--dumps", "--texts"):
        assert "typo" in trained.fails("run", "--no-records", option, "typo")
        assert "/books/OL300M" in trained.predictions()
    trained("run", "--no-records")
    assert "Deleted 1 prediction and 1 edition" in trained.err


def test_an_export_sees_another_authority_of_the_same_length(trained, tmp_path):
    other = AUTHORITY.read_text().replace('"Ferns', '"Lichens').replace('"Botany', '"Fungi')
    for text in ("heading\nLichens\n", other):  # the first is shorter, so that the works are listed anew
        trained.settings["authority"] = tmp_path / f"other-{len(text)}"
        trained.settings["authority"].write_text(text)
        assert FERNS not in added(trained)
    trained.settings["authority"] = AUTHORITY
    assert FERNS in added(trained)


@pytest.mark.parametrize(
    ("key", "edit"),
    [
        ("/books/OL1M", {"title": "Fronds"}),
        ("/works/OL1W", {"description": "Spores"}),
        ("/authors/OL1A", {"name": "N"}),
    ],
)
def test_retrain_sees_any_change_to_a_training_book(trained, services, key, edit):
    trained("run", "--retrain")
    services.edit(key, **edit)
    trained("run", "--retrain")
    assert trained.last_run()["trained"]


def test_a_setting_that_the_model_does_not_use_retrains_nothing(trained):
    trained.settings["trees"] = 7
    trained("run")
    assert not trained.last_run()["trained"]


def test_a_dripping_encoder_fails_the_run_within_its_hours(program, first_night, services):
    headers = {"X-Repo-Commit": "0" * 40, "ETag": '"e"'}
    services.trouble = lambda method, _: (200, b"x" * 999 if method == "HEAD" else Drip(), headers)
    program.settings |= {"encoder": "somebody/something", "max_hours": 1e-6}
    program.environment["HF_ENDPOINT"] = services.url
    assert "max_hours" in program.fails("run", "--dumps", first_night / "library")


def test_a_run_that_outlasts_its_hours_is_not_ok(keyed, bot):
    db = keyed[0]
    run = runs.start(db, "run")
    bot.settings["max_hours"] = 1e-6
    with locked(bot.home, "run"):
        assert run in bot.json("status", code=1)[0]["problems"][0]
