"""Tell which language a text is in."""

from py3langid.langid import MODEL_FILE, LanguageIdentifier

from olclassify.analysis.languages import CODES, ENGLISH
from olclassify.analysis.style import sample_of

_LEAST_SURE = 0.8  # a few words, or a list of names, may be in any language, and are read as English
_IDENTIFIER = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def language_of(text: str) -> str:
    """Return a text's MARC code, or the identifier's own for a rarer language."""
    sample = " ".join(" ".join(sample_of(text, 6, 200)).split())
    found, probability = _IDENTIFIER.classify(sample.encode(errors="replace").decode().lower())
    return CODES.get(found, found) if probability >= _LEAST_SURE else ENGLISH
