"""Current headings that never go on a book without a person's eye."""

import pytest

from olclassify.headings.authority import build_authority
from olclassify.headings.unattended import choose_unattended, literature_score
from tests.export.test_subjects import FERNS, added

HEADINGS = ["Plagiarism", "Holocaust denial", "Pedophilia", "Crime", "Mythology", "Science fiction", "Drama", "Ferns"]
LIST = build_authority([("", heading) for heading in HEADINGS])


@pytest.mark.parametrize("heading", HEADINGS[:5])
@pytest.mark.parametrize("literature", [0, 1])
def test_a_heading_that_accuses_or_would_pass_for_a_genre_waits(heading, literature):
    assert choose_unattended([heading, "Ferns"], LIST, literature, 3, present=["Fiction"]) == ["Ferns"]


@pytest.mark.parametrize(
    ("subclasses", "headings", "is_written"),
    [
        ([("PS", 0.95)], [], True),
        ([("PS", 0.5), ("Q", 0.4)], [], False),
        ([("PS", 0.95)], [("History and criticism", 0.4)], False),
        ([("Z", 0.95)], [], False),
    ],
)
def test_a_genre_goes_only_on_a_book_that_is_surely_of_it(subclasses, headings, is_written):
    chosen = choose_unattended(["Science fiction"], LIST, literature_score(subclasses, headings), 3)
    assert bool(chosen) == is_written


def test_an_operator_holds_more_headings_for_review(trained, tmp_path):
    assert "Ferns" in added(trained)[FERNS]
    (tmp_path / "held.txt").write_text("# Ours\nferns\n")
    trained.settings["held_headings"] = tmp_path / "held.txt"
    assert added(trained)[FERNS] == ["Botany"]
    trained("review", "export", "queue.csv")
    assert ",Ferns," in (tmp_path / "queue.csv").read_text()
