"""The vector index: one file, brought up to date each night and mapped into memory by its readers."""

import threading
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
from usearch.index import Index

from olclassify.files import atomic
from olclassify.progress import Progress
from olclassify.similar.profile import DIMENSIONS, Profile, unpack
from olclassify.store import Database, listings
from olclassify.store.database import batches

SEARCHING = threading.Lock()  # searches of one index share their scratch space
_DISTURBED = 20  # books whose lists a newcomer may belong in


def site_list(home: Path, edition: int) -> Path:
    return home / "site" / "similar" / f"OL{edition}M.json"


def _path(home: Path) -> Path:
    return home / "books.usearch"


def update(db: Database, home: Path) -> Counter[str]:
    """Add what is new, remove what is gone, and mark the books whose neighbours may have changed."""
    held = set(np.array(reader.keys).tolist()) if (reader := open_index(_path(home))) else set()
    wanted = set(listings.with_profile(db))
    new, gone = sorted(wanted - held | set(listings.at_stage(db, listings.NEW))), sorted(held - wanted)
    if not new and not gone:
        return Counter()
    index = Index(ndim=DIMENSIONS, metric="cos", dtype="f16", connectivity=24)
    if len(held) > 2 * (len(new) + len(gone)):  # with more changed than that, a fresh index is the better
        index.load(_path(home))
        index.remove(np.array([*gone, *held.intersection(new)], np.uint64), threads=1)
    else:
        new = sorted(wanted)
    disturbed = listings.listing_any_of(db, [*new, *gone])
    progress = Progress("Indexing", len(new), "books")
    for batch in batches(new):
        profiles = listings.profiles(db, batch)
        vectors = np.array([unpack(profile).vector() for profile in profiles.values()])
        index.add(np.array(list(profiles), np.uint64), vectors, threads=1)
        if len(new) < len(wanted):
            disturbed.update(key for vector in vectors for key in index.search(vector, _DISTURBED).keys.tolist())
        progress.advance(len(batch))
    # The marks come first: after a crash, the index is still seen to differ and is updated again.
    listings.set_stage(db, disturbed.difference(new), listings.INDEXED)
    for edition in gone:
        site_list(home, edition).unlink(missing_ok=True)
    with atomic(_path(home)) as file:
        file.write(index.save())
    listings.set_stage(db, new, listings.INDEXED)
    return Counter(books=len(new), removed=len(gone))


def open_index(path: Path) -> Index | None:
    return _view(path, path.stat().st_mtime_ns) if path.exists() else None


@lru_cache(maxsize=2)  # the books', and the passages'
def _view(path: Path, _modified: int) -> Index | None:
    try:
        return Index.restore(path, view=True)
    except (ValueError, RuntimeError):  # it is cut off or damaged, and the next run builds it anew
        return None


def candidates(home: Path, profile: Profile, count: int) -> list[int]:
    index, vector = open_index(_path(home)), profile.vector()
    with SEARCHING:
        return index.search(vector, count, threads=1).keys.tolist() if index and vector.any() else []
