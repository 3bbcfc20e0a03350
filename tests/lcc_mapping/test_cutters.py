import pytest
from hypothesis import given
from hypothesis import strategies as st

from lcc_mapping import parse, parse_whole
from lcc_mapping.cutters import cutter_for, filing_letters


@pytest.mark.parametrize(
    ("name", "cutter"),
    [
        *(("IBM", "I26"), ("Idaho", "I33"), ("Ilardo", "I43"), ("Inman", "I56"), ("Ito", "I86"), ("Ivy", "I99")),
        *(("Sadron", "S23"), ("Schreiber", "S37"), ("Shillingburg", "S55"), ("Stinson", "S75"), ("Symposium", "S96")),
        *(
            ("Quade", "Q33"),
            ("Quick", "Q53"),
            ("Qutub", "Q88"),
            ("Campbell", "C36"),
            ("Cryer", "C79"),
            ("Éluard", "E48"),
        ),
        ("1984", "A12"),
    ],
)
def test_the_librarys_table(name, cutter):
    assert cutter_for(filing_letters(name)) == cutter


@pytest.mark.parametrize(
    ("written", "subfields"),
    [
        ("QK525.5 .K4 W55 1878 v.2", ("QK525.5.K4", "W55 1878")),
        ("ps 3563.o8749b4 1987B", ("PS3563.O8749", "B4 1987b")),
        ("Oversize RX671 .A92", ("RX671", ".A92")),
        ("JK526 1912 .A3", ("JK526 1912", ".A3")),
        ("QA76 1998", ("QA76", "1998")),
        ("QK", ("QK", "")),
    ],
)
def test_a_whole_call_number_has_one_form(written, subfields):
    assert parse_whole(written).subfields() == subfields


@given(st.from_regex(r"(QK|E|WB) ?\d{0,4}(\.\d{1,2})?( ?\.?[A-Z]\d{1,3}){0,3}( \d{4})?", fullmatch=True))
def test_that_form_is_read_back_as_itself_and_in_the_same_class(written):
    whole = parse_whole(written)
    assert (whole and parse(str(whole)), whole and parse_whole(str(whole))) == (parse(written), whole)
