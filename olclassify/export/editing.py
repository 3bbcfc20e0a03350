"""Send one edit to Open Library safely: in the ledger before it is sent, and with a lost race repaired at once."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from olclassify import __version__
from olclassify.errors import ServiceError
from olclassify.export.changes import Blocked, Unwritable, type_of
from olclassify.export.identity import is_same_book
from olclassify.services.http import TRIES
from olclassify.services.openlibrary.bot import Bot, SaveOutcome
from olclassify.services.openlibrary.client import Json
from olclassify.store import Database, alerts, ledger, runs
from olclassify.store.ledger import SENDING, UNDOING, UNDONE, WRITTEN, Entry

_STAMPS = ("revision", "latest_revision", "last_modified", "created")
# Every comment names its run, so that the ledger can be rebuilt from Open Library's history.
COMMENT = re.compile(
    r"(?:Add \w+ \w+|Restore revision (?P<restored>\d+), (?P<again>adding|undoing) again|Undo run (?P<undone>[\w-]+)) "
    r"\(olclassify \S+, model (?P<model>[^\s,)]+)(?:, run (?P<run>[\w-]+))?\)"
)


class Edit(NamedTuple):
    """Entries to add to a record (they are SENDING), or to take off it (they are UNDOING)."""

    record: Json  # as it was read
    entries: list[Entry]
    comment: str

    @property
    def is_undo(self) -> bool:
        return self.entries[0].state == UNDOING

    def fits(self, record: Json) -> bool:
        """Tell whether a later revision is neither deleted nor merged, and, for an addition, still the same book."""
        return type_of(record) == type_of(self.record) and (self.is_undo or is_same_book(self.record, record))

    def applied_to(self, record: Json) -> Json:
        """Return any revision of the record with this edit made. One that it does not fit stays as it is."""
        if not self.fits(record):
            return record
        for entry in self.entries:
            values = values_of(record, entry.field)
            if self.is_undo and entry.heading in values:
                values.remove(entry.heading)
            elif not self.is_undo and entry.heading not in values:
                values.append(entry.heading)
            record = _with_values(record, entry.field, values)
        return record

    def before_and_after(self) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Return the values of each field that it changes, as they are and as they will be."""
        fields = [entry.field for entry in self.entries]
        edited = self.applied_to(self.record)
        before = {field: values_of(self.record, field) for field in fields}
        return before, {field: values_of(edited, field) for field in fields}


def values_of(record: Json, field: str) -> list[str]:
    """Return a list in a record. A field such as "identifiers.goodreads" is one within another."""
    outer, _, inner = field.partition(".")
    return values_of(record.get(outer) or {}, inner) if inner else list(record.get(field) or [])


def _with_values(record: Json, field: str, values: list[str]) -> Json:
    outer, _, inner = field.partition(".")
    changed = {**record, outer: _with_values(record.get(outer) or {}, inner, values) if inner else values}
    return {name: value for name, value in changed.items() if value not in ([], {})}


def comment_for(action: str, model: str, run: str) -> str:
    return f"{action} (olclassify {__version__}, model {model}, run {run})"


