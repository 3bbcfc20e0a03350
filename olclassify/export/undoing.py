"""Take back what one export added, and nothing else."""

from collections import defaultdict
from collections.abc import Iterator

from olclassify import __version__
from olclassify.books import Work, work_key
from olclassify.catalogue.records import id_of
from olclassify.errors import InputError, ServiceError
from olclassify.export.changes import Change, Unwritable, modified, race_of, read_work, stands, without_entries
from olclassify.export.writing import settle
from olclassify.files import locked
from olclassify.progress import Progress
from olclassify.services.bot import Answer, Bot
from olclassify.services.http import TRIES
from olclassify.services.openlibrary import Document
from olclassify.settings import Settings
from olclassify.store import Database, catalogue, ledger, runs
from olclassify.store.ledger import Entry

UNDONE, GONE, DELETED = "undone", "already removed", "deleted"


def undo(db: Database, settings: Settings, run: str) -> Iterator[Change]:
    """Safe to run again, after a crash or a refusal."""
    found = runs.find(db, run)
    if not found or found.command != "export":
        raise InputError(f"There is no export '{run}'; 'olclassify status' lists them")
    with locked(settings.home, "export", wait=2):
        bot = Bot(settings)
        settle(db, bot)
        if found.outcome == runs.RUNNING:  # it died, and is not to resume now
            runs.finish(db, run, "It was interrupted, and then undone")
        by_work = defaultdict(list)
        for entry in ledger.of_run(db, run):
            if entry.state == ledger.WRITTEN:
                by_work[entry.written_to].append(entry)
        progress = Progress("Undoing", len(by_work), "works")
        for work, entries in by_work.items():
            try:
                change = _undo_work(db, bot, entries)
            except Unwritable as reason:
                change = Change(work_key(work), str(reason))
            if change.outcome in (UNDONE, GONE, DELETED):
                now = id_of(change.work) or work  # the work that it has been merged into, if it has
                ledger.save(db, (entry._replace(work=now) for entry in entries), state=ledger.UNDONE)
            progress.advance()
            yield change


def _undo_work(db: Database, bot: Bot, entries: list[Entry]) -> Change:
    sent: Change | None = None
    for attempt in range(TRIES):
        bot.wait_to_write()
        record = read_work(db, bot.work, entries[0].written_to)
        before = record.get("subjects", [])
        ours = [entry for entry in entries if stands(record, entry) and not _is_its_own(db, record, entry)]
        if not ours:
            return sent or Change(record["key"], GONE)
        after = without_entries(record, ours)
        comment = f"Undo run {entries[0].run} (olclassify {__version__}, model {entries[0].model})"
        title, revision = str(record.get("title", "")), record.get("revision", 0)
        change = Change(record["key"], UNDONE, title, revision, before, after.get("subjects", []), comment=comment)
        change.removed = [entry.heading for entry in ours]
        reply = bot.save(after, comment)
        if reply.answer is Answer.REFUSED:
            raise Unwritable(reply.message)
        if reply.answer is Answer.SAVED:
            change.raced = race_of(revision, reply.revision)
            return change
        sent = change if reply.answer is Answer.UNKNOWN else sent
        bot.pause(attempt)
    raise ServiceError(f"Open Library failed {TRIES} times to save {work_key(entries[0].written_to)}; run undo again")


def _is_its_own(db: Database, record: Document, entry: Entry) -> bool:
    """Whether the work that ours was merged into had that subject before the merge."""
    id = id_of(record["key"]) or 0
    if id == entry.written_to:
        return False
    stored = catalogue.find(db, Work, [id]).get(id)
    had_it = stored is not None and stored.modified < entry.time[:10] and entry.heading in stored.headings
    return had_it or modified(record) < entry.time[:26]
