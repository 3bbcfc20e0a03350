"""Fetch texts from the Internet Archive or from a folder, and record why a scan has none.

A service's trouble is not a fact about a book. So a failure that the service may have caused is recorded only once a
later download has shown that the service works.
"""

import re
import time
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import chain, zip_longest
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import NamedTuple

from olclassify.errors import InputError, OutOfTime, PartlyDone, ServiceError, Unreachable
from olclassify.progress import Progress, log
from olclassify.services.archive import cache
from olclassify.services.archive.client import MAX_TEXT_BYTES, TEXT_SUFFIX, Archive, DoubtfulNoText, NoText, choose_text
from olclassify.services.http import NodeDown
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, scans
from olclassify.store.runs import days_from_today, today
from olclassify.store.scans import FETCHED, LONG_WAIT, Scan

UNAVAILABLE = "unavailable"
ARCHIVE_DOWN = "skipped: the Archive is in trouble"
_SHORT_WAIT = 30  # days, unless the Archive's metadata says that a scan is closed
RETRY_DAYS = {UNAVAILABLE: 0, "missing": _SHORT_WAIT, "no text": _SHORT_WAIT}
MAX_IN_DOUBT = 20  # failures in a row, before a text that is known to be there is tried
_WITNESSES = 3
_RETRY_SHARE = 0.25  # of a night's books
_BATCH = 20
_HTML = re.compile(rb"\s*(<!doctype html|<html)", re.I)


class Attempt(NamedTuple):
    scan: Scan
    error: Exception | None
    started: float
    ended: float

    @property
    def is_doubtful(self) -> bool:
        return self.error is not None and type(self.error) is not NoText


def source_of(settings: Settings) -> str:
    return "folder" if settings.texts else "archive"


def plan(db: Database, settings: Settings) -> list[str]:
    """Return tonight's scans: the chosen books', and then by turns one to learn from, one to classify, and
    one that failed before.
    """
    if settings.texts and not settings.texts.is_dir():
        raise InputError(f"There is no folder {settings.texts} to read texts from")
    budget = min(settings.max_books, settings.limit or settings.max_books)
    retries = scans.to_retry(db, source_of(settings), today(), budget)
    if settings.texts:  # a look in a folder costs nothing, so a text is taken as soon as it is there
        retries += [s for s in scans.failed_as(db, "missing") if any((settings.texts / s).glob(f"*{TEXT_SUFFIX}"))]
    untried = [scans.untried(db, classed, budget) for classed in (True, False)]
    by_turns = chain(*zip_longest(*untried, retries[: max(int(budget * _RETRY_SHARE), 1)]), retries)
    chosen = [edition.scan for edition in catalogue.chosen(db) if edition.scan]
    first = sorted(set(chosen) - scans.counted(db, chosen))
    return list(dict.fromkeys(filter(None, chain(first, by_turns))))[:budget]


def fetch(db: Database, settings: Settings, wanted: Sequence[str], deadline: float) -> Counter[str]:
    """Fetch until the deadline; the rest waits for another night."""
    source = partial(_from_folder, settings.texts) if settings.texts else Archive(settings, deadline).text
    before = scans.find(db, wanted)
    due = [scan for scan in wanted if scan not in before or before[scan].retry]
    log_book = _Logbook(db, source, before)
    progress = Progress("Fetching texts", len(due))
    # The threads of this pool do not keep the process alive after Ctrl-C.
    with ThreadPool(1 if settings.texts else settings.archive_connections) as pool:
        try:
            for attempt in pool.imap_unordered(partial(_attempt, settings, source, deadline), due):
                log_book.add(attempt)
                progress.advance()
            log_book.confirm(is_last=True)
        except OutOfTime as error:
            if not log_book.has_worked:  # otherwise the night is simply over
                raise PartlyDone(f"No text arrived in time: {error}", {ARCHIVE_DOWN: len(due)}) from error
        except ServiceError as error:
            log_book.save()
            raise PartlyDone(
                str(error), log_book.counts + Counter({ARCHIVE_DOWN: len(due) - log_book.counts.total()})
            ) from error
        finally:
            log_book.save()
    if log_book.dead_node:
        raise PartlyDone(f"{log_book.dead_node}; its texts wait for the next run", log_book.counts)
    return log_book.counts


