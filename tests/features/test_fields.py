import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from olclassify.analysis.analyser import analyse, analyse_many
from olclassify.analysis.identifiers import dewey_number, isbn13, name_key
from olclassify.arrays import keep_top_k


@pytest.mark.parametrize(
    ("written", "number"),
    {
        "820.9/9287/0966": "820.992870966",
        "658.4'012": "658.4012",
        "C813/.54": "813.54",
        "j574.5": "574.5",
        "823.914 20": "823.914",
        "973.7/092 B": "973.7092",
        "016.3 s": "016.3",
        "[Fic]": "Fic",
        "[E]": "E",
        "B": "B",
        "92": "B",
        "1984": None,
        "": None,
    }.items(),
)
def test_dewey_numbers_as_really_written(written, number):
    assert dewey_number(written) == number


@pytest.mark.parametrize(
    ("written", "isbn"),
    {
        "0-439-02348-3": "9780439023481",
        "978 0 439 02348 1": "9780439023481",
        "043965548x (pbk.)": "9780439655484",
        "0439023483 2 v.": "9780439023481",
        "9791090636071": "9791090636071",
        "0439023484": None,
        "9780439023482": None,
        "439023483": None,
    }.items(),
)
def test_isbns(written, isbn):
    assert isbn13(written) == isbn


def test_a_name_in_either_order_is_one_author():
    assert name_key("Brontë, Charlotte, 1816-1855") == name_key("Charlotte Bronte") != name_key("Emily Bronte")


@given(
    st.lists(
        st.text("ab É'’.-\x1e\n", max_size=12) | st.sampled_from(["The spore cases of ferns", "1066 and all that"])
    )
)
def test_texts_analysed_together_have_the_stems_that_each_has_alone(texts):
    words = analyse_many(texts)
    for n, document in enumerate(map(analyse, texts)):
        assert words.stems[words.texts == n].tolist() == document.stem_keys[document.sequence].tolist()
        assert words.joined[words.texts == n].tolist() == document.joined.tolist()


@given(
    st.lists(st.lists(st.integers(-3, 9), min_size=6, max_size=6), min_size=1, max_size=5),
    st.integers(1, 7),
    st.booleans(),
)
def test_top_k_keeps_each_rows_highest_positive_values(rows, count, is_sparse):
    matrix = np.array(rows, np.float32)
    kept = keep_top_k(sparse.csr_array(matrix) if is_sparse else matrix, count).toarray()
    assert [sorted(row[row != 0]) for row in kept] == [sorted(row[row > 0])[-count:] for row in matrix]
    assert (kept[kept != 0] == matrix[kept != 0]).all()
