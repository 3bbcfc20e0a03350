"""The n-grams that survive pruning, and books as tf-idf rows over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from olclassify.arrays import Array, Matrix, from_rows, keep_top_k, l2_normalize, locate, top_k, with_values

_MAX_TRACKED = 24_000_000  # distinct n-grams; past this, the rarest so far are forgotten


class FrequencyCounter:
    """Adds up document frequencies in bounded memory."""

    def __init__(self) -> None:
        self._keys, self._counts, self._total = np.empty(0, np.uint64), np.empty(0, np.int32), 0

    def add(self, counted: "Vocabulary") -> None:
        at, known = locate(self._keys, counted.keys)
        self._counts[at[known]] += counted.doc_freq[known].astype(np.int32)
        self._keys = np.insert(self._keys, at[~known], counted.keys[~known])
        self._counts = np.insert(self._counts, at[~known], counted.doc_freq[~known])
        self._total += int(counted.total)
        floor = 1
        while len(self._keys) > _MAX_TRACKED:
            self._keys, self._counts = self._keys[self._counts > floor], self._counts[self._counts > floor]
            floor += 1

    def counted(self) -> "Vocabulary":
        return Vocabulary(self._keys, self._counts, np.array(self._total))


@dataclass(frozen=True)
class Vocabulary:
    keys: Array  # sorted; a key's place is its column
    doc_freq: Array  # how many books have each
    total: Array  # books counted

    @classmethod
    def count(cls, keys: Array, books: int) -> "Vocabulary":
        """Count keys, each of which is listed once for every book that has it."""
        return cls(*np.unique(keys, return_counts=True), np.array(books))

    @classmethod
    def learn(cls, books: Iterable[Array], min_docs: int, max_size: int) -> "Vocabulary":
        """Count each book's distinct keys, and prune them."""
        counter, remaining = FrequencyCounter(), iter(books)
        while batch := list(islice(remaining, 200)):
            counter.add(cls.count(np.concatenate(batch), len(batch)))
        return counter.counted().pruned(min_docs, max_size)

    def __len__(self) -> int:
        return len(self.keys)

    def pruned(self, min_docs: int, max_size: int) -> "Vocabulary":
        """Return the commonest terms among those in enough books."""
        kept = np.flatnonzero(self.doc_freq >= min_docs)
        kept = kept[np.sort(top_k(self.doc_freq[kept], max_size))]
        return Vocabulary(self.keys[kept], self.doc_freq[kept], self.total)

    @cached_property
    def idf(self) -> Array:
        return (np.log((self.total + 1) / self.doc_freq) + 0.2).astype(np.float32)

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Return the columns of the known keys, and where those are among `keys`."""
        at = self._index.get_indexer(keys)
        found = np.flatnonzero(at >= 0)
        return at[found], found

    @cached_property
    def _index(self) -> Any:
        """Return a hash table, which is three times as fast as a binary search."""
        import pandas as pd

        return pd.Index(self.keys)

    def rows(self, books: Iterable[tuple[Array, Array]], most: int) -> Matrix:
        """Return tf-idf rows from each book's keys and counts."""
        found = [(*self.find(keys), counts) for keys, counts in books]
        return self.tf_idf(from_rows([(columns, counts[known]) for columns, known, counts in found], len(self)), most)

    def tf_idf(self, counts: Matrix, most: int) -> Matrix:
        """Weigh counts by sublinear tf-idf, keep each row's `most` heaviest, and scale it to length one."""
        weights = (1 + np.log(counts.data)) * self.idf[counts.indices]
        return l2_normalize(keep_top_k(with_values(counts, weights), most))
