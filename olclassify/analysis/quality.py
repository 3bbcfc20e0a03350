"""Whether a text is one that any model can say anything about."""

from olclassify.analysis.document import Document
from olclassify.analysis.english import frequencies
from olclassify.analysis.languages import ENGLISH, NO_LANGUAGE
from olclassify.analysis.stop_words import stop_words_of

MIN_STEMS = 3
_MIN_MARKERS = 0.04  # of all words; prose has a fifth or more
_MIN_FAMILIAR = 0.4  # of the words of a roster or an index, which has no markers, are in the English dictionary
_SAMPLED_WORDS = 1_000


def flaw_of(document: Document) -> str | None:
    """Return why a text is no use to any model, or None."""
    if not document.tokens:
        return "the text is empty"
    if len(document.stem_keys) < MIN_STEMS:
        return "the text is too short"
    return "the text is noise" if _is_noise(document) else None


def _is_noise(document: Document) -> bool:
    if document.language == NO_LANGUAGE:
        return True
    if document.markers >= _MIN_MARKERS * document.tokens:
        return False
    if document.language != ENGLISH:
        return bool(stop_words_of(document.language))
    places = range(0, len(document.sequence), len(document.sequence) // _SAMPLED_WORDS + 1)
    words = [document.phrase(place, 1) for place in places]
    return sum(len(word) > 3 and word in frequencies() for word in words) < _MIN_FAMILIAR * len(words)
