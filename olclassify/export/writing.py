"""Add subjects to works: as a dry run, or for real, with a ledger entry before and after each write."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, islice

from msgspec import structs

from olclassify import __version__
from olclassify.books import Work, work_key
from olclassify.catalogue.records import from_api, id_of
from olclassify.curation.curator import Curator
from olclassify.curation.lists import NO_AUTHORITY
from olclassify.errors import Error, InputError, ServiceError, describe
from olclassify.export.changes import (
    PROPOSED,
    WRITTEN,
    Change,
    Unwritable,
    race_of,
    read_work,
    stands,
    subjects_on,
    with_entries,
)
from olclassify.export.proposals import WorkProposals, all_proposals, proposals_for
from olclassify.features.claims import settle_claims
from olclassify.files import locked
from olclassify.headings import FIELDS, SUBJECTS, heading_key
from olclassify.prediction import Subject
from olclassify.progress import Progress, log
from olclassify.services.bot import Answer, Bot
from olclassify.services.http import TRIES
from olclassify.services.openlibrary import Document, OpenLibrary
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, labels, ledger, runs, state
from olclassify.store.database import batches
from olclassify.store.ledger import Entry

UNAPPROVED_WORKS = 100  # Open Library's rule for a bot that it has not reviewed
CAPPED = (
    f"Stopped at the {UNAPPROVED_WORKS} works that a bot may edit until Open Library approves it; see 'bot_approval'"
)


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
        curator = Curator.of(self._settings)
        if not curator.authority.terms:
            log.warning(NO_AUTHORITY)
        settle_claims(self._db)
        if self._only:
            return list(proposals_for(self._db, curator, self._only))
        due = (file for file in all_proposals(self._db, curator) if file.to_write(file.work.headings))
        return list(islice(due, 2 * self._limit + UNAPPROVED_WORKS))  # spares are for those skipped

    def _plan(self, file: WorkProposals, record: Document) -> tuple[Change, list[Subject]]:
        """Return the change to a work as it stands now."""
        id = id_of(record["key"]) or file.work.id
        if id != file.work.id:  # it was merged, and what is known of the other counts too
            file.known, file.sent = labels.of_works(self._db, [id])[id], ledger.of_works(self._db, [id])[id]
        if self._only:
            file.subjects = [s for s in file.subjects if heading_key(s.heading) in self._only[file.work.id]]
        subjects = file.to_write(subjects_on(record))
        if not subjects:
            raise Unwritable("nothing left to add")
        before = record.get("subjects") or []
        how = "reviewed" if all(subject.reviewed for subject in subjects) else "predicted"
        change = Change(
            record["key"],
            PROPOSED,
            str(record.get("title", "")),
            record.get("revision", 0),
            before,
            before + [subject.heading for subject in subjects if subject.field == SUBJECTS],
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
            evidence=file.predicted[0][1].evidence if file.predicted else [],
            basis=file.predicted[0][1].basis if file.predicted else "",
            comment=f"Add {how} subjects (olclassify {__version__}, model {file.model}, run {self.run or 'RUN'})",
        )
        return change, subjects

    def preview(self, offline: bool = False) -> Iterator[Change]:
        """What `apply` would do. Offline, it is worked out from the stored copies of the works."""
        service, left = OpenLibrary(self._settings), self._limit
        offline = offline or bool(state.get(self._db, "demo"))
        fresh: dict[str, Document] = {}

        def read(key: str) -> Document | None:
            return fresh.pop(key, None) or service.work(key)

        for files in batches(self._due(), 100):
            keys = [str(work_key(file.work.id)) for file in files]
            fresh.update((r["key"], r) for r in (map(_stored_copy, files) if offline else service.records(keys)))
            for file in files:
                try:
                    change, _ = self._plan(file, read_work(self._db, read, file.work.id))
                except Unwritable as reason:
                    change = Change(work_key(file.work.id), str(reason))
                yield change
                left -= change.outcome == PROPOSED
                if not left:
                    return

    def apply(self) -> Iterator[Change]:
        db = self._db
        if state.get(db, "demo"):
            raise InputError("The demo's books are made up, and cannot be written to Open Library")
        with locked(self._settings.home, "export", wait=2):
            # An export that died goes on under its own name, so that one undo takes back all of it.
            died = [run.id for run in runs.latest(db, "export") if run.outcome == runs.RUNNING]
            files = self._due()
            if not died and not ledger.unsettled(db) and (not files or self._reached_cap()):
                return
            bot = Bot(self._settings)
            self.run = died[0] if died else runs.start(db, "export")
            log.info("Export %s %s", self.run, "resumes" if died else "starts")
            try:
                if settle(db, bot):
                    files = self._due()
                yield from self._write_all(bot, files, self.run)
            except Error as error:
                runs.finish(db, self.run, describe(error))
                raise ServiceError(f"Export {self.run} stopped: {error}") from error
            runs.finish(db, self.run)
            if not ledger.of_run(db, self.run):
                runs.forget(db, self.run)
                self.run = None

    def _reached_cap(self) -> bool:
        self.is_capped = not self._settings.bot_approval and ledger.works_written(self._db) >= UNAPPROVED_WORKS
        return self.is_capped

    def _write_all(self, bot: Bot, files: list[WorkProposals], run: str) -> Iterator[Change]:
        left, progress = self._limit - self.written, Progress("Writing", unit="works")
        for file in files:
            if left <= 0 or self._reached_cap():
                return
            try:
                change = self._write(bot, file, run)
            except Unwritable as reason:
                change = Change(work_key(file.work.id), str(reason))
            left -= change.outcome == WRITTEN
            progress.advance()
            yield change

    @property
    def written(self) -> int:
        """Works that this run has written, before any crash too."""
        return len({e.written_to for e in ledger.of_run(self._db, self.run or "") if e.state == ledger.WRITTEN})

    def _write(self, bot: Bot, file: WorkProposals, run: str) -> Change:
        db = self._db
        unanswered: tuple[Change, list[Entry]] | None = None  # it may yet land, so it stays in the ledger
        for attempt in range(TRIES):
            bot.wait_to_write()
            record = self._read(bot, file, run)
            if unanswered and (note := _settle_work(db, record, unanswered[1])) is not None:
                return structs.replace(unanswered[0], outcome=WRITTEN, raced=note)
            file.sent = ledger.of_works(db, [file.work.id])[file.work.id]  # a merged work may have had its turn
            change, proposals = self._plan(file, record)
            entries = _entries(file, proposals, id_of(record["key"]) or 0, record.get("revision", 0), run)
            ledger.save(db, entries)
            reply = bot.save(with_entries(record, entries), change.comment)
            if reply.answer is Answer.REFUSED:
                ledger.save(db, entries, state=ledger.REFUSED, note=reply.message)
                raise Unwritable(reply.message)
            if reply.answer is Answer.SAVED:
                change.outcome, change.raced = WRITTEN, race_of(entries[0].revision, reply.revision)
                ledger.save(db, entries, state=ledger.WRITTEN, note=change.raced or None)
                return change
            if reply.answer is Answer.UNKNOWN or unanswered:
                unanswered = change, entries
            else:
                ledger.withdraw(db, entries)
            bot.pause(attempt)
        raise ServiceError(f"Open Library failed {TRIES} times to save {work_key(file.work.id)}")

    def _read(self, bot: Bot, file: WorkProposals, run: str) -> Document:
        """What is found is remembered, so that a work with nothing to add does not head the queue for ever."""
        try:
            record = read_work(self._db, bot.work, file.work.id)
        except Unwritable as reason:
            proposals = file.open_subjects()
            entries = _entries(file, proposals, file.work.id, file.work.revision, run)
            ledger.save(self._db, entries, state=ledger.REFUSED, note=str(reason))
            raise
        if isinstance(work := from_api(record), Work):
            catalogue.save(self._db, [work])
        return record


def _entries(file: WorkProposals, subjects: list[Subject], work: int, revision: int, run: str) -> list[Entry]:
    time = runs.now()
    return [
        Entry(work, work, s.heading, run, ledger.SENDING, revision, file.model, s.score, time, field=s.field)
        for s in subjects
    ]


def _stored_copy(file: WorkProposals) -> Document:
    title = file.predicted[0][0].title if file.predicted else ""
    known = {"title": title, "revision": file.work.revision}
    known |= {name: [heading for heading, field in file.work.filed.items() if field == name] for name in FIELDS}
    return {"key": work_key(file.work.id), "type": {"key": "/type/work"}, **known}


def settle(db: Database, service: OpenLibrary) -> bool:
    """Find out what became of the writes whose replies a crash lost. Returns whether there were any."""
    entries = ledger.unsettled(db)
    for work, same_work in groupby(entries, lambda entry: entry.written_to):
        _settle_work(db, service.work(str(work_key(work))) or {}, list(same_work))
    return bool(entries)


def _settle_work(db: Database, record: Document, entries: list[Entry]) -> str | None:
    """None if the write never arrived; else a note, empty if all is plain."""
    edits = record.get("revision", 0) - entries[0].revision
    present = all(stands(record, entry) for entry in entries)
    if edits <= 0 or (edits == 1 and not present):
        ledger.withdraw(db, entries)
        return None
    # After two edits with our subjects gone, a person may have removed them. They count as written, never to be again.
    note = "" if edits == 1 else "its reply was lost, and somebody else edited it at about that time; see its history"
    ledger.save(db, entries, state=ledger.WRITTEN, note=note or None)
    return note


def export_nightly(db: Database, settings: Settings) -> Counter[str]:
    counts: Counter[str] = Counter()
    for change in (job := Export(db, settings)).apply():
        counts["works written" if change.outcome == WRITTEN else f"skipped: {change.outcome}"] += 1
        if change.raced:
            log.warning("Check %s: %s", change.work, change.raced)
            counts["raced"] += 1
    if job.is_capped:
        log.warning(CAPPED)
    return counts
