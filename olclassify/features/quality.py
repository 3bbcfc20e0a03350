"""Whether a text is one that a model of English books can say anything about."""

from functools import cache

import numpy as np

from olclassify.features.arrays import Array
from olclassify.features.document import Document
from olclassify.features.stop_words import FOREIGN_MARKERS
from olclassify.features.vocabulary import Vocabulary

_MIN_STEMS = 3
_MIN_MARKERS = 0.04  # of all words; English prose has about a fifth
# A roster or an index has no such words either, so a text without them is judged by these:
_MAX_FOREIGN = 0.04
_MIN_FAMILIAR = 0.4  # of its distinct stems are in a hundredth of all books


@cache
def _foreign_keys() -> Array:
    from olclassify.features.analyser import analyse

    return analyse(FOREIGN_MARKERS).stem_keys


def objection(document: Document, stems: Vocabulary) -> str | None:
    """Why a text gets no class; None if it can have one."""
    if not document.tokens:
        return "the text is empty"
    if len(document.stem_keys) < _MIN_STEMS:
        return "the text is too short"
    columns, _ = stems.find(document.stem_keys)
    if document.markers < _MIN_MARKERS * document.tokens:
        if np.isin(document.stem_keys, _foreign_keys())[document.sequence].sum() > _MAX_FOREIGN * document.tokens:
            return "the text is not in English"
        if np.count_nonzero(stems.books[columns] >= stems.total / 100) < _MIN_FAMILIAR * len(document.stem_keys):
            return "the text is noise, or not in English"
    return "the text has too few words that the model knows" if len(columns) < _MIN_STEMS else None
