from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.stem.snowball import EnglishStemmer

from olclassify.analysis import analyser, lexicon
from olclassify.analysis.analyser import analyse
from olclassify.analysis.document import Document
from olclassify.analysis.tokens import tokenise
from olclassify.arrays import indicator
from olclassify.estimators.selection import SELECTORS, information_gain
from olclassify.features.vocabulary import Vocabulary


def terms(document, order):
    _, counts, places = document.ngrams(order)
    return {document.term(place, order): count for place, count in zip(places, counts, strict=True)}


def test_stems_and_phrases():
    document = analyse("The Spore cases of the fern's frond. Spore-case, spore—cases; in 1861, p. 17")
    assert terms(document, 1) == {"spore": 3, "case": 3, "fern": 1, "frond": 1, "1861": 1}
    assert terms(document, 2) == {"spore case": 2, "fern frond": 1}
    assert document.phrase(0, 2) == "spore cases"


def test_a_phrase_is_spelled_as_at_its_place():
    document = analyse(
        "Nature, nature: natural selection. Machines, machines and machine guns. The fern's frond, ferns."
    )
    for found in (document, Document.unpack(document.pack())):
        phrases = {found.phrase(place, 2) for place in found.ngrams(2).places}
        assert phrases == {"natural selection", "machine guns", "fern's frond"}
        assert {"nature", "machines"} < {found.phrase(place, 1) for place in found.ngrams(1).places}


def test_accented_words_survive_in_any_form():
    assert terms(analyse("CAFÉ cafe\u0301 “café” cafe Ærø λόγος"), 1) == {"café": 3, "cafe": 1, "ærø": 1, "λόγος": 1}


def test_stems_are_shown_as_words():
    assert analyse("happy dying botany").phrase(0, 3) == "happy dying botany"


WORDS = ["ferns", "fern", "internationalisation", "internationalisations", "spores", "naïve", "the", "."]


@given(st.lists(st.sampled_from(WORDS), max_size=40), st.integers(1, 3))
def test_counts_agree_with_the_plain_way(words, order):
    stems = [None if word in ("the", ".") else EnglishStemmer().stem(word) for word in words]
    runs = zip(*(stems[n:] for n in range(order)), strict=False)
    document = analyse(" ".join(words))
    assert all(f" {document.phrase(n, order)} " in f" {' '.join(words)} " for n in document.ngrams(order).places)
    assert terms(document, order) == Counter(" ".join(run) for run in runs if all(run))


ENDINGS = [end for name, ends in vars(EnglishStemmer).items() if name.endswith("_suffixes") for end in ends]


@given(st.text("aeybtrnlsé'", max_size=8), st.sampled_from([*ENDINGS, *"abcdefghijklmnopqrstuvwxyz"]))
def test_only_words_that_snowball_leaves_alone_skip_it(start, ending):
    assert all(end.endswith(lexicon._STEMMED_ENDINGS) for end in ENDINGS)
    assert lexicon.stem(f"d{start}{ending}") == EnglishStemmer().stem(f"d{start}{ending}")


@given(st.text(st.characters(), max_size=200) | st.lists(st.sampled_from(WORDS)).map(" ".join))
def test_packing_loses_nothing(text):
    document = analyse(text)
    unpacked = Document.unpack(document.pack())
    assert unpacked.phrase(0, 999) == document.phrase(0, 999)
    assert (terms(unpacked, 2), unpacked.tokens) == (terms(document, 2), document.tokens)


def test_a_packed_value_does_not_depend_on_earlier_books():
    analyse("spores ferns fern")
    packed = analyse("fern ferns spores").pack()
    assert analyser._analyse(tokenise("fern ferns spores"), lexicon.Lexicon()).pack() == packed


def test_keys_are_the_same_in_every_release():
    assert analyse("spore case").ngrams(2).keys.tolist() == [16208960359071136897]


def test_features_in_three_books_or_fewer_are_dropped():
    books = [np.array(keys, np.uint64) for keys in ([9, 1], [1, 2], [2, 1, 9], [9, 2, 1], [9, 7])]
    found = Vocabulary.learn(books, min_docs=4, max_size=10)
    assert (found.keys.tolist(), found.doc_freq.tolist()) == ([1, 9], [4, 4])


def test_information_gain_in_bits():
    assert information_gain(np.array([4, 4]), np.array([4, 2]), 8, 4) == pytest.approx([1, 0])


@pytest.mark.parametrize("selector", SELECTORS)
def test_selectors_find_the_telling_feature(selector):
    books = indicator([[0, 2], [1, 2], [2], [0, 2], [0], [1], [0, 1], [1]], 3)
    assert SELECTORS[selector](books, np.arange(8) < 4, 1).tolist() == [2]
