"""Find the catalogued works that a text cites: a title, tied to its author's surname in one of the ways of citing."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from olclassify.analysis.advertisements import TRADE_TERMS
from olclassify.analysis.search_words import without_accents
from olclassify.arrays import Array
from olclassify.discovery.titles import CAPITALISED, SMALL_WORDS, WORD, title_words
from olclassify.records import Edition
from olclassify.similar.profile import hashed
from olclassify.store import Database, catalogue

_REACH = 10  # capitalised words, between a surname and the start of its title
_MAX_LINE = 400  # characters, of the two and all between
_MAX_CANDIDATES = 20_000  # in one text

_OPENING = r"""[\s_*"“‘']*(?i:(?:on|the|an?|of|in|to)\s+){0,2}"""
_NAMES = r"(?:(?!(?i:on|the|an?|of|in|to)\s+[A-Zt])(?:[A-Z][\w'’-]*\.?|de|du|la|van|von|the|late)\s*){0,5}"
# What may stand between a surname and the title after it, and between a title and the surname after it.
_POSSESSIVE = re.compile(rf"""_?['’][sS]?\s(?:[a-z]+,?\s+){{0,2}}{_OPENING}""")
_LISTED = re.compile(
    rf"_?(?:,?\s*\(?(?>{_NAMES})\)?)?(?:[,.]?\s*\(?\d{{4}}[a-z]?\)?)?(?:[,.:]|(?<=\.)|(?<=\.\s))[\s—-]*{_OPENING}"
)
_IN_HIS = re.compile(rf",?\s(?:[a-z]+,?\s+)?in\s+(?:his|her|the)\s+(?:[a-z]+,?\s+){{0,2}}{_OPENING}")
_BY = re.compile(rf"""[\s_*"”’'.,]*(?:\(|(?i:by)\s|(?<=[_"”’]\s)of\s)\s*(?>{_NAMES})""")
_MARKED = re.compile(rf"""[_*"“‘']{_OPENING}$""")
_NUMBERED = re.compile(r"\d\.\s+(?:(?:The|An?)\s+)?$")
_YEAR_OR_PAGE = re.compile(r"\b(?:1[5-9]|20)\d\d\b|\b(?:pp?|[Vv]ols?)\.")
_IN_SERIES = re.compile(
    r"(?m)(?:[a-z)], \d{1,4}(?:[-,] ?\d+)*\.?[ \t]*$)|^[ \t]*\d{1,4}\.? +\W?[A-Z]"
)  # "Spyri's Heidi, 431"
_CITED_PLACE = re.compile(r"\b(?:1[5-9]|20)\d\d\b|\b(?:pp?|ch(?:ap)?|[ivxl]+|[Ii]bid|cit)\.")
_SERIES_REACH, _MIN_SERIES = 400, 6  # characters to each side, and numbered lines among them


class Titles:
    def __init__(self, db: Database, index: dict[str, Array]) -> None:
        self._db, self._index = db, index

    def _candidates(self, words: list[re.Match[str]]) -> Iterator[tuple[re.Match[str], re.Match[str], int]]:
        """Return a surname, a title's first word near it, and that title's row in the index."""
        hashes = np.array([hashed(without_accents(word[0])) for word in words], np.uint64)
        keys = self._index["keys"]
        names = np.flatnonzero(np.diff(np.searchsorted(keys, [hashes << 32, hashes << 32 | 0xFFFFFFFF]), axis=0))
        for step in (step for step in range(-_REACH, _REACH + 1) if step):
            near = names[(names + step >= 0) & (names + step < len(words))]
            wanted = hashes[near] << 32 | hashes[near + step]
            starts, ends = np.searchsorted(keys, wanted), np.searchsorted(keys, wanted, "right")
            for n in np.flatnonzero(ends > starts).tolist():
                yield from ((words[near[n]], words[near[n] + step], row) for row in range(starts[n], ends[n]))

    def cited_in(self, text: str, own: Edition | None = None) -> dict[int, str]:
        """Return by work, the first line that cites it.

        A book's own authors do not count: title pages list their works.
        """
        candidates = list(islice(self._candidates(list(CAPITALISED.finditer(text))), _MAX_CANDIDATES))
        ids = {row: int(self._index["editions"][row]) for *_, row in candidates}
        editions = catalogue.find(self._db, Edition, set(ids.values()))
        best: dict[int, tuple[tuple[int, int], str, int]] = {}  # by where a title starts: its fit, line and work
        for name, first, row in candidates:
            edition = editions.get(ids[row])
            if not edition or (
                own and (own.work == edition.work or set(own.authors.split()) & set(edition.authors.split()))
            ):
                continue
            found = _citation(text, name, first.start(), title_words(edition.title), self._index["generic"][row])
            if found and found[0] > best.get(first.start(), ((0, 0),))[0]:
                best[first.start()] = *found, edition.work
        lines: dict[int, str] = {}
        for _, (_, line, work) in sorted(best.items()):
            lines.setdefault(work, line)
        return lines


def _title_end(text: str, start: int, title: list[str]) -> tuple[int, int] | None:
    """Return where a title ends, and how many of its words are there. A long one may stop short before "by" or "in"."""
    words = list(islice(WORD.finditer(text, start), len(title)))
    said = [without_accents(word[0]) for word in words]
    same = next((n for n, word in enumerate(title) if said[n : n + 1] != [word]), len(title))
    while same and same < len(title) and title[same - 1] in SMALL_WORDS:
        same -= 1
    if same < len(title) and (same < 3 or title[same] not in SMALL_WORDS - {"of"}):
        return None
    end = words[same - 1].end()
    if re.match(
        r"[-'’]\w|(?: +| *\n *)(?:(?:of|in|on|to|and|for|from)\s+(?:the\s+)?)?(?!By\b|BY\b|I\b)[A-Z]",
        text[end : end + 30],
    ):
        return None  # the title goes on, and is another
    return end, same


def _citation(
    text: str, name: re.Match[str], start: int, title: list[str], generic: bool
) -> tuple[tuple[int, int], str] | None:
    """Return how well the title fits, and the line."""
    if not (found := _title_end(text, start, title)) or start <= name.start() < found[0]:
        return None
    end, words = found
    left = min(start, name.start())
    right = max(end, name.end())
    is_tied = _follows if name.start() < start else _precedes
    is_marked = bool(_MARKED.search(text, max(start - 12, 0), start))  # by quotation marks or italics
    if (
        right - left > _MAX_LINE
        or (generic and words == 1)
        or not is_tied(text, name, (start, end), words > 1 or is_marked)
    ):
        return None
    if TRADE_TERMS.search(text, max(left - 120, 0), right + 200) or _is_in_a_series_list(text, left, right):
        return None
    before, after = text[max(left - 90, 0) : left], text[right : right + 70]
    before = before.partition(" ")[2] if left > 90 else before  # which may be half a word
    after = after.rpartition(" ")[0] if right + 70 < len(text) else after
    line = before.rpartition("\n\n")[2] + text[left:right] + after.partition("\n\n")[0]
    return (words, -len(title)), " ".join(line.replace("_", "").split())


def _is_in_a_series_list(text: str, left: int, right: int) -> bool:
    """Tell whether a line stands among numbered titles. Notes are numbered too, but give years and pages."""
    around = text[max(left - _SERIES_REACH, 0) : right + _SERIES_REACH]
    numbered = len(_IN_SERIES.findall(around))
    return numbered >= _MIN_SERIES and len(_CITED_PLACE.findall(around)) < numbered / 3


def _follows(text: str, name: re.Match[str], title: tuple[int, int], is_distinct: bool) -> bool:
    between = text[name.end() : title[0]]
    if not is_distinct:
        return bool(re.fullmatch(r"['’][sS]?\s+", between))
    if _POSSESSIVE.fullmatch(between) or _IN_HIS.fullmatch(between):
        return True
    is_next_sentence = re.fullmatch(r"\.\s+(?:The\s)?", between) and re.match(
        r"\s+[a-z]", text[title[1] : title[1] + 9]
    )
    return bool(_LISTED.fullmatch(between)) and not is_next_sentence


def _precedes(text: str, name: re.Match[str], title: tuple[int, int], is_distinct: bool) -> bool:
    """Tell whether a name stands before a title as in a citation.

    A publisher's list looks like a bibliography, but gives no year or page.
    """
    between = text[title[1] : name.start()]
    is_listed = re.search(r"\bB[yY]\b", between) or text[slice(*title)].isupper()
    is_listed = is_listed or bool(_NUMBERED.search(text, max(title[0] - 20, 0), title[0]))
    is_placed = _YEAR_OR_PAGE.search(text, name.end(), name.end() + 60)
    return is_distinct and bool(_BY.fullmatch(between)) and bool(is_placed or not is_listed)
