"""Books with random labels teach nothing. So a held-out figure above chance is a leak, and a sure answer is luck."""

import random

import pytest
from msgspec.structs import replace

import olclassify
from olclassify import Book, Example
from olclassify.model.spec import BOOK, RECORD, TEXT_ALONE
from olclassify.training.masking import case_of
from tests.books import LINEAR, records

CLASSES = ["QK1", "QL1", "TX1", "PS1"]
WORDS = [f"{a}{b}{c}{d}ana" for a in "bcdfgklm" for b in "aeiou" for c in "npqrstvz" for d in "bcdfghkl"]


def noise(count, seed=0):
    """Return books with a title, an author, a class and a heading, which have nothing to do with each other."""
    rng = random.Random(seed)
    return [
        Example(
            " ".join(rng.sample(WORDS, 5)),
            authors=[" ".join(rng.sample(WORDS, 2))],
            classes=[rng.choice(CLASSES)],
            subjects=[f"Topic {rng.choice('abcdefghij')}"],
            id=f"{seed}-{n}",
        )
        for n in range(count)
    ]


def held_out(books, basis=RECORD):
    return olclassify.train(books, LINEAR).files.held_out(basis)


def share_right(judged):
    return sum(book.has_subclass() for book in judged) / len(judged)


@pytest.fixture(scope="module")
def of_noise():
    return olclassify.train(noise(600), LINEAR)


def test_a_held_out_book_is_neither_learned_from_nor_its_own_precedent_nor_shown_its_class(of_noise):
    assert share_right(of_noise.files.held_out(RECORD)) < 0.35


def test_a_held_out_book_is_not_shown_its_subjects_when_they_are_guessed(of_noise):
    judged = of_noise.files.held_out(RECORD)
    assert sum(book.predicted.headings[0][0] in book.headings for book in judged) / len(judged) < 0.2


def test_a_books_own_class_has_no_say_in_the_class_that_it_is_given(of_noise):
    classed = noise(20, seed=1)
    said, unclassed = of_noise.predict(classed), of_noise.predict(replace(book, classes=[]) for book in classed)
    assert [own.subclasses for own in said] == [own.subclasses for own in unclassed]


def test_nothing_is_sure_where_nothing_can_be_known(of_noise):
    said = of_noise.predict([replace(book, classes=[]) for book in noise(100, seed=1)])
    assert not any(own.accepted for own in said)
    assert sum(own.subclasses[0].score for own in said) / len(said) < 0.4


def test_copies_in_two_classes_stay_on_one_side():
    pairs = {"QK1": "QL1", "QL1": "QK1", "TX1": "TS1", "PS1": "PR1"}
    books = [
        replace(book, classes=[given], id=book.id + given)
        for book in noise(300)
        for given in (book.classes[0], pairs[book.classes[0]])
    ]
    judged = held_out(books)
    assert sum(book.has_subclass(letters=1) for book in judged) / len(judged) < 0.6


def test_books_that_share_a_group_stay_on_one_side():
    pairs = [(book, f"{WORDS[n]} {WORDS[-n]}") for n, book in enumerate(noise(300))]
    books = [
        replace(book, title=f"{words} {part}", authors=[], groups=[f"own {part} {words}", words], id=book.id + part)
        for book, words in pairs
        for part in ("one", "two")
    ]
    assert share_right(held_out(books)) < 0.35


def test_twin_texts_stay_on_one_side():
    rng, twins = random.Random(0), []
    for one, other in zip(noise(100), noise(100, seed=1), strict=True):
        text = " and the ".join(rng.choices(rng.sample(WORDS, 40), k=200))
        twins += [replace(one, text=f"{text} one"), replace(other, text=f"{text} two", classes=one.classes)]
    assert share_right(held_out(twins, BOOK)) < 0.45


def test_a_small_collection_is_judged_on_new_authors_too():
    prolific = [replace(book, authors=[WORDS[n % 30]]) for n, book in enumerate(records(600))]
    kinds = [kind for book in held_out(prolific) for kind in book.kinds]
    assert min(kinds.count("New author"), kinds.count("Known author")) > 150


def test_a_class_number_that_only_a_held_out_book_has_is_never_found_for_it():
    books = [replace(book, classes=[f"QK{n + 1}" if n % 2 else f"TX{n + 1}"]) for n, book in enumerate(noise(60))]
    assert not any(number in book.classes for book in held_out(books) for number, _ in book.predicted.numbers)


def test_a_bare_title_and_a_text_alone_show_nothing_else():
    whole = Example(
        "Ferns", None, "About", ["A"], 1900, ["eng"], ["S"], ["QK1"], ["587"], "Contents", ["O"], ["Series"]
    )
    cases = [case_of(replace(whole, id=str(n)), RECORD) for n in range(200)]
    assert Book("Ferns") in cases
    assert all(case == Book("Ferns") for case in cases if case.title and not case.authors)
    assert case_of(replace(whole, keywords=["frond"]), TEXT_ALONE) == Book(keywords=["frond"])


def test_a_record_alone_is_judged_without_its_texts_keywords():
    assert not any(case_of(Example("Ferns", keywords=["frond"], id=str(n)), RECORD).keywords for n in range(50))