class _Logbook:
    """Stores attempts, and holds back the doubtful ones."""

    def __init__(self, db: Database, source: Callable[[str], bytes], before: dict[str, Scan]) -> None:
        self._db, self._source, self._before = db, source, before
        self._sure: list[Scan] = []
        self._in_doubt: list[Attempt] = []
        self._has_settled = False
        self.counts: Counter[str] = Counter()
        self.dead_node: Exception | None = None

    @property
    def has_worked(self) -> bool:
        """Whether the source gave any sound answer, and no run of failures since."""
        return self._has_settled and len(self._in_doubt) < MAX_IN_DOUBT / 2

    def add(self, attempt: Attempt) -> None:
        if attempt.is_doubtful:
            self._in_doubt.append(attempt)
        else:
            self._sure.append(attempt.scan)
            self._has_settled = True
            if not attempt.error:
                self._believe([other for other in self._in_doubt if other.ended < attempt.started])
        if attempt.is_doubtful and len(self._in_doubt) % MAX_IN_DOUBT == 0:
            self.confirm(is_last=False)
        if len(self._sure) >= _BATCH:
            self.save()

    def confirm(self, is_last: bool) -> None:
        """Believe the doubtful failures if a text that we have had before can still be fetched, or else raise."""
        if not self._in_doubt:
            return
        self.save()
        witnesses = scans.smallest_texts(self._db, self._in_doubt[0].scan.source, _WITNESSES)
        if any(map(self._can_fetch, witnesses)) or (is_last and not witnesses and len(self._in_doubt) < _WITNESSES):
            self._believe(self._in_doubt)
        elif witnesses or is_last or len(self._in_doubt) >= 5 * MAX_IN_DOUBT:
            cause = getattr(self._in_doubt[-1].error, "cause", self._in_doubt[-1].error)
            raise ServiceError(
                f"The Internet Archive seems to be down: {len(self._in_doubt)} books in a row failed ({cause})"
            )

    def _can_fetch(self, scan: str) -> bool:
        try:
            return not _HTML.match(self._source(scan))
        except (OutOfTime, Unreachable):
            raise
        except (NoText, *_FAULTS):
            return False

    def _believe(self, attempts: list[Attempt]) -> None:
        for scan, error, *_ in attempts:
            if scan.state == UNAVAILABLE:
                log.warning("%s: %s", scan.id, error)
            elif scan.id not in self._before or self._before[scan.id].state != scan.state:
                scan = scan._replace(retry=days_from_today(1))  # a short outage may have ended just in time
            self.dead_node = error if isinstance(error, NodeDown) else self.dead_node
            self._sure.append(scan)
        self._in_doubt = [attempt for attempt in self._in_doubt if attempt not in attempts]

    def save(self) -> None:
        scans.save(self._db, self._sure)
        self.counts.update("texts" if scan.state == FETCHED else f"skipped: {scan.state}" for scan in self._sure)
        self._sure = []


_FAULTS = (ServiceError, ValueError, TypeError, KeyError, AttributeError)  # or metadata of an unknown shape


def _attempt(settings: Settings, source: Callable[[str], bytes], deadline: float, scan: str) -> Attempt:
    started = time.monotonic()
    try:
        data = cache.read(settings.home, scan)
        if data is None:
            if time.time() > deadline:
                raise OutOfTime("fetching took longer than its share of 'max_hours'")
            data = source(scan)
            if _HTML.match(data) and not settings.texts:
                raise DoubtfulNoText("not text", "it sent a web page in place of a text")
            if _HTML.match(data) or data.count(0, 0, 10_000) > 10:
                raise NoText("not text")
            cache.keep(settings.home, scan, data)
        else:
            started = 0  # a kept text says nothing of the service
        return Attempt(Scan(scan, FETCHED, source_of(settings), size=len(data)), None, started, time.monotonic())
    except (OutOfTime, Unreachable):
        raise
    except (NoText, *_FAULTS) as error:
        reason = str(error) if isinstance(error, NoText) else UNAVAILABLE
        days = RETRY_DAYS.get(reason, LONG_WAIT if type(error) is NoText else _SHORT_WAIT)
        failed = Scan(scan, reason, source_of(settings), days_from_today(days))
        return Attempt(failed, error, started, time.monotonic())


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
        log.warning("%s: %s", path, error.strerror)
        raise NoText(UNAVAILABLE) from error
