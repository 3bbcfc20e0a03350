import io
import zipfile

import pytest

from olclassify.errors import InputError, TooBig
from olclassify.text.files import extract_text
from tests.documents import epub, pdf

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
    bomb = io.BytesIO()
    with zipfile.ZipFile(bomb, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("one.xhtml", b" " * 40_000_000)
    with pytest.raises(TooBig):
        extract_text(bomb.getvalue(), "upload")


def test_valid_utf8_is_never_taken_for_anything_else():
    text = "\x1b[31mTitle\x1b[0m,Québec,,,,\n"
    assert extract_text(text.encode(), "a.csv") == text
