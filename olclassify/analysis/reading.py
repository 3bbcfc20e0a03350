"""The one way in which a full text becomes a Document."""

from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING

from olclassify.analysis import cleaning

if TYPE_CHECKING:
    from olclassify.analysis.document import Document


@cache
def analyser_version() -> str:
    """Return the version that is stored with every count. Raise its first number with any change of ours."""
    return f"3/clean-{cleaning.VERSION}/nltk-{version('nltk').split('.')[0]}-snowball"


def read_text(text: str) -> "Document":
    """Clean a text, and analyse it."""
    from olclassify.analysis.analyser import MAX_CHARACTERS, analyse_book  # NLTK takes a second to import

    return analyse_book(cleaning.clean(text[:MAX_CHARACTERS]))
