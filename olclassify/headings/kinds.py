"""The kinds of heading: subdivisions, literary forms, countries, and the fields that Open Library files them in."""

import re
from functools import cache, lru_cache
from importlib.resources import files

SUBJECTS, PEOPLE, PLACES, TIMES = FIELDS = ("subjects", "subject_people", "subject_places", "subject_times")

_SUBDIVISIONS = re.compile(
    r"""(juvenile|young\ adult)\ (fiction|literature|poetry|drama|humor|nonfiction|films|sound\ recordings|works)
      | .*\ century | .*\ period(,.*)? | (to|ca\.?|early\ works\ to|since)\ .*\d.* | [\d\W]+
      | history(\ and\ criticism)? | fiction | poetry | drama | biography | periodicals | humor | anecdotes | sources
      | social\ (life\ and\ customs|conditions|aspects) | description\ and\ travel | politics\ and\ government
      | (economic|rural|moral)\ conditions | (economic|environmental|political|psychological|religious|health)\ aspects
      | translations\ (into|from)\ .* | personal\ narratives.* | criticism(\ and|,)\ interpretation.* | handbooks.*
      | correspondence | diaries | congresses | catalogs | bibliography | dictionaries | indexes | guidebooks | maps
      | pictorial\ works | exhibitions | textbooks | specimens | quotations | miscellanea | case\ studies | statistics
      | study\ and\ teaching | research | methods? | technique | management | testing
      | analysis | evaluation | standards
      | campaigns | regimental\ histories | foreign\ relations | antiquities | civilization | intellectual\ life
      | doctrines | controversial\ literature | law\ and\ legislation | government\ policy | general(\ works)? | other
      | travel | local\ history | special\ (topics|aspects) | mathematical\ models | data\ processing | prevention
      | design\ and\ construction | modern | ancient | medieval""",
    re.VERBOSE,
)
_LITERARY_FORM = re.compile(r"(juvenile )?(fiction|poetry|drama)", re.I)
_FORM = re.compile(
    r"""(juvenile\ \w+|fiction|poetry|drama|biography|periodicals|humor|anecdotes|sources|correspondence|diaries|maps
      | congresses|catalogs|bibliography|dictionaries|directories|encyclopedias|indexes|guidebooks|pictorial\ works
      | exhibitions|textbooks|specimens|quotations|miscellanea|case\ studies|statistics|interviews|identification
      | (handbooks|personal\ narratives|translations\ into|early\ works\ to|problems,\ exercises).*)""",
    re.I | re.VERBOSE,
)
_GENRE = re.compile(
    r"""(.*\ )?(fiction|stories|tales|novels|poetry|poems|rhymes|ballads|drama|plays|essays|satire|fables|humor
      | literature|bildungsromans)(,\ \w+)?""",
    re.I | re.VERBOSE,
)
_PERIOD = re.compile(
    r"(\d+\w\w(-\d+\w\w)? centur(y|ies)|(to|ca\.) \d+|(ca\. )?\d+( B\.C\.)?-[\d\sABCD.]*)( B\.C\.)?", re.I
)
_LIFE_DATES = re.compile(r"[^\d]+(, | \()\d{3,4}\??-(\d{3,4})?\)?")
_EVENT = re.compile(r"\b(wars?|battle|siege|revolution|rebellion|campaign|expedition|crisis|period|dynasty)\b", re.I)


@cache
def _places() -> dict[str, bool]:
    """Return the built-in places in lower case, each with whether it is a country or larger."""
    text = files(__package__).joinpath("places.txt").read_text(encoding="utf-8").lower()
    _, countries, states = text.split("\n\n")
    return {name.strip(): names is countries for names in (countries, states) for name in re.split("[;\n]", names)}


@lru_cache(maxsize=200_000)
def is_subdivision(heading: str) -> bool:
    """Tell whether a heading is a form, a period or an aspect, which only narrows another heading."""
    return bool(_SUBDIVISIONS.fullmatch(heading.lower().strip(". ")))


def is_generic(heading: str) -> bool:
    """Tell whether a heading says next to nothing alone: a subdivision, a country or a continent."""
    return is_subdivision(heading) or _places().get(heading.lower(), False)


def is_literary_form(heading: str) -> bool:
    """Tell whether a heading marks the others beside it as the setting or theme of imaginative writing."""
    return bool(_LITERARY_FORM.fullmatch(heading))


def is_form(subdivision: str) -> bool:
    """Tell whether a subdivision says what a book is, such as "Dictionaries", and not what it is about."""
    return bool(_FORM.fullmatch(subdivision))


def is_genre(heading: str) -> bool:
    """Tell whether a heading says what a work of literature is, such as "Sea stories", not what it is about."""
    return bool(_GENRE.fullmatch(heading))


@lru_cache(maxsize=100_000)
def field_by_form(heading: str) -> str:
    """Return the field that a heading's spelling alone points to."""
    if heading.lower() in _places():
        return PLACES
    if _PERIOD.fullmatch(heading):
        return TIMES
    is_name = _LIFE_DATES.fullmatch(heading) and (heading.count(",") > 1 or heading.endswith(")"))
    return PEOPLE if is_name and not _EVENT.search(heading) else SUBJECTS
