"""Whole headings, as a catalogue has them: each in its MARC tag, with its subdivisions."""

import re
from collections.abc import Iterable

from msgspec import Struct

from olclassify.headings.authority import Authority
from olclassify.headings.kinds import PEOPLE, PLACES, TIMES, field_by_form, is_form
from olclassify.headings.spelling import heading_key, headings_in

SUBDIVISION_CODES = "vxyz"  # of a form, a topic, a period and a place
UNCONTROLLED = "653"

# A table of headings, unlike the Library's MADS file, does not say which are titles, bodies or meetings.
_TITLE = re.compile(r"(Bible|Qur.?an|Koran|Talmud|Mishnah|Vedas|Upanishads|Book of Mormon|Beowulf|Zohar)(\. .*)?")
_MEETING = re.compile(r"(Council of \w+|Vatican Council|.* (Conference|Congress|Olympic Games)) \(.*\d{4}.*\)")
_BODY = re.compile(
    r"""(Catholic|Episcopal|Orthodox\ Eastern)\ Church(\.\ .*)? | Church\ of\ (England|Scotland|Jesus\ Christ.*)
      | Jesuits | Franciscans | United\ Nations(\.\ .*)? | League\ of\ Nations | European\ Union | .*\ University""",
    re.VERBOSE,
)
_OF_A_GOVERNMENT = re.compile(r"(.{4,}?)\. ([A-Z].*)")
_DATES = re.compile(r"(.*,) (\D{0,14}\d[^,]*)")


class WholeHeading(Struct, gc=False):
    tag: str  # empty where it is not known
    indicators: str
    subfields: list[tuple[str, str]]  # if the first code is a subdivision's, it never stands alone
    heading: str = ""  # the same as text, such as "Ferns -- Kentucky"
    score: float = 0.0  # of its least likely part
    unattended: bool = False  # all its parts may be written with no review
    reviewed: bool = False
    uri: str | None = None
    authorised: bool | None = None  # whether the authority has all its parts; None if there is no authority

    def pack(self) -> str:
        return "\t".join([self.tag, self.indicators, *(code + value for code, value in self.subfields)])

    @staticmethod
    def unpack(packed: str) -> "WholeHeading":
        tag, indicators, *values = packed.split("\t")
        subfields = [(value[0], value[1:]) for value in values]
        return WholeHeading(tag, indicators, subfields, text_of(subfields))

    @property
    def keys(self) -> list[str]:
        """The key of each of its parts."""
        return list(map(heading_key, headings_in([self.heading])))


def text_of(subfields: Iterable[tuple[str, str]]) -> str:
    return "".join((" -- " if code in SUBDIVISION_CODES else " ") + value for code, value in subfields).lstrip(" -")


def subdivision_code(part: str, authority: Authority) -> str:
    term = authority.find(part)
    field = term.field if term and term.field else field_by_form(part)
    return "v" if is_form(part) else {PLACES: "z", TIMES: "y"}.get(field, "x")


def main_heading(heading: str, field: str, authority: Authority) -> WholeHeading:
    """Return a heading with no subdivisions, in the tag that its kind calls for."""
    term = authority.find(heading)
    subfields = [("a", heading)]
    tag = authority.tags.get(heading_key(heading), "")
    first = " "
    government = _OF_A_GOVERNMENT.fullmatch(heading)
    if field == PLACES:
        tag = "651"
    elif tag == "630" or _TITLE.fullmatch(heading):
        tag, first = "630", "0"
        subfields = _cut_at_stops(heading, "p")
    elif tag == "611" or _MEETING.fullmatch(heading):
        tag, first = "611", "2"
    elif government and field_by_form(government[1]) == PLACES:
        tag = "610"
        first = "1"
        subfields = _cut_at_stops(heading, "b")
    elif tag == "610" or _BODY.fullmatch(heading):
        tag = "610"
        first = "2"
        subfields = _cut_at_stops(heading, "b")
    elif field == PEOPLE and not (term and term.uri and heading.endswith(")")):  # a deity with a record is a topic
        dated = _DATES.fullmatch(heading)
        is_inverted = ", " in (dated[1] if dated else heading)
        tag = "600"
        first = "3" if heading.endswith(" family") else "1" if is_inverted else "0"
        subfields = [("a", dated[1]), ("d", dated[2])] if dated else subfields
    elif term:
        tag = "650"
    else:
        return WholeHeading(UNCONTROLLED, "  ", subfields, heading)
    return WholeHeading(tag, first + ("0" if term else "4"), subfields, heading)  # 4: its source is not stated


def _cut_at_stops(heading: str, code: str) -> list[tuple[str, str]]:
    first, *later = re.split(r"(?<=\w{3}\.) ", heading)
    return [("a", first), *((code, part) for part in later)]
