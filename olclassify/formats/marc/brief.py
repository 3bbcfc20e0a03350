"""Brief records of Open Library's editions, with what a library can match them on."""

import re
from datetime import UTC, datetime

from olclassify.book import Book
from olclassify.formats.marc.additions import added_fields, placed
from olclassify.formats.marc.record import AGENCY, Field, Record
from olclassify.formats.marc.xml import xml_of
from olclassify.formats.record_file import Options
from olclassify.prediction import Prediction

_LEADER = "00000nam a22000005u 4500"
_OPEN_LIBRARY = "CaSfIA"  # the Internet Archive's code, whose project it is
_OPTIONS = Options()


def brief_record(id: str, book: Book, said: Prediction) -> str:
    """Return a record in MARCXML, with the fields that its prediction adds."""
    now = datetime.now(UTC)
    title, _, subtitle = (book.title or "[Untitled]").partition(": ")
    dates = f"s{book.year:04}    " if book.year else "nuuuuuuuu"
    language = next((code for code in book.languages if len(code) == 3 and code.isascii()), "und")
    article = re.match(r"(the|an?) ", title, re.I) if language in ("eng", "und") else None
    fields = [
        Field("001", data=id),
        Field("003", data=_OPEN_LIBRARY),
        Field("005", data=f"{now:%Y%m%d%H%M%S}.0"),
        Field("008", data=f"{now:%y%m%d}{dates}xx {'|' * 17}{language} d"),
        *(Field.of("020", "  ", ("a", isbn)) for isbn in book.isbns),
        Field.of("035", "  ", ("a", f"({_OPEN_LIBRARY}){id}")),
        Field.of("040", "  ", ("a", AGENCY), ("b", "eng"), ("c", AGENCY)),
        Field.of("245", f"0{len(article[0]) if article else 0}", ("a", title), ("b", subtitle)),
        *(Field.of("720", "  ", ("a", name)) for name in book.authors if name),
    ]
    record = Record(_LEADER, fields)
    for place, field in reversed(placed(record, added_fields(record, book, said, _OPTIONS))):
        fields.insert(place, field)
    return f"<record><leader>{_LEADER}</leader>{''.join(map(xml_of, fields))}</record>"
