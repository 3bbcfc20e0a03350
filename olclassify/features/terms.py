"""Views that weigh a book's terms by tf-idf: the n-grams of its text, and the words and letters of its record."""

import re
from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from olclassify.analysis.document import Document, mix, ngram_keys
from olclassify.arrays import Array, Matrix, cells, indicator, keep_top_k, l2_normalize, top_k, with_values
from olclassify.book import Book
from olclassify.features.view import TEXT, Batch, Concatenation, View
from olclassify.features.vocabulary import Vocabulary
from olclassify.headings import headings_in

MAX_FIELD = 800  # characters that are read of one field
_WORD = re.compile(r"\w+")


class Terms(NamedTuple):
    """The terms of a batch. A term may be listed more than once for a book; its counts then add up."""

    rows: Array
    keys: Array
    counts: Array
    spell: Callable[..., str] | None = None  # how the book writes the term at a place in these arrays


def field_text(book: Book, name: str) -> str:
    """Return one field as text. A list's items are sentences, so that no phrase runs from one into the next."""
    value = getattr(book, name)
    if name == "subjects":
        value = headings_in(value)
    return (value if isinstance(value, str) else ". ".join(value))[:MAX_FIELD]


@dataclass(kw_only=True)
class TfIdf(View):
    """Sublinear tf-idf, scaled to length one. A subclass says what the terms are."""

    min_docs: int = 2
    max_terms: int = 100_000
    per_book: int = 1_200  # its heaviest terms; the rest cost time and add nothing

    def terms(self, batch: Batch) -> Terms:
        raise NotImplementedError

    def count(self, batch: Batch) -> Vocabulary | None:
        rows, keys, *_ = self.terms(batch)
        _, first = np.unique(mix(keys) + rows.astype(np.uint64), return_index=True)
        return Vocabulary.count(keys[first], len(np.unique(rows)))

    def fit(self, counted: Vocabulary) -> None:
        kept = counted.pruned(self.min_docs, self.max_terms)
        self.keys_, self.doc_freq_, self.total_ = kept.keys, kept.doc_freq, kept.total

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.keys_, self.doc_freq_, self.total_)

    def counts(self, batch: Batch) -> tuple[Matrix, Array, Terms]:
        """Return books by terms; for each value, a place among the terms; and the terms."""
        return batch.once(id(self), lambda: count_matrix(self.terms(batch), self.vocabulary, len(batch)))

    def transform(self, batch: Batch) -> Matrix:
        return self.vocabulary.tf_idf(self.counts(batch)[0], self.per_book)

    def as_if_unseen(self, matrix: Matrix) -> Matrix:
        still_kept = self.doc_freq_[matrix.indices] > self.min_docs
        return l2_normalize(with_values(matrix, matrix.data * still_kept, drop_zeros=True))

    def can_spell(self, batch: Batch) -> Array:
        return np.full(len(self.vocabulary), bool(self.counts(batch)[2].spell))

    def spellings(self, batch: Batch, rows: Array, columns: Array) -> list[str]:
        counts, places, terms = self.counts(batch)
        return list(map(terms.spell or str, cells(with_values(counts, places), rows, columns).tolist()))


def count_matrix(terms: Terms, vocabulary: Vocabulary, books: int) -> tuple[Matrix, Array, Terms]:
    columns, known = vocabulary.find(terms.keys)
    width = len(vocabulary)
    flat = terms.rows[known].astype(np.int64) * width + columns
    order = np.argsort(flat, kind="stable")
    flat, known = flat[order], known[order]
    starts = np.flatnonzero(np.diff(flat, prepend=-1))
    counts = np.add.reduceat(terms.counts[known].astype(np.float32), starts)
    ends = np.searchsorted(flat[starts], np.arange(books + 1) * width).astype(np.int32)
    indices = (flat[starts] % max(width, 1)).astype(np.int32)
    return sparse.csr_array((counts, indices, ends), shape=(books, width)), known[starts], terms


def _joined(parts: Sequence[Array], dtype: type) -> Array:
    return np.concatenate([np.empty(0, dtype), *parts])


def text_terms(documents: Sequence[Document | None], orders: Sequence[int], first_words: int | None = None) -> Terms:
    found = [(row, n, text.ngrams(n, first_words)) for row, text in enumerate(documents) if text for n in orders]
    sizes = [len(ngrams.keys) for *_, ngrams in found]
    starts = np.cumsum([0, *sizes]).tolist()

    def spell(place: int, write: Callable[..., str] = Document.phrase) -> str:
        row, order, ngrams = found[part := bisect(starts, place) - 1]
        return write(documents[row], ngrams.places[place - starts[part]], order)

    rows = np.repeat(np.array([row for row, *_ in found], np.intp), sizes)
    return Terms(
        rows, _joined([n.keys for *_, n in found], np.uint64), _joined([n.counts for *_, n in found], np.intp), spell
    )


@dataclass(kw_only=True)
class TextNgrams(TfIdf):
    """The stems, or longer n-grams, of a full text or of its opening."""

    orders: list[int] = field(default_factory=lambda: [1])
    first_words: int | None = None

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {TEXT}

    def terms(self, batch: Batch) -> Terms:
        return text_terms([book.text for book in batch.books], self.orders, self.first_words)

    def count(self, batch: Batch) -> Vocabulary | None:
        return Vocabulary.count(self.terms(batch).keys, sum(bool(book.text) for book in batch.books))

    def name_terms(self, batch: Batch, names: Array) -> None:
        """Fill in, as stems, the names of the terms that these books have and that have none yet."""
        counts, places, terms = self.counts(batch)
        new = np.flatnonzero((names == "")[counts.indices])
        columns, first = np.unique(counts.indices[new], return_index=True)
        names[columns] = [terms.spell and terms.spell(place, Document.term) for place in places[new[first]].tolist()]

    def keywords(self, batch: Batch, count: int) -> list[str]:
        """Return each book's heaviest terms by raw tf-idf, as one string."""
        counts, places, terms = self.counts(batch)
        weights, bounds = counts.data * self.vocabulary.idf[counts.indices], counts.indptr.tolist()
        best = (places[a:b][top_k(weights[a:b], count)].tolist() for a, b in pairwise(bounds))
        return [" ".join(map(terms.spell or str, own)) for own in best]


