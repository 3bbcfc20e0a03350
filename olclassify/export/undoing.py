"""Take back what one export added, and nothing else."""

from collections import defaultdict
from collections.abc import Iterator

from olclassify import __version__
from olclassify.errors import InputError
from olclassify.export.authorship import Authorship
from olclassify.export.changes import DELETED, Change, Unwritable, read_edition, read_work
from olclassify.export.editing import Edit, Editor, values_of
from olclassify.export.reconciling import reconcile
from olclassify.files import locked
from olclassify.progress import Progress
from olclassify.records import edition_of, is_work
from olclassify.services.openlibrary.bot import Bot
from olclassify.services.openlibrary.parsing import id_of
from olclassify.settings import Settings
from olclassify.store import Database, alerts, ledger, runs, state
from olclassify.store.ledger import Entry

UNDONE, GONE, THEIRS = "undone", "already removed", "a person added the same"
SETTLED = (UNDONE, GONE, THEIRS, DELETED)  # nothing of ours is left on the record


def undo(db: Database, settings: Settings, run: str) -> Iterator[Change]:
    """Yield the change to each work. It is safe to run again, after a crash or a refusal."""
    with locked(settings.home, "export", wait=2):
        bot = Bot(settings)
        earlier = alerts.raised(db)
        account = bot.log_in()
        editor = Editor(db, bot)
        editor.recover_all()
        reconcile(db, bot, account)
        found = runs.find(db, run)
        if not found or found.command != "export":
            raise InputError(f"There is no export '{run[:40]}'; 'olclassify status' lists them")
        if found.outcome == runs.RUNNING:  # it died, and is not to resume now
            runs.finish(db, run, "It was interrupted, and then undone")
        by_work = defaultdict(list)
        for entry in ledger.of_run(db, run):
            if entry.state == ledger.WRITTEN:
                by_work[entry.written_to].append(entry)
        authorship = Authorship(bot, list(state.ACCOUNTS.get(db)))
        progress = Progress("Undoing", len(by_work), "works")
        for work, entries in by_work.items():
            try:
                change = _undo_work(db, bot, editor, authorship, entries)
            except Unwritable as reason:
                change = Change.of(work, str(reason))
            if change.outcome in SETTLED:  # also those that were not there to take off
                left = (
                    e
                    for e in ledger.touching(db, work)
                    if (e.run, e.written_to, e.state) == (run, work, ledger.WRITTEN)
                )
                ledger.save(db, left, state=ledger.UNDONE)
            progress.advance()
            yield change
        alerts.raise_new(db, earlier)


def _undo_work(db: Database, bot: Bot, editor: Editor, authorship: Authorship, entries: list[Entry]) -> Change:
    id = entries[0].written_to
    change = Change.of(id, UNDONE)

    def plan() -> Edit:
        record = read_work(db, bot.record, id) if is_work(id) else read_edition(bot.record, edition_of(id))
        standing = [entry for entry in entries if entry.heading in values_of(record, entry.field)]
        now = {
            "state": ledger.UNDOING,
            "work": id_of(record["key"]) if is_work(id) else id,
            "revision": record.get("revision", 0),
        }
        ours = [entry._replace(**now) for entry in standing if authorship.is_ours(entry, record)]
        if not ours:
            raise Unwritable(THEIRS if standing else GONE)
        edit = Edit(record, ours, f"Undo run {ours[0].run} (olclassify {__version__}, model {ours[0].model})")
        change.work = record["key"] if is_work(id) else None
        change.title = str(record.get("title", ""))
        change.revision = ours[0].revision
        change.before, change.after = edit.before_and_after()
        change.removed = [entry.heading for entry in ours]
        change.comment = edit.comment
        return edit

    change.raced = editor.send(plan)
    return change
