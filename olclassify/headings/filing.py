"""Work out which of an authority's headings are places, people and periods.

The Library's SKOS file does not say. But its rules for forming headings do: only a place is subdivided by
"Description and travel", and a person's name occurs only with subdivisions, since names have a file of their own.
"""

import re
from collections.abc import Sequence

from olclassify.headings.kinds import PEOPLE, PLACES, SUBJECTS, TIMES, field_by_form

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
      | States|Empire) | .*,\ (Lake|Mount|Cape|Gulf\ of|Bay\ of|Strait\ of) | [A-Z]\w+\ regions""",
    re.VERBOSE,
)
_QUALIFIED = re.compile(r"(.+) \((?:[^():]*(?:, |-| and ))?([^():]+?)(?: : [^()]+)?\)")  # a name, and where it is
_LOCATION = re.compile(r"Planet|Imaginary place|Ohio|Iowa|Utah|Idaho|Alaska|Hawaii|([A-Z][a-z]{0,4}\. ?){1,3}")
_FIGURE = re.compile(
    r".+ \((Fictitious|Legendary|Biblical|Mythological) (?!place|org|group|peop)\w+( : .+)?\)|.+ family"
)
_DATED = re.compile(r"(?!Early works).*\b\d{3,4}\b.*")
_ONE_NAME = {"Jesus Christ", "Homer", "Virgil", "Horace", "Plato", "Aristotle", "Socrates", "Confucius"}


def fields_of(headings: Sequence[Sequence[str]]) -> dict[str, str]:
    """Return the field of every part of these headings, each of which is given as its parts."""
    whole = {parts[0] for parts in headings if len(parts) == 1}
    leading = {parts[0] for parts in headings}
    qualified = {name: found for name in leading if (found := _QUALIFIED.fullmatch(name))}
    places = {
        parts[0] for parts in headings if parts[1:2] and parts[1] in _ONLY_UNDER_PLACES and "Church" not in parts[0]
    }
    places |= {name for name in leading if _FEATURE.fullmatch(name) and name.istitle()}
    places |= {name for name in leading if field_by_form(name) == PLACES}
    places |= {name for name, found in qualified.items() if found[2] in places or _LOCATION.fullmatch(found[2])}
    local_names = {qualified[name][1] for name in places & qualified.keys()} - leading
    # A city loses its qualifier where it follows its country: "Theater--England--London".
    places |= {
        parts[n]
        for parts in headings
        for n in range(2, len(parts))
        if parts[n] in local_names and parts[n - 1] in places
    }

    def field_of(part: str) -> str:
        if part in places:
            return PLACES
        if part not in leading:
            return TIMES if _DATED.fullmatch(part) else field_by_form(part)
        if _FIGURE.fullmatch(part) or part in _ONE_NAME:
            return PEOPLE
        by_form = field_by_form(part)
        if part in whole:
            return SUBJECTS if by_form == PEOPLE else by_form
        surname, comma, rest = part.partition(", ")
        is_name = comma and (any(map(str.isdigit, rest)) or surname not in whole) and "Inc." not in rest
        return PEOPLE if is_name and not re.search(r"\b(Church|War|Battle)\b", part) else by_form

    return {part: field_of(part) for part in dict.fromkeys(part for parts in headings for part in parts)}