class Editor:
    def __init__(self, db: Database, bot: Bot) -> None:
        self._db, self._bot = db, bot

    def send(self, plan: Callable[[], Edit]) -> str:
        """Send what `plan` makes of the record as it stands just then. Return a note on a lost race, if any."""
        unanswered: Edit | None = None  # it may yet land, so it stays in the ledger
        for attempt in range(TRIES):
            self._bot.wait_to_write()
            if unanswered and (note := self._recover(unanswered)) is not None:
                return note
            edit = plan()
            ledger.save(self._db, edit.entries)
            reply = self._bot.save(edit.applied_to(edit.record), edit.comment)
            if reply.answer is SaveOutcome.SAVED:
                return self._landed(edit, reply.revision or 0)
            if reply.answer is SaveOutcome.UNKNOWN or unanswered:
                unanswered = edit
            else:
                self._forget(edit)
            if reply.answer is SaveOutcome.DENIED:
                raise ServiceError(reply.message)
            if reply.answer in (SaveOutcome.REFUSED, SaveOutcome.BLOCKED):
                raise (Blocked if reply.answer is SaveOutcome.BLOCKED else Unwritable)(reply.message)
            self._bot.pause(attempt)
        raise ServiceError(f"Open Library failed {TRIES} times to save {edit.record['key']}")

    def recover_all(self) -> None:
        """Find out what became of the edits whose replies a crash lost."""
        entries = sorted(ledger.in_doubt(self._db), key=_one_edit)
        for (work, _, revision), same in groupby(entries, _one_edit):
            self._recover(Edit(self._bot.known_record(ledger.key_of(work), revision), list(same), ""))

    def _recover(self, edit: Edit) -> str | None:
        """Look for an edit in its record's history. Return None if it never arrived, and else as `send` does."""
        key = edit.record["key"]
        sent = _content(edit.applied_to(edit.record))
        live = self._bot.known_record(key)
        for revision in range(edit.record.get("revision", 0) + 1, live.get("revision", 0) + 1):
            if _content(live if revision == live["revision"] else self._bot.known_record(key, revision)) == sent:
                return self._landed(edit, revision)
        self._forget(edit)
        return None

    def _forget(self, edit: Edit) -> None:
        """Note that an edit was not made."""
        if edit.is_undo:
            ledger.save(self._db, edit.entries, state=WRITTEN)
        else:
            ledger.withdraw(self._db, edit.entries)

    def _landed(self, edit: Edit, revision: int) -> str:
        note, stands = "", True
        if revision > edit.record.get("revision", 0) + 1:
            note = f"it was edited while we wrote, and our revision {revision} replaced revision {revision - 1}"
            try:
                stands = edit.fits(self._restore(edit, revision))
                note += ", which was restored at once"
            except ServiceError as error:
                note += f", which could not be restored ({error}); see its history"
                alerts.add(self._db, f"{edit.record['key']}: {note}")
        state = WRITTEN if stands and not edit.is_undo else UNDONE
        ledger.save(self._db, edit.entries, state=state, note=note or None)
        return note

    def _restore(self, edit: Edit, revision: int) -> Json:
        """Put back the revision that ours replaced, with our edit on top. Return the record as it then stands."""
        key = edit.record["key"]
        entry = edit.entries[0]
        action = f"Restore revision {revision - 1}, {'undoing' if edit.is_undo else 'adding'} again"
        with self._bot.overtime():
            replaced = self._bot.known_record(key, revision - 1)
            base, wanted = edit.applied_to(edit.record), edit.applied_to(replaced)
            ours = [e._replace(state=UNDOING) for e in edit.entries if e.heading not in values_of(replaced, e.field)]
            for attempt in range(TRIES):
                live = self._bot.known_record(key)
                base, wanted = live, _merged(base, live, wanted)
                if ours and not edit.is_undo and not edit.fits(wanted):
                    wanted = Edit(wanted, ours, "").applied_to(wanted)
                if _content(live) == _content(wanted):
                    return live
                reply = self._bot.save(wanted, comment_for(action, entry.model, entry.run))
                if reply.answer in (SaveOutcome.REFUSED, SaveOutcome.BLOCKED, SaveOutcome.DENIED):
                    raise ServiceError(reply.message)
                if reply.revision and reply.revision > live.get("revision", 0) + 1:  # and another race is lost
                    base = wanted
                    wanted = _merged(live, self._bot.known_record(key, reply.revision - 1), wanted)
                elif reply.answer is SaveOutcome.SAVED:
                    return wanted
                self._bot.pause(attempt)
        raise ServiceError(f"{TRIES} tries failed")


def _one_edit(entry: Entry) -> tuple[int, str, int]:
    return entry.work if entry.state == UNDOING else entry.written_to, entry.state, entry.revision


def _content(record: Json) -> Json:
    """Return what a save would keep of a record."""
    return {name: value for name, value in record.items() if name not in _STAMPS and value not in ([], {}, "", None)}


def _merged(base: Json, theirs: Json, ours: Json) -> Json:
    """Return ours, with every change that they have made since `base`."""
    return _three_way(base, theirs, ours) if type_of(theirs) == type_of(base) else theirs


def _three_way(base: Any, theirs: Any, ours: Any) -> Any:
    """Merge objects by key and lists by item. Where both changed a plain value, theirs is the later."""
    if (theirs or None) == (base or None):
        return ours
    kinds = {type(value) for value in (base, theirs, ours) if value is not None}
    if ours == base or kinds not in ({dict}, {list}):
        return theirs
    if kinds == {list}:
        base, theirs, ours = base or [], theirs or [], ours or []
        kept = [item for item in theirs if item in ours or item not in base]
        return kept + [item for item in ours if item not in base and item not in theirs]
    base, theirs, ours = base or {}, theirs or {}, ours or {}
    merged = {name: _three_way(base.get(name), theirs.get(name), ours.get(name)) for name in ours | theirs}
    return {name: value for name, value in merged.items() if value is not None}


def entries_for(added: Sequence[tuple[str, str, float]], work: int, record: Json, run: str, model: str) -> list[Entry]:
    """Return ledger entries for each (heading, field, score) that is about to be added to a record."""
    revision = record.get("revision", 0)
    time = runs.now()
    return [Entry(work, work, h, run, SENDING, revision, model, score, time, field=field) for h, field, score in added]
