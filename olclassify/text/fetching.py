"""Fetch texts from the Internet Archive or from a folder, and record why a scan has none."""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import date, timedelta
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from olclassify.errors import InputError, ServiceError, Unreachable
from olclassify.progress import Progress, log
from olclassify.services.archive import MAX_TEXT_BYTES, TEXT_SUFFIX, Archive, NoText, choose_text
from olclassify.settings import Settings
from olclassify.store import Database, scans
from olclassify.store.database import batches
from olclassify.store.runs import today
from olclassify.store.scans import FETCHED, Scan
from olclassify.text import shelf

UNAVAILABLE = "unavailable"
RETRY_DAYS = {UNAVAILABLE: 1, "missing": 30, "no text": 30}  # and for any other reason:
LONG_WAIT = 180
_BATCH = 20
_HTML = re.compile(rb"\s*(<!doctype html|<html)", re.I)


def source_of(settings: Settings) -> str:
    return "folder" if settings.texts else "archive"


def plan(db: Database, settings: Settings) -> list[str]:
    """Tonight's scans: by turns one to learn from and one to classify, so that any night gets both."""
    if settings.texts and not settings.texts.is_dir():
        raise InputError(f"There is no folder {settings.texts} to read texts from")
    budget = min(settings.max_books, settings.limit or settings.max_books)
    due = [scans.to_fetch(db, source_of(settings), today(), classed, budget) for classed in (True, False)]
    planned = list(dict.fromkeys(filter(None, chain(*zip_longest(*due)))))
    if settings.texts:  # a look in a folder costs nothing, so a text is taken as soon as it is there
        planned += [
            scan for scan in scans.failed_as(db, "missing") if any((settings.texts / scan).glob(f"*{TEXT_SUFFIX}"))
        ]
    return list(dict.fromkeys(planned))[:budget]


def fetch(db: Database, settings: Settings, wanted: Sequence[str], deadline: float) -> Counter[str]:
    """Fetch until the deadline; the rest waits for another night."""
    source = partial(_from_folder, settings.texts) if settings.texts else Archive(settings).text
    counts: Counter[str] = Counter()
    progress = Progress("Fetching texts", len(wanted))
    tried = scans.find(db, wanted)
    done = {scan.id for scan in tried.values() if not scan.retry}
    with ThreadPoolExecutor(1 if settings.texts else settings.archive_connections) as pool:
        for batch in batches((scan for scan in wanted if scan not in done), _BATCH):
            if time.time() > deadline:
                break
            results = list(pool.map(partial(_fetch_one, settings, source), batch))
            if sum(result.state == UNAVAILABLE and result.id not in tried for result in results) == _BATCH:
                raise ServiceError(f"The Internet Archive failed for {_BATCH} books in a row, so it seems to be down")
            scans.save(db, results)
            counts.update("texts" if result.state == FETCHED else f"skipped: {result.state}" for result in results)
            progress.advance(len(batch))
    return counts


def _fetch_one(settings: Settings, source: Callable[[str], bytes], scan: str) -> Scan:
    try:
        data = shelf.read(settings.home, scan)
        if data is None:
            data = source(scan)
            if _HTML.match(data) or data.count(0, 0, 10_000) > 10:
                raise NoText("not text")
            shelf.keep(settings.home, scan, data)
        return Scan(scan, FETCHED, source_of(settings), size=len(data))
    except NoText as error:
        reason = str(error)
    except Unreachable:
        raise
    except (ServiceError, ValueError, TypeError, KeyError, AttributeError) as error:  # or metadata of an unknown shape
        log.warning("%s: %s", scan, error)
        reason = UNAVAILABLE
    return Scan(
        scan,
        reason,
        source_of(settings),
        str(date.fromisoformat(today()) + timedelta(RETRY_DAYS.get(reason, LONG_WAIT))),
    )


def _from_folder(folder: Path, scan: str) -> bytes:
    names = [path.name for path in (folder / scan).glob(f"*{TEXT_SUFFIX}")]
    if not names:
        raise NoText("missing")
    path = folder / scan / choose_text(scan, names)
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise NoText("too large")
        return path.read_bytes()
    except OSError as error:
        raise ServiceError(error.strerror) from error
