"""Hide fields of training records at random.

Classed books nearly always have subjects, and unclassed ones often not.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from olclassify.arrays import Array
from olclassify.book import Book, Example
from olclassify.features.metadata import hash_of

FIELDS = [name for name in Book.__struct_fields__ if name != "text"]


def mask_of(fields: Iterable[str]) -> int:
    """Return a number with a bit set for each of these fields."""
    return sum(1 << FIELDS.index(name) for name in fields)


SUBJECTS, CLASSES, DEWEY, TITLE = (mask_of([name]) for name in ("subjects", "classes", "dewey", "title"))
EVERYTHING = mask_of(FIELDS)
BARE_TITLE = EVERYTHING & ~mask_of(["title", "other_titles", "description"])


def draw_masks(examples: Sequence[Example]) -> Array:
    """Return the fields to hide of each book. A book's mask is the same on every night, so that models compare."""
    return np.array([_draw(example) for example in examples], np.uint16)


def _draw(example: Example) -> int:
    rest, percent = divmod(hash_of(f"mask {example.id}"), 100)
    classes = CLASSES * (rest % 2)
    if percent < 4 and example.dewey and not example.text_key:
        return EVERYTHING & ~DEWEY
    if 4 <= percent < 5 and example.subjects and not example.text_key:
        return EVERYTHING & ~SUBJECTS
    if 5 <= percent < 11 and example.title:
        return BARE_TITLE
    if 11 <= percent < 46 and example.title:
        return SUBJECTS | classes
    return DEWEY | classes if 46 <= percent < 52 and example.title else classes


def is_hidden(needs: Iterable[str], masks: Array) -> Array:
    """Tell for each mask whether it hides all that a view reads."""
    fields = [name for name in needs if name != "encoder"]
    return np.zeros(len(masks), bool) if "text" in fields else masks & mask_of(fields) == mask_of(fields)
