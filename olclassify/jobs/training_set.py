"""The works that a model learns from: each once, in a bounded sample that favours rare classes."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from msgspec import Struct

from olclassify.arrays import Array
from olclassify.headings import SUBJECTS
from olclassify.headings.authority import Authority
from olclassify.jobs.counting import analyser_version
from olclassify.records import HASH_RANGE, first_subclass, sample_hash
from olclassify.store import Database, catalogue, labels
from olclassify.store.database import batches

_MIN_TEXT_BYTES = 100


class Example(Struct, array_like=True, gc=False):
    work: int
    edition: int
    title: str
    description: str
    authors: list[int]
    classes: list[str]  # of all its editions; any of them counts as right
    headings: list[str]
    scan: str | None
    year: int | None = None
    languages: str = ""
    names: str = ""
    filed: dict[str, str] = {}  # the field of each heading that the catalogue keeps apart from the subjects

    @property
    def digest(self) -> int:
        """Changes with anything that a model would learn differently from."""
        return self.work << 32 & 0xFFFFFFFFFFFFFFFF | zlib.crc32(
            repr((self.classes, self.headings, self.scan)).encode()
        )


class Examples(Struct):
    """Each list is in order of rank."""

    texts: list[Example]
    records: list[Example]  # with no text
    fair_below: int  # all works below this rank are here, so they are a fair sample

    @property
    def all(self) -> list[Example]:
        return self.texts + self.records

    def digests(self) -> dict[str, Array]:
        return {name: np.array([e.digest for e in getattr(self, name)], np.uint64) for name in ("texts", "records")}


def gather(db: Database, authority: Authority, books_per_class: int, records_per_class: int) -> Examples:
    texts, records = _Sample(books_per_class), _Sample(records_per_class)
    for example in _examples(db, authority, with_text_only=not records_per_class):
        spare = texts.offer(example) if example.scan else example
        if spare and spare.title and records_per_class:
            spare.scan = None
            records.offer(spare)
    # Two works that claim one scan would be one text on both sides of a fold.
    distinct = {example.scan: example for example in reversed(texts.ranked())}
    return Examples(sorted(distinct.values(), key=_order), records.ranked(), records.fair_below())


def name_authors(db: Database, examples: Examples) -> None:
    for batch in batches(examples.all):
        for example, names in zip(batch, catalogue.credits(db, [e.authors for e in batch]), strict=True):
            example.names = names


def _examples(db: Database, authority: Authority, with_text_only: bool) -> Iterator[Example]:
    for rows, known in labels.classed_works(db, analyser_version(), with_text_only):
        shown = max(rows, key=lambda row: (row.size or 0, bool(row.title)))  # the fullest text
        first = rows[0]
        authors = " ".join([shown.authors, first.work_authors or "", *(row.authors for row in rows)])
        yield Example(
            first.work,
            shown.id,
            f"{shown.title}: {shown.subtitle}" if shown.subtitle else shown.title,
            shown.description or first.work_description or "",
            list(dict.fromkeys(map(int, authors.split()))),
            sorted(known.classes),
            authority.current(known.subjects),
            shown.scan if (shown.size or 0) >= _MIN_TEXT_BYTES else None,
            shown.year,
            shown.languages,
            filed={heading: field for heading, field in known.catalogued_subjects.items() if field != SUBJECTS},
        )


def _order(example: Example) -> tuple[int, int]:
    return sample_hash(example.work), example.work


class _Sample:
    """The lowest ranks of each subclass."""

    def __init__(self, per_class: int) -> None:
        self._per_class = per_class
        self._heaps: dict[str, list[tuple[int, int, Example]]] = defaultdict(list)

    def offer(self, example: Example) -> Example | None:
        """Returns the one that there is no room for."""
        heap = self._heaps[first_subclass(example.classes[0])]
        heapq.heappush(heap, (-sample_hash(example.work), example.work, example))
        return heapq.heappop(heap)[2] if len(heap) > self._per_class else None

    def ranked(self) -> list[Example]:
        return sorted((example for heap in self._heaps.values() for *_, example in heap), key=_order)

    def fair_below(self) -> int:
        # The dump's own sample leaves a common class near the bound, not at it.
        return min(
            (-heap[0][0] for heap in self._heaps.values() if len(heap) > self._per_class / 2), default=HASH_RANGE
        )
