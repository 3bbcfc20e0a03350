"""Whether a text is one that a model of English books can say anything about."""

import numpy as np

from olclassify.features.document import Document
from olclassify.features.vocabulary import Vocabulary

_MIN_STEMS = 3
_MIN_MARKERS = 0.04  # of all words; English prose has about a fifth
_MIN_FAMILIAR = 0.6  # of the distinct stems, for a list or an index, which has no such words
_FAMILIAR_BOOKS = 0.01


def objection(document: Document, stems: Vocabulary) -> str | None:
    """Why a text gets no class; None if it can have one."""
    if not document.tokens:
        return "the text is empty"
    columns, _ = stems.find(document.stem_keys)
    if len(document.stem_keys) < _MIN_STEMS:
        return "the text is too short"
    familiar = np.count_nonzero(stems.books[columns] >= _FAMILIAR_BOOKS * stems.total) / len(document.stem_keys)
    if document.markers < _MIN_MARKERS * document.tokens and familiar < _MIN_FAMILIAR:
        return "the text is noise, or not in English"
    return "the text has too few words that the model knows" if len(columns) < _MIN_STEMS else None
