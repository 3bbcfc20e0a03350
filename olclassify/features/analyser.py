"""Drop stop words and stem. Each distinct word is looked at once; the rest is array work."""

import re
import unicodedata
from functools import cache
from os.path import commonprefix

import numpy as np
import pandas as pd
from nltk.stem.snowball import EnglishStemmer
from numpy.typing import NDArray

from olclassify.features.document import Document
from olclassify.features.stop_words import ENGLISH_MARKERS, STOP_WORDS
from olclassify.features.tokens import Tokens, tokenise

MAX_WORD = 30  # characters; OCR yields far longer tokens
MAX_CHARACTERS = 12_000_000  # ten times a long novel; the rest of a text is not read
_MAX_REMEMBERED = 1_000_000

_NO_WORD, _STOP_WORD, _MARKER = range(3)  # content words are numbered from here on
_YEAR = re.compile(r"1\d{3}|20\d\d", re.ASCII)
_stem = EnglishStemmer().stem


def _normalise(token: str) -> str:
    """The word in a token: in lower case, its accents composed, with no possessive."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).lower()
        letters = "".join(c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in token)
        token = max(letters.split(), key=len, default="")
    return token.strip("'").removesuffix("'s")


class _Lexicon:
    """Numbers each token on first sight, and remembers its stem."""

    def __init__(self) -> None:
        self.by_key: dict[int, int] = {}
        self.stems = [b""] * (_MARKER + 1)  # by word number, as are the endings
        self.endings = [b""] * (_MARKER + 1)

    def numbers(self, tokens: Tokens, places: NDArray[np.intp]) -> NDArray[np.intp]:
        keys = tokens.keys[places].tolist()
        numbers = list(map(self.by_key.get, keys))
        for n in [n for n, number in enumerate(numbers) if number is None]:
            token = tokens.data[tokens.starts[places[n]] : tokens.ends[places[n]]]
            numbers[n] = self.by_key[keys[n]] = self._add(token)
        return np.array(numbers, np.intp)

    def _add(self, token: bytes) -> int:
        word = _normalise(token.decode()) if len(token) <= 3 * MAX_WORD else ""
        if word in ENGLISH_MARKERS:
            return _MARKER
        if word.endswith("n't") or word.partition("'")[0] in STOP_WORDS or word[:2] == "i'":
            return _STOP_WORD
        if not 1 < len(word) <= MAX_WORD:
            return _STOP_WORD if word.isalpha() else _NO_WORD
        if not word.isalpha() and any(map(str.isdigit, word)) and not _YEAR.fullmatch(word):
            return _NO_WORD
        stem = _stem(word)
        shared = len(stem) if word.startswith(stem) else len(commonprefix([stem, word]))
        self.stems.append(stem.encode())
        self.endings.append(("<" * (len(stem) - shared) + word[shared:]).encode())
        return len(self.stems) - 1


_lexicon = cache(_Lexicon)


def analyse(text: str) -> Document:
    """A text as its own stems and their sequence. Not safe to call from two threads at once."""
    if len(_lexicon().by_key) > _MAX_REMEMBERED:
        _lexicon.cache_clear()
    lexicon = _lexicon()
    tokens = tokenise(text[:MAX_CHARACTERS])
    word_at, distinct = pd.factorize(tokens.keys)  # numbered in order of first use
    somewhere = np.empty(len(distinct), np.intp)
    somewhere[word_at] = np.arange(len(word_at))
    numbers, counts = lexicon.numbers(tokens, somewhere), np.bincount(word_at)

    content = np.flatnonzero(numbers > _MARKER)
    by_use = content[np.argsort(-counts[content], kind="stable")]
    stems = np.array(list(map(lexicon.stems.__getitem__, numbers[by_use].tolist())), object)
    stem_of, distinct_stems = pd.factorize(stems)
    commonest_word = np.empty(len(distinct_stems), np.intp)
    commonest_word[stem_of[::-1]] = numbers[by_use[::-1]]
    stem_of_word = np.zeros(len(distinct), np.uint32)
    stem_of_word[by_use] = stem_of

    places = np.flatnonzero((numbers > _MARKER)[word_at])
    return Document(
        stems=b"\n".join(distinct_stems.tolist()),
        endings=b"\n".join(map(lexicon.endings.__getitem__, commonest_word.tolist())),
        sequence=stem_of_word[word_at[places]],
        joined=(np.diff(places, prepend=-2) == 1) & tokens.after_space[places],
        tokens=int(counts[numbers != _NO_WORD].sum()),
        markers=int(counts[numbers == _MARKER].sum()),
    )
