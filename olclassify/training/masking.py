"""Hide fields of training books at random. Classed books nearly always have subjects, and unclassed ones often not."""

import numpy as np
from msgspec import structs

from olclassify.book import Book, Example
from olclassify.features.fields import SOURCES, Source
from olclassify.features.identity import key_of
from olclassify.kernels import Flags, Ints
from olclassify.model.spec import BOOK, RECORD


def bits_of(*sources: Source) -> int:
    """Return a number with a bit set for each of these sources."""
    return sum(1 << SOURCES.index(source) for source in sources)


EVERYTHING = bits_of(*SOURCES)
SUBJECTS, CLASSES = bits_of("subjects", "first_subject"), bits_of("classes")


def draw_masks(random: np.random.Generator, has_headings: Flags, has_text: Flags) -> Ints:
    """Return the sources to hide of each book in one pass. One that shows its classes teaches only its headings."""

    def sometimes(share: float, among: Flags | bool = True) -> Flags:
        return (random.random(len(has_text)) < share) & among

    masks = np.full(len(has_text), CLASSES, np.int32)
    masks[sometimes(0.55)] |= SUBJECTS
    masks[sometimes(0.25)] |= bits_of("dewey")
    masks[sometimes(0.15)] |= bits_of("authors")
    masks[sometimes(0.1, has_text)] |= bits_of("keywords")
    masks[sometimes(0.04)] = EVERYTHING - bits_of("title")
    masks[sometimes(0.3, has_text)] = EVERYTHING - bits_of("keywords")
    masks[sometimes(0.25, has_headings & (masks & SUBJECTS > 0))] -= CLASSES
    return masks


def case_of(example: Example, basis: str) -> Book:
    """Return a held-out book as a new one might come. It is the same on every night, so that models compare."""
    rest, percent = divmod(key_of(f"mask {example.id}"), 100)
    book = Book(**{name: getattr(example, name) for name in Book.__struct_fields__})
    if basis not in (BOOK, RECORD):
        return Book(keywords=book.keywords)
    if basis == RECORD:
        book.keywords = []
        if percent < 3 and book.dewey:
            return Book(dewey=book.dewey)
        if percent == 3 and book.subjects:
            return Book(subjects=book.subjects)
        if 4 <= percent < 9 and book.title:
            return Book(book.title)
    if rest % 3:  # a third are classed, and want only subjects
        book.classes = []
    hides_subjects = percent < (90 if basis == BOOK else 46) and book.title
    hides_dewey = 46 <= percent < 52 and book.title
    return structs.replace(
        book, subjects=[] if hides_subjects else book.subjects, dewey=[] if hides_dewey else book.dewey
    )
