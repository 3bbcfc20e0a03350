"""Rebuild what the ledger lacks from our own changesets, as it will after a backup has been restored."""

import math
import re
from collections import Counter

from olclassify.errors import ServiceError
from olclassify.export.editing import COMMENT, Editor, values_of
from olclassify.files import locked
from olclassify.headings import FIELDS
from olclassify.progress import Progress, log
from olclassify.records import is_work, parse_key
from olclassify.services.openlibrary.bot import Bot
from olclassify.services.openlibrary.client import Json, OpenLibrary
from olclassify.settings import Settings
from olclassify.store import Database, alerts, catalogue, ledger, runs, state
from olclassify.store.ledger import Entry

_RESTORED = ""  # the note of a restored entry: there is nothing for a person to check


def reconcile(db: Database, service: OpenLibrary, account: str | None = None) -> Counter[str]:
    """Read the changesets that our accounts have made since the last reading. The caller holds the export lock."""
    read_up_to = ({account: ""} if account else {}) | state.ACCOUNTS.get(db)
    restored = 0
    for name, since in read_up_to.items():
        history = service.history_of(name, since)
        restored_before = restored
        progress = Progress("Checking the ledger", len(history.changesets), "edits")
        for changeset in history.changesets:
            if (comment := COMMENT.fullmatch(changeset.get("comment") or "")) and (comment["undone"] or comment["run"]):
                changes = (c for c in changeset.get("changes") or [] if c["key"].startswith(("/works/", "/books/")))
                restored += sum(_restore(db, service, changeset, change, comment) for change in changes)
            progress.advance()
        # A ledger that has the newest edits of an overfull day has the older ones too.
        if not history.is_whole and restored > restored_before:
            alerts.add(db, f"{name} made more edits in a day than Open Library lists, so the ledger may lack some")
        read_up_to[name] = history.changesets[-1]["timestamp"] if history.changesets else since
    if restored:
        catalogue.follow_merges(db)
        log.warning("The ledger lacked %s entries, which Open Library's history has supplied", f"{restored:,}")
    state.ACCOUNTS.put(db, read_up_to)
    return +Counter({"ledger entries restored": restored})


def reconcile_before_training(db: Database, settings: Settings, deadline: float = math.inf) -> Counter[str]:
    """Settle the edits whose replies were lost, and reconcile with the accounts that are known to have written."""
    has_keys = settings.access_key and settings.secret_key
    has_written = state.ACCOUNTS.get(db)
    if state.DEMO.get(db) or not (has_written or has_keys):
        return Counter()
    with locked(settings.home, "export", wait=2):
        account = None
        earlier = alerts.raised(db)
        if has_keys and ledger.in_doubt(db):
            account = (bot := Bot(settings, deadline)).log_in()
            Editor(db, bot).recover_all()
            alerts.raise_new(db, earlier)
        elif has_keys and not has_written:
            try:
                account = Bot(settings, deadline).log_in()
            except ServiceError as error:  # nothing says that this home has ever written
                log.warning("Cannot check the ledger: %s", error)
        return reconcile(db, OpenLibrary(settings, deadline), account)


def _restore(db: Database, service: OpenLibrary, changeset: Json, change: Json, comment: re.Match[str]) -> int:
    """Bring the ledger up to date with one edit, and return how many entries that changed."""
    work = parse_key(change["key"], "W") if change["key"].startswith("/works/") else -parse_key(change["key"])
    run = comment["undone"] or comment["run"]
    revision = change["revision"]
    known = [entry for entry in ledger.touching(db, work) if entry.run == run and entry.state != ledger.REFUSED]
    if comment["undone"] or comment["again"] == "undoing":
        written = [entry for entry in known if entry.state == ledger.WRITTEN]
        ledger.save(db, written, state=ledger.UNDONE)
        return len(written)
    # Against a person's revision that we replaced, our first write also seems to add what they had removed.
    is_repair = comment["restored"] and all(entry.note == _RESTORED for entry in known)
    if known and not is_repair:
        return 0
    base = int(comment["restored"] or revision - 1)
    before, after = (service.known_record(change["key"], number) for number in (base, revision))
    time = f"{changeset['timestamp']}+00:00"
    entries = [
        Entry(work, work, heading, run, ledger.WRITTEN, revision - 1, comment["model"], 0.0, time, _RESTORED, field)
        for field in (FIELDS if is_work(work) else [f"identifiers.{name}" for name in after.get("identifiers") or {}])
        for heading in values_of(after, field)
        if heading not in values_of(before, field)
    ]
    ledger.withdraw(db, known)
    ledger.save(db, entries)
    runs.restore(db, run, "export", time)
    return len(entries)
