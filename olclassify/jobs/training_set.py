"""The works that a model learns from: each once, in a bounded sample that favours rare classes."""

import zlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import msgpack

from lcc_mapping import subclass_letters
from olclassify.analysis.reading import analyser_version
from olclassify.arrays import Array
from olclassify.book import Example
from olclassify.budget import Budget
from olclassify.headings.authority import Authority
from olclassify.jobs.books import stored_works
from olclassify.model.labels import headings_of
from olclassify.progress import Progress
from olclassify.records import HASH_RANGE, sample_hash
from olclassify.store import Database, labels
from olclassify.store.database import batches


class TrainingSet(NamedTuple):
    """Each list is in the order of `sample_hash`."""

    texts: list[Example]
    records: list[Example]  # with no text
    fair_records: int  # no subclass is cut short among the first so many

    def digests(self, authority: Authority) -> dict[str, Array]:
        """Return a number for each book that names it in its upper half, and changes with all that it teaches."""

        def digest(book: Example) -> int:
            taught = msgpack.encode([book, headings_of(book, authority)])
            return zlib.crc32(book.id.encode()) << 32 | zlib.crc32(taught)

        return {name: np.array(list(map(digest, getattr(self, name))), np.uint64) for name in ("texts", "records")}


def sample_training_set(db: Database, books_per_class: int, budget: Budget | None) -> TrainingSet:
    """Choose the works with the lowest hashes of each subclass. With no budget, only those with a text."""
    classed = labels.classed_works(db)
    subclass_of = {work: subclass_letters(classed[work]) for work in sorted(classed, key=lambda w: (sample_hash(w), w))}
    scans = labels.usable_scans(db, analyser_version())
    # Two works that claim one scan would be one text on both sides of a fold.
    owners = {scans[work][1]: work for work in reversed(subclass_of) if work in scans}
    with_text, _ = _lowest(
        {w: letters for w, letters in subclass_of.items() if w in scans and owners[scans[w][1]] == w}, books_per_class
    )
    texts = list(_examples(db, with_text, scans))
    if not budget:
        return TrainingSet(texts, [], 0)
    for work in with_text:
        del subclass_of[work]
    chosen, fair_below = _lowest(subclass_of, budget.cap(Counter(subclass_of.values()).values()))
    fair = sum(sample_hash(work) <= fair_below for work in chosen)
    records = list(_examples(db, chosen[:fair], {}))
    return TrainingSet(texts, [*records, *_examples(db, chosen[fair:], {})], len(records))


def _lowest(subclass_of: Mapping[int, str], per_class: int) -> tuple[list[int], int]:
    """Return the first works of each subclass, and the hash up to which none is missing."""
    taken, last, chosen = Counter[str](), {}, []
    for work, letters in subclass_of.items():
        if taken[letters] < per_class:
            taken[letters] += 1
            last[letters] = work
            chosen.append(work)
    # The dump's own sample leaves a common class near the cap, not at it.
    return chosen, min((sample_hash(last[s]) for s in last if taken[s] > per_class / 2), default=HASH_RANGE)


def _examples(db: Database, works: Sequence[int], scans: Mapping[int, tuple[int, str]]) -> Iterator[Example]:
    found, progress = {}, Progress("Reading the books to learn from", len(works))
    for batch in batches(sorted(works)):
        for id, stored in stored_works(db, batch).items():
            edition, scan = scans.get(id, (None, None))
            shown = max(stored.editions, key=lambda own: (own.id == edition, bool(own.title)), default=None)
            if shown and (scan or shown.title) and stored.known.classes:
                found[id] = stored.example(shown, scan)
        progress.advance(len(batch))
    return (found[work] for work in works if work in found)
