"""Write books as MARC, as a library's system would export them."""

from collections.abc import Iterable
from pathlib import Path

from pymarc import Field, Indicators, Record, Subfield

from olclassify.book import Book
from olclassify.headings.kinds import PEOPLE, PLACES, TIMES, field_by_form, is_form

_TAGS = {PLACES: "651", PEOPLE: "600"}
_SUBDIVISIONS = {PLACES: "z", TIMES: "y"}


def write(books: Iterable[tuple[str, Book]], path: Path) -> None:
    """Write books, each with its control number."""
    with path.open("wb") as file:
        for id, book in books:
            file.write(_record(id, book).as_marc())


def _record(id: str, book: Book) -> Record:
    language = book.languages[0] if book.languages else ""
    fields = [Field("001", data=id), Field("008", data=f"990101s{book.year or '':<4}{'':24}{language:<3} d")]
    plain = {
        "020": book.isbns,
        "082": book.dewey,
        "090": book.classes,
        "100": book.authors[:1],
        "245": [book.title],
        "490": book.series,
        "505": [book.contents[:4_000]],
        "520": [book.description[:4_000]],
        "655": book.genres,
        "700": book.authors[1:],
    }
    for tag, values in plain.items():
        fields += [Field(tag, Indicators(" ", " "), [Subfield("a", value)]) for value in values if value]
    fields += [Field("264", Indicators(" ", "1"), [Subfield("b", name)]) for name in book.publishers]
    fields += map(_subject, book.subjects)
    return Record(
        fields=sorted(fields, key=lambda field: field.tag), force_utf8=True, leader="00000nam a2200000 a 4500"
    )


def _subject(heading: str) -> Field:
    main, *parts = (part.strip() for part in heading.split("--"))
    subfields = [
        Subfield("v" if is_form(part) else _SUBDIVISIONS.get(field_by_form(part), "x"), part) for part in parts
    ]
    return Field(_TAGS.get(field_by_form(main), "650"), Indicators(" ", "0"), [Subfield("a", main), *subfields])
