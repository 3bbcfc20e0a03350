import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from olclassify.records import Edition
from olclassify.services.openlibrary import parsing
from olclassify.services.openlibrary.parsing import from_api
from olclassify.services.openlibrary.rows import ParseStats, blocks, split_rows
from olclassify.store.books import StoredWork
from olclassify.work_labels import WorkLabels


def edition(**fields):
    return parsing.to_edition(1, 1, "2020-01-01", parsing.decode(json.dumps(fields).encode()), ["eng"])


def test_json_has_no_second_layer_of_escaping():
    line = b'/type/edition\t/books/OL1M\t1\t2020-01-01T00:00:00\t{"title": "The \\"Ark\\"\\nC:\\\\x"}\n'
    ((_, *stamp, data),) = split_rows(line, b"/type/edition", ParseStats())
    assert parsing.to_edition(*stamp, parsing.decode(data), ["eng"]).title == 'The "Ark"\nC:\\x'


@pytest.mark.parametrize(
    ("fields", "languages"),
    [
        ({"language": "eng"}, "eng"),
        ({"language": "English."}, "eng"),
        ({"language": "engheb"}, "eng heb"),
        ({"language": "German"}, "ger"),
        ({"language": [{"key": "/languages/fre"}]}, "fre"),
        ({"languages": [{"key": "/languages/lat"}, {"key": "/languages/eng"}]}, "lat eng"),
        ({}, ""),
    ],
)
def test_only_english_scans_are_kept(fields, languages):
    found = edition(ocaid=" ferns00 ", **fields)
    assert found.languages == languages
    assert found.scan == ("ferns00" if "eng" in languages else None)


@pytest.mark.parametrize("ocaid", ["", "ark:/13960/t0", "../up", "a b", 7, None])
def test_junk_is_no_scan(ocaid):
    assert edition(ocaid=ocaid, language="eng").scan is None


def test_variants_of_a_call_number_count_once():
    assert (
        edition(lc_classifications=["QK569", "QK569 .G7", "QK569 .G7 1890", "SH391", "", None]).classes
        == "QK569.G7 SH391"
    )


def test_text_is_made_storable():
    found = edition(
        title_prefix="The ", title="Cafe\u0301\0 \ud800", description={"type": "/type/text", "value": "Of ferns"}
    )
    assert (found.title, found.description) == ("The Café", "Of ferns")


def test_old_books_are_fetched_first():
    dates = ["March 1898", None, "December 31, 1996"]
    assert sorted([dates[2], dates[0], dates[1]], key=lambda date: edition(publish_date=date).priority) == dates


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8) | st.just("/works/OL1W"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["key", "value", "author"]), inner),
    max_leaves=5,
)


@given(st.dictionaries(st.sampled_from(parsing.Fields.__struct_fields__), JSON))
def test_any_field_may_hold_anything(fields):
    decoded = parsing.decode(json.dumps(fields).encode())
    assert repr(parsing.to_edition(1, 1, "2020-01-01", decoded, ["eng"])).encode()
    for convert in (parsing.to_work, parsing.to_author):
        assert repr(convert(1, 1, "2020-01-01", decoded)).encode()


@given(st.lists(st.binary(max_size=30)))
def test_blocks_hold_whole_lines_however_the_bytes_arrive(chunks):
    chunks = [b"x", *chunks, b"\n"]
    assert b"".join(blocks(chunks, "dump.txt")) == b"".join(chunks)


@given(st.from_regex(r"[A-Z]{1,3}\d{1,5}(\.\d{1,9})? ?\.[A-Z]\d{1,3}([ a.]\w{0,4})?", fullmatch=True))
def test_the_usual_call_number_is_read_as_any_other(text):
    assert parsing.classes_of([text]) == parsing.classes_of(text)


def test_a_work_gives_its_genres_to_its_editions():
    work = from_api({"key": "/works/OL1W", "type": {"key": "/type/work"}, "genres": ["Fantasy"]})
    assert StoredWork(work, [], WorkLabels(), {}).book(Edition(1, 1, "", 1)).genres == ["Fantasy"]
