"""The features that enough books have, and how rare each is."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, starmap

import numpy as np

from olclassify.arrays import Array, Sparse, locate, top_k, unit_rows
from olclassify.kernels import AHEAD, NONE, Floats, Ints, Keys, Offsets, kernel, prefetch, require

_MAX_TRACKED = 30_000_000  # distinct keys; past this, the rarest so far are forgotten


@dataclass(frozen=True)
class Vocabulary:
    keys: Keys  # sorted; a key's place is its feature's number
    doc_freq: Ints  # how many books have each
    total: Offsets  # one number: the books counted

    @classmethod
    def count(cls, keys: Keys, books: int) -> "Vocabulary":
        """Count keys, each of which is listed once for every book that has it."""
        distinct, counts = np.unique(keys, return_counts=True)
        return cls(distinct, counts.astype(np.int32), np.array([books]))

    @classmethod
    def learn(cls, books: Iterable[Keys], min_docs: int, max_size: int) -> "Vocabulary":
        """Count each book's distinct keys, and prune them."""
        counted = EMPTY
        remaining = iter(books)
        while batch := list(islice(remaining, 500)):
            counted = counted.merged(cls.count(np.concatenate(batch), len(batch)))
        return counted.pruned(min_docs, max_size)

    def check(self) -> None:
        require(self.keys.ndim == 1 and self.keys.shape == self.doc_freq.shape, "its keys and their counts")
        require(self.total.shape == (1,) and self.doc_freq.min(initial=1) > 0, "its counts")
        require(np.all(self.keys[1:] > self.keys[:-1]), "its keys")

    def __len__(self) -> int:
        return len(self.keys)

    def merged(self, other: "Vocabulary") -> "Vocabulary":
        """Return the counts of both, in bounded memory."""
        at, known = locate(self.keys, other.keys)
        counts = self.doc_freq.copy()
        counts[at[known]] += other.doc_freq[known]
        keys = np.insert(self.keys, at[~known], other.keys[~known])
        both = Vocabulary(keys, np.insert(counts, at[~known], other.doc_freq[~known]), self.total + other.total)
        return both if len(both) <= _MAX_TRACKED else both.pruned(1, _MAX_TRACKED * 2 // 3)

    def pruned(self, min_docs: int, max_size: int) -> "Vocabulary":
        """Return the commonest features among those in enough books."""
        kept = np.flatnonzero(self.doc_freq >= min_docs)
        kept = kept[np.sort(top_k(self.doc_freq[kept], max_size))]
        return Vocabulary(self.keys[kept], self.doc_freq[kept], self.total)

    def with_counts_of(self, other: "Vocabulary") -> "Vocabulary":
        """Return these keys, with another vocabulary's books added to their counts."""
        counts = self.doc_freq.copy()
        features, places = other.known(self.keys)
        counts[places] += other.doc_freq[features]
        return Vocabulary(self.keys, counts, self.total + other.total)

    @cached_property
    def idf(self) -> Floats:
        """Each feature's inverse document frequency. The last, at NONE, is that of a key that is not known."""
        counts = np.append(self.doc_freq, 1).astype(np.float32)
        return np.log(np.float32(self.total[0] + 1) / counts) + np.float32(0.2)

    def find(self, keys: Keys) -> Ints:
        """Return each key's feature, or NONE."""
        return _find(self.keys, *self._directory, keys)

    def known(self, keys: Keys) -> tuple[Ints, Offsets]:
        """Return the features of the known keys, and where those are among `keys`."""
        features = self.find(keys)
        places = np.flatnonzero(features != NONE)
        return features[places], places

    def rows(self, books: Iterable[tuple[Keys, Array]], most: int, by_rarity: bool = True) -> Sparse:
        """Return rows of length one from each book's keys and counts: by sublinear tf-idf, or else by use alone."""

        def weighed(keys: Keys, counts: Array) -> tuple[Ints, Array]:
            features, known = self.known(keys)
            return features, (1 + np.log(counts[known])) * self.idf[features] if by_rarity else np.sqrt(counts[known])

        return unit_rows(starmap(weighed, books), len(self), most)

    @cached_property
    def _directory(self) -> tuple[Ints, np.uint64]:
        """Where the keys with each run of leading bits start. Keys are hashes, so each run has only a few."""
        bits = max(len(self.keys).bit_length() - 1, 1)
        shift = np.uint64(64 - bits)
        counts = np.bincount((self.keys >> shift).astype(np.intp), minlength=1 << bits)
        return np.concatenate([[0], np.cumsum(counts)]).astype(np.int32), shift


EMPTY = Vocabulary(np.empty(0, np.uint64), np.empty(0, np.int32), np.zeros(1, np.int64))


@kernel
def _find(known: Keys, directory: Ints, shift: np.uint64, keys: Keys) -> Ints:
    found = np.full(len(keys), NONE, np.int32)
    for n, key in enumerate(keys):
        if n + 4 * AHEAD < len(keys):
            prefetch(directory, keys[n + 4 * AHEAD] >> shift)
            prefetch(known, directory[keys[n + 2 * AHEAD] >> shift])
        run = np.int64(key >> shift)
        for place in range(directory[run], directory[run + 1]):
            if known[place] == key:
                found[n] = place
                break
    return found
