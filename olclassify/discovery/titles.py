"""The catalogue's works as they would be cited: a surname and a short title."""

import re
from array import array
from pathlib import Path

import numpy as np

from olclassify.analysis.search_words import without_accents
from olclassify.analysis.stop_words import STOP_WORDS
from olclassify.arrays import save_arrays
from olclassify.similar.profile import hashed
from olclassify.store import Database, catalogue, discovery
from olclassify.store.database import batches

_GENERIC = 3  # authors with the same title, from which one word of it proves nothing

WORD = re.compile(r"[^\W_]+")
_CAPITALS = "".join(letter for letter in map(chr, range(0x250)) if letter.isupper())  # of the Latin scripts
CAPITALISED = re.compile(rf"[{_CAPITALS}](?<![^\W_].)[^\W\d_]+")
_SUBTITLE = re.compile(r"[:;(\[—?!]|--|,\s|(?<=\w{4})\.\s|\b(?:Vol|Volume|Part)\.?\s*[\dIVX]+\b")
_NO_PERSON = re.compile(
    r"\b(anonymous|various|unknown|united states|great britain|office|department|company|society|association|library|"
    r"museum|university|committee|commission|bureau|church of|institut\w+|congress|council|school|inc)\b",
    re.I,
)
SMALL_WORDS = STOP_WORDS | {"a", "i"}


def surname(name: str) -> str:
    """Return a person's surname, or nothing for what is no person's name."""
    words = CAPITALISED.findall(re.sub(r"\(.*|,.*|\b(?:Jr|Sr|Esq|[IVX]+)\b", "", name))
    return words[-1] if words and len(words[-1]) > 2 and not _NO_PERSON.search(name) else ""


def title_words(title: str) -> list[str]:
    """Return a title's words as it is cited: with no subtitle, from its first word of weight."""
    words = WORD.findall(without_accents(_SUBTITLE.split(title, 1)[0]))
    return words[next((n for n, word in enumerate(words) if word not in SMALL_WORDS), len(words)) :]


def index_titles(db: Database, path: Path) -> None:
    """Index titles by surname and first word.

    Of volumes and editions that are cited alike, the first stands for all.
    """
    rows = array("q")
    for batch in batches(discovery.titled_editions(db)):
        names = catalogue.author_names(db, batch)
        for edition in batch:
            if (words := title_words(edition.title)) and names[edition.id] and (name := surname(names[edition.id][0])):
                rows.extend((hashed(without_accents(name)), hashed(words[0]), hashed(" ".join(words)), edition.id))
    surnames, firsts, titles, editions = np.array(rows, np.uint64).reshape(-1, 4).T
    _, kept = np.unique(surnames << np.uint64(32) | titles, return_index=True)
    keys = (surnames << np.uint64(32) | firsts)[kept]
    _, title, authors = np.unique(titles[kept], return_inverse=True, return_counts=True)
    order = np.argsort(keys, kind="stable")
    save_arrays(
        path, {"keys": keys[order], "editions": editions[kept][order], "generic": authors[title][order] >= _GENERIC}
    )
