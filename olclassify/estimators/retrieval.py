"""Find the books that share a book's rare features, and count their votes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from olclassify.arrays import locate
from olclassify.kernels import (
    FULL_WEIGHT,
    NONE,
    Bags,
    Bytes,
    Flags,
    Floats,
    Ints,
    Lists,
    Ranking,
    insert,
    is_within,
    kernel,
    new_ranking,
    offsets,
    prefetch,
    require,
)


class Index(NamedTuple):
    """An inverted index. A search reads a fixed budget of postings, so it costs the same however many books it has."""

    starts: Ints  # of each feature's postings
    books: Ints
    weights: Bytes
    features: Ints | None = None  # if few have postings, only these have a start, and one more stands for the rest

    @staticmethod
    def build(parts: Sequence[Bags], features: int, most_postings: int) -> "Index":
        """Index bags. A feature keeps its first books only, as no search would read more."""
        counts = np.zeros(features, np.int64)
        for part in parts:
            np.add.at(counts, part.features, 1)
        starts = offsets(counts.clip(max=most_postings))
        index = Index(starts.astype(np.int32), np.empty(starts[-1], np.int32), np.empty(starts[-1], np.uint8))
        ends = index.starts[:-1].copy()
        first_book = 0
        for part in parts:
            _post(part, first_book, index, ends)
            first_book += len(part.starts) - 1
        if np.count_nonzero(counts) > features // 2:
            return index
        used = np.flatnonzero(counts).astype(np.int32)
        return index._replace(starts=index.starts[[*used.tolist(), -1, -1]], features=used)

    def check(self, books: int, features: int) -> None:
        if self.features is not None:
            require(self.features.ndim == 1 and is_within(self.features, features), "its index's features")
            features = len(self.features) + 1
        require(Lists(self.starts, self.books).fits(features, books), "its postings")
        require(self.weights.shape == self.books.shape, "its postings' weights")

    def search(self, queries: Bags, count: int, budget: int, barred: Flags | None = None) -> Ranking:
        """Return each query's nearest books by dot product. `barred` marks the books that may not be found."""
        if self.features is not None:
            places, is_there = locate(self.features, queries.features)
            queries = queries._replace(features=np.where(is_there, places, len(self.features)).astype(np.int32))
        return _search(
            Index(self.starts, self.books, self.weights),
            queries,
            np.empty(0, bool) if barred is None else barred,
            count,
            budget,
        )


@kernel
def _post(bags: Bags, first_book: int, index: Index, ends: Ints) -> None:
    for book in range(len(bags.starts) - 1):
        for place in range(bags.starts[book], bags.starts[book + 1]):
            feature = bags.features[place]
            if ends[feature] < index.starts[feature + 1]:
                index.books[ends[feature]] = first_book + book
                index.weights[ends[feature]] = bags.weights[place]
                ends[feature] += 1


@kernel
def _slot(table: Ints, id: int) -> int:
    """Return where an id is or belongs in a hash table that is never full, and whose size is a power of two."""
    slot = (id * 0x9E3779B1 >> 8) & (len(table) - 1)
    while table[slot] != id and table[slot] != NONE:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@kernel
def _search(index: Index, queries: Bags, barred: Flags, count: int, budget: int) -> Ranking:
    found = new_ranking(len(queries.starts) - 1, count)
    size = 1 << int(np.log2(budget) + 3)
    seen = np.full(size, NONE, np.int32)
    sums = np.zeros(size, np.int32)
    slots = np.empty(budget + 1, np.int32)
    firsts, lengths = index.starts[queries.features], index.starts[queries.features + 1]
    lengths -= firsts
    costs = (lengths + 1) / (queries.weights + 1.0) ** 2
    for query in range(len(found.ids)):
        start = queries.starts[query]
        stop = queries.starts[query + 1]
        left = budget
        touched = 0
        for first in firsts[start:stop]:
            prefetch(index.books, first)
            prefetch(index.weights, first)
        for term in start + np.argsort(costs[start:stop]):  # those that tell most for what they cost come first
            weight = np.int32(queries.weights[term])
            read = min(lengths[term], left)
            for place in range(firsts[term], firsts[term] + read):
                slot = _slot(seen, index.books[place])
                slots[touched] = slot
                touched += seen[slot] == NONE
                seen[slot] = index.books[place]
                sums[slot] += weight * index.weights[place]
            left -= read
        ids = found.ids[query]
        scores = found.scores[query]
        for slot in slots[:touched]:
            score = min(np.float32(sums[slot]) * np.float32(1 / FULL_WEIGHT**2), np.float32(1))
            if score > scores[-1] and not (len(barred) and barred[seen[slot]]):
                insert(ids, scores, seen[slot], score)
            seen[slot] = NONE
            sums[slot] = 0
    return found


@kernel
def top_votes(voters: Ranking, labels: Lists, size: int, width: int) -> Ranking:
    """Rank the labels of each book's voters by the voters' scores. Labels are below `size`."""
    best, sums = new_ranking(len(voters.ids), width), np.zeros(size + 1, np.float32)  # NONE is the last
    for row, books in enumerate(voters.ids):
        for place, book in enumerate(books):
            if book != NONE:
                for item in range(labels.starts[book], labels.starts[book + 1]):
                    sums[labels.items[item]] += voters.scores[row, place]
        for book in books:
            if book != NONE:
                for item in range(labels.starts[book], labels.starts[book + 1]):
                    label = labels.items[item]
                    if label != NONE and sums[label] > best.scores[row, -1]:
                        insert(best.ids[row], best.scores[row], label, sums[label])
                    sums[label] = 0
    return best


@kernel
def tally(candidates: Ints, neighbours: Ranking, votes: Floats, labels: Lists, size: int) -> Floats:
    """Return for each candidate the votes of the neighbours that have it, their number, and the best similarity."""
    found = np.zeros((3, *candidates.shape), np.float32)
    places = np.full(size + 1, NONE, np.int32)  # NONE is the last
    for row, books in enumerate(neighbours.ids):
        for place, label in enumerate(candidates[row]):
            places[label] = place
        places[NONE] = NONE
        for rank, book in enumerate(books):
            if book != NONE:
                for item in range(labels.starts[book], labels.starts[book + 1]):
                    place = places[labels.items[item]]
                    if place != NONE:
                        found[0, row, place] += votes[row, rank]
                        found[1, row, place] += 1
                        found[2, row, place] = max(found[2, row, place], neighbours.scores[row, rank])
        for label in candidates[row]:
            places[label] = NONE
    return found


def shares_of(neighbours: Ranking, sharpness: int) -> Floats:
    """Return each neighbour's share of the vote: the nearer, the larger."""
    votes = neighbours.scores**sharpness
    return votes / (votes.sum(axis=1, keepdims=True) + np.float32(1e-12))
