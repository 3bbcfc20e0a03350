"""Work out which of an authority's headings are places, people and periods.

The Library's MADS file says so, but its SKOS file and a table do not. Its rules for forming headings often do: only
a place is subdivided by "Description and travel", and a person's name occurs only with subdivisions, since names have
a file of their own.
"""

import re
from collections.abc import Iterable, Sequence

from olclassify.headings.kinds import PEOPLE, PLACES, SUBJECTS, TIMES, field_by_form, is_subdivision

_ONLY_UNDER_PLACES = {
    "Description and travel",
    "Discovery and exploration",
    "Buildings, structures, etc.",
    "Foreign relations",
    "Gazetteers",
    "History, Local",
    "Climate",
}
_FEATURE = re.compile(
    r""".+\ (River|Creek|Valley|Mountains|Islands?|Region|Ocean|Sea|Bay|Desert|Coast|Peninsula|County|Area|Watershed
      | States|Empire|National\ (Park|Forest))
      | .*,\ (Lake|Mount|Cape|Gulf\ of|Bay\ of|Strait\ of) | [A-Z]\w+\ regions""",
    re.VERBOSE,
)
_PART_OF_A_PLACE = re.compile(r"(.+), (((North|South)(east|west)?|East|West)(ern)?|Central)")
_QUALIFIED = re.compile(r"(.+) \((?:[^():]*(?:, |-| and ))?([^():]+?)(?: : [^()]+)?\)")  # a name, and where it is
_LOCATION = re.compile(r"Planet|Imaginary place|Ohio|Iowa|Utah|Idaho|Alaska|Hawaii|([A-Z][a-z]{0,4}\. ?){1,3}")
_FIGURE = re.compile(
    r".+ \((Fictitious|Legendary|Biblical|Mythological) (?!place|org|group|peop)\w+( : .+)?\)"
    r"|[A-Z]\S+( [A-Z]\S+)* family"
)
_DATED = re.compile(r"(?!Early works).*\b\d{3,4}\b.*")
_BODY_OR_EVENT = re.compile(r"\b(Church|Wars?|Battle|Revolution|Rebellion|Indians)\b")
_KIND_OF_PLACE = re.compile(r"city|place|[Kk]ingdom|[Ee]mpire|region|[Pp]lanet|[Ss]atellite")
_PARTICLES = set("of the and on upon in de del la le les du des da di do van von der el al".split())
_ONE_NAME = {"Jesus Christ", "Homer", "Virgil", "Horace", "Plato", "Aristotle", "Socrates", "Confucius"}


def infer_fields(headings: Sequence[Sequence[str]], wanted: Iterable[str]) -> dict[str, str | None]:
    """Return the field of each wanted part, or None where it is unsure. Each heading is given as its parts."""
    whole = {parts[0] for parts in headings if len(parts) == 1}
    leading = {parts[0] for parts in headings}
    qualified = {name: found for name in leading if (found := _QUALIFIED.fullmatch(name))}
    places = {
        parts[0] for parts in headings if parts[1:2] and parts[1] in _ONLY_UNDER_PLACES and "Church" not in parts[0]
    }
    places |= {name for name in leading if _FEATURE.fullmatch(name) and name.istitle()}
    places |= {name for name in leading if field_by_form(name) == PLACES or name.endswith(" countries")}
    places |= {name for name, found in qualified.items() if found[2] in places or _LOCATION.fullmatch(found[2])}
    places |= {name for name in leading if (part := _PART_OF_A_PLACE.fullmatch(name)) and part[1] in places}
    local_names = {qualified[name][1] for name in places & qualified.keys()} - leading
    # A city loses its qualifier where it follows its country: "Theater--England--London".
    places |= {
        parts[n]
        for parts in headings
        for n in range(2, len(parts))
        if parts[n] in local_names and parts[n - 1] in places
    }

    following = {part for parts in headings for part in parts[1:]}
    # A country or a state has no record of its own, since it is a name, but both leads headings and follows topics.
    places |= {name for name in (leading & following) - whole if _is_proper(name) and not is_subdivision(name)}
    # Only topics, peoples and bodies are subdivided by place.
    topics = {parts[0] for parts in headings if parts[1:2] and parts[1] in places} - places

    def field_of(part: str) -> str | None:
        by_form = field_by_form(part)
        if part in places:
            return PLACES
        if part not in leading:
            if _DATED.fullmatch(part):
                return TIMES
            return None if by_form == SUBJECTS and _is_proper(part) and not is_subdivision(part) else by_form
        if _FIGURE.fullmatch(part) or part in _ONE_NAME or (part not in whole and is_personal_name(part)):
            return PEOPLE
        if by_form == TIMES:
            return TIMES
        return SUBJECTS if is_topic(part) else None

    def is_personal_name(part: str) -> bool:
        surname, comma, rest = part.partition(", ")
        is_inverted = bool(comma) and (any(map(str.isdigit, rest)) or surname not in whole) and "Inc." not in rest
        return (is_inverted or field_by_form(part) == PEOPLE) and not _BODY_OR_EVENT.search(part)

    def is_topic(part: str) -> bool:
        if part in topics or not _is_proper(part) or is_subdivision(part) or _BODY_OR_EVENT.search(part):
            return True
        if found := qualified.get(part):  # "Surfaces (Physics)" is as much a topic as "Physics"
            return not _KIND_OF_PLACE.search(found[2]) and is_topic(found[2])
        head = part.partition(", ")[0]  # and so is "Cooking, American" as "Cooking"
        return head in topics or (" " not in head and head in whole and head not in places)

    return {part: field_of(part) for part in wanted}


def _is_proper(part: str) -> bool:
    """Tell whether every word that matters has a capital, as in a name. A single word always has."""
    words = re.sub(r" \(.*", "", part).replace(",", "").split()
    return not any(word[0].islower() and word not in _PARTICLES for word in words)
