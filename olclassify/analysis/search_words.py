"""Titles and names as the words that a search matches, whatever their accents, apostrophes or spelling."""

import re
import unicodedata

from olclassify.headings.spelling import american_spelling

VERSION = 2  # with another, the next run indexes every book again
_LITTLE_WORDS = frozenset("a an and at by for from in of on or the to with der die das und des de la le les et".split())
_MAX_WORDS, _MAX_LETTERS = 60, 30
# The letters that Unicode does not take apart, and the apostrophes.
_PLAIN = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "'": "", "’": ""})
_INITIALS = re.compile(r"(?<![^\W_])(?:[^\W_]\. ?){2,}")


def without_accents(text: str) -> str:
    """Strip accents and casefold."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return text.casefold()


def search_words(text: str) -> list[str]:
    """Return a text's distinct words. Initials count apart and together, so that "HG Wells" finds "H. G. Wells"."""
    plain = without_accents(text).translate(_PLAIN)
    words = re.findall(r"[^\W_]+", plain) + [re.sub(r"\W", "", initials) for initials in _INITIALS.findall(plain)]
    return list(dict.fromkeys(american_spelling(word[:_MAX_LETTERS]) for word in words))[:_MAX_WORDS]


def other_forms(text: str) -> list[str]:
    """Return the other words that find a text: its own spellings, and "Assommoir" for "L'Assommoir"."""
    plain = without_accents(text)
    words = re.findall(r"[^\W_]+", plain.translate(_PLAIN))
    elided = [word.translate(_PLAIN) for word in re.findall(r"\w['’]([^\W_]{3,})", plain)]
    forms = [word for word in words if american_spelling(word) != word] + elided + list(map(american_spelling, elided))
    return list(dict.fromkeys(form[:_MAX_LETTERS] for form in forms))[:_MAX_WORDS]


def content_words(words: list[str]) -> list[str]:
    """Leave out words such as "the" and "by", unless there are no others."""
    return [word for word in words if word not in _LITTLE_WORDS] or words


def query_words(query: str) -> list[str]:
    """Return the words that a book must have."""
    return content_words(search_words(query.replace(".", " ")))[:12]
