"""Whether a text is one that a model of English books can say anything about."""

from functools import cache

import numpy as np

from olclassify.analysis.document import Document
from olclassify.analysis.english import frequencies
from olclassify.analysis.stop_words import FOREIGN_MARKERS
from olclassify.arrays import Array

MIN_STEMS = 3
_MIN_MARKERS = 0.04  # of all words; English prose has about a fifth
# A roster or an index has no such words either, so a text without them is judged by these:
_MAX_FOREIGN = 0.04
_MIN_FAMILIAR = 0.4  # of its words are in the dictionary, and longer than noise usually is
_SAMPLED_WORDS = 1_000


@cache
def _foreign_keys() -> Array:
    from olclassify.analysis.analyser import analyse

    return analyse(FOREIGN_MARKERS).stem_keys


def flaw_of(document: Document) -> str | None:
    """Return why a text is no use to any model, or None."""
    if not document.tokens:
        return "the text is empty"
    if len(document.stem_keys) < MIN_STEMS:
        return "the text is too short"
    if document.markers < _MIN_MARKERS * document.tokens:
        if np.isin(document.stem_keys, _foreign_keys())[document.sequence].sum() > _MAX_FOREIGN * document.tokens:
            return "the text is not in English"
        places = range(0, len(document.sequence), len(document.sequence) // _SAMPLED_WORDS + 1)
        words = [document.phrase(place, 1) for place in places]
        if sum(len(word) > 3 and word in frequencies() for word in words) < _MIN_FAMILIAR * len(words):
            return "the text is noise, or not in English"
    return None
