"""Headings as a library would load them."""

import pytest

import olclassify
from olclassify import Book, Example
from olclassify.curation.composing import whole_headings
from olclassify.formats.record_file import new_headings
from olclassify.headings.authority import build_authority
from olclassify.headings.kinds import field_by_form
from olclassify.prediction import Subject
from tests.books import LINEAR, records
from tests.record_files import as_marc, catalogue, field, record

AUTHORITY = build_authority(
    [
        (f"sh{n}", heading)
        for n, heading in enumerate(
            [
                *("Bible", "Bible. Psalms", "Whales", "Fiction", "Catholic Church", "Kansas--Description and travel"),
                *("Lincoln, Abraham, 1809-1865--Family", "United States. Army--History", "Ferns", "Birds"),
                "Christianity--Essence, genius, nature",
            ]
        )
    ]
)


def composed(*headings):
    fields = [(term.field if (term := AUTHORITY.find(own)) else None) or field_by_form(own) for own in headings]
    subjects = [Subject(heading, 0.9, True, own) for heading, own in zip(headings, fields, strict=True)]
    return whole_headings(subjects, [], AUTHORITY)


def as_text(whole):
    return f"{whole.tag} {whole.indicators} " + "".join(f"${code}{value}" for code, value in whole.subfields)


@pytest.mark.parametrize(
    ("heading", "written"),
    [
        ("Bible", "630 00 $aBible"),
        ("Bible. Psalms", "630 00 $aBible.$pPsalms"),
        ("Kansas", "651  0 $aKansas"),
        ("Catholic Church", "610 20 $aCatholic Church"),
        ("United States. Army", "610 10 $aUnited States.$bArmy"),
        ("Lincoln, Abraham, 1809-1865", "600 10 $aLincoln, Abraham,$d1809-1865"),
        ("Whales", "650  0 $aWhales"),
        ("Cosy things", "653    $aCosy things"),
    ],
)
def test_each_heading_goes_in_its_own_tag(heading, written):
    assert list(map(as_text, composed(heading))) == [written]


def test_a_subdivision_never_stands_alone():
    assert composed("Essence, genius, nature", "History", "19th century") == []


def test_a_novels_topic_comes_with_its_form():
    assert list(map(as_text, composed("Whales", "Fiction"))) == ["650  0 $aWhales$vFiction"]


def test_a_heading_that_the_authority_lacks_is_marked():
    assert [whole.authorised for whole in composed("Whales", "Cosy things")] == [True, False]


def test_a_person_in_the_record_is_not_added_again(tmp_path):
    lincoln = field("600", "aLincoln, Abraham,", "d1809-1865.", indicators="10")
    (tmp_path / "a.mrc").write_bytes(as_marc([record(field("050", "aE457"), field("245", "aA life"), lincoln)]))
    for book in (*olclassify.read(tmp_path / "a.mrc"), Book(subjects=["Abraham Lincoln (1809-1865)"])):
        assert new_headings(book, composed("Lincoln, Abraham, 1809-1865")) == []


def test_the_whole_strings_of_a_catalogue_are_predicted_with_their_subfields(tmp_path):
    villages = [
        record(
            field("050", "aF8"),
            field("100", f"aWriter {n}x"),
            field("245", f"aVillage quilting bees {n}"),
            field("651", "aNew England", "xSocial life and customs."),
        )
        for n in range(40)
    ]
    (tmp_path / "a.mrc").write_bytes(catalogue(records(100)) + as_marc(villages))
    (said,) = olclassify.train(olclassify.read(tmp_path / "a.mrc"), LINEAR).predict([Book("Quilting bees")])
    assert list(map(as_text, said.headings)) == ["651  0 $aNew England$xSocial life and customs"]
    assert {subject.heading for subject in said.subjects} == {"New England", "Social life and customs"}


def test_an_english_book_is_not_offered_a_german_heading():
    german = [
        Example(f"Burgen castles {n}", languages=["ger"], subjects=["Geschichte", "Birds"], classes=["DD3"])
        for n in range(40)
    ]
    model = olclassify.train([*records(100), *german], LINEAR, authority=AUTHORITY)
    in_english, in_german = model.predict([Book("Burgen castles", languages=[own]) for own in ("eng", "ger")])
    assert ["Geschichte" in [own.heading for own in said.subjects] for said in (in_english, in_german)] == [False, True]
