"""Split a catalogue's subjects into headings, and tell when two spellings are one heading."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from olclassify.headings.kinds import PEOPLE, PLACES, SUBJECTS, TIMES, is_subdivision

_FLAGS = re.compile(
    r"""accessible\ book | protected\ daisy | in\ library | lending\ library | internet\ archive\ wishlist | overdrive
      | open\ library\ staff\ picks | large\ (type|print)\ books | popular\ print\ disabled\ books | general
      | (e|electronic\ )books? | new\ york\ times\ (bestseller|reviewed) | long\ now\ manual\ for\ civilization
      | (nyt|award|collection|series|reading\ level)[:-].* | open\ syllabus\ project""",
    re.VERBOSE,
)
_PREFIXES = {"subject": SUBJECTS, "place": PLACES, "person": PEOPLE, "time": TIMES}  # Open Library's own
_PREFIX_OF = {field: f"{prefix}:" for prefix, field in _PREFIXES.items()} | {SUBJECTS: ""}
_PREFIX = re.compile(r"(?:(subject|place|person|time):\s*)?(.*)", re.I | re.S)
# After a comma these complete a heading, as in "Art, Modern" and "World War, 1939-1945".
_INVERTED = re.compile(r"modern|ancient|medieval|ca\b.*|to\b.*|[\d\W]+|.*\d.* century|[A-Z].* period", re.I)
_CENTURY = re.compile(r"\d+\w\w century", re.I)
_BRITISH = [
    (re.compile(british), american)
    for british, american in (
        (r"(?<=\w{3})our(s|ing|al)?$", r"or\1"),
        (r"(?<=\w{3})isation", "ization"),
        (r"^(theat|cent|fib|met)re", r"\1er"),
        (r"(?<=\w{2})ae(?=\w{3})", "e"),
        (r"^aero(?=plane)", "air"),
    )
]
_PLURAL = re.compile(r"(?<=\w{2})(ies|ie|y)\b|(?<=[xz])es\b|(?<=ch|sh|ss)es\b|(?<=\w{2}[^su])s\b")


def filed_headings(subjects: Iterable[str]) -> dict[str, str]:
    """Split subjects into headings, and return each with the field that its prefix, such as `place:`, names."""
    return dict(pair for subject in subjects for pair in _split(subject))


def headings_in(subjects: Iterable[str]) -> list[str]:
    """Split subjects at their subdivisions, and leave out status flags such as "Accessible book"."""
    return list(filed_headings(subjects))


def with_prefix(heading: str, field: str) -> str:
    """Return a heading in the form from which `filed_headings` reads its field."""
    return _PREFIX_OF[field] + heading


@lru_cache(maxsize=200_000)
def _split(subject: str) -> tuple[tuple[str, str], ...]:
    prefix, text = _PREFIX.findall(subject)[0]
    parts = [part for dashed in text.split("--") for part in _split_at_commas(" ".join(dashed.split()))]
    field = _PREFIXES.get(prefix.lower(), SUBJECTS)
    return tuple(
        (part, SUBJECTS if n and is_subdivision(part) else field)
        for n, part in enumerate(parts)
        if re.search(r"\w", part) and not _FLAGS.fullmatch(part.replace("_", " ").lower().strip("."))
    )


def _split_at_commas(subject: str) -> list[str]:
    """Split the form in which Open Library often joins subdivisions: "Massachusetts, history"."""
    first, *pieces = subject.split(", ")
    parts = [first]
    after_subdivision = False
    for piece in pieces:
        starts_subdivision = is_subdivision(piece) and not _INVERTED.fullmatch(piece.strip("."))
        is_century = bool(_CENTURY.fullmatch(piece)) and "dynasty" not in parts[-1]
        continues = after_subdivision and not is_century and is_subdivision(f"{parts[-1]}, {piece}")
        continues |= pieces[-1] == "etc." and not piece.lower().startswith(("handbooks", "criticism"))
        if (starts_subdivision or is_century or after_subdivision) and not continues:
            parts.append(piece[:1].upper() + piece[1:])
            after_subdivision = starts_subdivision
        else:
            parts[-1] += f", {piece}"
    return parts


@lru_cache(maxsize=200_000)
def heading_key(heading: str) -> str:
    """Return a key shared by spellings that differ in case, accents, punctuation, British usage or inversion."""
    if heading.count(",") == 1:  # "Cooking, American" is "American cooking"
        heading = " ".join(reversed(heading.split(",")))
    plain = heading.casefold().replace("&", " and ").replace("'", "")
    if not plain.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", plain) if not unicodedata.combining(c) and c != "’")
    return " ".join(map(american_spelling, re.findall(r"[^\W_]+[+#♯]*", plain)))


@lru_cache(maxsize=200_000)
def american_spelling(word: str) -> str:
    for pattern, replacement in _BRITISH:
        word = pattern.sub(replacement, word)
    return word


@lru_cache(maxsize=200_000)
def variant_key(heading: str) -> str:
    """Return a key that singular and plural share too. It is no identity: Turkey is not Turkeys."""
    return _PLURAL.sub("", heading_key(heading))
