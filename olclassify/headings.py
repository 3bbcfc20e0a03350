"""What counts as a subject heading, and when two spellings are the same one."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

SUBJECT_FIELDS = ("subjects", "subject_people", "subject_places", "subject_times")

_FLAGS = re.compile(
    r"""accessible\ book | protected\ daisy | in\ library | lending\ library | internet\ archive\ wishlist | overdrive
      | open\ library\ staff\ picks | large\ (type|print)\ books | popular\ print\ disabled\ books | general
      | (e|electronic\ )books? | new\ york\ times\ (bestseller|reviewed) | long\ now\ manual\ for\ civilization
      | (nyt|award|collection|series|reading\ level)[:-].* | open\ syllabus\ project""",
    re.VERBOSE,
)
_SUBDIVISIONS = re.compile(
    r"""(juvenile|young\ adult)\ .* | .*\ century | .*\ period(,.*)?
      | (to|ca\.?|early\ works\ to|since)\ .*\d.* | [\d\W]+
      | history(\ and\ criticism)? | fiction | poetry | drama | biography | periodicals | humor | anecdotes | sources
      | social\ (life\ and\ customs|conditions|aspects) | description\ and\ travel | politics\ and\ government
      | (economic|rural|moral)\ conditions | (economic|environmental|political|psychological|religious|health)\ aspects
      | translations\ (into|from)\ .* | personal\ narratives.* | criticism(\ and|,)\ interpretation.* | handbooks.*
      | correspondence | diaries | congresses | catalogs | bibliography | dictionaries | indexes | guidebooks | maps
      | pictorial\ works | exhibitions | textbooks | specimens | quotations | miscellanea | case\ studies | statistics
      | study\ and\ teaching | research | methods? | technique | management | testing
      | analysis | evaluation | standards
      | campaigns | regimental\ histories | foreign\ relations | antiquities | civilization | intellectual\ life
      | doctrines | controversial\ literature | law\ and\ legislation | government\ policy | general\ works | other
      | travel | local\ history | special\ (topics|aspects) | mathematical\ models | data\ processing | prevention
      | design\ and\ construction | modern | ancient | medieval""",
    re.VERBOSE,
)
_PREFIX = re.compile(r"^(?:subject|place|person|time):\s*", re.I)
_SPELLINGS = [
    (re.compile(british), american)
    for british, american in (
        (r"(?<=\w{3})our(s|ing|al)?$", r"or\1"),
        (r"(?<=\w{3})isation", "ization"),
        (r"^(theat|cent|fib|met)re", r"\1er"),
        (r"(?<=\w)ae(?=\w)", "e"),
        (r"^aero(?=plane)", "air"),
        (r"(?<=\w{2})(ies|ie)$", "y"),
        (r"(?<=x|z)es$|(?<=ch|sh|ss)es$", ""),
        (r"(?<=\w{2}[^su])s$", ""),
    )
]


def headings_in(subjects: Iterable[str]) -> list[str]:
    """Subjects split at their subdivisions, less status flags."""
    parts = (" ".join(part.split()) for subject in subjects for part in _PREFIX.sub("", subject).split("--"))
    real = (
        part
        for part in parts
        if re.search(r"\w", part) and not _FLAGS.fullmatch(re.sub(r"_", " ", part).lower().strip("."))
    )
    return list(dict.fromkeys(real))


def is_subdivision(heading: str) -> bool:
    """A form, a period or an aspect: it narrows another heading, and says next to nothing alone."""
    return bool(_SUBDIVISIONS.fullmatch(heading.lower().strip(". ")))


@lru_cache(maxsize=200_000)
def heading_key(heading: str) -> str:
    """The same for spellings that differ in case, accents, punctuation, plural, British usage or inversion."""
    heading = _PREFIX.sub("", heading)
    if heading.count(",") == 1:  # "Cooking, American" is "American cooking"
        heading = " ".join(reversed(heading.split(",")))
    plain = unicodedata.normalize("NFKD", heading.casefold().replace("&", " and "))
    words = re.findall(r"[^\W_]+[+#]*", "".join(c for c in plain if not unicodedata.combining(c) and c not in "'’"))
    for pattern, replacement in _SPELLINGS:
        words = [pattern.sub(replacement, word) for word in words]
    return " ".join(words)
