import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from olclassify import Book
from olclassify.features.bags import bags_of, count_features
from olclassify.features.fields import read_cells, values_of
from olclassify.features.hashing import Field, hash_tokens
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import NONE
from olclassify.training.design import design_for
from tests.books import LINEAR

FIELDS = [*design_for(LINEAR, 10, False).fields, Field("title", "characters", 1, "characters", 5)]
TEXTS = st.text(st.characters() | st.sampled_from("\0\n -é—\udc80"), max_size=60)


def keys(book, fields=FIELDS):
    return hash_tokens(read_cells([book]), fields).keys.tolist()


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (Book("Les Misérables — tome I"), Book("LES MISE\u0301RABLES: Tome i.")),
        (Book("Straße"), Book("strasse")),
        (Book(subjects=["place:Ohio -- History"]), Book(subjects=["Ohio", "history."])),
        (Book(dewey=["820.9/92"]), Book(dewey=["820.992 20"])),
    ],
)
def test_spellings_give_the_same_features(one, other):
    assert keys(one) == keys(other) != keys(Book())


def test_a_name_is_the_same_in_any_order_and_with_life_dates():
    names = ["Darwin, Charles, 1809-1882", "Charles Darwin"]
    inverted, direct = (sorted(keys(Book(authors=[name]))) for name in names)
    assert inverted == direct


@given(st.lists(st.builds(Book, TEXTS, description=TEXTS, authors=st.lists(TEXTS, max_size=3)), max_size=4))
def test_no_text_spills_into_another_book_or_past_its_cells(books):
    cells = read_cells(books)
    tokens = hash_tokens(cells, FIELDS)
    assert [tokens.keys[a:b].tolist() for a, b in zip(tokens.starts, tokens.starts[1:], strict=False)] == list(
        map(keys, books)
    )
    assert ((tokens.spans[:, 0] <= tokens.spans[:, 1]) & (tokens.spans[:, 1] < len(cells.text))).all()


def test_a_number_gives_its_prefixes():
    assert values_of(Book(dewey=["587/.3", "[Fic]"]), "dewey") == ["5", "58", "587", "587.3", "Fic"]
    assert values_of(Book(classes=["QA76.9 .D3"]), "classes") == ["QA", "QA7x", "QA76", "QA76.9", "QA76.9 D3"]


def test_an_unknown_word_takes_its_share_of_the_weight_as_a_word_of_one_book_does():
    fields = [Field("title", "words", 1, "word")]
    vocabulary = count_features(read_cells([Book("fern moss"), Book("fern"), Book("bird")]), fields)
    seen, unseen = (
        bags_of(read_cells([Book(t)]), fields, vocabulary).bags.weights for t in ("fern moss", "fern zebra")
    )
    assert unseen.tolist() == seen[:1].tolist()


@given(st.lists(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_a_vocabulary_finds_just_its_own_keys(known, others):
    vocabulary = Vocabulary.count(np.array(known, np.uint64), 1)
    wanted = [sorted(set(known)).index(key) if key in known else NONE for key in known + others]
    assert vocabulary.find(np.array(known + others, np.uint64)).tolist() == wanted
