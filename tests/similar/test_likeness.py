"""Books like a record rest on its subject and its author, and not on a word that they share."""

import olclassify
from olclassify import Book
from tests.books import LINEAR, records


def test_a_shared_word_counts_for_less_than_a_subject_or_an_author():
    model = olclassify.train(records(600), LINEAR)
    book = Book("Emma and the fern", authors=["Ann Abbot"], classes=["QK524"])
    others = [
        Book("Spore and frond", authors=["Ann Abbot"], classes=["QK524"]),
        Book("Spore and frond", authors=["Bo Brown"], classes=["QK524"]),
        Book("Emma and the kitchen", authors=["Bo Brown"], classes=["TX715"]),
    ]
    by_author, on_subject, by_word = model.likeness(book, None, others)
    assert by_author > on_subject > 2 * by_word
