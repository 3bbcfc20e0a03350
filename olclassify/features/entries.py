"""Views of a whole catalogue entry. With no text to go by, its authors, date and language are worth reading too."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import sparse

from olclassify.arrays import Array, Matrix, l2_normalize
from olclassify.features.views import LETTERS, MEANING, NAMES, TERMS, TITLE, Entry

CREDITS = "credits"  # names, date and language
WORDING = "wording"  # those, beside the title's and the description's terms and letters
ENTRY = "entry"  # the encoder's vector with more weight on the title, beside date and language

MADE_OF = {CREDITS: (NAMES,), WORDING: (TERMS, LETTERS, NAMES), ENTRY: (MEANING, TITLE)}

_PERIODS = (1, 1800, 1850, *range(1900, 2030, 10))  # before the first come the undated
_LANGUAGES = "eng ger fre spa ita rus chi jpn por ara pol dut swe lat heb kor cze hun tur".split()


def compose(view: str, entries: Sequence[Entry], seen: Callable[[str], Matrix]) -> Matrix:
    """`seen` gives the views that this one is made of. The weights were chosen on held-out records."""
    facts = _facts(entries)
    if view == ENTRY:
        meaning = seen(MEANING).copy()
        meaning[[bool(entry.description) for entry in entries]] += seen(TITLE) / 2
        return l2_normalize(np.hstack([l2_normalize(meaning), facts / 4]))
    names, facts = seen(NAMES), sparse.csr_array(facts)
    if view == CREDITS:
        return sparse.hstack([names, 0.3 * facts], format="csr")
    return sparse.hstack([0.8 * seen(TERMS), 0.6 * seen(LETTERS), 0.4 * names, 0.2 * facts], format="csr")


def _facts(entries: Sequence[Entry]) -> Array:
    """A column for each period and each language, and for having authors and having a description."""
    periods = np.digitize([entry.year or 0 for entry in entries], _PERIODS)
    languages = np.array([entry.languages[:3] for entry in entries])[:, None] == _LANGUAGES
    has = [(bool(entry.names), bool(entry.description)) for entry in entries]
    columns = periods[:, None] == np.arange(len(_PERIODS) + 1), languages, ~languages.any(axis=1), has
    return np.column_stack(columns).astype(np.float32)
