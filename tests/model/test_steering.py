"""One person's records cannot send a heading out."""

import pytest

import olclassify
from lcc_mapping import builtin_outline
from olclassify import Book, Example
from olclassify.curation.curator import Curator
from olclassify.curation.slurs import Blocklist
from olclassify.headings.authority import build_authority
from olclassify.prediction import Prediction, Subject
from tests.books import LINEAR, TOPICS, records
from tests.export.test_writing import FERNS, apply

AUTHORITY = build_authority([("", heading) for heading in ["Sewage", *(topic[1] for topic in TOPICS.values())]])
VICTIM = Book("Quixotic zebras of Tasmania", authors=["Some Stranger"], classes=["QL676.2"])


def planted(count, title=lambda n: VICTIM.title, author=lambda n: VICTIM.authors[0]):
    spam = [Example(title(n), authors=[author(n)], classes=VICTIM.classes, subjects=["Sewage"]) for n in range(count)]
    return olclassify.train([*records(1_000), *spam], LINEAR, authority=AUTHORITY)


def test_copies_count_once():
    model = planted(5)
    assert (model.spec.records, model.spec.copies) == (1_001, 4)
    assert "Sewage" not in model.spec.label_names["headings"]


@pytest.mark.parametrize(
    ("varied", "goes_out"),
    [
        ({"title": lambda n: f"Quixotic zebras of Tasmania in {1900 + n}"}, False),
        ({"title": lambda n: f"{VICTIM.title}: part {n}", "author": lambda n: f"Puppet {n}"}, False),
        ({"title": lambda n: f"{VICTIM.title}{':' * (n > 1)} part {n}", "author": lambda n: f"Puppet {n}"}, False),
        ({"title": lambda n: f"Quixotic zebras of Tasmania in {1900 + n}", "author": lambda n: f"Writer {n}"}, True),
    ],
    ids=["one author", "copies under other names", "two other books and copies", "other books by other authors"],
)
def test_an_unattended_heading_needs_other_books_by_several_authors(varied, goes_out):
    (said,) = planted(40, **varied).predict([VICTIM])
    assert (said.subjects[0].heading, said.subjects[0].score > 0.9) == ("Sewage", True)
    assert said.subjects[0].unattended == goes_out


def test_a_models_own_threshold_does_not_overrule_the_home():
    said = Prediction("m", "record", subjects=[Subject("Ferns", 0.9, True, precedents=["a", "b", "c"])])
    curators = (Curator(AUTHORITY, Blocklist(), builtin_outline(), 3, precision) for precision in (0.9, 0.99))
    assert [curator.curate(said).subjects[0].unattended for curator in curators] == [True, False]


@pytest.mark.parametrize("edit", [{"subjects": ["Botany"]}, {"type": {"key": "/type/delete"}}], ids=str)
def test_a_heading_waits_for_review_once_its_precedents_have_lost_it(keyed, bot, services, edit):
    for n in range(1, 8):
        services.edit(f"/works/OL{n}W", **edit)
    apply(keyed)
    assert "Ferns" not in services.records[FERNS].get("subjects", [])
    bot("review", "export", "queue.csv")
    assert ",Ferns," in (bot.home.parent / "queue.csv").read_text()
