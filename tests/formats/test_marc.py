"""MARC in and out. pymarc makes the files and reads the results."""

import io
import json
import re
import unicodedata

import pymarc
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pymarc import Field

from olclassify.errors import InputError, TooBig
from olclassify.formats.marc import marc8
from olclassify.formats.record_file import Place
from tests.record_files import as_marc, as_xml, field, record

FERNS = field("245", "aFern frond spore")


def marc_records():
    return [
        record(
            Field("001", data="a1"),
            field("082", "a587/.3"),
            field("245", "aFern frond spore :", "bnaïve notes"),
            field("500", "81\\c", "aA note"),
            field("949", "aLocal"),
        ),
        record(field("090", "aQL676", "b.A1"), field("245", "aWarbler nest plumage"), field("650", "aBirds.")),
        record(field("245", "aEssays")),
    ]


def as_marc8(made):
    data = as_marc(made).replace("ï".encode(), b"\xe8i")
    return b"\x1d".join(one[:9] + b" " + one[10:] if one else one for one in data.split(b"\x1d"))


def read_marc(data):
    return list(pymarc.MARCReader(data))


FORMS = {
    "utf-8": (as_marc, read_marc),
    "marc-8": (as_marc8, read_marc),
    "xml": (as_xml, lambda data: pymarc.parse_xml_to_array(io.BytesIO(data), strict=True)),
    "mrk": (lambda made: "\n".join(map(str, made)).encode(), lambda data: list(pymarc.MARCMakerReader(data.decode()))),
    "json": (
        lambda made: json.dumps([own.as_dict() for own in made], indent=2).encode(),
        lambda data: list(pymarc.JSONReader(data.decode())),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_record_gains_a_class_and_a_heading_with_their_provenance(enrich, form):
    write, read = FORMS[form]
    ferns, birds, vague = read(enrich(write(marc_records()), "upload"))
    assert [own.tag for own in ferns] == ["001", "050", "082", "245", "500", "650", "883", "883", "949"]
    assert re.fullmatch(r"QK(524)?", ferns["050"]["a"])
    assert (ferns["650"].indicator2, ferns["650"]["a"], ferns["650"]["0"][-4:]) == ("0", "Ferns.", "/sh0")
    assert [own["8"] for own in ferns.get_fields("883")] == [ferns["050"]["8"], ferns["650"]["8"]] == ["2\\p", "3\\p"]
    assert [list(map(str, own)) for own in (birds, vague)] == [list(map(str, own)) for own in marc_records()[1:]]


@pytest.mark.parametrize("form", FORMS)
def test_a_second_pass_adds_nothing(enrich, form):
    first = enrich(FORMS[form][0](marc_records()[:2]), "upload")
    assert enrich(first, "upload", best_guess=True) == first


def without_ours(data, form):
    if form == "xml":
        return re.sub(rb'<datafield [^>]*><subfield code="8">\d+\\p<.*?</datafield>', b"", data)
    if form == "mrk":
        return re.sub(rb"(?m)^=\d{3}  ..\$8\d+\\p.*\n", b"", data)
    if form == "json":
        return re.sub(rb', \{"\d{3}": [^\n]*?\\\\p"[^\n]*?\]\}\}|\{"\d{3}": [^\n]*?\]\}\}, ', b"", data)
    kept = list(pymarc.MARCReader(data, to_unicode=False))
    for own in kept:
        own.remove_field(*(one for one in own if not one.control_field and one.get("8", b"").endswith(b"\\p")))
    return as_marc(kept)


FIELDS = st.builds(
    field, st.sampled_from(["010", "100", "500", "650", "906"]), st.text("ab <&\"'", max_size=6).map("a".__add__)
)


@pytest.mark.parametrize("form", FORMS)
@given(
    st.lists(st.lists(FIELDS, max_size=4).flatmap(lambda own: st.permutations([*own, FERNS])), min_size=1, max_size=2)
)
def test_the_output_less_our_fields_is_the_input(enrich, form, fields):
    given = FORMS[form][0]([record(*own) for own in fields])
    output = enrich(given, "upload", best_guess=True, notes=True)
    assert (output != given, without_ours(output, form)) == (True, given)


def test_our_fields_keep_to_the_order_of_a_record_that_starts_with_local_ones(enrich):
    tags = ["906", "010", "245", "651", "700", "650", "991"]
    given = record(*(FERNS if tag == "245" else field(tag, "aMaine") for tag in tags))
    (output,) = read_marc(enrich(as_marc([given]), "a.mrc", best_guess=True))
    assert [own.tag for own in output] == [*tags[:2], "050", *tags[2:6], "650", "883", "883", "991"]
    assert output.get_fields("650")[1]["a"] == "Ferns."


def test_a_public_note_is_written_only_on_request(enrich):
    assert "Evidence: " in read_marc(enrich(as_marc([record(FERNS)]), "a.mrc", notes=True))[0]["590"]["a"]
    assert "590" not in read_marc(enrich(as_marc([record(FERNS)]), "a.mrc", best_guess=True))[0]


def test_the_unsure_records_go_to_a_second_file_too(enrich):
    enrich(as_xml(marc_records()), "a.xml")
    assert [own.title for own in FORMS["xml"][1](enrich.unsure)] == ["Essays"]


@pytest.mark.parametrize(("place", "codes"), [("090", "8ab"), ("852", "8hi"), ("099", "8a"), ("949c", "8c")])
def test_a_call_number_goes_where_the_user_says(enrich, place, codes):
    data = enrich(as_marc([record(FERNS)]), "a.mrc", best_guess=True, call_number_field=Place.named(place))
    (output,) = read_marc(data)
    assert ("050" in output, "".join(code for code, _ in output[place[:3]])) == (False, codes)
    assert " ".join(output[place[:3]].get_subfields(*codes[1:])).startswith("QK524 .F")


@pytest.mark.parametrize(
    ("own", "classes", "dewey"),
    [
        (field("099", "aQK524", "a.F4"), ["QK524 .F4"], []),
        (field("852", "hQK524", "i.F4 1999", indicators="0 "), ["QK524 .F4 1999"], []),
        (field("952", "2lcc", "oQK524"), ["QK524"], []),
        (field("952", "2ddc", "o587.3 ROE"), [], ["587.3 ROE"]),
        (field("852", "hD 101.11", "i.A1", indicators="3 "), [], []),
        (field("099", "aCD 12"), [], []),
        (field("099", "aF"), [], []),
    ],
    ids=str,
)
def test_a_call_number_is_found_in_local_fields(enrich, own, classes, dewey):
    enrich(as_marc([record(FERNS, own)]), "a.mrc")
    assert (enrich.books[0].classes, enrich.books[0].dewey) == (classes, dewey)


def test_a_damaged_marc_record_takes_no_other_with_it(enrich):
    first, second, third = (record.as_marc() for record in marc_records())
    damaged = b"00x" + second[3:30] + b"\x1d"
    data = enrich(first + b"\n" + damaged + third + third[:40], "a.mrc")
    assert ["damaged" in said for said in enrich.said] == [False, True, False, True]
    assert data.endswith(b"\x1d\n" + damaged + third + third[:40])


def test_a_marc_record_that_does_not_fit_its_directory_is_passed_through(enrich):
    first, second, third = (record.as_marc() for record in marc_records())
    longer = first.replace(b"A note", "A noté".encode())
    for damaged in (first[:-4] + second, b"%05d" % len(longer) + longer[5:]):
        assert enrich(damaged + third, "a.mrc") == damaged + third
        assert "damaged" in enrich.said[0]


def test_marcedit_records_need_no_blank_line_between_them(enrich):
    enrich("".join(map(str, marc_records())).encode(), "a.mrk")
    assert enrich.said[:2] == ["QK", "QL"]


@pytest.mark.parametrize(
    "change",
    [
        lambda data: b"\xef\xbb\xbf" + data,
        lambda data: b"%05d" % (len(data) + 1) + data[5:],
        lambda data: data[:9] + b" " + data[10:],
    ],
    ids=["a byte order mark", "a length one too high", "a leader that says MARC-8"],
)
def test_a_sound_record_is_read_in_spite_of_its_start(enrich, change):
    enrich(change(as_marc([record(field("245", "aFougères"))])), "a.mrc")
    assert enrich.books[0].title == "Fougères"


def test_a_record_that_is_not_in_its_stated_encoding_is_named(enrich):
    data = as_marc([record(field("245", "aFougère"))]).replace("è".encode(), b"\xe1e")
    assert (enrich(data, "a.mrc"), enrich.said) == (data, ["it is not in the encoding that its leader names"])


def test_a_record_that_is_no_book_is_passed_through_and_named(enrich):
    data = as_marc([record(FERNS, kind="z "), record(FERNS, kind="x "), record(field("200", "aFern frond"))])
    assert enrich(data, "a.mrc", best_guess=True) == data
    assert enrich.said == ["it is an authority record", "it is a holdings record", "it is UNIMARC, and not MARC 21"]


def test_a_record_with_no_fields_is_passed_through_and_named(enrich):
    data = b'{"leader": "00000nam a2200000 a 4500", "fields": []}\n'
    assert (enrich(data, "a.jsonl", best_guess=True), enrich.said) == (data, ["it has no fields"])


RECORD = """<m:record>
  <m:leader>00000nam a2200000 a 4500</m:leader>
  <m:datafield tag="245" ind1="1" ind2="0"><m:subfield code="a">Fern frond caf&eacute;</m:subfield></m:datafield>
</m:record>"""
HARVEST = f"""<?xml version="1.0" encoding="@"?><!DOCTYPE o [<!ENTITY eacute "&#233;">]><!-- naïve -->
<OAI-PMH xmlns:m="http://www.loc.gov/MARC21/slim"><record><header status='deleted'/></record>
<record><header><identifier>1</identifier></header><metadata>{RECORD}</metadata></record></OAI-PMH>"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_an_envelope_its_prefixes_and_its_entities_are_kept(enrich, encoding):
    given = HARVEST.replace("@", encoding)
    output = enrich(given.encode(encoding), "a.xml").decode(encoding)
    assert enrich.books[0].title == "Fern frond café"
    assert '\n  <m:datafield tag="050"' in output
    assert re.sub(r'\n  <m:datafield tag="(?!245).*', "", output) == given


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ('"&#233;"', 'SYSTEM "other.txt"', InputError),
        ("</OAI-PMH>", "", InputError),
        ("Fern", "x" * 2_100_000, TooBig),
        ("<metadata>", "<a>" * 200, InputError),
    ],
    ids=["an outside entity", "cut off", "too long", "too deep"],
)
def test_bad_xml_is_refused(enrich, old, new, error):
    with pytest.raises(error):
        enrich(HARVEST.replace("@", "utf-8").replace(old, new).encode(), "a.xml")


def test_marcedits_mnemonics_are_read_and_its_comments_kept(enrich):
    given = "=LDR  00000nam\r\n# checked\r\n=245  10$aFern arch{aelig}ology of {Lstrok}{acute}od{acute}z"
    assert "\r\n# checked\r\n=050" in enrich(given.encode(), "a.mrk", best_guess=True).decode()
    assert enrich.books[0].title == "Fern archæology of Łódź"
    with pytest.raises(TooBig):
        enrich(given.encode() + b"\n=500  \\\\$aA note" * 200_000, "a.mrk")


@given(st.text("aeiouñçéüøłÅơượ ,"))
def test_marc8_keeps_accents(text):
    assert pymarc.marc8_to_unicode(marc8.encode(text)) == unicodedata.normalize("NFC", text)


@pytest.mark.parametrize("text", ["t\ufe20s\ufe21ar", "t\u0361sar"])
def test_each_half_of_a_ligature_comes_before_its_letter(text):
    assert marc8.encode(text) == b"\xebt\xecsar"


@pytest.mark.parametrize(
    ("kind", "code", "genre", "genres"),
    [
        ("am", "1", None, ["Fiction"]),
        ("am", "p", None, ["Poetry"]),
        ("am", "0", "Novels.", ["Novels"]),
        ("as", "f", None, []),
    ],
)
def test_a_marc_record_gives_its_literary_form(enrich, kind, code, genre, genres):
    genre_fields = [field("655", f"a{genre}")] if genre else []
    enrich(as_marc([record(Field("008", data=f"{' ' * 33}{code} eng d"), *genre_fields, kind=kind)]), "a.mrc")
    assert enrich.books[0].genres == genres
