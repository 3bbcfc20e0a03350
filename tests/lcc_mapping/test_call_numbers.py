import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcc_mapping import CallNumber, builtin_outline, parse
from lcc_mapping.call_numbers import subclasses


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("QK569 .G7 1890", "QK569.G7"),
        ("qk 569", "QK569"),
        ("[PZ3.D557 Ol]", "PZ3.D557"),
        ("B132 N8 M4 1964", "B132.N8"),
        ("PN2923 .N3 1987 <Orien Japan>", "PN2923.N3"),
        ("\\BP\\166.94\\.S277\\1999", "BP166.94.S277"),
        ("PQ4453.10th .F3", "PQ4453.1"),
        ("PR6011R293", "PR6011.R293"),
        ("QA1-939", "QA1"),
        ("PZ-0008.30000000.G276Lo 1971", "PZ8.3.G276"),
        ("KF-0000.00000000", "KF"),
        ("ＱＫ５６９", "QK569"),
        ("JX1977", "JX1977"),
        ("KFM2430", "KFM2430"),
        ("KF", "KF"),
        ("E", "E"),
    ],
)
def test_call_numbers_as_they_are_written(written, read):
    assert str(parse(written)) == read


@pytest.mark.parametrize(
    "junk",
    """Biology T|Internet Access|LAW|LAW +|NOT IN LC|WB 100|W1 AM|QS 4|QZ 200|MLCS 98/00012 (H)|MLC R 2004/1||PAR|DLC
    |Fic|New book|Microfilm 99/20|CPB Box no. 1516|IN PROCESS|6113 .136|FC3095|A history|PR 99/123|B12345""".split("|"),
)
def test_junk_is_refused(junk):
    assert parse(junk) is None


@given(st.text() | st.from_regex(r"[A-Za-z]{1,3}[ .-]?\d{0,5}(\.\d{0,12})?( ?\.?[A-Z]\d*)?", fullmatch=True))
def test_whatever_parses_has_a_place_and_a_stable_spelling(text):
    if call_number := parse(text):
        assert parse(str(call_number)) == call_number
        assert builtin_outline().locate(call_number).subclass == call_number.subclass


@given(st.sampled_from(sorted(subclasses())), st.integers(1, 9999), st.sampled_from(["", " ", "\\"]))
def test_every_subclass_takes_a_number(letters, number, gap):
    assert parse(f"{letters.lower()}{gap}{number}") == CallNumber(letters, number)


@pytest.mark.parametrize("text", ["D 101.11:9-1005", "HE 20.3152:D 54", "C 13.44/3-2", "GA 1.13:GAO-01", "L 2.3/4:"])
def test_government_document_numbers_are_refused(text):
    assert parse(text) is None


def test_locations_bare_cutters_and_maps():
    found = [str(parse(text)) for text in ("KBM.G21", "Oversize QK569 .G7", "G3804.N4:2C4")]
    assert found == ["KBM", "QK569.G7", "G3804.N4"]
