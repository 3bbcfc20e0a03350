"""From a clean text to its stems and their sequence, without the stop words."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from queue import Empty, LifoQueue

import numpy as np
import pandas as pd

from olclassify.analysis.document import Document, in_phrase
from olclassify.analysis.identifying import language_of
from olclassify.analysis.languages import ENGLISH, LANGUAGES, NO_LANGUAGE
from olclassify.analysis.lexicon import MARKER, NO_WORD, Lexicon
from olclassify.analysis.style import style_of
from olclassify.analysis.tokens import Tokens, tokenise
from olclassify.arrays import Array

MAX_CHARACTERS = 12_000_000  # ten times a long novel; the rest of a text is not read
_MAX_REMEMBERED = 1_000_000

# By language. Each thread borrows one, so that none waits for another.
_idle_lexicons: defaultdict[str, LifoQueue[Lexicon]] = defaultdict(LifoQueue)


def analyse(text: str, language: str = ENGLISH) -> Document:
    """Return a clean text's stems and their sequence."""
    with _lexicon(language if language in LANGUAGES else NO_LANGUAGE) as lexicon:
        return replace(_analyse(tokenise(text[:MAX_CHARACTERS]), lexicon), language=language)


def analyse_book(text: str) -> Document:
    """Return the same in the language that the text is found to be in, and with its style."""
    return replace(analyse(text, language_of(text)), style=style_of(text))


@contextmanager
def _lexicon(language: str) -> Iterator[Lexicon]:
    try:
        lexicon = _idle_lexicons[language].get_nowait()
    except Empty:
        lexicon = Lexicon(language)
    yield lexicon
    if len(lexicon) <= (_MAX_REMEMBERED if language == ENGLISH else _MAX_REMEMBERED // 5):
        _idle_lexicons[language].put(lexicon)


def _words(tokens: Tokens, lexicon: Lexicon) -> tuple[Array, Array]:
    """Number the distinct tokens in order of first use. Return each token's number, and each number's word."""
    word_at, distinct = pd.factorize(tokens.keys)
    somewhere = np.empty(len(distinct), np.intp)
    somewhere[word_at] = np.arange(len(word_at))
    return word_at, lexicon.words(tokens, somewhere)


def _content(tokens: Tokens, word_at: Array, words: Array) -> tuple[Array, Array]:
    """Return the places of the content words, and whether each is joined to the one before."""
    places = np.flatnonzero((words > MARKER)[word_at])
    return places, (np.diff(places, prepend=-2) == 1) & tokens.after_space[places]


def _analyse(tokens: Tokens, lexicon: Lexicon) -> Document:
    word_at, words = _words(tokens, lexicon)
    counts = np.bincount(word_at)

    content = np.flatnonzero(words > MARKER)
    stem_of, stems = pd.factorize(lexicon.stems_of(words[content]))
    by_use = _commonest_first(np.bincount(stem_of, counts[content]))
    line_of_stem = np.empty(len(stems), np.uint32)
    line_of_word = np.zeros(len(words), np.uint32)
    line_of_stem[by_use] = np.arange(len(stems))
    line_of_word[content] = line_of_stem[stem_of]

    places, joined = _content(tokens, word_at, words)
    spelled = in_phrase(joined)
    # Each stem keeps its commonest word, and any other that is part of a phrase.
    listed = content[_commonest_first(counts[content])]
    listed = listed[np.argsort(line_of_word[listed], kind="stable")]
    is_first = np.diff(line_of_word[listed].astype(np.intp), prepend=-1) > 0
    kept = is_first | (np.bincount(word_at[places[spelled]], minlength=len(words)) > 0)[listed]
    listed = listed[kept]
    is_first = is_first[kept]
    form_of_word = np.zeros(len(words), np.intp)
    form_of_word[listed] = np.arange(len(listed)) - np.flatnonzero(is_first)[line_of_word[listed]]
    return Document(
        stems=lexicon.stems.pick(stems[by_use]),
        endings=lexicon.endings.pick(words[listed], ~is_first),
        sequence=line_of_word[word_at[places]],
        joined=joined,
        forms=(form_of_word[word_at[places]] * spelled).astype(np.uint8),
        tokens=int(counts[words != NO_WORD].sum()),
        markers=int(counts[words == MARKER].sum()),
    )


def _commonest_first(counts: np.ndarray) -> np.ndarray:
    """Return places in order of count.

    Equals keep their order. NumPy sorts 16-bit numbers by radix, which is several times as fast.
    """
    return np.argsort(~np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")
