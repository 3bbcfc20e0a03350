import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olclassify.curation.slurs import Blocklist
from olclassify.errors import InputError
from olclassify.headings import filed_headings, heading_key, headings_in, is_subdivision, with_prefix
from olclassify.headings.authority import Authority
from olclassify.headings.authority_files import read_authority, read_rules
from olclassify.headings.unattended import MAY_BE_LITERATURE, choose_unattended, literature_score
from tests.program import AUTHORITY


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    path = tmp_path_factory.mktemp("authority") / "subjects.skosrdf.nt.gz"
    path.write_bytes(gzip.compress(AUTHORITY.read_bytes()))
    return read_authority(path)


def test_status_flags_are_no_headings():
    subjects = ["Accessible book", "Ferns -- Kentucky", "PROTECTED DAISY", "place:Ohio", "nyt:hardcover=2010"]
    assert filed_headings(subjects) == {"Ferns": "subjects", "Kentucky": "subjects", "Ohio": "subject_places"}


@pytest.mark.parametrize(
    ("subject", "parts"),
    [
        ("Massachusetts, history", ["Massachusetts", "History"]),
        ("Ferns, juvenile literature", ["Ferns", "Juvenile literature"]),
        ("World War, 1939-1945", ["World War, 1939-1945"]),
        ("World war, 1939-1945, fiction", ["World war, 1939-1945", "Fiction"]),
        ("Texas, history, civil war, 1861-1865", ["Texas", "History", "Civil war, 1861-1865"]),
        ("Art, modern, 20th century", ["Art, modern", "20th century"]),
        ("France, history, 19th century", ["France", "History", "19th century"]),
        ("Bees, handbooks, manuals, etc.", ["Bees", "Handbooks, manuals, etc."]),
        ("Discarding of books, periodicals, etc.", ["Discarding of books, periodicals, etc."]),
    ],
)
def test_the_comma_form_counts_as_its_parts(subject, parts):
    assert headings_in([subject]) == parts


@given(st.lists(st.sampled_from(["Ferns", "history", "place:", "--", ", ", " ", "1900-", "Ohio"])).map("".join))
def test_stored_headings_are_read_back_with_their_fields(subject):
    filed = {heading: field for heading, field in filed_headings([subject]).items() if ":" not in heading}
    again = filed_headings(with_prefix(heading, field) for heading, field in filed.items())
    assert all(again[heading] == field for heading, field in filed.items() if heading in again)
    assert bool(again) == bool(filed)


@pytest.mark.parametrize(
    "spellings",
    [
        ("Ferns", "ferns.", " FERNS"),
        ("Cooking, American", "American cooking"),
        ("Colour", "Color"),
        ("Québec", "Quebec"),
    ],
)
def test_spellings_are_one_heading(spellings):
    assert len(set(map(heading_key, spellings))) == 1


def test_different_headings_stay_apart():
    headings = ["C", "C++", "Glass", "Glasses", "Turkey", "Turkeys", "Cricket", "Crickets", "AIDS", "Aid"]
    assert len(set(map(heading_key, headings))) == len(headings)


def test_subdivisions():
    assert all(map(is_subdivision, ["History", "19th century", "1861-1865", "Juvenile fiction", "Early works to 1800"]))
    assert not any(map(is_subdivision, ["Natural history", "World War, 1914-1918", "Juvenile delinquency"]))


def test_headings_are_written_as_the_authority_writes_them_today(authority):
    written = ["ferns.", "American Cooking", "Cookery", "quebec", "Illegal aliens", "Glasses", "Spam"]
    assert authority.current(written) == ["Ferns", "Cooking, American", "Cooking", "Québec", *written[4:]]
    assert authority.choices("Illegal aliens") == [["Illegal immigration"], ["Noncitizens"]]
    assert authority.find("Ferns").uri == "http://id.loc.gov/authorities/subjects/sh0"


def test_a_loose_plural_is_the_same_heading_unless_both_are_authorised(authority):
    assert authority.is_among("Ferns", ["fern."])
    assert authority.is_among("Cooking", ["Cookery"])
    assert not authority.is_among("Turkeys", ["Turkey"])