@dataclass(kw_only=True)
class FrequentStemRates(View):
    """How often a text uses the commonest stems: its style, which tf-idf plays down."""

    stems: str  # the view whose counts it takes
    size: int = 4_000

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {TEXT}

    def transform(self, batch: Batch) -> Matrix:
        stems: Any = batch.views[self.stems]
        return l2_normalize(stems.counts(batch)[0][:, np.sort(top_k(stems.doc_freq_, self.size))].sqrt())


@dataclass(kw_only=True)
class FieldWords(TfIdf):
    """The stems, and perhaps the bigrams, of some fields of a record. A field's weight multiplies its counts."""

    fields: dict[str, int]
    order: int = 1

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return set(self.fields)

    def terms(self, batch: Batch) -> Terms:
        from olclassify.analysis.analyser import analyse_many  # NLTK takes a second to import

        found: list[Any] = []
        for name, weight in self.fields.items():
            words = analyse_many([field_text(book, name) for book in batch.books])
            for order in range(1, self.order + 1):
                keys, places = ngram_keys(words.stems, words.joined, order)
                found.append((words.texts[places], keys, np.full(len(keys), weight), words, places, order))
        starts = np.cumsum([0, *(len(part[0]) for part in found)]).tolist()

        def spell(place: int) -> str:
            *_, words, places, order = found[part := bisect(starts, place) - 1]
            return words.spelling(places[place - starts[part]], order)

        rows, keys, counts = (np.concatenate([part[n] for part in found]) for n in range(3))
        return Terms(rows, keys, counts, spell)


@dataclass
class PooledTerms(Concatenation):
    """Other views of terms, added up. A word has one column, so what it teaches as a subject holds for a title too."""

    def join(self, matrices: Sequence[Matrix], views: Mapping[str, Any]) -> Matrix:
        if not hasattr(self, "_columns"):
            keys = np.unique(np.concatenate([views[name].keys_ for name in self.weights]))
            self._columns = [
                weight * indicator(np.searchsorted(keys, views[name].keys_)[:, None].tolist(), len(keys))
                for name, weight in self.weights.items()
            ]
        first, *others = (matrix @ columns for matrix, columns in zip(matrices, self._columns, strict=True))
        return l2_normalize(sum(others, first))

    can_spell, spellings = View.can_spell, View.spellings


@dataclass(kw_only=True)
class TextAsTitle(View):
    """A text's heaviest n-grams in the columns of a view of records, so that what records teach applies to texts."""

    words: str  # that view
    ngrams: list[str]  # the views that say how rare a term is in texts
    size: int = 100

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return {TEXT}

    def _counts(self, batch: Batch) -> tuple[Matrix, Array, Terms]:
        views: Any = batch.views
        texts, orders = [book.text for book in batch.books], [n for name in self.ngrams for n in views[name].orders]
        return batch.once(
            id(self), lambda: count_matrix(text_terms(texts, orders), views[self.words].vocabulary, len(batch))
        )

    def transform(self, batch: Batch) -> Matrix:
        views: Any = batch.views
        counts = self._counts(batch)[0]
        keys, idf = (
            views[self.words].keys_[counts.indices],
            np.full(counts.nnz, 3, np.float32),
        )  # for a term that few texts have
        for vocabulary in (views[name].vocabulary for name in self.ngrams):
            columns, known = vocabulary.find(keys)
            idf[known] = vocabulary.idf[columns]
        matrix = with_values(counts, np.sqrt(counts.data) * idf)
        return l2_normalize(keep_top_k(matrix, self.size))

    def can_spell(self, batch: Batch) -> Array:
        return np.ones(self._counts(batch)[0].shape[1], bool)

    def spellings(self, batch: Batch, rows: Array, columns: Array) -> list[str]:
        counts, places, terms = self._counts(batch)
        return list(map(terms.spell or str, cells(with_values(counts, places), rows, columns).tolist()))


@dataclass(kw_only=True)
class CharNgrams(TfIdf):
    """Runs of a few letters, which find their way into compounds, names and other languages."""

    fields: list[str]
    size: int = 4  # bytes, up to 8
    first_characters: int = 300

    def needs(self, views: Mapping[str, View]) -> set[str]:
        return set(self.fields)

    def terms(self, batch: Batch) -> Terms:
        texts = (
            " ".join(field_text(book, name) for name in self.fields)[: self.first_characters] for book in batch.books
        )
        lines = "".join([f" {' '.join(_WORD.findall(text.casefold()))} \n" for text in texts])
        data = lines.encode(errors="replace") + bytes(8)
        rows = np.cumsum(np.frombuffer(data, np.uint8) == ord("\n"))
        keys = np.ndarray(len(data) - 8, "<u8", data, strides=(1,)) & np.uint64((1 << 8 * self.size) - 1)
        before = np.concatenate([[0], rows[: len(keys) - 1]])[: len(keys)]
        whole = np.flatnonzero(rows[self.size - 1 :][: len(keys)] == before)  # with no line break among them
        return Terms(before[whole], keys[whole], np.ones(len(whole), np.intp))
