"""The vector index: one file, brought up to date each night and mapped into memory by its readers."""

import threading
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
from usearch.index import Index

from olclassify.files import atomic
from olclassify.progress import Progress
from olclassify.similar.profile import DIMENSIONS, Profile, unpack
from olclassify.store import Database, profiles
from olclassify.store.database import batches

SEARCHING = threading.Lock()  # searches of one index share their scratch space
_DISTURBED = 20  # books whose lists a newcomer may belong in


def site_list(home: Path, edition: int) -> Path:
    """Return where a book's list is kept. The last two digits of its id choose one of a hundred folders."""
    return home / "site" / "similar" / f"{edition % 100:02}" / f"OL{edition}M.json"


def _path(home: Path) -> Path:
    return home / "books.usearch"


def update(db: Database, home: Path, deadline: float) -> Counter[str]:
    """Add what is new, remove what is gone, and mark the books whose neighbours may have changed.

    If more than a third has changed, a fresh index is the better. It is built beside the one in use, on as many nights
    as that takes.
    """
    serving = _path(home)
    fresh = _path(home).with_suffix(".building")
    changed = profiles.at_stage(db, profiles.NEW)
    reader = open_index(serving)
    if reader and not changed and not profiles.at_stage(db, profiles.GONE) and not fresh.exists():
        return Counter()
    wanted = set(profiles.all_editions(db))
    index = Index(ndim=DIMENSIONS, metric="cos", dtype="f16", connectivity=24)
    in_use = set(np.array(reader.keys).tolist()) if reader else set()
    path = serving if len(in_use) > 2 * len((wanted ^ in_use).union(changed)) and not fresh.exists() else fresh
    if open_index(path):
        index.load(path)
    held = set(np.array(index.keys).tolist()) if len(index) else set()
    new = sorted((wanted - held).union(changed))
    gone = sorted(in_use - wanted)
    added = list[int]()
    disturbed = profiles.listing_any_of(db, [*new, *gone])
    progress = Progress("Indexing books", len(new))
    index.remove(np.array(sorted(held - wanted), np.uint64), threads=1)
    for batch in batches(new):
        if added and time.time() > deadline:
            break
        found = profiles.find(db, batch)
        vectors = np.array([unpack(profile).vector() for profile in found.values()])
        index.remove(np.array(sorted(held.intersection(found)), np.uint64), threads=1)
        index.add(np.array(list(found), np.uint64), vectors, threads=1)
        if path == serving:
            disturbed.update(key for vector in vectors for key in index.search(vector, _DISTURBED).keys.tolist())
        added += batch
        progress.advance(len(batch))
    is_whole = path == fresh and len(added) == len(new)
    # The marks come first: after a crash, the index is still seen to differ and is updated again.
    profiles.set_stage(db, wanted if is_whole else disturbed, profiles.INDEXED)
    for edition in gone:
        site_list(home, edition).unlink(missing_ok=True)
    if wanted or reader:
        with atomic(path) as file:
            file.write(index.save())
        if is_whole or not reader:
            path.replace(serving)
    profiles.set_stage(db, added, profiles.INDEXED, only_from=[profiles.NEW])
    profiles.forget_gone(db)
    return Counter(books=len(added), removed=len(gone))


def open_index(path: Path) -> Index | None:
    return _view(path, path.stat().st_mtime_ns) if path.exists() else None


@lru_cache(maxsize=2)  # the books', and the passages'
def _view(path: Path, _modified: int) -> Index | None:
    try:
        return Index.restore(path, view=True)
    except (ValueError, RuntimeError):  # it is cut off or damaged, and the next run builds it anew
        return None


def candidates(home: Path, profile: Profile, count: int) -> list[int]:
    index = open_index(_path(home))
    vector = profile.vector()
    with SEARCHING:
        return index.search(vector, count, threads=1).keys.tolist() if index and vector.any() else []