@pytest.mark.parametrize(
    ("field", "headings"),
    [
        ("subject_places", ["Massachusetts", "Turkey", "Kentucky"]),
        ("subject_people", ["Lincoln, Abraham, 1809-1865", "Cicero, Marcus Tullius"]),
        ("subject_times", ["19th century", "Civil War, 1861-1865"]),
        ("subjects", ["Turkeys", "World War, 1914-1918", "Cooking, American", "History"]),
    ],
)
def test_fields(authority, field, headings):
    assert {authority.find(heading).field for heading in headings} == {field}


JUNK = ["Illegal aliens", "Idiocy", "Fiction, general", "NATURE / General", "form:treatise", "QK569 .G7", "Chimie"]


@pytest.mark.parametrize(
    ("sure", "is_literature", "chosen"),
    [
        ([*JUNK, "Buy cheap pills online", "Ferns"], False, ["Ferns"]),
        (["United States"], False, []),
        (["United States", "History", "19th century"], False, []),
        (["History", "Ferns", "Mosses", "Gorges"], False, ["Ferns", "Mosses", "Gorges"]),
        (["United States", "Ferns"], False, ["Ferns", "United States"]),
        (["World War, 1914-1918"], True, []),
        (["World War, 1914-1918", "Sea stories", "Turkey"], True, ["Sea stories"]),
        (["Ferns", "Birds", "Music", "Fiction"], True, ["Ferns", "Birds", "Fiction"]),
        (["Fiction"], True, []),
    ],
)
def test_what_goes_out_unattended(authority, sure, is_literature, chosen):
    assert choose_unattended(sure, authority, is_literature, 3) == chosen
    assert choose_unattended(sure, Authority(), is_literature, 3) == []


def test_a_novel_may_have_its_form_already(authority):
    assert choose_unattended(["Birds"], authority, True, 3, present=["Fiction"]) == ["Birds"]


def test_literature_is_told_by_class_or_by_form():
    assert literature_score([("D", 0.7), ("PT", 0.25)], []) >= MAY_BE_LITERATURE
    assert literature_score([("D", 0.9)], [("Fiction", 0.4)]) >= MAY_BE_LITERATURE
    assert literature_score([("PE", 0.9)], [("English language", 0.9)]) == 0


@pytest.mark.parametrize(
    "data",
    [
        b'id\theading\nsh2\t"Ark" (Ship)\nsh1\t"Ferns--Qu\xc3\xa9bec"\n',
        b"My list\r\nHeading;ID\r\nFerns -- Qu\xe9bec;sh1\r\n",
    ],
)
def test_a_table_is_an_authority(tmp_path, data):
    (tmp_path / "list").write_bytes(data)
    assert read_authority(tmp_path / "list").current(["FERNS", "quebec"]) == ["Ferns", "Québec"]


@pytest.mark.parametrize(
    "data", [b"", b"<html>Sorry</html>", gzip.compress(AUTHORITY.read_bytes())[:-20], b"heading\n"], ids=len
)
def test_what_is_no_authority_is_refused(tmp_path, data):
    (tmp_path / "list").write_bytes(data)
    with pytest.raises(InputError, match="Cannot read the subject headings"):
        read_authority(tmp_path / "list")


def test_an_operator_denies_and_replaces(authority, tmp_path):
    (tmp_path / "rules.csv").write_text("heading,replacement\nferns,\nIllegal aliens,noncitizens\n")
    ruled = Authority(authority.terms, authority.successors, read_rules(tmp_path / "rules.csv"))
    assert ruled.current(["Ferns", "Illegal aliens", "Birds"]) == ["Noncitizens", "Birds"]


def test_the_blocklist_has_old_words_plurals_and_the_operators():
    phrases = [
        "darkies",
        "old Squaws",
        "half breed",
        "darky's cabin",
        "rose blight",
        "dark night",
        "Niger river",
        "spice",
    ]
    assert Blocklist(["Rose blight"]).allowed(phrases) == ["dark night", "Niger river", "spice"]
