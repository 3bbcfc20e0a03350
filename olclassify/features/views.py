"""The ways in which a model sees a book. Each view is a matrix with a row for each book."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from olclassify.analysis.document import Document
from olclassify.arrays import Array, Matrix, from_rows, load_arrays, save_arrays, top_k
from olclassify.features.vocabulary import Vocabulary, unit_row

# Of the text:
STEMS = "stems"
PHRASES = "phrases"  # bigrams and up
NGRAMS = "ngrams"  # the two side by side
OPENING = "opening"  # the title page and contents, mostly
COMMON = "common"  # how often it uses the commonest stems: its style, which tf-idf plays down
TOPICS = "topics"  # its most telling n-grams, as if they were a title
KEYWORDS = "keywords"  # the encoder's vector for its most telling words
# Of the record:
TERMS = "terms"
LETTERS = "letters"  # runs of four, which find their way into compounds and other languages
NAMES = "names"  # the same of its authors' names
MEANING = "meaning"  # the encoder's vector
TITLE = "title"  # the same for the title alone, with a row only for each book that has a description
# Of both:
GIST = "gist"  # the encoder's vector for the title and the keywords

ENCODED = (KEYWORDS, MEANING, TITLE, GIST)

MAX_STEMS, MAX_PHRASES, MAX_TERMS = 100_000, 150_000, 80_000
_PER_BOOK = 1_200  # a book's heaviest features; the rest cost time and add nothing
_COMMON_STEMS = 4_000
_OPENING_WORDS = 400
_TOPICS = 100
_KEYWORDS = 40
_DESCRIPTION = 800  # characters


class Entry(Protocol):
    """What the catalogue says of a book."""

    title: str
    description: str
    names: str
    year: int | None
    languages: str


class WeightedTerm(NamedTuple):
    weight: float
    key: int
    occurrences: int
    place: int
    order: int


def ngrams_of(document: Document, orders: Iterable[int]) -> tuple[Array, Array]:
    """Keys and counts."""
    found = [document.ngrams(order) for order in orders] or [document.ngrams(1, 0)]
    return np.concatenate([ngrams.keys for ngrams in found]), np.concatenate([ngrams.counts for ngrams in found])


def read_record(title: str, description: str = "") -> Document:
    from olclassify.analysis.analyser import analyse

    return analyse(f"{title}. {title}. {title}. {description[:_DESCRIPTION]}" if description else title)


def record_sentence(title: str, description: str) -> str:
    return f"{title}. {description[:_DESCRIPTION]}" if description else title


def title_sentences(entries: Iterable[Entry]) -> list[str]:
    return [entry.title for entry in entries if entry.description]


def gist_sentence(title: str, keywords: str) -> str:
    return f"{title[:200]}. {keywords}"


def save_vocabularies(path: Path, **vocabularies: Vocabulary) -> None:
    save_arrays(path, {f"{n}.{part}": array for n, v in vocabularies.items() for part, array in asdict(v).items()})


def load_vocabularies(path: Path) -> dict[str, Vocabulary]:
    arrays = load_arrays(path)
    names = {name.partition(".")[0] for name in arrays}
    return {n: Vocabulary(arrays[f"{n}.keys"], arrays[f"{n}.books"], arrays[f"{n}.total"]) for n in names}


def _letters(text: str) -> tuple[Array, Array]:
    words = re.findall(r"\w+", text.casefold())
    data = f" {'  '.join(words)} ".encode(errors="replace").ljust(4)
    return np.unique(np.ndarray(len(data) - 3, "<u4", data, strides=(1,)).astype(np.uint64), return_counts=True)


# Keys and counts.
OF_RECORDS: dict[str, Callable[[Entry], tuple[Array, Array]]] = {
    TERMS: lambda entry: ngrams_of(read_record(entry.title, entry.description), (1, 2)),
    LETTERS: lambda entry: _letters(f"{entry.title} {entry.description[:150]}"),
    NAMES: lambda entry: _letters(entry.names),
}


def terms_matrix(records: Iterable[tuple[Array, Array]], vocabulary: Vocabulary) -> Matrix:
    matrix = from_rows([vocabulary.row(keys, counts, _PER_BOOK) for keys, counts in records], len(vocabulary))
    matrix.sort_indices()
    return matrix


@dataclass(frozen=True)
class Views:
    order: int
    stems: Vocabulary
    phrases: Vocabulary
    terms: Vocabulary
    letters: Vocabulary
    names: Vocabulary

    def of_texts(self, documents: Iterable[Document]) -> tuple[dict[str, Matrix], list[str]]:
        """The sparse views of texts, and each one's keywords."""
        rows: dict[str, list[tuple[Array, Array]]] = {view: [] for view in (STEMS, PHRASES, OPENING, COMMON, TOPICS)}
        keywords = []
        for document in documents:
            stems, opening = document.ngrams(1), document.ngrams(1, _OPENING_WORDS)
            phrases = ngrams_of(document, range(2, self.order + 1))
            rows[STEMS].append(self.stems.row(stems.keys, stems.counts, _PER_BOOK))
            rows[PHRASES].append(self.phrases.row(*phrases, _PER_BOOK))
            rows[OPENING].append(self.stems.row(opening.keys, opening.counts, _PER_BOOK))
            columns, known = self._common.find(stems.keys)
            rows[COMMON].append(unit_row(columns, np.sqrt(stems.counts[known]), _COMMON_STEMS))
            columns, known = self.terms.find(np.concatenate([stems.keys, phrases[0]]))
            counts = np.concatenate([stems.counts, phrases[1]])[known]
            rows[TOPICS].append(unit_row(columns, np.sqrt(counts) * self._terms_idf_in_texts[columns], _TOPICS))
            columns, known = self.stems.find(stems.keys)
            best = top_k(stems.counts[known] * self.stems.idf[columns], _KEYWORDS)
            keywords.append(" ".join(document.phrase(place, 1) for place in stems.places[known[best]]))
        return {view: from_rows(rows[view], len(self.vocabulary(view))) for view in rows}, keywords

    @cached_property
    def _common(self) -> Vocabulary:
        return self.stems.commonest(_COMMON_STEMS)

    @cached_property
    def _terms_idf_in_texts(self) -> Array:
        idf = np.full(len(self.terms), 3, np.float32)  # for a term that few texts have
        for vocabulary in (self.stems, self.phrases):
            columns, known = vocabulary.find(self.terms.keys)
            idf[known] = vocabulary.idf[columns]
        return idf

    def vocabulary(self, view: str) -> Vocabulary:
        if view == COMMON:
            return self._common
        of_records = {TERMS: self.terms, TOPICS: self.terms, LETTERS: self.letters, NAMES: self.names}
        return {PHRASES: self.phrases, **of_records}.get(view, self.stems)

    def keys(self, view: str) -> Array:
        """The n-gram that each of a sparse view's columns stands for."""
        if view == NGRAMS:
            return np.concatenate([self.stems.keys, self.phrases.keys])
        return self.vocabulary(view).keys

    def known_ngrams(self, document: Document) -> Iterator[tuple[int, Array, Array, Array, Array]]:
        """For each order: the order, and the NGRAMS columns, counts, places and idf of those that survived pruning."""
        for order in range(1, self.order + 1):
            vocabulary, offset = (self.stems, 0) if order == 1 else (self.phrases, len(self.stems))
            ngrams = document.ngrams(order)
            columns, known = vocabulary.find(ngrams.keys)
            yield order, columns + offset, ngrams.counts[known], ngrams.places[known], vocabulary.idf[columns]

    def top_terms(self, document: Document, count: int) -> list[WeightedTerm]:
        """By tf-idf, the heaviest first."""
        found = []
        for order, columns, counts, places, idf in self.known_ngrams(document):
            weights = np.log(counts + 0.5) * idf
            best = top_k(weights, count)
            keys = self.stems.keys[columns[best]] if order == 1 else self.phrases.keys[columns[best] - len(self.stems)]
            parts = (part.tolist() for part in (weights[best], keys, counts[best], places[best]))
            found += [WeightedTerm(weight, key, n, place, order) for weight, key, n, place in zip(*parts, strict=True)]
        return sorted(found, reverse=True)[:count]
