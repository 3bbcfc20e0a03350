"""What a model reads of a batch of books. Training and serving both get it here."""

from collections.abc import Collection, Sequence
from itertools import pairwise

import numpy as np
from msgspec import structs
from scipy import sparse

from olclassify.analysis.document import Document
from olclassify.arrays import Sparse, l2_normalize, unit_rows
from olclassify.book import Book
from olclassify.features.encoder import Encoder
from olclassify.features.fields import Source, values_of
from olclassify.features.hashing import Field
from olclassify.features.texts import keywords_of
from olclassify.features.vocabulary import Vocabulary
from olclassify.kernels import FULL_WEIGHT, Bags, Floats
from olclassify.model.spec import FORM, PHRASES, STEMS, Design, Phrase

_INDEXED_TERMS = 300  # of a text
_MAX_ENCODED = 12  # values of one phrase


def without(fields: Sequence[Field], hidden: Collection[Source]) -> list[Field]:
    return [field for field in fields if field.source not in hidden]


def encode(books: Sequence[Book], design: Design, encoder: Encoder | None, together: bool = False) -> Floats:
    """Return by book a unit embedding of each of the design's phrases, or zeros where the book lacks it."""
    if not encoder:
        return np.empty((len(books), 0, 0), np.float32)
    embed = encoder.together if together else encoder.each
    encoded = np.zeros((len(books), len(design.phrases), encoder.dimensions), np.float32)
    for place, phrase in enumerate(design.phrases):
        by_book = [_values_in(book, phrase) for book in books]
        owners = np.repeat(np.arange(len(books)), list(map(len, by_book)))
        np.add.at(encoded[:, place], owners, embed([value for own in by_book for value in own], phrase.tokens))
    return l2_normalize(encoded)


def _values_in(book: Book, phrase: Phrase) -> list[str]:
    values = [value for source in phrase.sources for value in values_of(book, source) if value]
    return values[:_MAX_ENCODED] if phrase.one_by_one or not values else [" ".join(values)]


def hiding(encoded: Floats, design: Design, hidden: Collection[Source]) -> Floats:
    """Return books' embeddings, with zeros for the phrases of hidden sources."""
    is_shown = np.array([phrase.sources[0] not in hidden for phrase in design.phrases], np.float32)
    return encoded * is_shown[:, None]


def book_embeddings(encoded: Floats, design: Design) -> Floats:
    """Return one embedding for each book, from those of its phrases."""
    return l2_normalize(np.array([phrase.weight for phrase in design.phrases], np.float32) @ encoded)


def with_keywords(book: Book, text: Document, design: Design, stems: Vocabulary) -> Book:
    return structs.replace(book, keywords=keywords_of(text, stems, design.keywords))


def literary_odds(text: Document, design: Design) -> float:
    """Return the log odds that a text is fiction, drama or poetry, by its looks alone."""
    return float(np.clip(np.dot([*text.style, 1], design.style_weights), -4, 5)) if text.style else 0.0


def forms_of(texts: Sequence[Document], design: Design) -> Floats:
    """Return a row for each text: its literary odds, and how much more verse it has than any prose."""
    verse = [max(text.style.verse - design.least_verse, 0) if text.style else 0 for text in texts]
    return np.array([[literary_odds(text, design) for text in texts], verse], np.float32).T


def text_views(texts: Sequence[Document], design: Design, vocabularies: dict[str, Vocabulary]) -> dict[str, Sparse]:
    """Return the rows of some texts in each view."""
    views = {name: view.transform(texts, vocabularies[name]) for name, view in design.text_views.items()}
    return views | {FORM: sparse.csr_array(forms_of(texts, design))}


def ngram_rows(views: dict[str, Sparse]) -> Sparse:
    """Return texts by their stems and their longer n-grams."""
    return sparse.hstack([views[name] for name in (STEMS, PHRASES) if name in views], format="csr")


def text_bags(views: dict[str, Sparse]) -> Bags:
    """Return the heaviest n-grams of each text, for the index of texts."""
    every = ngram_rows(views)
    parts = ((every.indices[a:b], every.data[a:b]) for a, b in pairwise(every.indptr.tolist()))
    rows = unit_rows(parts, every.shape[1], _INDEXED_TERMS)
    weights = np.rint(rows.data * FULL_WEIGHT).astype(np.uint8)
    return Bags(rows.indptr.astype(np.int64), rows.indices.astype(np.int32), weights)


def as_rows(bags: Bags, width: int) -> Sparse:
    """Return bags as the sparse rows that the forests read."""
    parts = bags.weights / np.float32(FULL_WEIGHT), bags.features.copy(), bags.starts.astype(np.int32)
    rows = sparse.csr_array(parts, shape=(len(bags.starts) - 1, width))
    rows.sum_duplicates()
    return rows
