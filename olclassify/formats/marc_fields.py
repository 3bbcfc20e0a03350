"""MARC 21 bibliographic fields: those that say what a book is about, and those that a prediction adds."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any

from pymarc import Field, Indicators, Record, Subfield

from lcc_mapping import subclass_letters
from olclassify.book import Book
from olclassify.formats.fields import book_of
from olclassify.formats.record_file import has_class, new_subjects
from olclassify.headings.kinds import PLACES
from olclassify.prediction import Prediction

AGENCY = "olclassify"
_SOURCES = {  # by tag, each field of a book and the subfields that hold it
    "020": {"isbns": "a"},
    "082": {"dewey": "a"},
    "092": {"dewey": "a"},
    "245": {"title": "a", "subtitle": "bnp"},
    "505": {"contents": "at"},
    "520": {"description": "a"},
    "655": {"genres": "a"},
    **{tag: {"classes": "ab"} for tag in ("050", "090")},
    **{tag: {"authors": "ab"} for tag in ("100", "110", "111", "700", "710", "720")},
    **{tag: {"other_titles": "a"} for tag in ("130", "240", "246")},
    **{tag: {"publishers": "b", "year": "c"} for tag in ("260", "264")},
    **{tag: {"series": "a"} for tag in ("440", "490", "830")},
}
_REPEATED = ("isbns", "dewey", "contents", "publishers", "series")  # each subfield is a value of its own
_SUBJECTS = {"600": "person:", "610": "", "611": "", "630": "", "648": "time:", "650": "", "651": "place:", "653": ""}
_LITERARY_FORMS = {"1": "Fiction", "f": "Novels", "j": "Short stories", "d": "Drama", "p": "Poetry"}  # in 008/33
_SURE_NUMBER = 0.95


def our_links(record: Record, decode: Callable[[Any], str] = str) -> set[str]:
    """Return the links, in subfield 8, of the fields that an earlier pass added."""
    ours = (field for field in record.get_fields("883") if decode(field.get("a") or "").startswith(AGENCY))
    return {decode(link) for field in ours for link in field.get_subfields("8")}


def book_in(record: Record, decode: Callable[[Any], str] = str) -> Book:
    """Return the book that a record describes, without anything that we added."""
    values: list[tuple[str, Any]] = []
    ours = our_links(record, decode)

    def texts(field: Field, codes: str) -> list[str]:
        return [decode(value).strip(" /:;,=").removesuffix(".") for code, value in field.subfields if code in codes]

    for field in record.fields:
        if field.tag == "008":
            fixed = decode(field.data or "")
            values += [("year", fixed[7:11]), ("languages", fixed[35:38].replace("und", "").replace("zxx", ""))]
            if str(record.leader)[6:8] in ("am", "aa", "ac", "ad", "tm", "ta", "tc", "td"):  # others use 33 otherwise
                values.append(("genres", _LITERARY_FORMS.get(fixed[33:34])))
        elif ours and not field.control_field and ours.intersection(texts(field, "8")):
            continue
        elif field.tag in _SUBJECTS:
            parts = [" ".join(texts(field, "abcdqt"))] if field.tag != "653" else texts(field, "a")
            values.append(("subjects", [_SUBJECTS[field.tag] + " -- ".join(parts + texts(field, "vxyz"))]))
        else:
            for name, codes in _SOURCES.get(field.tag, {}).items():
                values.append((name, texts(field, codes) if name in _REPEATED else [" ".join(texts(field, codes))]))
    return book_of(values)


def data_field(tag: str, indicators: str, *subfields: tuple[str, str | None]) -> Field:
    return Field(tag, Indicators(*indicators), [Subfield(code, value) for code, value in subfields if value])


def added_fields(book: Book, said: Prediction, best_guess: bool = False, links: Sequence[str] = ()) -> list[Field]:
    """Return the fields to add, each with an 883 that says how it was made. `links` are those the record has in use.

    A catalogue shows no doubt, so only what is accepted is added, unless `best_guess` asks for more.
    """
    made: list[tuple[Field, float, bool, str]] = []  # with its score, whether it was reviewed, and a remark
    if said.path and not has_class(book) and (said.accepted or best_guess):
        code, score, remark = _class_number(said, best_guess)
        made.append((data_field("050", " 4", ("a", code)), score, said.reviewed, remark))  # 4: not from the Library
    for subject in new_subjects(book, said):
        if (is_sure := subject.unattended or subject.reviewed) or best_guess:
            tag = "653" if not subject.uri else "651" if subject.field == PLACES else "650"
            field = data_field(tag, " 0" if subject.uri else "  ", ("a", subject.heading), ("0", subject.uri))
            made.append((field, subject.score, subject.reviewed, "" if is_sure else "best guess"))
    numbers = ", ".join(f"{number.number} ({number.score:.0%})" for number in said.numbers if not has_class(book))
    notes = [
        f"Class numbers of like books: {numbers}." * bool(numbers),
        f"Evidence: {'; '.join(said.evidence)}." * bool(said.evidence),
    ]
    if made and any(notes):
        made.append((data_field("590", "  ", ("a", " ".join(filter(None, notes)))), 0, False, ""))

    fields, first = [], max((int(found[0]) for link in links if (found := re.match(r"\d{1,6}", link))), default=0) + 1
    for number, (field, score, reviewed, remark) in enumerate(made, first):
        field.subfields.insert(0, Subfield("8", link := f"{number}\\p"))
        process = ", ".join(filter(None, [f"{AGENCY} {said.model}", "reviewed" * reviewed, remark]))
        how = (
            ("8", link),
            ("a", process),
            ("c", f"{score:.2f}" if score else None),
            ("d", f"{datetime.now(UTC):%Y%m%d}"),
        )
        fields += [field, data_field("883", "1 " if reviewed else "0 ", *how)]  # partially or fully machine-generated
    return fields


def _class_number(said: Prediction, best_guess: bool) -> tuple[str, float, str]:
    """Return what goes in 050, which takes a number or letters and never a range; its score; and a remark."""
    letters = said.subclasses[0].code
    number = next((number for number in said.numbers if subclass_letters(number.number) == letters), None)
    is_subclass = len(said.accepted_path) > 1 or said.accepted in ("E", "F")
    if number and is_subclass and number.score >= _SURE_NUMBER and (said.reviewed or "." not in number.number):
        return number.number, number.score, ""
    if best_guess and (number or not is_subclass):
        return (
            (number.number, number.score, "best guess") if number else (letters, said.subclasses[0].score, "best guess")
        )
    accepted = said.accepted_path[-1]
    remark = f"within {accepted.code}" if accepted.code != letters else ""
    return (
        (letters, said.subclasses[0].score, remark)
        if is_subclass
        else (accepted.code, accepted.score, "main class only")
    )


def new_record(id: str, book: Book, said: Prediction) -> Record:
    """Return a brief record of an Open Library edition, with what a library can match it on."""
    now, (title, _, subtitle) = datetime.now(UTC), (book.title or "[Untitled]").partition(": ")
    dates = f"s{book.year:04}    " if book.year else "nuuuuuuuu"
    language = next((code for code in book.languages if len(code) == 3 and code.isascii()), "und")
    article = re.match(r"(the|an?) ", title, re.I) if language in ("eng", "und") else None
    record = Record(force_utf8=True, leader="00000nam a22000005u 4500")
    control = {
        "001": id,
        "003": "CaSfIA",
        "005": f"{now:%Y%m%d%H%M%S}.0",
        "008": f"{now:%y%m%d}{dates}xx {'|' * 17}{language} d",
    }
    record.add_field(*(Field(tag, data=data) for tag, data in control.items()))
    record.add_ordered_field(
        *(data_field("020", "  ", ("a", isbn)) for isbn in book.isbns),
        data_field("035", "  ", ("a", f"(CaSfIA){id}")),  # the Internet Archive's code, whose project Open Library is
        data_field("040", "  ", ("a", AGENCY), ("b", "eng"), ("c", AGENCY)),
        data_field("245", f"0{len(article[0]) if article else 0}", ("a", title), ("b", subtitle)),
        *(data_field("720", "  ", ("a", name)) for name in book.authors if name),
        *added_fields(book, said),
    )
    return record
