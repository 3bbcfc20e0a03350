import random
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from statistics import mode

import pytest
from msgspec.structs import replace

import olclassify
from olclassify import Book, Example, TrainingConfig
from olclassify.errors import InputError
from tests.books import LINEAR, demo_examples, records

FERNS = "The spore cases of this fern ripen under each fertile frond, and the rootstock creeps in the shade."
PAINTER = mode(book.authors[0] for book in records(800) if book.classes == ["ND553.M7"])


@pytest.fixture(scope="module")
def model(first_night):
    return olclassify.load(*(first_night / "home/models").iterdir())


@pytest.fixture(scope="module")
def of_records():
    return olclassify.train(records(800), LINEAR)


@pytest.mark.parametrize("book", [Book("Ferns", FERNS), Book(text=FERNS), Book("A Guide to Ferns")])
def test_a_prediction_agrees_along_the_tree(model, book):
    (said,) = model.predict([book])
    assert [step.code for step in said.path] == ["Q", "QK", "QK504-638"]
    assert all(1 >= above.score >= below.score for above, below in pairwise(said.path))
    assert sum(subclass.score for subclass in said.subclasses) <= 1.001
    assert len(said.subclasses) == 5
    assert said.evidence
    assert all(phrase in f"{book.title} {FERNS}".lower() for phrase in said.evidence)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (" \n 12 ;", "empty"),
        ("the of and the", "too short"),
        (" ".join("".join(random.Random(n).choices("qwxzkjv^~", k=6)) for n in range(300)), "noise"),
        (
            "Saniaiset ovat itiökasveja, joilla ei ole kukkia eikä siemeniä, ja ne kasvavat varjoisissa metsissä.",
            "in Finnish, of which the model knows too little",
        ),
    ],
    ids=lambda value: value[:9],
)
def test_a_text_of_no_use_gets_no_class_and_never_spoils_its_record(model, text, reason):
    alone, with_record, record = model.predict([Book(text=text), Book("Ferns", text), Book("Ferns")])
    assert (alone.subclasses, alone.best, alone.accepted, alone.subjects) == ([], None, None, [])
    assert reason in alone.reason
    assert (with_record.basis, with_record.subclasses, with_record.accepted) == (
        "record",
        record.subclasses,
        record.accepted,
    )
    assert reason in with_record.note


def test_a_text_about_nothing_is_not_accepted(model):
    bland = (
        "The present volume grew out of notes, and the reader is invited to return to this point in a later chapter."
    )
    assert model.predict([Book(text=bland * 4)])[0].accepted is None


def test_a_sentence_is_too_short_to_be_accepted(model):
    short, long = model.predict([Book(text=FERNS), Book(text=FERNS * 3)])
    assert (short.best, short.accepted, long.accepted[:2]) == ("QK504-638", None, "QK")


