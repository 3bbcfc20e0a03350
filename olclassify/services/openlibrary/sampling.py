"""A first run's catalogue: a fair sample of likely open books, from the head of the dump."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from msgspec import msgpack, structs

from olclassify.records import HASH_RANGE, Edition, is_work
from olclassify.services.archive.client import Archive
from olclassify.services.openlibrary import dumps
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.client import OpenLibrary
from olclassify.services.openlibrary.filtering import EditionFilter
from olclassify.services.openlibrary.lookup import fetch_works_and_authors
from olclassify.services.openlibrary.parsing import LIKELY_RESTRICTED
from olclassify.services.openlibrary.rows import blocks, file_blocks
from olclassify.services.openlibrary.staging import StagedDump
from olclassify.settings import Settings
from olclassify.store import Database, catalogue

_MAX_BUCKET = 500_000  # rows; a real one has under half as many


def load_sample(db: Database, settings: Settings, limit: int, dump: dumps.Dump | str, deadline: float) -> Counter[str]:
    """Store a sample of a dump.

    `dump` is a local one, or the date of Open Library's. A sample adds to the store, and removes nothing.
    """
    if isinstance(dump, str):
        chunks, name = dumps.stream_editions(Archive(settings, deadline), dump)
        source = blocks(chunks, name)
    else:
        source = file_blocks(dump.files["editions"])
        name = dump.files["editions"].name
    budget = Budget.of(settings)
    staged = StagedDump(settings.home, budget)
    edition_filter = EditionFilter(budget, settings.languages, settings.records)
    likely = 0

    def has_enough() -> bool:
        return likely >= limit

    def is_wanted(edition: Edition) -> bool:
        return settings.records or edition.priority < LIKELY_RESTRICTED * HASH_RANGE

    for block in _whole_buckets(source, has_enough):
        filtered = edition_filter.apply(block, staged.seen)
        staged.add(filtered, name)
        likely += sum(map(is_wanted, msgpack.decode(filtered.kept, type=list[Edition])))
    staged.check(name)

    chosen = heapq.nsmallest(limit, staged.kept, key=lambda edition: (not edition.scan, edition.priority))
    staged.want(chain(chosen, staged.sample()))
    # Another scan of a chosen work gives it a class. At revision 0, any fuller record takes its place.
    other_scans = (e for e in staged.kept if e.classes and is_work(e.work) and e.work in staged.work_ids)
    lenders = (
        structs.replace(edition, scan=None, revision=0)
        for edition in chain(other_scans, staged.editions(kept_too=False))
    )
    counts = staged.counts()
    counts["editions"] = catalogue.save(db, chosen)
    catalogue.save(db, lenders)
    if isinstance(dump, str):
        counts += fetch_works_and_authors(db, OpenLibrary(settings, deadline), chosen)
    else:
        staged.read_companions(dump.files)
        counts.update(works=catalogue.save(db, staged.works), authors=catalogue.save(db, staged.authors))
    catalogue.follow_merges(db)
    return +counts


def _whole_buckets(source: Iterable[bytes], enough: Callable[[], bool]) -> Iterator[bytes]:
    """Yield blocks until there is enough, and then to the end of that bucket.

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
