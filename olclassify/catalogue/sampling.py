"""A first run's catalogue: a fair sample of likely open books, from the head of the dump."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import msgpack, structs

from olclassify.books import RANKS, Edition
from olclassify.catalogue import dumps
from olclassify.catalogue.lookup import fetch_works_and_authors
from olclassify.catalogue.reading import Reading
from olclassify.catalogue.records import LIKELY_RESTRICTED
from olclassify.catalogue.rows import blocks, file_blocks
from olclassify.catalogue.sieve import Sieve
from olclassify.services.archive import Archive
from olclassify.services.openlibrary import OpenLibrary
from olclassify.settings import Settings
from olclassify.store import Database, catalogue

_MAX_BUCKET = 500_000  # rows; a real one has under half as many


def load_sample(db: Database, settings: Settings, limit: int, dump: dumps.Dump | str, deadline: float) -> Counter[str]:
    """`dump` is a local one, or the date of Open Library's. A sample adds to the store, and removes nothing."""
    if isinstance(dump, str):
        chunks, name = dumps.stream_editions(Archive(settings, deadline), dump)
        source = blocks(chunks, name)
    else:
        source, name = file_blocks(dump.files["editions"]), dump.files["editions"].name
    per_class = min(settings.records_per_class, max(limit // 10, 20))
    reading, sieve, likely = Reading(settings.home, per_class), Sieve(per_class, settings.records), 0

    def has_enough() -> bool:
        return likely >= limit

    def is_wanted(edition: Edition) -> bool:
        return settings.records or edition.priority < LIKELY_RESTRICTED * RANKS

    for block in _whole_buckets(source, has_enough):
        sifted = sieve.sift(block, reading.seen)
        reading.add(sifted, name)
        likely += sum(map(is_wanted, msgpack.decode(sifted.kept, type=list[Edition])))
    reading.check(name)

    chosen = heapq.nsmallest(limit, reading.kept, key=lambda edition: (not edition.scan, edition.priority))
    reading.want(chosen)
    # Another scan of a chosen work gives it a class. At revision 0, any fuller record takes its place.
    other_scans = (e for e in reading.kept if e.classes and e.work > 0 and e.work in reading.work_ids)
    lenders = (
        structs.replace(edition, scan=None, revision=0)
        for edition in chain(other_scans, reading.editions(kept_too=False))
    )
    counts = reading.counts()
    counts["editions"] = catalogue.save(db, chosen)
    catalogue.save(db, lenders)
    if isinstance(dump, str):
        counts += fetch_works_and_authors(db, OpenLibrary(settings, deadline), chosen)
    else:
        reading.read_companions(dump.files)
        counts.update(works=catalogue.save(db, reading.works), authors=catalogue.save(db, reading.authors))
    catalogue.follow_merges(db)
    return +counts


def _whole_buckets(source: Iterable[bytes], enough: Callable[[], bool]) -> Iterator[bytes]:
    """Blocks until there is enough, and then to the end of that bucket.

    A dump is 256 hash buckets, each sorted by key. One bucket is a fair sample, and its first rows are not.
    """
    last, extra = b"", 0
    for block in source:
        lines = block.split(b"\n")[:-1]
        if enough():
            for n, line in enumerate(lines):
                if line[:60] < last or extra + n > _MAX_BUCKET:
                    yield b"\n".join([*lines[:n], b""])
                    return
                last = line[:60]
            extra += len(lines)
        last = lines[-1][:60]
        yield block
