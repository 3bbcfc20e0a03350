"""From a clean text to its stems and their sequence, without the stop words."""

from functools import cache

import numpy as np
import pandas as pd

from olclassify.features.document import Document
from olclassify.features.lexicon import MARKER, NO_WORD, Lexicon
from olclassify.features.tokens import tokenise

MAX_CHARACTERS = 12_000_000  # ten times a long novel; the rest of a text is not read
_MAX_REMEMBERED = 1_000_000

_lexicon = cache(Lexicon)


def analyse(text: str) -> Document:
    """Not safe to call from two threads at once."""
    if len(_lexicon()) > _MAX_REMEMBERED:
        _lexicon.cache_clear()
    lexicon = _lexicon()
    tokens = tokenise(text[:MAX_CHARACTERS])
    word_at, distinct = pd.factorize(tokens.keys)  # numbered in order of first use
    somewhere = np.empty(len(distinct), np.intp)
    somewhere[word_at] = np.arange(len(word_at))
    words, counts = lexicon.words(tokens, somewhere), np.bincount(word_at)

    content = np.flatnonzero(words > MARKER)
    stem_of, stems = pd.factorize(lexicon.stems_of(words[content]))
    by_use = _commonest_first(np.bincount(stem_of, counts[content]))
    line_of_stem, line_of_word = np.empty(len(stems), np.uint32), np.zeros(len(words), np.uint32)
    line_of_stem[by_use] = np.arange(len(stems))
    line_of_word[content] = line_of_stem[stem_of]
    rarest_first = content[_commonest_first(counts[content])[::-1]]
    commonest_word = np.empty(len(stems), np.intp)
    commonest_word[line_of_word[rarest_first]] = words[rarest_first]

    places = np.flatnonzero((words > MARKER)[word_at])
    return Document(
        stems=lexicon.stems.pick(stems[by_use]),
        endings=lexicon.endings.pick(commonest_word),
        sequence=line_of_word[word_at[places]],
        joined=(np.diff(places, prepend=-2) == 1) & tokens.after_space[places],
        tokens=int(counts[words != NO_WORD].sum()),
        markers=int(counts[words == MARKER].sum()),
    )


def _commonest_first(counts: np.ndarray) -> np.ndarray:
    """Equals keep their order. NumPy sorts 16-bit numbers by radix, which is several times as fast."""
    return np.argsort(~np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")
