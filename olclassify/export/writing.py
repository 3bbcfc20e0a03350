"""Add subjects to works: as a dry run, or for real, with a ledger entry before and after each write."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, islice

from msgspec import structs

from olclassify import __version__
from olclassify.books import Work, work_key
from olclassify.catalogue.records import from_api, id_of
from olclassify.errors import Error, InputError, ServiceError, describe
from olclassify.export.changes import (
    PROPOSED,
    WRITTEN,
    Change,
    Unwritable,
    race_of,
    read_work,
    subjects_on,
    with_subjects,
)
from olclassify.export.proposals import Proposal, WorkFile, work_files
from olclassify.files import locked
from olclassify.models.predicting import current_folder
from olclassify.progress import Progress, log
from olclassify.services.bot import Answer, Bot
from olclassify.services.http import TRIES
from olclassify.services.openlibrary import Document, OpenLibrary
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, ledger, reviews, runs, state
from olclassify.store.database import batches
from olclassify.store.ledger import Entry

UNAPPROVED_WORKS = 100  # Open Library's rule for a bot that it has not reviewed


class Export:
    def __init__(self, db: Database, settings: Settings, limit: int | None = None) -> None:
        self._db, self._settings, self._limit = db, settings, limit or settings.max_exports
        self.run: str | None = None

    def _files(self) -> Iterator[WorkFile]:
        files = work_files(self._db, current_folder(self._db, self._settings.home))
        due = (file for file in files if file.to_write(file.work.headings, self._settings.subjects_per_work))
        # Held in memory, since a database gives up on a reader that stalls for hours. Spares are for those skipped.
        return iter(list(islice(due, 2 * self._limit + UNAPPROVED_WORKS)))

    def _plan(self, file: WorkFile, record: Document) -> tuple[Change, list[Proposal]]:
        """The change to a work as it stands now."""
        id = id_of(record["key"]) or file.work.id
        if id != file.work.id:  # it was merged, and what is known of the other counts too
            file.decided, file.sent = reviews.of_works(self._db, [id])[id], ledger.of_works(self._db, [id])[id]
        proposals = file.to_write(subjects_on(record), self._settings.subjects_per_work)
        if not proposals:
            raise Unwritable("nothing left to add")
        before, headings = record.get("subjects", []), [proposal.heading for proposal in proposals]
        how = "reviewed" if all(proposal.approved for proposal in proposals) else "predicted"
        change = Change(
            record["key"],
            PROPOSED,
            str(record.get("title", "")),
            record.get("revision", 0),
            before,
            before + headings,
            [{"heading": p.heading, "score": p.score, "approved": p.approved} for p in proposals],
            evidence=file.predicted[0][1].evidence if file.predicted else [],
            comment=f"Add {how} subjects (olclassify {__version__}, model {file.model}, run {self.run or 'RUN'})",
        )
        return change, proposals

    def preview(self, offline: bool = False) -> Iterator[Change]:
        """What `apply` would do. Offline, it is worked out from the stored copies of the works."""
        service, left = OpenLibrary(self._settings), self._limit
        offline = offline or bool(state.get(self._db, "demo"))
        fresh: dict[str, Document] = {}

        def read(key: str) -> Document | None:
            return fresh.pop(key, None) or service.work(key)

        for files in batches(self._files(), 100):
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
            files, bot = self._files(), Bot(self._settings)
            # An export that died goes on under its own name, so that one undo takes back all of it.
            died = [run.id for run in runs.latest(db, "export") if run.outcome == runs.RUNNING]
            self.run = died[0] if died else runs.start(db, "export")
            log.info("Export %s %s", self.run, "resumes" if died else "starts")
            try:
                if settle(db, bot):
                    files = self._files()
                yield from self._write_all(bot, files, self.run)
            except Error as error:
                runs.finish(db, self.run, describe(error))
                raise ServiceError(f"Export {self.run} stopped: {error}") from error
            runs.finish(db, self.run)

    def _write_all(self, bot: Bot, files: Iterator[WorkFile], run: str) -> Iterator[Change]:
        left, progress = self._limit - self.written, Progress("Writing", unit="works")
        for file in files:
            if left <= 0:
                return
            if not self._settings.bot_approval and ledger.works_written(self._db) >= UNAPPROVED_WORKS:
                log.warning(
                    "Stopped at the %d works that an unapproved bot may edit; see 'bot_approval'", UNAPPROVED_WORKS
                )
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

    def _write(self, bot: Bot, file: WorkFile, run: str) -> Change:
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
            reply = bot.save(with_subjects(record, change.after or []), change.comment)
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

    def _read(self, bot: Bot, file: WorkFile, run: str) -> Document:
        """What is found is remembered, so that a work with nothing to add does not head the queue for ever."""
        try:
            record = read_work(self._db, bot.work, file.work.id)
        except Unwritable as reason:
            proposals = file.open_proposals([])
            entries = _entries(file, proposals, file.work.id, file.work.revision, run)
            ledger.save(self._db, entries, state=ledger.REFUSED, note=str(reason))
            raise
        if isinstance(work := from_api(record), Work):
            catalogue.save(self._db, [work])
        return record


def _entries(file: WorkFile, proposals: list[Proposal], work: int, revision: int, run: str) -> list[Entry]:
    time = runs.now()
    return [Entry(work, work, p.heading, run, ledger.SENDING, revision, file.model, p.score, time) for p in proposals]


def _stored_copy(file: WorkFile) -> Document:
    title = file.predicted[0][0].title if file.predicted else ""
    known = {"title": title, "revision": file.work.revision, "subjects": file.work.headings}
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
    present = all(entry.heading in (record.get("subjects") or []) for entry in entries)
    if edits <= 0 or (edits == 1 and not present):
        ledger.withdraw(db, entries)
        return None
    # After two edits with our subjects gone, a person may have removed them. They count as written, never to be again.
    note = "" if edits == 1 else "its reply was lost, and somebody else edited it at about that time; see its history"
    ledger.save(db, entries, state=ledger.WRITTEN, note=note or None)
    return note


def export_nightly(db: Database, settings: Settings) -> Counter[str]:
    counts: Counter[str] = Counter()
    for change in Export(db, settings).apply():
        counts["works written" if change.outcome == WRITTEN else f"skipped: {change.outcome}"] += 1
        if change.raced:
            log.warning("Check %s: %s", change.work, change.raced)
            counts["raced"] += 1
    return counts
