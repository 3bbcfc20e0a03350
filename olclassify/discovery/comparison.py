"""Train embeddings on a sample of the collection, and put each to the same tests."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from multiprocessing import get_context
from time import process_time

import numpy as np
from msgspec import Struct
from scipy.stats import spearmanr

from olclassify.analysis.analyser import analyse
from olclassify.analysis.document import Document
from olclassify.arrays import Array, Sparse, dense, indicator, slices, top_k_by_row
from olclassify.discovery.embeddings import KINDS, Embedding, new_embedding
from olclassify.discovery.eval_sets import Pair
from olclassify.discovery.senses import nearest_words
from olclassify.discovery.words import Words, documents_of
from olclassify.errors import NotFound
from olclassify.headings import heading_key, is_subdivision
from olclassify.processes import die_with_parent
from olclassify.progress import log
from olclassify.records import Edition, Work, edition_key
from olclassify.services.lists import load_blocklist
from olclassify.settings import Settings
from olclassify.similar.vectors import Vectoriser
from olclassify.store import Database, catalogue, open_database

GRID = [f"{kind}-{size}" for kind in KINDS for size in (64, 128)]
MIN_OWN_TEXT = 0.95
_QUERIES, _NEIGHBOURS = 300, 10


class Marks(Struct):
    name: str
    own_text: float  # a book's text, read anew, finds that book first
    halves: float  # a book's first half finds its second
    subjects: float  # of a book's ten nearest by other authors, those that share a topical heading with it
    pairs: float | None  # Spearman's correlation
    analogies: float | None = None
    nearest: dict[str, list[str]] = {}
    seconds: int = 0  # to train

    @property
    def is_rejected(self) -> bool:
        return self.own_text < MIN_OWN_TEXT


@dataclass
class Contestant:
    settings: Settings
    editions: list[Edition]
    pairs: list[Pair]
    analogies: list[list[str]]
    words_to_read: Sequence[str]

    @property
    def db(self) -> Database:
        return open_database(self.settings)

    @cached_property
    def scans(self) -> list[str]:
        return [str(edition.scan) for edition in self.editions]

    def documents(self, count: int | None = None) -> Iterator[Document]:
        return documents_of(self.db, self.scans[:count])

    def mark(self, name: str, vectoriser: Vectoriser, books: Array | Sparse) -> Marks:
        """Measure one embedding. `books` are its vectors for the sample."""
        halves = (vectoriser.vectors(document.half(n) for document in self.documents(_QUERIES)) for n in (0, 1))
        correlation = None
        if self.pairs:
            *sides, scores = zip(*self.pairs, strict=True)
            left, right = (vectoriser.vectors(map(analyse, sentences)) for sentences in sides)
            correlation = float(np.nan_to_num(spearmanr((left * right).sum(axis=1), scores).statistic))
        own_text = _found_first(vectoriser.vectors(self.documents(_QUERIES)), books)
        return Marks(name, own_text, _found_first(*halves), self._shared_subjects(books), correlation)

    def _shared_subjects(self, books: Array | Sparse) -> float:
        works = catalogue.find(self.db, Work, [edition.work for edition in self.editions])
        topics = (works[e.work].headings if e.work in works else [] for e in self.editions)
        headings = _indicator([[heading_key(h) for h in own if not is_subdivision(h)] for own in topics])
        authors = _indicator([[*edition.authors.split(), edition_key(edition.id)] for edition in self.editions])
        judged = np.flatnonzero(np.diff(headings.indptr))
        shares = []
        for rows in (judged[part] for part in slices(len(judged), 500)):
            similarity = dense(books[rows] @ books[judged].T) - 9 * dense(authors[rows] @ authors[judged].T)
            nearest = top_k_by_row(similarity, min(_NEIGHBOURS, len(judged) - 1))
            shares += np.take_along_axis(dense(headings[rows] @ headings[judged].T) > 0, nearest, 1).ravel().tolist()
        return sum(shares) / max(len(shares), 1)

    def train_and_mark(self, words: Words, name: str) -> Marks:
        log.info("Training %s on %s texts", name, f"{len(self.scans):,}")
        embedding = new_embedding(name, words)
        started = process_time()
        books = embedding.fit(self.documents())
        seconds = process_time() - started
        marks = self.mark(name, embedding, books)
        marks.analogies = _solved(embedding, self.analogies)
        marks.seconds = round(seconds)
        for word in self.words_to_read:
            with suppress(NotFound):
                marks.nearest[word] = [
                    near for near, _ in nearest_words(embedding, load_blocklist(self.settings), word, 6)
                ]
        return marks


def compare(trial: Contestant, names: Sequence[str], reference: Vectoriser) -> list[Marks]:
    """Train and measure each embedding. The first row is the reference, which needs no training."""
    task = partial(trial.train_and_mark, Words.learn(trial.db, trial.scans))
    first = trial.mark("n-grams", reference, reference.vectors(trial.documents()))
    if trial.settings.workers == 1:
        return [first, *map(task, names)]
    with ProcessPoolExecutor(trial.settings.workers, get_context("fork"), die_with_parent) as pool:
        return [first, *pool.map(task, names)]


def best(marks: Sequence[Marks]) -> Marks | None:
    return max((m for m in marks if not m.is_rejected), key=lambda m: (m.subjects, m.halves), default=None)


def _found_first(queries: Array | Sparse, books: Array | Sparse) -> float:
    """Return the share of queries that find their book first.

    The right answer to each query is the book in the same row.
    """
    return float((dense(queries @ books.T).argmax(axis=1) == np.arange(queries.shape[0])).mean())


def _indicator(rows: list[list[str]]) -> Sparse:
    columns: dict[str, int] = {}
    numbered = [[columns.setdefault(name, len(columns)) for name in row] for row in rows]
    return indicator(numbered, len(columns))


def _solved(embedding: Embedding, analogies: list[list[str]]) -> float | None:
    """Return the share of those whose words are four known stems; "walk" and "walked" are one."""
    column = cache(embedding.words.column)
    vectors = embedding.directions
    asked: Array = np.array([row for words in analogies if len(set(row := list(map(column, words))) - {None}) == 4])
    right = 0
    for rows in (asked[part] for part in slices(len(asked), 500)):
        cosines = (vectors[rows[:, 1]] - vectors[rows[:, 0]] + vectors[rows[:, 2]]) @ vectors.T
        np.put_along_axis(cosines, rows[:, :3], -9, axis=1)
        right += int((cosines.argmax(axis=1) == rows[:, 3]).sum())
    return right / len(asked) if len(asked) else None
