"""Add subjects to works: as a dry run, or for real."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from olclassify.export import support
from olclassify.export.changes import (
    NOTHING_LEFT,
    PROPOSED,
    WRITTEN,
    Blocked,
    Change,
    NothingToAdd,
    Reader,
    Unwritable,
    read_work,
)
from olclassify.export.editing import Edit, comment_for, entries_for
from olclassify.export.identity import check_same_book
from olclassify.export.job import CAPPED, UNAPPROVED_WORKS, Job
from olclassify.export.reconciling import reconcile
from olclassify.files import fingerprint, is_locked, locked
from olclassify.headings import FIELDS, heading_key
from olclassify.listing import relisting
from olclassify.listing.proposals import WorkProposals, proposals_for
from olclassify.progress import log
from olclassify.records import Edition, Work, edition_key, work_key
from olclassify.services.archive.claims import resolve_claims
from olclassify.services.lists import NO_AUTHORITY, load_curator
from olclassify.services.openlibrary.bot import Bot
from olclassify.services.openlibrary.client import Json, OpenLibrary
from olclassify.services.openlibrary.parsing import from_api, id_of
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, ledger, listings, predictions, state
from olclassify.store.database import batches

CHANGED = "it has changed since it was classified"

ManyReader = Callable[[Iterable[str]], Iterator[Json]]


class Export(Job[WorkProposals]):
    def __init__(
        self, db: Database, settings: Settings, limit: int | None = None, only: Mapping[int, set[str]] | None = None
    ) -> None:
        """Prepare an export. `only` has by work the keys of the headings that a reviewed dry run lists."""
        super().__init__(db, settings, limit or (len(only) if only else settings.max_exports))
        self._only = only
        self.kind = fingerprint(sorted((work, sorted(keys)) for work, keys in only.items())) if only else ""

    def _due(self) -> list[WorkProposals]:
        curator = load_curator(self._settings)
        if not curator.authority.terms:
            log.warning(NO_AUTHORITY)
        resolve_claims(self._db)
        if self._only:
            return list(proposals_for(self._db, curator, self._only))
        relisting.catch_up(self._db, curator, 2_000 if is_locked(self._settings.home, "run") else None)
        wanted = 2 * self._limit + UNAPPROVED_WORKS  # spares are for those skipped
        flagged = listings.due(self._db, wanted + ledger.states(self._db).get(ledger.REFUSED, 0))
        due = (work for work in proposals_for(self._db, curator, flagged) if work.to_write())
        return list(islice(due, wanted))

    def _refresh(self, work: int, read: Reader, read_many: ManyReader) -> Json:
        """Bring the stored work and its classified editions up to date, with their precedents. Return the work.

        A prediction holds only for the records that it was made from, so this withdraws any that is no longer true.
        """
        editions = {edition.id: edition for edition in catalogue.editions_of(self._db, [work])}
        said = predictions.find(self._db, editions)
        keys = list(map(edition_key, said))
        live = {record["key"]: record for record in read_many(keys + support.keys_of(self._db, said.values()))}
        if not live.keys() >= set(keys):
            raise Blocked("not found on Open Library")
        _save_newer(self._db, live.values(), self._settings.languages)
        support.withdraw_unsupported(self._db, load_curator(self._settings), editions, said)
        record = read_work(self._db, read, work)  # last, so that little time parts it from the write
        catalogue.save(self._db, filter(None, [from_api(record)]))  # type: ignore[type-var]
        survivor = id_of(record["key"]) or work
        return record if survivor == work else self._refresh(survivor, read, read_many)

    def _plan(self, due: WorkProposals, record: Json, read: Reader | None) -> tuple[Change, Edit]:
        """Return the change to a work, whose stored copy is up to date. With no `read`, nothing more is checked."""
        db = self._db
        id = id_of(record["key"]) or due.work.id
        (proposals,) = proposals_for(db, due.curator, [id])
        if self._only:
            listed = self._only[due.work.id]
            proposals.subjects = [subject for subject in proposals.subjects if heading_key(subject.heading) in listed]
        if not read:  # otherwise the live precedents have been looked at
            support.mark_unsupported(db, due.curator, proposals.subjects)
        subjects = proposals.to_write()
        if not subjects:
            raise NothingToAdd(CHANGED if due.predicted and not proposals.predicted else NOTHING_LEFT)
        if read:
            check_same_book(record, [e for e, _ in proposals.predicted] or list(catalogue.editions_of(db, [id])), read)
        how = "reviewed" if all(subject.reviewed for subject in subjects) else "predicted"
        run = self.run or "RUN"
        model = proposals.model
        added = [(s.heading, s.field, s.score) for s in subjects]
        edit = Edit(record, entries_for(added, id, record, run, model), comment_for(f"Add {how} subjects", model, run))
        change = Change(
            record["key"],
            PROPOSED,
            str(record.get("title", "")),
            record.get("revision", 0),
            *edit.before_and_after(),
            [
                {
                    "heading": s.heading,
                    "field": s.field,
                    "score": s.score,
                    "approved": s.reviewed,
                    "evidence": s.evidence,
                }
                for s in subjects
            ],
            evidence=proposals.predicted[0][1].evidence if proposals.predicted else [],
            basis=proposals.predicted[0][1].basis if proposals.predicted else "",
            comment=edit.comment,
        )
        return change, edit

    def preview(self, offline: bool = False) -> Iterator[Change]:
        """Yield what `apply` would do. Offline, it is worked out from the stored copies of the works."""
        service = OpenLibrary(self._settings)
        left = self._limit
        offline = offline or state.DEMO.get(self._db)
        fresh: dict[str, Json] = {}

        def read(key: str, revision: int | None = None) -> Json | None:
            return fresh[key] if key in fresh and not revision else service.record(key, revision)

        def read_many(keys: Iterable[str]) -> Iterator[Json]:
            return filter(None, map(read, keys))

        if not offline:
            with locked(self._settings.home, "export", wait=2):
                reconcile(self._db, service)
        for batch in batches(self._due(), 100):
            if not offline:
                keys = [str(work_key(due.work.id)) for due in batch]
                keys += [edition_key(edition.id) for due in batch for edition, _ in due.predicted]
                keys += support.keys_of(self._db, (said for due in batch for _, said in due.predicted))
                fresh = {record["key"]: record for record in service.records(keys)}
            for due in batch:
                try:
                    record = self._stored_copy(due) if offline else self._refresh(due.work.id, read, read_many)
                    change, _ = self._plan(due, record, None if offline else read)
                except Unwritable as reason:
                    change = Change(work_key(due.work.id), str(reason))
                yield change
                left -= change.outcome == PROPOSED
                if not left:
                    return

    def _stored_copy(self, proposals: WorkProposals) -> Json:
        work = proposals.work
        editions = [edition for edition, _ in proposals.predicted] or catalogue.editions_of(self._db, [work.id])
        record = {"key": work_key(work.id), "type": {"key": "/type/work"}, "revision": work.revision}
        record["title"] = next((edition.title for edition in editions if edition.title), "")
        return record | {name: [heading for heading, field in work.filed.items() if field == name] for name in FIELDS}

    def _target(self, due: WorkProposals) -> int:
        return due.work.id

    def _plan_live(self, bot: Bot, due: WorkProposals) -> tuple[Change, Edit]:
        return self._plan(due, self._refresh(due.work.id, bot.record, bot.records), bot.record)

    def _entries(self, due: WorkProposals) -> list[ledger.Entry]:
        work = catalogue.find(self._db, Work, [due.work.id]).get(due.work.id, due.work)
        added = [(subject.heading, subject.field, subject.score) for subject in due.to_write()]
        return entries_for(added, work.id, {"revision": work.revision}, str(self.run), due.model)


def _save_newer(db: Database, documents: Iterable[Json], languages: tuple[str, ...]) -> None:
    records = [record for document in documents if (record := from_api(document, languages))]
    saved = 0
    for kind in (Work, Edition):
        own: list[Any] = [record for record in records if isinstance(record, kind)]
        stored = catalogue.revisions(db, kind, (record.id for record in own))  # type: ignore[type-var]
        saved += catalogue.save(db, [record for record in own if record.revision > stored.get(record.id, -1)])
    if saved:
        catalogue.follow_merges(db)


def export_nightly(db: Database, settings: Settings, deadline: float) -> Counter[str]:
    counts: Counter[str] = Counter()
    job = Export(db, settings)
    for change in job.apply(deadline):
        counts["works written" if change.outcome == WRITTEN else f"skipped: {change.outcome}"] += 1
        if change.raced:
            log.warning("%s: %s", change.work, change.raced)
            counts["raced"] += 1
    if job.is_capped:
        log.warning(CAPPED)
    return counts