def test_the_documented_example_runs_with_no_store(tmp_path):
    code = "\n".join(
        re.findall(r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs/python.md").read_text(), re.S)
    )
    code += "\nimport sys\nassert not {'sqlalchemy', 'luigi', 'olclassify.settings'} & set(sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True)
    assert (printed.returncode, printed.stdout.split()[:1]) == (0, ["QK"]), printed.stderr


def test_a_prediction_depends_on_no_other_book_or_thread(of_records):
    books = [*records(40, seed=1), Book(), Book("1984 \udc80")]
    together = of_records.predict(iter(books))
    with ThreadPoolExecutor(8) as pool:
        alone = [said for (said,) in pool.map(of_records.predict, ([book] for book in books))]
    assert [(p.best, p.evidence, p.reason) for p in alone] == [(p.best, p.evidence, p.reason) for p in together]
    assert of_records.predict([]) == []


@pytest.mark.parametrize(
    ("book", "evidence"),
    [
        (Book("Fields and forms", dewey=["759.4/092"], subjects=["Painting, French"]), "subject: Painting, French"),
        (Book(dewey=["759/.4"]), "Dewey 759.4"),
        (Book("Essays", authors=[PAINTER]), f"other books by {PAINTER}"),
    ],
)
def test_every_field_is_evidence(of_records, book, evidence):
    (said,) = of_records.predict([book])
    assert said.subclasses[0].code == "ND"
    assert evidence in said.evidence


def test_a_stop_word_is_no_evidence():
    books = [replace(book, title=f"Of the {book.title}") if book.dewey == ["587.3"] else book for book in records(200)]
    (said,) = olclassify.train(books, LINEAR).predict([Book("Of the fern")])
    assert (said.subclasses[0].code, "fern" in said.evidence) == ("QK", True)
    assert not {"of", "the", "of the"} & set(said.evidence)


def test_a_class_number_comes_with_its_precedents_and_no_cutter(of_records):
    painting, birds = of_records.predict([Book("The painter and the salon"), Book("Warbler migration")])
    assert [said.numbers[0].number for said in (painting, birds)] == ["ND553", "QL676.2"]
    by_id = {book.id: book for book in records(800)}
    for precedent in painting.numbers[0].precedents:
        assert (precedent.title, precedent.call_number) == (by_id[precedent.edition].title, "ND553 .M7")
    assert painting.numbers[0].precedents


def test_a_known_class_is_evidence_for_subjects_and_never_for_the_class(of_records):
    unclassed, classed = of_records.predict([Book("Essays"), Book("Essays", classes=["TX715"])])
    assert classed.subclasses == unclassed.subclasses
    assert classed.subjects[0].heading == "Cooking" != unclassed.subjects[0].heading


@pytest.mark.parametrize("kind", ["ensemble", "linear", "forest"])
def test_every_kind_of_model_classifies_texts_and_records(kind):
    config = TrainingConfig(model=kind, encoder=None, trees=10)
    model = olclassify.train([*demo_examples(), *records(200)], config)
    said = model.predict([Book("Ferns", FERNS), Book(text=FERNS), Book("Warbler and heron migration")])
    assert [own.subclasses[0].code for own in said] == ["QK", "QK", "QL"]
    assert said[2].numbers[0].number == "QL676.2"


def test_the_forests_alone_say_the_class_of_a_record(monkeypatch):
    monkeypatch.setattr("olclassify.training.calibrating.MIN_BOOKS_TO_JUDGE_MEMBERS", 0)
    model = olclassify.train(records(200), TrainingConfig(model="forest", trees=10))
    members = {row["member"] for row in model.files.json("members-records.json", list)}
    assert ("forests" in members, "network" in members) == (True, False)


def test_the_default_encoder_knows_words_that_no_training_book_has():
    birds = "robin finch eagle hawk falcon heron swan crow raven gull wren thrush pelican vulture woodpecker ostrich"
    dishes = (
        "pie stew pudding omelette pancake sauce salad biscuit custard pasta curry sandwich muffin gravy roast tart"
    )
    titles = {"QL676": birds.split(), "TX715": dishes.split()}
    model = olclassify.train([Example(title, classes=[number]) for number, own in titles.items() for title in own])
    said = model.predict(map(Book, ["Pigeons", "Sparrows", "Parrots", "Cakes", "Soups", "Dumplings"]))
    assert [own.subclasses[0].code for own in said] == ["QL", "QL", "QL", "TX", "TX", "TX"]


@pytest.mark.parametrize(
    "option", [{"precision": 95}, {"model": "neural"}, {"trees": 0}, {"ngram_order": "two"}], ids=str
)
def test_a_bad_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        TrainingConfig(**option)


def test_an_encoder_of_none_is_no_encoder():
    assert TrainingConfig(encoder="none").encoder is TrainingConfig(encoder="None").encoder is None


@pytest.fixture(scope="module")
def with_novels():
    words = "night summer daughter house river stranger".split()
    novels = [
        Example(f"The {words[n % 6]} of the {words[n // 6 % 6]} {n}", authors=[f"Novelist {n}"], classes=["PS3537"])
        for n in range(200)
    ]
    return olclassify.train([*records(800), *novels], LINEAR)


@pytest.mark.parametrize(
    "form",
    [{"genres": ["Fiction"]}, {"genres": ["Love poetry"]}, {"genres": ["Novels."]}, {"dewey": ["[Fic]"]}],
    ids=str,
)
def test_a_book_known_to_be_literature_is_classed_as_literature(with_novels, form):
    plain, novel = with_novels.predict([Book("Fern and bracken spore"), Book("Fern and bracken spore", **form)])
    assert plain.accepted.startswith("QK")
    assert novel.subclasses[0].code == "PS"
    assert novel.accepted is None or novel.accepted.startswith("P")


@pytest.mark.parametrize("genre", ["Non-fiction", "Nonfiction", "Field guides", "Poetry criticism"])
def test_another_genre_changes_nothing(with_novels, genre):
    assert with_novels.predict([Book("Fern and bracken spore", genres=[genre])])[0].accepted.startswith("QK")


def test_a_model_that_knows_no_literature_accepts_nothing_for_a_novel(of_records):
    plain, novel = of_records.predict([Book("Fern spore"), Book("Fern spore", genres=["Fiction"])])
    assert (bool(plain.accepted), novel.accepted) == (True, None)


def test_the_order_of_the_examples_makes_no_difference():
    books = records(100)
    forwards, backwards = (olclassify.train(own, LINEAR) for own in (books, iter(reversed(books))))
    assert forwards.predict(books[:9]) == backwards.predict(books[:9])


def test_a_catalogue_of_many_shards_is_trained_once_and_learns_from_its_held_out_books(monkeypatch):
    for module in ("records", "workspace", "passes", "texts", "fitting"):
        monkeypatch.setattr(f"olclassify.training.{module}.SHARD", 300)
    monkeypatch.setattr("olclassify.training.records._WAITING", 3)
    monkeypatch.setattr("olclassify.training.folds.MAX_HELD_OUT_RECORDS", 150)
    monkeypatch.setattr("olclassify.training.fitting.fit_all", None)
    books = records(1_000)
    model = olclassify.train(books, LINEAR)
    assert model.members.tree.counts["subclasses"].sum() == 1_000
    said = model.predict([replace(book, classes=[], subjects=[]) for book in books])
    assert sum(own.subclasses[0].code == book.classes[0][:2] for own, book in zip(said, books, strict=True)) > 980
