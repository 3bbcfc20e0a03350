"""The n-grams that survive pruning, and books as tf-idf rows over them."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from olclassify.arrays import Array, top_k

_MERGE_AT = 4_000_000
_MAX_TRACKED = 24_000_000  # distinct n-grams; past this, the rarest so far are forgotten


class FrequencyCounter:
    """Counts the books that each key is in, in bounded memory."""

    def __init__(self) -> None:
        self._keys, self._books = np.empty(0, np.uint64), np.empty(0, np.int32)
        self._waiting: list[Array] = []
        self._waiting_size = self._total = 0

    def add(self, keys: Array) -> None:
        self._waiting.append(keys)
        self._waiting_size += len(keys)
        self._total += 1
        if self._waiting_size > _MERGE_AT:
            self._merge()

    def add_counted(self, counted: "Vocabulary") -> None:
        self._insert(counted.keys, counted.books)
        self._total += int(counted.total)

    def _merge(self) -> None:
        keys, books = np.unique(np.concatenate([self._keys[:0], *self._waiting]), return_counts=True)
        self._waiting, self._waiting_size = [], 0
        self._insert(keys, books)

    def _insert(self, keys: Array, books: Array) -> None:
        at, known = locate(self._keys, keys)
        self._books[at[known]] += books[known].astype(np.int32)
        self._keys = np.insert(self._keys, at[~known], keys[~known])
        self._books = np.insert(self._books, at[~known], books[~known])
        floor = 1
        while len(self._keys) > _MAX_TRACKED:
            self._keys, self._books = self._keys[self._books > floor], self._books[self._books > floor]
            floor += 1

    def counted(self) -> "Vocabulary":
        self._merge()
        return Vocabulary(self._keys, self._books, np.array(self._total))

    def prune(self, min_books: int, max_size: int) -> "Vocabulary":
        self._merge()
        kept = self._books >= min_books
        return Vocabulary(self._keys[kept], self._books[kept], np.array(self._total)).commonest(max_size)


def locate(sorted_keys: Array, keys: Array) -> tuple[Array, Array]:
    """Where each key belongs, and whether it is there."""
    at = np.searchsorted(sorted_keys, keys)
    found = sorted_keys.take(at, mode="clip") == keys if len(sorted_keys) else np.zeros(len(keys), bool)
    return at, found


@dataclass(frozen=True)
class Vocabulary:
    keys: Array  # sorted; a key's place is its column
    books: Array  # how many have it
    total: Array  # books counted

    @classmethod
    def learn(cls, books: Iterable[Array], min_books: int, max_size: int) -> "Vocabulary":
        counter = FrequencyCounter()
        for keys in books:
            counter.add(keys)
        return counter.prune(min_books, max_size)

    def __len__(self) -> int:
        return len(self.keys)

    def commonest(self, count: int) -> "Vocabulary":
        kept = np.sort(top_k(self.books, count))
        return Vocabulary(self.keys[kept], self.books[kept], self.total)

    @cached_property
    def idf(self) -> Array:
        return (np.log((self.total + 1) / self.books) + 0.2).astype(np.float32)

    def find(self, keys: Array) -> tuple[Array, Array]:
        """The columns of the known keys, and where those are among `keys`."""
        at = self._index.get_indexer(keys)
        found = np.flatnonzero(at >= 0)
        return at[found], found

    @cached_property
    def _index(self) -> Any:
        """A hash table, which is thrice as fast as a binary search."""
        import pandas as pd

        return pd.Index(self.keys)

    def row(self, keys: Array, counts: Array, most: int) -> tuple[Array, Array]:
        """Columns and sublinear tf-idf weights."""
        columns, known = self.find(keys)
        return unit_row(columns, (1 + np.log(counts[known])) * self.idf[columns], most)


def unit_row(columns: Array, weights: Array, most: int) -> tuple[Array, Array]:
    """The heaviest `most`, scaled to length one."""
    if len(columns) > most:
        kept = np.sort(np.argpartition(-weights, most)[:most])
        columns, weights = columns[kept], weights[kept]
    return columns.astype(np.int32), (weights / (np.sqrt(weights @ weights) or 1)).astype(np.float32)
