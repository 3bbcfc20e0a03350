"""The edits made since the dump, caught up day by day from a watermark."""

import time
from collections import Counter
from datetime import date, timedelta
from typing import Any

from olclassify.errors import ServiceError
from olclassify.progress import Progress, log
from olclassify.records import Author, Edition, Work
from olclassify.services.openlibrary.client import OpenLibrary
from olclassify.services.openlibrary.lookup import fetch_works_and_authors
from olclassify.services.openlibrary.parsing import from_api, id_of
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, state
from olclassify.store.database import batches
from olclassify.store.runs import today

_KINDS: dict[str, Any] = {"/books/": Edition, "/works/": Work, "/authors/": Author}


def read_recent(db: Database, settings: Settings, deadline: float) -> Counter[str]:
    """Read the edits since the watermark.

    The watermark is the first day not yet read to its end. Today is read too, and again tomorrow.
    """
    counts: Counter[str] = Counter()
    day = state.WATERMARK.get(db)
    last = today()
    if settings.dumps or settings.limit or not day:
        return counts
    service = OpenLibrary(settings, deadline)
    records = state.DUMP.get(db)["records"]
    while day <= last:
        started = time.time()
        revisions, complete = service.changes(day)
        if not complete:
            log.warning("%s had more edits than Open Library will list; the next dump brings the rest", day)
            counts["skipped: day with too many edits"] += 1
        for prefix, kind in _KINDS.items():
            edited = {id: (key, n) for key, n in revisions.items() if key.startswith(prefix) and (id := id_of(key))}
            counts += _apply(db, service, kind, edited, records, settings.languages, day)
        if revisions:
            catalogue.follow_merges(db)
        day = str(date.fromisoformat(day) + timedelta(1))
        state.WATERMARK.put(db, min(day, last, service.today or last))  # our own clock may be ahead
        if time.time() > deadline - (time.time() - started):  # another day like this one would not fit
            break
    return counts


def _apply(
    db: Database,
    service: OpenLibrary,
    kind: Any,
    edited: dict[int, tuple[str, int]],
    records: bool,
    languages: tuple[str, ...],
    day: str,
) -> Counter[str]:
    counts: Counter[str] = Counter()
    stored = catalogue.revisions(db, kind, edited)
    # Any edition may have become one of ours. A work or an author matters only once an edition needs it.
    wanted = [key for id, (key, n) in edited.items() if (n > stored[id] if id in stored else kind is Edition)]
    progress = Progress(f"Reading the edits of {day}", len(wanted))
    for keys in batches(wanted, 1_000):
        sent = {record["key"]: record for record in service.records(keys)}
        if (absent := next((key for key in keys if key not in sent), None)) and service.record(absent):
            raise ServiceError(f"Open Library left out {absent}, which was edited on {day}")
        found: list[Any] = [record for own in sent.values() if (record := from_api(own, languages))]
        if kind is Edition:
            ours = {edition.work for edition in catalogue.editions_of(db, {edition.work for edition in found})}
            ours |= {edition.work for edition in found if edition.scan}
            found = [e for e in found if e.id in stored or e.scan or (e.work in ours if e.classes else records)]
            counts += fetch_works_and_authors(db, service, found)  # first, so that a crash cannot part them
        elif kind is Work:
            counts += fetch_works_and_authors(db, service, [], [w.merged_into for w in found if w.merged_into])
        counts[f"{kind.__name__.lower()}s"] += catalogue.save(db, found)
        progress.advance(len(keys))
    return +counts
