"""What a MARC 21 record says of its book."""

import re
from collections import defaultdict
from typing import Any

from lcc_mapping import parse
from olclassify.analysis import cells
from olclassify.book import Book
from olclassify.formats.marc.record import Field, Record
from olclassify.formats.record_file import Place
from olclassify.headings.whole import SUBDIVISION_CODES, WholeHeading

_WHOLE = {  # by tag, a field of a book and the subfields that make one value of it
    "520": ("description", "a"),
    "655": ("genres", "a"),
    **dict.fromkeys(("100", "110", "111", "700", "710", "720"), ("authors", "ab")),
    **dict.fromkeys(("130", "240", "246"), ("other_titles", "a")),
}
_EACH = {  # and the subfields that are each a value
    "020": ("isbns", "a"),
    "505": ("contents", "at"),
    **dict.fromkeys(("082", "092"), ("dewey", "a")),
    **dict.fromkeys(("260", "264"), ("publishers", "b")),
    **dict.fromkeys(("440", "490", "830"), ("series", "a")),
}
_SUBJECTS = {"600": "person:", "610": "", "611": "", "630": "", "648": "time:", "650": "", "651": "place:", "653": ""}
_OF_A_HEADING = "abcdfgklmnopqrst" + SUBDIVISION_CODES
_LC_PLACES = {"050": "ab", "090": "ab"}
_LOCAL_PLACES = {"099": "a", "852": "hi", "952": "o"}  # these hold call numbers of any scheme; 952 is Koha's
_LITERARY_FORMS = {"1": "Fiction", "f": "Novels", "j": "Short stories", "d": "Drama", "p": "Poetry"}  # in 008/33
_KINDS = {  # by leader/06
    **dict.fromkeys("uvxy", "a holdings record"),
    **dict.fromkeys("cd", "the record of a score"),
    **dict.fromkeys("ef", "the record of a map"),
    **dict.fromkeys("ij", "the record of a sound recording"),
    **dict.fromkeys("kopr", "the record of a picture, an object or mixed materials"),
    "g": "the record of a film",
    "m": "the record of a computer file",
    "q": "a record of community information",
    "w": "a classification record",
    "z": "an authority record",
}
READ_TAGS = {"001", "008", "200", "245", "883", *_WHOLE, *_EACH, *_SUBJECTS, *_LC_PLACES, *_LOCAL_PLACES}


def why_no_book(record: Record) -> str | None:
    """Return what a record is, if it is no MARC 21 record of a book."""
    tags = {field.tag for field in record.fields}
    if not tags:
        return "it has no fields"
    if "200" in tags and "245" not in tags:
        return "it is UNIMARC, and not MARC 21"
    kind = _KINDS.get(record.leader[6:7])
    return kind and f"it is {kind}"


def book_in(record: Record, place: Place | None = None) -> tuple[Book, list[str]]:
    """Return the book that a record describes without anything that we added, and its LC headings, packed."""
    found: dict[str, Any] = defaultdict(list)
    headings: list[str] = []
    title = year = ""
    ours = record.our_links()
    for field in record.fields:
        tag = field.tag
        if ours and not ours.isdisjoint(field.values("8")):
            continue
        if tag in _WHOLE:
            found[_WHOLE[tag][0]].append(_trimmed(" ".join(field.values(_WHOLE[tag][1]))))
        elif tag in _EACH:
            found[_EACH[tag][0]] += map(_trimmed, field.values(_EACH[tag][1]))
            year += " ".join(field.values("c")) if tag in ("260", "264") else ""
        elif tag == "245":
            title = ": ".join(filter(None, (_trimmed(" ".join(field.values(codes))) for codes in ("a", "bnp"))))
        elif tag in _SUBJECTS:
            found["subjects"] += _subjects_in(field, headings)
        elif tag == "008":
            year = f"{field.data[7:11]} {year}"
            found["languages"] = [field.data[35:38].replace("und", "").replace("zxx", "")]
            if record.leader[7:8] in "macd" and (form := _LITERARY_FORMS.get(field.data[33:34])):  # a serial's differs
                found["genres"].append(form)
        if (place and tag == place.tag) or tag in _LC_PLACES or tag in _LOCAL_PLACES:
            name, value = _call_number_in(field, place)
            found[name].append(value)
    description = "".join(found.pop("description", [])[:1])
    contents = ". ".join(found.pop("contents", []))
    lists = {name: cells.values_in(values, name) for name, values in found.items() if name}
    return Book(cells.text_in(title), None, description, year=year, contents=contents, **lists), headings  # type: ignore[arg-type]


def _trimmed(value: str) -> str:
    """Return a value without its closing punctuation. An initial and "etc." keep their stop."""
    value = value.strip(" /:;,=")
    return value[:-1] if value.endswith(".") and not re.search(r"\b(\w|etc)\.$", value[-5:]) else value


def _subjects_in(field: Field, headings: list[str]) -> list[str]:
    """Return a field's subjects, and add it to `headings` if it is one of the Library of Congress's."""
    if field.tag == "653":
        return list(map(_trimmed, field.values("a")))
    subfields = [(code, cells.text_in(value)) for code, value in field.subfields if code in _OF_A_HEADING]
    if not subfields:
        return []
    subfields[-1] = subfields[-1][0], _trimmed(subfields[-1][1])
    packed = WholeHeading(field.tag, field.indicators, subfields).pack()
    if field.indicators[1:] == "0":
        headings.append(packed)
    return [_SUBJECTS[field.tag] + WholeHeading.unpack(packed).heading]


def subfields_for(place: Place) -> str:
    """Return the codes of the subfields that hold a call number there."""
    return place.code or _LOCAL_PLACES.get(place.tag, "ab")


def _call_number_in(field: Field, place: Place | None) -> tuple[str, str]:
    """Return the field of a book that a call number belongs in, which is none for another scheme's, and its text."""
    is_named = place is not None and place.tag == field.tag
    codes = subfields_for(place if place and is_named else Place(field.tag))
    if codes == "ab":  # any further subfield a is another class number
        mark = " ".join([*field.values("a")[:1], *field.values("b")[:1]])
    else:
        mark = " ".join(field.values(codes))
    if field.tag in _LC_PLACES:
        return "classes", mark
    stated = field.indicators[:1] if field.tag == "852" else "".join(field.values("2"))
    if stated in ("0", "lcc"):
        return "classes", mark
    if stated in ("1", "ddc"):
        return "dewey", cells.may_be_dewey(mark) or mark
    if stated.strip() not in ("", "8", "z"):
        return "", ""
    # A local mark such as "F" or "CD 12" can look like an LC class, so one counts only if it has a Cutter.
    is_lc = (call_number := parse(mark)) and (call_number.cutter or (is_named and call_number.number))
    return ("classes", mark) if is_lc or cells.dewey_in_shelf_mark(mark) else ("", "")
