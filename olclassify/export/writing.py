"""Add subjects to works: as a dry run, or for real."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from olclassify.curation.lists import NO_AUTHORITY, load_curator
from olclassify.export.changes import (
    PROPOSED,
    WRITTEN,
    Change,
    Reader,
    Unwritable,
    check_same_book,
    read_work,
    subjects_on,
)
from olclassify.export.editing import Edit, comment_for, entries_for, values_of
from olclassify.export.job import CAPPED, NOTHING_LEFT, UNAPPROVED_WORKS, Job
from olclassify.export.reconciling import reconcile
from olclassify.files import fingerprint, is_locked, locked
from olclassify.headings import FIELDS, SUBJECTS, heading_key
from olclassify.jobs import listing
from olclassify.jobs.claims import resolve_claims
from olclassify.jobs.proposals import WorkProposals, proposals_for
from olclassify.openlibrary.bot import Bot
from olclassify.openlibrary.client import Json, OpenLibrary
from olclassify.openlibrary.parsing import from_api, id_of
from olclassify.progress import log
from olclassify.records import Work, work_key
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, labels, ledger, listings, state
from olclassify.store.database import batches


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
        listing.catch_up(self._db, curator, 2_000 if is_locked(self._settings.home, "run") else None)
        wanted = 2 * self._limit + UNAPPROVED_WORKS  # spares are for those skipped
        flagged = listings.due(self._db, wanted + ledger.states(self._db).get(ledger.REFUSED, 0))
        return list(
            islice(
                (work for work in proposals_for(self._db, curator, flagged) if work.to_write(work.work.headings)),
                wanted,
            )
        )

    def _plan(self, proposals: WorkProposals, record: Json, read: Reader) -> tuple[Change, Edit]:
        """Return the change to a work as it stands now."""
        db, id = self._db, id_of(record["key"]) or proposals.work.id
        # It may have been merged, or had its turn as another, and what is known of that counts too.
        proposals.known, proposals.sent = labels.of_works(db, [id])[id], ledger.of_works(db, [id])[id]
        if self._only:
            listed = self._only[proposals.work.id]
            proposals.subjects = [subject for subject in proposals.subjects if heading_key(subject.heading) in listed]
        subjects = proposals.to_write(subjects_on(record))
        if not subjects:
            raise Unwritable(NOTHING_LEFT)
        check_same_book(record, [e for e, _ in proposals.predicted] or list(catalogue.editions_of(db, [id])), read)
        how = "reviewed" if all(subject.reviewed for subject in subjects) else "predicted"
        run, model, added = self.run or "RUN", proposals.model, [(s.heading, s.field, s.score) for s in subjects]
        edit = Edit(record, entries_for(added, id, record, run, model), comment_for(f"Add {how} subjects", model, run))
        change = Change(
            record["key"],
            PROPOSED,
            str(record.get("title", "")),
            record.get("revision", 0),
            values_of(record, SUBJECTS),
            values_of(edit.applied_to(record), SUBJECTS),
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
        service, left = OpenLibrary(self._settings), self._limit
        offline = offline or bool(state.get(self._db, "demo"))
        fresh: dict[str, Json] = {}

        def read(key: str) -> Json | None:
            return fresh.pop(key, None) or (None if offline else service.record(key))

        if not offline:
            with locked(self._settings.home, "export", wait=2):
                reconcile(self._db, service)
        for due in batches(self._due(), 100):
            keys = [str(work_key(proposals.work.id)) for proposals in due]
            fresh.update((r["key"], r) for r in (map(self._stored_copy, due) if offline else service.records(keys)))
            for proposals in due:
                try:
                    change, _ = self._plan(proposals, read_work(self._db, read, proposals.work.id), read)
                except Unwritable as reason:
                    change = Change(work_key(proposals.work.id), str(reason))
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
        record = read_work(self._db, bot.record, due.work.id)
        try:
            planned = self._plan(due, record, bot.record)
        except Unwritable as reason:
            if str(reason) == NOTHING_LEFT:
                self._remember(record)  # or it would head the queue for ever
            raise
        self._remember(record)
        return planned

    def _remember(self, record: Json) -> None:
        if isinstance(work := from_api(record), Work):
            catalogue.save(self._db, [work])

    def _entries(self, due: WorkProposals) -> list[ledger.Entry]:
        work = catalogue.find(self._db, Work, [due.work.id]).get(due.work.id, due.work)
        added = [(subject.heading, subject.field, subject.score) for subject in due.to_write(work.headings)]
        return entries_for(added, work.id, {"revision": work.revision}, str(self.run), due.model)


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
