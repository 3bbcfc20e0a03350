"""A change to one work, and how a work is read before it is changed."""

from collections.abc import Callable, Iterable
from typing import Any

from msgspec import Struct

from olclassify.books import Work, work_key
from olclassify.catalogue.records import id_of
from olclassify.headings import FIELDS, headings_in
from olclassify.services.openlibrary import Document
from olclassify.store import Database, catalogue
from olclassify.store.ledger import Entry

WRITTEN, PROPOSED = "written", "proposed"


class Change(Struct, omit_defaults=True):
    work: str | None
    outcome: str  # WRITTEN, PROPOSED, or why not
    title: str = ""
    revision: int | None = None  # as it was read
    before: list[str] | None = None  # the work's `subjects`
    after: list[str] | None = None
    added: list[dict[str, Any]] = []
    removed: list[str] = []
    evidence: list[str] = []
    basis: str = ""  # of the prediction
    comment: str = ""
    raced: str = ""  # says which of a person's revisions ours replaced


class Unwritable(Exception):
    """Its message is the reason."""


def read_work(db: Database, read: Callable[[str], Document | None], id: int) -> Document:
    """The work as it stands, through any merges. The store learns of those, so that the ledger follows them."""
    for _ in range(catalogue.MAX_MERGES):
        record = read(str(work_key(id)))
        kind = record and record.get("type", {}).get("key")
        if record and kind == "/type/work":
            fields = [record.get(name) or [] for name in FIELDS]
            if not all(isinstance(field, list) and all(isinstance(s, str) for s in field) for field in fields):
                raise Unwritable("its subjects are malformed")
            return record
        target = (
            record
            and kind == "/type/redirect"
            and str(record.get("location")).endswith("W")
            and id_of(record["location"])
        )
        if not record or not target:
            raise Unwritable("deleted")
        catalogue.save(db, [Work(id, record.get("revision", 1), modified(record)[:10], merged_into=target)])
        catalogue.follow_merges(db)
        id = target
    raise Unwritable("its redirects go round in a circle")


def modified(record: Document) -> str:
    return record.get("last_modified", {}).get("value", "")


def subjects_on(record: Document) -> list[str]:
    """Return the headings in every subject field."""
    return headings_in(subject for name in FIELDS for subject in record.get(name) or [])


def with_entries(record: Document, entries: Iterable[Entry]) -> Document:
    """Return a record with each entry's heading added to its field."""
    for entry in entries:
        record = {**record, entry.field: [*(record.get(entry.field) or []), entry.heading]}
    return record


def without_entries(record: Document, entries: Iterable[Entry]) -> Document:
    """Return a record with each entry's heading taken out of its field once."""
    record = dict(record)
    for entry in entries:
        values = list(record.pop(entry.field))
        values.remove(entry.heading)
        record |= {entry.field: values} if values else {}
    return record


def stands(record: Document, entry: Entry) -> bool:
    return entry.heading in (record.get(entry.field) or [])


def race_of(read: int, saved: int | None) -> str:
    if saved is None or saved <= read + 1:
        return ""
    return f"it was edited while we wrote, and our revision {saved} replaced revision {saved - 1}; see its history"
