"""An English dictionary, and the mending of the long s that needs it."""

import re
from functools import cache, lru_cache
from itertools import product

# Common words as OCR reads them in print that has the long s. None of them is a word itself.
_MISREAD = re.compile(
    r"\b(?:f(?:hould|hall|uch|ome|ince|he|aid|till|tand|mall|pring|everal|ubject|pecies|oon)|thefe|thofe|alfo|muft|moft"
    r"|firft|becaufe|againft|prefent|himfelf|reafon|houfe)\b"
)
_SIGNS = re.compile(r"f(?:(?<= f)[thp]|(?<=[noru]f)t )")  # as in "fhall" and "moft"
_SPELLED = re.compile(r"\b(?:should|shall|such|some|since|she|said|these|those|also|must|most|first|because)\b")
_WITH_F = re.compile(r"\b[A-Za-z]*f[a-z]+")  # the long s is never a capital, and never ends a word
_NEVER_F = re.compile(r"\bf(?=[chkmnpqtw])|(?<=[^aeiourlf])f(?=[cpt])")
_SAMPLE = 60_000  # characters
_LIKELIER = 8  # "fame" becomes "same", but "fail" does not become "sail"


@cache
def frequencies() -> dict[str, int]:
    """Return how often each English word is used."""
    from spellchecker import SpellChecker

    return SpellChecker().word_frequency.dictionary


def mend_long_s(text: str) -> str:
    """Turn "fpore" into "spore", if the text shows that habit."""
    sample = text[max(len(text) - _SAMPLE, 0) // 2 :][:_SAMPLE]
    if len(_SIGNS.findall(sample)) < 2:  # the other patterns are slow
        return text
    misread = _MISREAD.findall(sample)
    if len(set(misread)) < 2 or len(misread) < len(_SPELLED.findall(sample)) / 4:
        return text
    return _WITH_F.sub(lambda found: _mended(found[0]), text)


@lru_cache(maxsize=100_000)
def _mended(word: str) -> str:
    first, *rest = word[:-1].split("f")
    if len(rest) > 5:
        return word
    readings = (
        first + "".join(map(str.__add__, letters, rest)) + word[-1] for letters in product("fs", repeat=len(rest))
    )
    uses = frequencies()
    best = max(readings, key=lambda reading: uses.get(reading.lower(), 0) * (_LIKELIER if reading == word else 1))
    return best if best.lower() in uses else _NEVER_F.sub("s", word)
