"""Add subjects to works: as a dry run, or for real."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from olclassify.curation.lists import NO_AUTHORITY, load_curator
from olclassify.errors import Error, InputError, ServiceError, describe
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
from olclassify.export.editing import Blocked, Edit, Editor, comment_for, entries_for, values_of
from olclassify.export.reconciling import reconcile
from olclassify.files import is_locked, locked
from olclassify.headings import FIELDS, SUBJECTS, heading_key
from olclassify.jobs import listing
from olclassify.jobs.claims import resolve_claims
from olclassify.jobs.proposals import WorkProposals, proposals_for
from olclassify.openlibrary.bot import Bot
from olclassify.openlibrary.client import Json, OpenLibrary
from olclassify.openlibrary.parsing import from_api, id_of
from olclassify.progress import Progress, log
from olclassify.records import Work, work_key
from olclassify.settings import Settings
from olclassify.store import Database, alerts, catalogue, labels, ledger, listings, runs, state
from olclassify.store.database import batches

UNAPPROVED_WORKS = 100  # Open Library's rule for a bot that it has not reviewed
CAPPED = (
    f"Stopped at the {UNAPPROVED_WORKS} works that a bot may edit until Open Library approves it; see 'bot_approval'"
)
MAX_BLOCKED = 10  # writes in a row; then it is the site, and not the works
NOTHING_LEFT = "nothing left to add"
_LAST_WRITE_SECONDS = 5  # no work is begun this close to the deadline


class Export:
    def __init__(
        self, db: Database, settings: Settings, limit: int | None = None, only: Mapping[int, set[str]] | None = None
    ) -> None:
        """`only` has by work the keys of the headings that a reviewed dry run lists."""
        self._db, self._settings, self._only = db, settings, only
        self._limit = limit or (len(only) if only else settings.max_exports)
        self.run: str | None = None
        self.is_capped = False  # it stopped at the works that an unapproved bot may edit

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

    def apply(self, deadline: float = math.inf) -> Iterator[Change]:
        """Write until the limit, the cap or the deadline, and yield each change."""
        db = self._db
        if state.get(db, "demo"):
            raise InputError("The demo's books are made up, and cannot be written to Open Library")
        with locked(self._settings.home, "export", wait=2):
            bot = Bot(self._settings, deadline)
            # An export that died goes on under its own name, so that one undo takes back all of it.
            died = [run.id for run in runs.latest(db, "export") if run.outcome == runs.RUNNING]
            if not died and not ledger.in_doubt(db) and self._reached_cap():
                return
            earlier = alerts.raised(db)
            self.run = run = died[0] if died else runs.start(db, "export")
            try:
                account, editor = bot.log_in(), Editor(db, bot)
                editor.recover_all()
                reconcile(db, bot, account)
                if due := self._due():
                    log.info("Export %s %s", run, "resumes" if died else "starts")
                yield from self._write_all(bot, editor, due, deadline)
            except Error as error:
                runs.finish(db, run, describe(error))
                raise ServiceError(f"Export {run} stopped: {describe(error)}") from error
            runs.finish(db, run)
            if not ledger.of_run(db, run):
                runs.forget(db, run)
                alerts.dismiss_export(db)  # an earlier failure is over
                self.run = None
            alerts.raise_new(db, earlier)

    def _reached_cap(self) -> bool:
        self.is_capped = not self._settings.bot_approval and ledger.works_written(self._db) >= UNAPPROVED_WORKS
        return self.is_capped

    @property
    def written(self) -> int:
        """Works that this run has written, before any crash too."""
        return len({e.written_to for e in ledger.of_run(self._db, self.run or "") if e.state == ledger.WRITTEN})

    def _write_all(self, bot: Bot, editor: Editor, due: list[WorkProposals], deadline: float) -> Iterator[Change]:
        left, progress = self._limit - self.written, Progress("Writing", unit="works")
        blocked: list[tuple[WorkProposals, str]] = []  # a fact about these works only once a later write goes through
        for proposals in due:
            if left <= 0 or self._reached_cap() or time.time() > deadline - _LAST_WRITE_SECONDS:
                break
            try:
                change = self._write(bot, editor, proposals)
            except Unwritable as reason:
                change = Change(work_key(proposals.work.id), str(reason))
                if isinstance(reason, Blocked) and not any(e.note == change.outcome for e in proposals.sent):
                    blocked.append((proposals, change.outcome))
                elif change.outcome != NOTHING_LEFT:
                    self._refuse(proposals, change.outcome)
            if len(blocked) == MAX_BLOCKED:
                break
            if change.outcome == WRITTEN:
                left -= 1
                while blocked:
                    self._refuse(*blocked.pop())
            progress.advance()
            yield change
        if len(blocked) > 1 or (blocked and not self.written):
            raise ServiceError(f"The last {len(blocked)} writes were all {blocked[-1][1]}; those works stay due")

    def _write(self, bot: Bot, editor: Editor, proposals: WorkProposals) -> Change:
        planned: list[Change] = []

        def plan() -> Edit:
            record = read_work(self._db, bot.record, proposals.work.id)
            try:
                change, edit = self._plan(proposals, record, bot.record)
            except Unwritable as reason:
                if str(reason) == NOTHING_LEFT:
                    self._remember(record)  # or it would head the queue for ever
                raise
            self._remember(record)
            planned.append(change)
            return edit

        raced = editor.send(plan)
        change = planned[-1]
        change.outcome, change.raced = WRITTEN, raced
        id = id_of(change.work) or 0
        if raced and not any(e.state == ledger.WRITTEN and e.run == self.run for e in ledger.touching(self._db, id)):
            return Change(change.work, "deleted or merged while we wrote", raced=raced)
        return change

    def _remember(self, record: Json) -> None:
        if isinstance(work := from_api(record), Work):
            catalogue.save(self._db, [work])

    def _refuse(self, proposals: WorkProposals, reason: str) -> None:
        """Close a work until it changes, or the refusal expires."""
        work = catalogue.find(self._db, Work, [proposals.work.id]).get(proposals.work.id, proposals.work)
        added = [(subject.heading, subject.field, subject.score) for subject in proposals.to_write(work.headings)]
        entries = entries_for(added, work.id, {"revision": work.revision}, str(self.run), proposals.model)
        ledger.save(self._db, entries, state=ledger.REFUSED, note=reason, retry=runs.days_from_today(ledger.RETRY_DAYS))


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
