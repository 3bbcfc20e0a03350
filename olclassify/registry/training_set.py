"""The works that a model learns from: each once, as a stream."""

import zlib
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain

import numpy as np
from msgspec import msgpack
from pyroaring import BitMap64

from olclassify.analysis.reading import analyser_version
from olclassify.arrays import Array
from olclassify.book import Example
from olclassify.headings.authority import Authority
from olclassify.model.labels import headings_of
from olclassify.progress import Progress
from olclassify.records import edition_of, is_work, sample_hash, stand_in
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.filtering import in_sample
from olclassify.store import Database, labels
from olclassify.store.books import stored_works
from olclassify.store.database import batches


class Digests:
    """A number for each book, which names it in its upper half and changes with all that it teaches."""

    def __init__(self, authority: Authority) -> None:
        self._authority = authority
        self._numbers = {"texts": array("Q"), "records": array("Q")}

    def note(self, book: Example) -> Example:
        taught = zlib.crc32(msgpack.encode([book, headings_of(book, self._authority)]))
        self._numbers["texts" if book.text_key else "records"].append(zlib.crc32(book.id.encode()) << 32 | taught)
        return book

    def arrays(self) -> dict[str, Array]:
        return {name: np.array(numbers, np.uint64) for name, numbers in self._numbers.items()}


def training_examples(db: Database, books_per_class: int, budget: Budget | None) -> Iterator[Example]:
    """Yield the classed works: all of them, unless the budget is too small. With none, only those with a text."""
    scans = labels.usable_scans(db, analyser_version())
    sizes = Counter[str]()
    with_scan = {}
    for work, letters in labels.classed_works(db):
        sizes[letters] += 1
        if work in scans:
            with_scan[work] = letters
    texts = {work: scans[work] for work in _texts_to_learn_from(with_scan, scans, books_per_class)}
    works, orphans = BitMap64(), BitMap64()  # an orphan is an edition with no work
    cap = budget.cap(sizes.values()) if budget else 0
    for work, letters in labels.classed_works(db):
        if work in texts or in_sample(sample_hash(work), sizes[letters], cap):
            if is_work(work):
                works.add(work)
            else:
                orphans.add(edition_of(work))
    progress = Progress("Reading the books to learn from", len(works) + len(orphans))
    for batch in batches(chain(works, map(stand_in, orphans))):
        for id, stored in stored_works(db, batch).items():
            edition, scan, language = texts.get(id) or (None, None, "")
            shown = max(stored.editions, key=lambda own: (own.id == edition, bool(own.title)), default=None)
            if shown and (scan or shown.title) and stored.known.classes:
                yield stored.example(shown, scan, language)
        progress.advance(len(batch))


def _texts_to_learn_from(
    subclass_of: Mapping[int, str], scans: Mapping[int, labels.UsableScan], most: int
) -> list[int]:
    """Return the works with the lowest hashes in each subclass and language. Each scan counts once."""
    taken = Counter[tuple[str, str]]()
    seen = set()
    chosen = []
    for work in sorted(subclass_of, key=lambda work: (sample_hash(work), work)):
        kind = subclass_of[work], scans[work].language
        if scans[work].id not in seen and taken[kind] < most:
            taken[kind] += 1
            seen.add(scans[work].id)
            chosen.append(work)
    return chosen
