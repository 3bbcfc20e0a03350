"""Every subject and identifier that was ever sent to Open Library, recorded before it is sent and again after.

A work is named by its id, and an edition by minus its id.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import delete, func, select

from olclassify.files import fingerprint
from olclassify.headings import SUBJECTS, heading_key
from olclassify.records import FIRST_WORK, edition_key, edition_of, is_work, work_key
from olclassify.store import backlog
from olclassify.store.database import Database, batches, replace
from olclassify.store.runs import today
from olclassify.store.schema import ledger

SENDING, WRITTEN, UNDOING, UNDONE = "sending", "written", "undoing", "undone"
REFUSED = "refused"  # by the service, so never on the work
RETRY_DAYS = 30


class Entry(NamedTuple):
    written_to: int
    work: int
    heading: str
    run: str
    state: str
    revision: int
    model: str
    score: float
    time: str
    note: str | None = None
    field: str = SUBJECTS
    retry: str | None = None

    @property
    def item(self) -> str:
        return fingerprint(heading_key(self.heading)) if is_work(self.work) else fingerprint(self.field, self.heading)

    def closes(self, revision: int) -> bool:
        """Tell whether its heading is not to be sent to this revision of the work."""
        return self.state != REFUSED or (self.revision >= revision and (self.retry or "") > today())


_ENTRIES = select(*(ledger.c[name] for name in Entry._fields)).order_by(
    ledger.c.time, ledger.c.written_to, ledger.c.item
)


def key_of(id: int) -> str:
    return work_key(id) or edition_key(edition_of(id))


def save(db: Database, entries: Iterable[Entry], **changes: str | None) -> None:
    changed = [entry._replace(**changes) for entry in entries]  # type: ignore[arg-type]
    with db.begin() as connection:
        replace(connection, ledger, [(entry.written_to, entry.item, *entry[1:]) for entry in changed])
        backlog.add(connection, backlog.TO_LIST, (entry.work for entry in changed))


def withdraw(db: Database, entries: Sequence[Entry]) -> None:
    """Forget entries that are known never to have arrived."""
    with db.begin() as connection:
        for entry in entries:
            connection.execute(delete(ledger).filter_by(written_to=entry.written_to, item=entry.item))
        backlog.add(connection, backlog.TO_LIST, (entry.work for entry in entries))


def of_run(db: Database, run: str) -> list[Entry]:
    return [Entry(*row) for row in db.rows(_ENTRIES.where(ledger.c.run == run))]


def in_field(db: Database, field: str) -> list[Entry]:
    return [Entry(*row) for row in db.rows(_ENTRIES.where(ledger.c.work < FIRST_WORK, ledger.c.field == field))]


def in_doubt(db: Database) -> list[Entry]:
    return [Entry(*row) for row in db.rows(_ENTRIES.where(ledger.c.state.in_([SENDING, UNDOING])))]


def of_works(db: Database, works: Iterable[int]) -> dict[int, list[Entry]]:
    found = defaultdict(list)
    for batch in batches(filter(is_work, works)):
        for row in db.rows(_ENTRIES.where(ledger.c.work.in_(batch))):
            found[row.work].append(Entry(*row))
    return found


def touching(db: Database, work: int) -> list[Entry]:
    """Return the entries that were written to a work, or to one that was merged into it."""
    return [Entry(*row) for row in db.rows(_ENTRIES.where((ledger.c.work == work) | (ledger.c.written_to == work)))]


def states(db: Database) -> dict[str, int]:
    return dict(db.rows(select(ledger.c.state, func.count()).group_by(ledger.c.state)))


def works_written(db: Database) -> int:
    return db.value(select(func.count(ledger.c.written_to.distinct())).where(ledger.c.state != REFUSED))
