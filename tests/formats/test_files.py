import pytest

from olclassify.analysis.reading import read_text
from olclassify.errors import InputError, TooBig
from olclassify.formats.texts import extract_text
from tests.documents import epub, nested_forms, pdf

SENTENCE = "The naïve café served crêpes to the botanists."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(encoding):
    assert extract_text(SENTENCE.encode(encoding), "a.txt") == SENTENCE


@pytest.mark.parametrize(
    "data",
    [b"<html><style>p {}</style><p>Ferns <b>un</b>roll<script>x</script>", epub("Ferns unroll"), pdf("Ferns unroll")],
    ids=["html", "epub", "pdf"],
)
def test_formats(data):
    assert extract_text(data, "upload").split() == ["Ferns", "unroll"]


@pytest.mark.parametrize("data", [bytes(range(256)) * 9, b"%PDF-1.4 broken", b"PK\3\4broken"], ids=len)
def test_what_is_no_text_is_refused(data):
    with pytest.raises(InputError, match="upload"):
        extract_text(data, "upload")


def test_a_zip_bomb_is_refused_unopened():
    with pytest.raises(TooBig):
        extract_text(epub(" " * 40_000_000), "upload")


def test_valid_utf8_is_never_taken_for_anything_else():
    text = "\x1b[31mTitle\x1b[0m,Québec,,,,\n"
    assert extract_text(text.encode(), "a.csv") == text


@pytest.mark.parametrize(
    "data",
    [
        b"<title>Ferns</title><style>p { color: red }</style><p>un&shy;roll<wbr>ing\xe2\x80\x8b cro<sup></sup>siers",
        b'<meta charset="utf-8"><h1>Ferns</h1>unrolling\xc2\xa0crosiers \xa9',
        "<html><p>Ferns<br>unrolling<li>crosiers".encode("utf-16"),
        epub("Ferns", "unrolling crosiers", extra={"OPS/unused.xhtml": "<p>Advertisement"}),
        b"\n" + pdf("Ferns unrolling", "crosiers"),
        pdf("Ferns", "unrolling", "crosiers", matrix="0 1 -1 0 500 20"),
    ],
    ids=["soft hyphens", "a bad byte", "utf-16", "spine", "leading newline", "rotated"],
)
def test_files_as_they_come(data):
    assert read_text(extract_text(data, "upload")).stems.split() == [b"fern", b"unrol", b"crosier"]


DRM = {"META-INF/encryption.xml": '<encryption><CipherReference URI="OPS/part%200.xml"/></encryption>'}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (epub("Ferns", extra=DRM), "DRM"),
        (pdf("Notice of copyright in this copy", scanned_pages=12), "12 of its 13 pages have no text, and need OCR"),
        (nested_forms(), "700 MB of memory"),
    ],
    ids=["drm", "scan", "nested forms"],
)
def test_a_refusal_names_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        extract_text(data, "upload")
