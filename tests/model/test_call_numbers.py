"""Call numbers, on a model-written catalogue that follows the Library's rules."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

import olclassify
from lcc_mapping.cutters import cutter_for
from olclassify import Book, Example
from olclassify.formats.marc.additions import class_addition
from olclassify.formats.record_file import Options
from olclassify.kernels import NONE, Ranking
from olclassify.model.cutters import TOPIC, Candidates
from olclassify.model.labels import NUMBERS
from tests.books import LINEAR

SHELVES = {  # the start of a call number, and words for titles
    "QK524 .": "fern frond spore bracken",
    "E99.D2 ": "Dakota Sioux prairie treaty",
    "E99.C5 ": "Cherokee removal syllabary mountain",
}
HELD = Example(
    "Domestic homoeopathy: a manual", authors=["Ann Abbot"], isbns=["0306406152"], classes=["RX671 .A92 1870"]
)


def made_up(count):
    rng = random.Random(0)
    for n in range(count):
        (start, words), surname = (
            rng.choice(list(SHELVES.items())),
            "".join(rng.choices("bcdglmprtw") + rng.choices("aeiou", k=3)),
        )
        title, year = " ".join([*rng.sample(words.split(), 2), f"v{n}x"]), 1900 + n % 100
        yield Example(
            title, authors=[f"Jo {surname.title()}"], year=year, classes=[f"{start}{cutter_for(surname)} {year}"]
        )
    for n in range(count // 20):  # a novelist's own Cutter is not the table's
        for name, number in (("Morrow, Tess", "PS3563.O8749"), (f"Mabry{n}, Al", f"PS3563.A{n + 2}")):
            title = "".join(rng.choices("bcdglmprtw", k=5))
            yield Example(title, authors=[name], classes=[f"{number} {cutter_for(title)}"])


@pytest.fixture(scope="module")
def model():
    vague = [
        replace(own, title=f"Collected papers c{n}x", year=None)
        for n, own in enumerate(list(made_up(1_300))[1_200:1_300])
    ]
    return olclassify.train([*made_up(1_200), *vague, HELD, replace(HELD, isbns=["9780198526636"])], LINEAR)


@pytest.mark.parametrize(
    ("book", "call_number"),
    [
        (Book("Fern and frond", authors=["Williamson, John"], year=2031), "QK524 .W55 2031"),
        (Book("The spore of bracken"), "QK524 .S66"),
        (Book("Dakota treaty", authors=["Ella Campbell"], year=2031), "E99.D2 C36 2031"),
        (Book("The beloved", authors=["Tess Morrow"], year=2031), "PS3563.O8749 B45 2031"),
    ],
    ids=["the author", "the title", "a topic", "a literary author"],
)
def test_the_first_cutter_is_what_the_precedents_make_it(model, book, call_number):
    assert model.predict([book])[0].call_number == call_number


def test_a_call_number_is_accepted_only_when_it_is_sure(model):
    sure, vague = model.predict([Book("fern frond", authors=["Jo Wee"]), Book("Collected papers", authors=["Jo Wee"])])
    assert (sure.call_number_status, vague.call_number_status) == ("accepted", "suggested")
    assert sure.call_number_score > 0.9 > vague.call_number_score


def test_a_call_number_that_the_catalogue_has_is_never_repeated(model):
    catalogued = list(made_up(1_200))
    others = [Book(f"{own.title} again", authors=own.authors, year=own.year) for own in catalogued[:50]]
    given = [said.call_number for said in model.predict(others)]
    assert [own.split()[0] for own in given] == [own.classes[0].split()[0] for own in catalogued[:50]]
    assert not set(given) & {own.classes[0] for own in catalogued}


@pytest.mark.parametrize(
    "book",
    [
        Book(isbns=["978-0-306-40615-7"]),
        Book(isbns=["9780198526636"]),
        Book("Domestic homoeopathy : a manual /", authors=["Abbot, Ann, 1820-1890"]),
        Book("Domestic Homoeopathy", authors=["Ann Abbot"]),
    ],
    ids=["its ISBN", "a copy's ISBN", "its title and author", "without its subtitle"],
)
def test_the_same_book_gives_its_call_number_outright(model, book):
    (said,) = model.predict([book])
    assert (said.call_number, said.call_number_status, said.subclasses[0].code) == ("RX671 .A92 1870", "copied", "RX")
    assert said.accepted.startswith("RX")


@pytest.mark.parametrize(
    "book",
    [
        Book("Domestic homoeopathy: a manual", authors=["Bo Poe"]),
        Book("Domestic homoeopathy: a history", authors=["Ann Abbot"]),
        Book("Fern fronds", isbns=["0306406152"]),
        Book(isbns=["0306406152"], genres=["Fiction"]),
        Book(isbns=["9780439023481"]),
    ],
    ids=["another author", "another subtitle", "a mistyped ISBN", "a novel", "an unknown ISBN"],
)
def test_another_book_does_not(model, book):
    assert model.predict([book])[0].call_number_status != "copied"


def test_marc_never_gets_a_single_letter(model):
    book = Book("Dakota treaty", authors=["Jo Wee"])
    (said,) = model.predict([book])
    assert class_addition(book, said, Options()).field.subfields == [("a", "E99.D2"), ("b", "W44")]
    assert class_addition(book, replace(said, call_number_status="suggested"), Options()) is None


def test_a_cutter_that_one_other_book_has_for_itself_is_no_candidate():
    books = [
        Example(f"Whist tricks w{n}x", authors=[name], classes=[f"GV1277 .{cutter}"])
        for n, (name, cutter) in enumerate([("Jo Sand", "S26"), ("Al Dean", "D43"), ("Bo Pike", "P55")])
    ]
    model = olclassify.train([*made_up(200), *books], LINEAR)
    book = Book("Whist tricks", authors=["Jo Moss"])
    findings = model._shortlister.find([book], {})
    number = np.array([[model.spec.label_names[NUMBERS].index("GV1277")]], np.int32)
    numbers = Ranking(number, np.ones((1, 1), np.float32))
    candidates = Candidates.find([book], numbers, findings.ballot.votes(NUMBERS), model.catalogue)
    assert (candidates.lines[0, TOPIC:] != NONE).all()
    assert not candidates.present[0, TOPIC:].any()
