"""Bring the newest dump into the store. A broken one changes nothing."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

from pyroaring import BitMap64

from olclassify.errors import DumpError, OutOfTime, PartlyDone, ServiceError, Unreachable
from olclassify.files import fingerprint
from olclassify.progress import amount, log
from olclassify.records import Author, Edition, Work
from olclassify.services.archive.client import Archive
from olclassify.services.openlibrary import dumps
from olclassify.services.openlibrary.budget import Budget
from olclassify.services.openlibrary.client import OpenLibrary
from olclassify.services.openlibrary.filtering import EditionFilter
from olclassify.services.openlibrary.parallel import filter_blocks
from olclassify.services.openlibrary.rows import file_blocks
from olclassify.services.openlibrary.sampling import load_sample
from olclassify.services.openlibrary.staging import StagedDump
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, predictions, state
from olclassify.store.catalogue import Record
from olclassify.store.runs import today

_MAX_OTHERS = 3  # dumps that are tried after a broken one
FORMAT = 5  # of what is kept of a record; raise it, and the last dump is read again
MIN_SHARE_OF_LAST = 0.7  # Open Library only grows, so a much shorter dump has lost rows


def load_newest(db: Database, settings: Settings, deadline: float = math.inf) -> Counter[str]:
    """Load the newest dump. If it is broken, load the newest whole one that is newer than ours, and still raise."""
    last = state.DUMP.get(db)
    if last.get("records"):  # a night without --records must not throw away what earlier nights classified
        settings = settings.model_copy(update={"records": True})
    local = dumps.in_folder(settings.dumps) if settings.dumps else []
    newest = next(iter(local), None)
    date = ""
    try:
        date = newest.date if newest else OpenLibrary(settings, deadline).latest_dump()
        return _load(db, settings, newest, date, last, deadline)
    except (OutOfTime, Unreachable):
        raise
    except (DumpError, ServiceError) as error:
        listed: list[tuple[str, dumps.Dump | None]] = [(dump.date, dump) for dump in local]
        with suppress(ServiceError):
            listed += [] if newest else [(other, None) for other in Archive(settings, deadline).dump_dates()]
        others = [(other, dump) for other, dump in listed if other != date and other > last.get("date", "")]
        for other, dump in others[:_MAX_OTHERS]:
            try:
                counts = _load(db, settings, dump, other, last, deadline)
            except (DumpError, ServiceError) as also:
                log.warning("%s", also)
            else:
                raise PartlyDone(f"{error}; the dump of {other} was taken instead", counts) from error
        raise


def _load(
    db: Database, settings: Settings, local: dumps.Dump | None, date: str, last: dict[str, Any], deadline: float
) -> Counter[str]:
    archive = Archive(settings, deadline)
    identity = fingerprint(
        FORMAT, date, local and local.identity, settings.records, Budget.of(settings), settings.languages
    )
    if last.get("identity") == identity and (local or not _has_grown(archive, date, set(last["rows"]))):
        return Counter()
    if date < last.get("date", ""):
        raise DumpError(f"The dump of {date} is older than the one already loaded, of {last['date']}")

    if settings.limit:
        if state.SAMPLE.get(db) == [identity, settings.limit]:
            return Counter()
        counts = load_sample(db, settings, settings.limit, local or date, deadline)
        state.SAMPLE.put(db, [identity, settings.limit])
        return counts

    dump = local or dumps.download(archive, date, settings.home / "dumps")
    if reason := state.REFUSED_DUMPS.get(db).get(fingerprint(identity, dump.identity)):
        raise DumpError(reason)  # to read it again would take an hour
    selection = {
        "records": settings.records,
        "budget": list(Budget.of(settings)),
        "languages": list(settings.languages),
    }
    try:
        staged = _read(dump, settings, last, catalogue.works_with_history(db))
        _check_fields(db, staged, dump, last, selection)
    except DumpError as error:
        refused = state.REFUSED_DUMPS.get(db) | {fingerprint(identity, dump.identity): str(error)}
        state.REFUSED_DUMPS.put(db, dict(list(refused.items())[-_MAX_OTHERS - 1 :]))
        raise
    counts, facts = _store(db, dump, staged, last)
    # Edits are read anew from the dump's day on, as it may have brought in books whose edits were passed over.
    same_day = (facts["as_of"], settings.records) == (last.get("as_of"), last.get("records"))
    watermark = state.WATERMARK.get(db) if same_day else min(facts["as_of"], today())
    state.put_together(db, state.DUMP.row({"identity": identity, **selection, **facts}), state.WATERMARK.row(watermark))
    if not local:
        dumps.clear(settings.home / "dumps", keep=date)
    return counts


def _has_grown(archive: Archive, date: str, loaded: set[str]) -> bool:
    """Tell whether a dump has gained a file.

    A dump's files are uploaded one by one, so a night may have come between them.
    """
    return not loaded >= {"works", "authors"} and set(dumps.listed_files(archive, date)) > loaded


def _read(dump: dumps.Dump, settings: Settings, last: dict[str, Any], followed: Iterable[int]) -> StagedDump:
    staged = StagedDump(settings.home, Budget.of(settings))
    editions = dump.files["editions"]
    edition_filter = EditionFilter(Budget.of(settings), settings.languages, settings.records)
    if settings.records and "works" in dump.files:
        edition_filter.without_subjects = staged.works_without_subjects(dump.files["works"])
    for filtered in filter_blocks(edition_filter, file_blocks(editions), staged.seen, settings.workers):
        staged.add(filtered, editions.name)
    staged.check(editions.name)
    staged.want(chain(staged.kept, staged.sample()))
    staged.work_ids.update(followed)
    staged.read_companions(dump.files)
    for kind, path in dump.files.items():
        rows, before = staged.stats[path.name].rows, last.get("rows", {}).get(kind, 0)
        if rows < MIN_SHARE_OF_LAST * before:
            raise DumpError(f"{path.name} has {rows:,} rows where the last dump had {before:,}, so it is not whole")
    return staged


def _check_fields(
    db: Database, staged: StagedDump, dump: dumps.Dump, last: dict[str, Any], selection: dict[str, Any]
) -> None:
    """Refuse a dump that has its rows, but has lost its scans, its classes or its subjects."""
    stored = catalogue.census(db, last.get("as_of", ""))
    census = staged.census()
    if any(last.get(name, value) != value for name, value in selection.items()):
        census.pop("subjects", None)  # it is a share of the works that are kept, and those are now others
    if not set(last.get("languages", ["eng"])) <= set(selection["languages"]):
        census.pop("scans")
    for name, now in census.items():
        if now < MIN_SHARE_OF_LAST * (before := max(last.get("census", {}).get(name, 0), stored[name])):
            lost = f"{1 - now / before:.0%} of its {name}"
            raise DumpError(f"The dump of {dump.date} has lost {lost} since the last one, so it is not whole")


def _store(
    db: Database, dump: dumps.Dump, staged: StagedDump, last: dict[str, Any]
) -> tuple[Counter[str], dict[str, Any]]:
    newest = staged.stats[dump.files["editions"].name].newest
    date = newest if dump.date == "latest" else dump.date
    # Old content has been published under a new date. It speaks for no later day than its own.
    before = last.get("newest", "")
    as_of = date if newest > before else last["as_of"] if newest == before else newest
    counts = staged.counts()
    kinds: list[tuple[str, Any, Iterable[Any]]] = [
        ("works", Work, staged.works),  # first, or each new edition's work would be queued twice
        ("editions", Edition, staged.editions()),
        ("authors", Author, staged.authors),
    ]
    for name, kind, records in kinds:
        log.info("Storing %s", name)
        present = BitMap64(staged.stats[dump.files[name].name].bad_ids if name in dump.files else ())
        with catalogue.bulk_load(db, kind) as held:
            counts[name] = catalogue.save(db, _noting(records, present), held)
        if name not in dump.files:
            continue
        absent = held - present
        if kind is Work:  # a deleted work just vanishes from the dump, though its editions still name it
            catalogue.mark_deleted(db, absent & staged.work_ids, as_of)
            absent -= staged.work_ids
        counts[f"{name} removed"] = catalogue.remove_absent(db, kind, absent, as_of)
    catalogue.follow_merges(db)
    rows = {kind: staged.stats[path.name].rows for kind, path in dump.files.items()}
    return +counts, {"date": date, "as_of": as_of, "newest": newest, "rows": rows, "census": staged.census()}


def _noting(records: Iterable[Record], ids: BitMap64) -> Iterator[Record]:
    for record in records:
        ids.add(record.id)
        yield record


def forget_records(db: Database) -> None:
    """Delete what was predicted with no text, and the editions that were kept for it."""
    if dump := state.DUMP.get(db):
        state.DUMP.put(db, dump | {"records": False, "census": {}})
    state.put_together(db, state.SAMPLE.row(None), state.RECORDS_QUEUED.row(False))
    said = predictions.remove_of_records(db)
    editions = catalogue.remove_absent(db, Edition, catalogue.bare_editions(db), before="9999")
    log.info("Deleted %s and %s that have no text", amount(said, "predictions"), amount(editions, "editions"))
