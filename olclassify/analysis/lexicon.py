"""Every word that this process has met, with its stem. A word is looked at once; after that it is array work."""

import re
import unicodedata
from array import array
from collections.abc import Callable
from functools import cache
from os.path import commonprefix

import numpy as np
from nltk.stem.snowball import EnglishStemmer, SnowballStemmer

from olclassify.analysis.languages import ENGLISH, STEMMED
from olclassify.analysis.stop_words import ENGLISH_MARKERS, STOP_WORDS, stop_words_of
from olclassify.analysis.tokens import Tokens
from olclassify.arrays import Array

MAX_WORD = 30  # characters; OCR yields far longer tokens
NO_WORD, STOP_WORD, MARKER = range(3)  # content words are numbered from here on

_YEAR = re.compile(r"1\d{3}|20\d\d", re.ASCII)
# Snowball has no rule for any other ending, and takes as long to find that out as to stem.
_STEMMED_ENDINGS = (*"seyil'", "ed", "ing", "er", "ator", "ion", "ism", "ic", "ant", "ent")
_SLOT_BITS = 19
_snowball = EnglishStemmer().stem


def stem(word: str) -> str:
    return _snowball(word) if word.endswith(_STEMMED_ENDINGS) else word


@cache
def stemmer_of(language: str) -> Callable[[str], str]:
    if language == ENGLISH:
        return stem
    return SnowballStemmer(STEMMED[language].name.lower()).stem if language in STEMMED else str


def _normalise(token: str) -> str:
    """Return the word in a token: in lower case, its accents composed, with no quotation marks."""
    if not token.isascii():
        token = unicodedata.normalize("NFKC", token).lower()
        letters = "".join(c if c == "'" or unicodedata.category(c)[0] in "LMN" else " " for c in token)
        token = max(letters.split(), key=len, default="")
    return token.strip("'")


class PackedWords:
    """Numbered lines in one buffer, so that thousands are picked out with no Python object for any."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._starts = array("q", [0])

    def append(self, line: str) -> None:
        self._data += f"{line}\n".encode()
        self._starts.append(len(self._data))

    def pick(self, numbers: Array, joined: Array | None = None) -> bytes:
        """Return some lines. One that is `joined` follows the last after a slash, on the same line."""
        starts = np.frombuffer(self._starts, np.int64)
        ends = starts[numbers + 1]
        lengths = ends - starts[numbers]
        places = np.repeat(ends - np.cumsum(lengths), lengths) + np.arange(lengths.sum())
        picked = np.frombuffer(self._data, np.uint8).take(places[:-1])
        if joined is not None:
            picked[np.cumsum(lengths)[:-1][joined[1:]] - 1] = ord("/")
        return picked.tobytes()


class Lexicon:
    def __init__(self, language: str = ENGLISH) -> None:
        self._language = language
        self.stems, self.endings = PackedWords(), PackedWords()  # by stem number, and by word number
        self._stem_of_word = array("q")
        self._stem_numbers: dict[str, int] = {}
        self._word_numbers: dict[int, int] = {}  # by a token's key
        self._recent = np.zeros((1 << _SLOT_BITS, 2), np.uint64)  # key and word number: a cache of that dictionary
        for _ in range(MARKER + 1):
            self._number("", "")

    def __len__(self) -> int:
        return len(self._word_numbers)

    def stems_of(self, words: Array) -> Array:
        return np.frombuffer(self._stem_of_word, np.int64)[words]

    def words(self, tokens: Tokens, places: Array) -> Array:
        """Return the word number of the token at each place."""
        keys = tokens.keys[places]
        slots = (keys * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - _SLOT_BITS)).astype(np.intp)
        found = self._recent.take(slots, axis=0)
        missed = np.flatnonzero(found[:, 0] != keys)
        numbers = []
        spans = tokens.starts[places[missed]].tolist(), tokens.ends[places[missed]].tolist()
        for key, start, end in zip(keys[missed].tolist(), *spans, strict=True):
            if (number := self._word_numbers.get(key)) is None:
                number = self._word_numbers[key] = self._add(tokens.data[start:end])
            numbers.append(number)
        found[missed, 0], found[missed, 1] = keys[missed], numbers
        self._recent[slots[missed]] = found[missed]
        return found[:, 1].astype(np.intp)

    def _add(self, token: bytes) -> int:
        written = _normalise(token.decode()) if len(token) <= 3 * MAX_WORD else ""
        if self._language == ENGLISH:
            word = written.removesuffix("'s")
            if word in ENGLISH_MARKERS:
                return MARKER
            if word.endswith("n't") or word.partition("'")[0] in STOP_WORDS or word[:2] == "i'":
                return STOP_WORD
        else:
            word = written = max(reversed(written.split("'")), key=len)  # l'homme, dell'arte
            if len(word) > 1 and word in stop_words_of(self._language):
                return MARKER
        if not 1 < len(word) <= MAX_WORD:
            return STOP_WORD if word.isalpha() else NO_WORD
        if not word.isalpha() and any(map(str.isdigit, word)) and not _YEAR.fullmatch(word):
            return NO_WORD
        return self._number(written, stemmer_of(self._language)(word) or word)

    def _number(self, word: str, root: str) -> int:
        if root not in self._stem_numbers:
            self._stem_numbers[root] = len(self._stem_numbers)
            self.stems.append(root)
        self._stem_of_word.append(self._stem_numbers[root])
        shared = len(root) if word.startswith(root) else len(commonprefix([root, word]))
        self.endings.append("<" * (len(root) - shared) + word[shared:])
        return len(self._stem_of_word) - 1
