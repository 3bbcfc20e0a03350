"""The fields that a prediction adds to a MARC record. A catalogue shows no doubt, so only what is accepted is added."""

import re
from datetime import UTC, datetime
from typing import NamedTuple

from lcc_mapping import WholeCallNumber, parse_whole
from olclassify.book import Book
from olclassify.formats.marc.reading import subfields_for
from olclassify.formats.marc.record import AGENCY, Field, Record
from olclassify.formats.record_file import Options, Place, has_class, new_headings
from olclassify.headings.whole import UNCONTROLLED, WholeHeading
from olclassify.prediction import Prediction

BEST_GUESS = "best guess"
_INDICATORS = {"050": " 4", "852": "0 "}  # not assigned by the Library of Congress; and shelved by its scheme


class Addition(NamedTuple):
    field: Field
    text: str  # what it says
    score: float = 0
    is_reviewed: bool = False
    remark: str = ""


def class_addition(book: Book, said: Prediction, options: Options) -> Addition | None:
    """Return a call number to shelve by, or else an accepted subclass. A single letter is neither."""
    if has_class(book) or not said.subclasses:
        return None
    subclass = said.subclasses[0]
    is_subclass_accepted = len(said.accepted_path) > 1
    if said.call_number and (said.call_number_status != "suggested" or options.best_guess):
        text = said.call_number
        score = said.call_number_score or 0
        remark = {"copied": "copied", "suggested": BEST_GUESS}.get(said.call_number_status or "", "")
    elif said.reviewed and said.numbers and said.numbers[0].score == 1:
        text = said.numbers[0].number
        score = 1
        remark = ""
    elif len(subclass.code) > 1 and (is_subclass_accepted or options.best_guess):
        text, score = subclass.code, subclass.score
        remark = BEST_GUESS if not is_subclass_accepted else f"within {said.accepted}" if said.accepted != text else ""
    else:
        return None
    place = options.call_number_field or Place("050")
    codes = subfields_for(place)
    whole = parse_whole(text) or WholeCallNumber(text)
    subfields = zip(codes, whole.subfields(), strict=True) if len(codes) == 2 else [(codes, text)]
    field = Field.of(place.tag, _INDICATORS.get(place.tag, "  "), *subfields)
    return Addition(field, text, score, said.reviewed, remark)


def heading_additions(book: Book, said: Prediction, options: Options) -> list[Addition]:
    sure = [whole for whole in said.headings if whole.unattended or whole.reviewed]
    return [
        Addition(_heading_field(whole), whole.heading, whole.score, whole.reviewed, "" if whole in sure else BEST_GUESS)
        for whole in new_headings(book, said.headings if options.best_guess else sure)
    ]


def _heading_field(whole: WholeHeading) -> Field:
    *first, (code, last) = whole.subfields
    if whole.tag != UNCONTROLLED and not last.endswith(tuple('.)-?!"')):
        last += "."
    return Field.of(whole.tag, whole.indicators, *first, (code, last), ("0", whole.uri))


def _note(book: Book, said: Prediction) -> Addition | None:
    sentences = []
    if said.numbers and not has_class(book):
        numbers = ", ".join(f"{number.number} ({number.score:.0%})" for number in said.numbers)
        sentences.append(f"Class numbers of like books: {numbers}.")
    if said.evidence:
        sentences.append(f"Evidence: {'; '.join(said.evidence)}.")
    text = " ".join(sentences)
    return Addition(Field.of("590", "  ", ("a", text)), text) if text else None


def added_fields(record: Record, book: Book, said: Prediction, options: Options) -> list[Field]:
    """Return the fields to add, each with an 883 that says how it was made; or none, if an earlier pass added any."""
    additions = list(filter(None, [class_addition(book, said, options), *heading_additions(book, said, options)]))
    if not additions or record.our_links():
        return []
    if options.notes and (note := _note(book, said)):
        additions.append(note)
    links = (re.match(r"\d{1,6}", link) for field in record.fields for link in field.values("8"))
    fields = []
    today = f"{datetime.now(UTC):%Y%m%d}"
    for number, own in enumerate(additions, max((int(link[0]) for link in links if link), default=0) + 1):
        link = "8", f"{number}\\p"
        process = ", ".join(filter(None, [f"{AGENCY} {said.model}", "reviewed" if own.is_reviewed else "", own.remark]))
        how = link, ("a", process), ("c", f"{own.score:.2f}" if own.score else None), ("d", today)
        subfields = [(code, re.sub(r"[\x00-\x1f\ufffe\uffff]", " ", value)) for code, value in own.field.subfields]
        fields.append(own.field._replace(subfields=[link, *subfields]))
        fields.append(Field.of("883", "1 " if own.is_reviewed else "0 ", *how))  # partly or wholly made by machine
    return fields


def placed(record: Record, fields: list[Field]) -> list[tuple[int, Field]]:
    """Return new fields in order, each with the place of the record's own field that it goes before."""
    tags = [field.tag for field in record.fields]
    ordered = sorted(fields, key=lambda field: "6" if field.tag.startswith("6") else field.tag)
    return sorted(((_place(tags, field.tag), field) for field in ordered), key=lambda pair: pair[0])


def _place(tags: list[str], tag: str) -> int:
    """Return where a tag belongs. The first 6XX is a book's main topic, and local 9XX fields may stand anywhere."""
    if tag.startswith("9"):
        return len(tags)
    if tag.startswith("6") and (subjects := [n for n, other in enumerate(tags) if other.startswith("6")]):
        return subjects[-1] + 1
    standard = [n for n, other in enumerate(tags) if other < "900"]
    return next((n for n in standard if tags[n] > tag), standard[-1] + 1 if standard else 0)
